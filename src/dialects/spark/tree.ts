/**
 * Parses the tree that the connectors draw. Each line must have exactly the prefix that Spark would print for it:
 *
 *     Filter                      an inner child is two levels in, and comes before the real ones
 *     :  +- Subquery              the rail promises that a real child follows
 *     :     +- …
 *     +- Join
 *        :- …                     `:-` promises a sibling
 *        +- …
 */

import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { clip } from "../../common/source.ts";
import type { RecordedMetrics } from "../../plan/foreign.ts";
import { type EngineProfile, findOperatorEntry } from "../engine-profile.ts";
import { detectEngine } from "./engines/index.ts";
import { ambiguous, markerOn, type TreeLine } from "./lines.ts";
import { parseOperatorHead } from "./names.ts";

export interface TextNode {
  readonly source: TreeLine;
  readonly name: string;
  readonly args: string;
  /** Subqueries, cached plans and the bodies of commands. */
  readonly inner: TextNode[];
  /** For an adaptive plan with markers, the tree that is analysed. */
  readonly children: readonly TextNode[];
  readonly markers: Markers | null;
  /** Why Comet left the operator to Spark. */
  readonly reason?: string;
  readonly recorded?: RecordedMetrics;
  /** The exchange that a `ReusedExchange` stands for, where the text says which. */
  reuses?: TextNode;
}

export interface TextTree {
  readonly root: TextNode;
  /** Every operator, including those of initial plans. */
  readonly nodes: readonly TextNode[];
  readonly lines: readonly TreeLine[];
}

export interface Markers {
  /** `== Final Plan ==` or `== Current Plan ==`, or the initial plan's marker if that plan is the only one. */
  readonly counted: TreeLine;
  readonly initial: { readonly marker: TreeLine; readonly root: TextNode } | null;
  /** How many levels the adaptive plan is below the nearest root. Spark indents the markers by this alone. */
  readonly level: number;
}

export const LAST = "+- ";
export const NOT_LAST = ":- ";
export const RAIL = ":  ";
export const GAP = "   ";

export const cutOff = (cause: string, { at }: TreeLine): RowlessError =>
  new RowlessError("bad-plan", `the plan is cut off: ${cause}`, { at });

export function describeLine(line: TreeLine): Pick<TextNode, "name" | "args" | "reason"> {
  const head = parseOperatorHead(line.body);
  if (!head) throw new RowlessError("bad-plan", "expected the name of an operator", { at: line.at });
  return { name: head.name, args: head.rest.trim().replaceAll("\r\n", "\n"), reason: head.reason };
}

export const engineFor = (lines: readonly TreeLine[]): EngineProfile =>
  detectEngine(new Set(lines.flatMap(({ body }) => parseOperatorHead(body)?.name ?? [])));

/** Refuses an operator with the wrong number of inputs, or with a name that is cut short. */
function checkShape({ source, name, args, inner, children }: TextNode, engine: EngineProfile): void {
  const expected = findOperatorEntry(name, engine)?.children ?? children.length;
  const found = children.length;
  if (expected === "some" ? found === 0 : found < expected) {
    throw cutOff(`${clip(name)} lacks ${found === 0 ? "its input" : "an input"}`, source);
  }
  if (expected !== "some" && found > expected) throw ambiguous(`${clip(name)} has too many inputs`, source.at);
  if (engine.graph.transitions.has(name) && (inner.length > 0 || source.body.trimEnd().includes("\n"))) {
    throw ambiguous(`there is more under this ${name} than its input`, source.at);
  }
  const isStub = found === 0 && args === "" && !findOperatorEntry(name, engine);
  if (isStub && [...engine.operators.keys(), ...engine.graph.transitions.keys()].some((key) => key.startsWith(name))) {
    throw cutOff(`${name} is only the start of an operator's name`, source);
  }
}

/** Any line of prose parses as an unknown operator. As the root, it would be taken for a plan or hide the real root. */
function checkRoot({ source, name, args, inner, children }: TextNode, engine: EngineProfile): void {
  if (findOperatorEntry(name, engine)) return;
  if (inner.length + children.length === 0 && !args.includes("#")) {
    throw new RowlessError("bad-plan", `expected a Spark plan, but ${clip(name)} is no operator`, { at: source.at });
  }
  if (source.body.trimEnd().includes("\n")) {
    throw ambiguous(`${clip(name)} is not a known operator, and the next line has no connector`, source.at);
  }
}

export function checkTree({ root, nodes }: TextTree, engine: EngineProfile): void {
  for (const node of nodes) checkShape(node, engine);
  checkRoot(root, engine);
}

export function readTree(lines: readonly TreeLine[], engine: EngineProfile, describe = describeLine): TextTree {
  const read: TextNode[] = [];
  let next = 0;

  const startsUnder = (rails: string): boolean => {
    const line = lines[next];
    return line !== undefined && (line.prefix === rails + LAST || line.prefix === rails + NOT_LAST) && !markerOn(line);
  };

  const misfit = (): RowlessError => ambiguous("this line fits nowhere in the tree above it", lines[next].at);

  /** The error for a missing child: the next line is misplaced or, if there is none, the text is cut off. */
  const broken = (parent: TreeLine): RowlessError =>
    next < lines.length ? misfit() : cutOff("this operator lacks its last input", parent);

  const readSiblings = (parent: TreeLine, rails: string, level: number, depth: number): TextNode[] => {
    const nodes: TextNode[] = [];
    for (let last = false; !last; ) {
      if (!startsUnder(rails)) throw broken(parent);
      last = lines[next].prefix.endsWith(LAST);
      nodes.push(readNode(rails + (last ? GAP : RAIL), level, depth));
    }
    return nodes;
  };

  const readMarked = (depth: number): { marker: TreeLine; root: TextNode } => {
    const marker = lines[next++];
    const rails = marker.prefix.slice(0, -LAST.length) + GAP;
    if (!lines[next]?.body.trim()) throw cutOff("no tree follows this marker", marker);
    if (lines[next].prefix !== rails) throw misfit();
    return { marker, root: readNode(rails, 0, depth) };
  };

  const readNode = (rails: string, level: number, depth: number): TextNode => {
    const source = lines[next++];
    checkLimit("depth", depth, source.at);
    const { name, args, reason } = describe(source);

    const marker = markerOn(lines[next]);
    if (name === "AdaptiveSparkPlan" && marker) {
      const { marker: counted, root } = readMarked(depth + 1);
      const hasInitial =
        marker !== "Initial" && markerOn(lines[next]) === "Initial" && lines[next].prefix === counted.prefix;
      const initial = hasInitial ? readMarked(depth + 1) : null;
      const node = { source, name, args, reason, inner: [], children: [root], markers: { counted, initial, level } };
      read.push(node);
      return node;
    }

    const promised = startsUnder(rails + RAIL);
    const hasInner = promised || startsUnder(rails + GAP);
    const inner = hasInner ? readSiblings(source, rails + (promised ? RAIL : GAP), level + 2, depth + 1) : [];
    // Under nested markers the rails are lost, and a line of the outer tree can fall where a scan's child would be.
    const hasChildren = hasInner ? promised : findOperatorEntry(name, engine)?.children !== 0 && startsUnder(rails);
    const children = hasChildren ? readSiblings(source, rails, level + 1, depth + 1) : [];
    const node = { source, name, args, reason, inner, children, markers: null };
    read.push(node);
    return node;
  };

  const root = readNode(lines[0].prefix, 0, 1);
  if (next < lines.length) throw misfit();
  // Inputs are counted last, because a misplaced line also leaves an operator short of inputs and is the clearer error.
  const tree = { root, nodes: read, lines };
  checkTree(tree, engine);
  return tree;
}

/** Infers the layouts of a printed tree, from names and flags first and then from the transitions that it shows. */

import { type Layout, ROWS, UNKNOWN_LAYOUT } from "../../optimizer/layout/profile.ts";
import type { Foreign } from "../../plan/foreign.ts";
import { EITHER, type EngineProfile, findOperatorEntry, INHERITED, type OperatorEntry } from "../engine-profile.ts";
import { readCheckerList } from "./delta-checker.ts";
import { COLUMNAR } from "./operators.ts";
import type { TextNode } from "./tree.ts";

/**
 * How far the engine has got with a subtree. An adaptive plan gets its transitions stage by stage as it runs, so until
 * it is final a `Filter` right above a batched scan is no fault.
 */
type Stage = "planned" | "pending" | "logical";

const BARRIER: OperatorEntry = { gives: UNKNOWN_LAYOUT };

function planningStage({ name, args, markers }: TextNode, outer: Stage): Stage {
  if (name !== "AdaptiveSparkPlan") return outer;
  // Some forms print no flag, and then only a marker shows that the plan has run.
  const hasRun = markers?.counted.body.includes("Final") && !args.includes("isFinalPlan=false");
  return hasRun || args.includes("isFinalPlan=true") ? "planned" : "pending";
}

export const isInitialOnly = ({ markers }: TextNode): boolean => markers?.counted.body.includes("Initial") ?? false;

/** A `Union` is columnar only if all its children are. */
function commonLayout(children: readonly Foreign[], { graph }: EngineProfile): Layout {
  if (children.length === 0) return UNKNOWN_LAYOUT;
  if (children.some(({ gives }) => gives === UNKNOWN_LAYOUT)) return UNKNOWN_LAYOUT;
  if (children.every(({ gives }) => gives === children[0].gives)) return children[0].gives;
  return children.every(({ gives }) => graph.route(gives, COLUMNAR)?.steps.length === 0) ? COLUMNAR : ROWS;
}

/** In simple mode the arguments end with the line of the exchange that is reused. */
function reusedLayout({ reuses, args }: TextNode, engine: EngineProfile): Layout {
  const name = reuses?.name ?? /\], (\w{0,40}Exchange)\b/.exec(args)?.[1];
  const gives = name?.endsWith("Exchange") ? findOperatorEntry(name, engine)?.gives : undefined;
  return typeof gives === "string" ? gives : UNKNOWN_LAYOUT;
}

function statedLayout(node: TextNode, { gives }: OperatorEntry, engine: EngineProfile): Layout {
  if (node.name === "ReusedExchange") return reusedLayout(node, engine);
  return typeof gives === "function" ? gives(node.args) : gives;
}

/** An unknown operator that has the engine's mark runs in one of the engine's stages, on its batches. */
function markedEntry({ name, source }: TextNode, engine: EngineProfile): OperatorEntry | undefined {
  const { mark, native } = engine;
  if (!mark || !native || !source.body.startsWith(mark) || findOperatorEntry(name, engine)) return undefined;
  return { gives: native.layout };
}

/** The target of each `ReusedExchange`: undefined where the text does not say which it is. */
function reusedIn(node: TextNode, found = new Set<TextNode | undefined>()): Set<TextNode | undefined> {
  if (node.name === "ReusedExchange") found.add(node.reuses);
  for (const child of node.inner.concat(node.children)) reusedIn(child, found);
  return found;
}

/** `origins` is filled with the text of each node. */
export function classify(
  root: TextNode,
  engine: EngineProfile,
  origins: Map<Foreign, TextNode>,
  rootStage: Stage = "planned",
): Foreign {
  const reused = reusedIn(root);
  const reuseKeys = new Map([...reused].filter(Boolean).map((exchange, key) => [exchange, key]));
  /** `wanted` is what the node above takes, which settles the layout of a node that could give either. */
  const visit = (node: TextNode, wanted: Layout, outer: Stage): Foreign => {
    const { name, args, source } = node;
    const stage = planningStage(node, outer);
    const marked = markedEntry(node, engine);
    const entry = (stage === "logical" ? undefined : (marked ?? findOperatorEntry(name, engine))) ?? BARRIER;
    const stated = statedLayout(node, entry, engine);
    const own = stated === EITHER || stated === INHERITED ? wanted : stated;
    const asked = entry.takes === undefined || entry.takes === EITHER ? own : entry.takes;

    const inputs: Foreign[] = [];
    for (const child of node.inner) inputs.push(visit(child, ROWS, entry.holdsLogicalPlans ? "logical" : stage));
    for (const child of node.children) inputs.push(visit(child, asked, stage));

    const gives = stated === INHERITED ? commonLayout(inputs.slice(node.inner.length), engine) : own;
    const takesAny = entry.takes === EITHER || (stage === "pending" && entry.takes === undefined);
    const takes = inputs.map((input, i) => {
      if (gives === UNKNOWN_LAYOUT && entry.takes === undefined) return UNKNOWN_LAYOUT;
      if (entry.takesFrom && Object.hasOwn(entry.takesFrom, input.name)) return entry.takesFrom[input.name];
      if (input.gives === engine.passesForRows && gives === ROWS) return input.gives;
      return takesAny || i < node.inner.length ? input.gives : (entry.takes ?? gives);
    });
    const shared = reused.has(node) || (reused.has(undefined) && name.endsWith("Exchange"));
    const isCounted = stage !== "logical" && !entry.isWrapper && !engine.graph.transitions.has(name);
    const classified: Foreign = {
      kind: "Foreign",
      name,
      args,
      inputs,
      line: source.line,
      shared,
      reuseKey: reuseKeys.get(node.reuses ?? node),
      gives,
      takes,
      reason: node.reason,
      standing: !isCounted ? "uncounted" : marked || engine.owns?.(name, gives) ? "native" : "fallback",
      innerCount: node.inner.length,
      recorded: node.recorded,
      unfinished: name === "AdaptiveSparkPlan" && (args.includes("isFinalPlan=false") || isInitialOnly(node)),
      constraints: name === "DeltaInvariantChecker" ? readCheckerList(args) : undefined,
    };
    origins.set(classified, node);
    return classified;
  };
  return visit(root, ROWS, rootStage);
}

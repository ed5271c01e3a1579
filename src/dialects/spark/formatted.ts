/** Formatted mode: a tree of numbered names, a block of details for each number, then the same for each subquery. */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { type EngineProfile, findOperatorEntry } from "../engine-profile.ts";
import { countLineBreaks, lineEnd, search, startOfContent } from "../text.ts";
import type { Section } from "./lines.ts";
import { ambiguous, BLANK_LINE, markerOn, splitTreeLines, type TreeLine, unclosedBrackets } from "./lines.ts";
import { cutOff, describeLine, engineFor, readTree, type TextNode, type TextTree } from "./tree.ts";

/** Offsets in the source. Each end is before the line break, and before its `\r`. */
export interface Block {
  /** The end of the text above the block. */
  readonly above: number;
  readonly start: number;
  readonly headerEnd: number;
  readonly end: number;
  readonly fields: string;
  readonly reuses: string | undefined;
}

/** By operator id. A cached plan that is scanned twice can have its blocks printed twice. */
export type Details = ReadonlyMap<string, readonly Block[]>;

export const ID = / \((\d+|unknown)\)(?=\s*$|, Statistics\(|, (?:coalesced|skewed|local)\b| \(columnarIn=)/;
const BLOCK = /^[ \t]*\((\d+)\) [A-Za-z]/;
const SUBQUERY = /^[ \t]*Subquery:\d+ Hosting operator id = (\w+) Hosting Expression = /;
const FIELD = /^[A-Z]?[a-z][\w ]*(?::| \[)/;
const PARAGRAPH_END = new RegExp(`${BLANK_LINE.source}|\\n[ \\t]*\`\`\``, "g");

export const formattedOperatorId = ({ body }: TreeLine): string | undefined => ID.exec(body)?.[1];

/** A formatted line has an operator's number in place of its arguments, and so no column such as `id#1`. */
export function isFormatted(text: string, { start }: Section): boolean {
  const line = text.slice(start, lineEnd(text, start));
  return !line.includes("#") && ID.test(line) && !/^\s*WholeStageCodegen /.test(line);
}

/** Reads a detail block from the lines of its paragraph. Lines after the last field are other text, such as a log's. */
function parseDetailBlock(lines: readonly string[], start: number, above: number): Block {
  const lineEndOffset = (line: string, at: number): number => at + line.length - (line.endsWith("\r") ? 1 : 0);
  const headerEnd = lineEndOffset(lines[0], start);
  let end = headerEnd;
  let kept = 1;
  let open = 0;
  let at = start;
  for (let i = 1; i < lines.length; i++) {
    at += lines[i - 1].length + 1;
    const isField = FIELD.test(lines[i].trimStart());
    if (isField || open > 0) {
      end = lineEndOffset(lines[i], at);
      kept = i + 1;
    }
    // Open brackets tell the rest of a literal from other text.
    if (i + 1 < lines.length && !FIELD.test(lines[i + 1].trimStart())) {
      open = (isField ? 0 : open) + unclosedBrackets(lines[i]);
    }
  }
  const fields = lines.slice(1, kept).map((line) => line.trim());
  const reuses = /\[Reuses operator id: (\d+)\]/.exec(lines[0])?.[1];
  return { above, start, headerEnd, end, fields: fields.join(", "), reuses };
}

interface Outline {
  readonly trees: readonly { readonly lines: TreeLine[]; readonly host: string | undefined }[];
  readonly details: Details;
}

function parseOutline(source: string, { start, end }: Section, firstLine: number): Outline {
  const text = source.slice(start, end);
  const trees: Outline["trees"][number][] = [];
  const details = new Map<string, Block[]>();
  let counted = { at: 0, line: firstLine };
  let operators = 0;

  const addTree = (from: number, to: number, host?: string): void => {
    counted = { at: from, line: counted.line + countLineBreaks(text, counted.at, from) };
    const lines = splitTreeLines(source, { start: start + from, end: start + to }, counted.line);
    operators += lines.length;
    checkLimit("operators", operators, start + from);
    trees.push({ lines, host });
  };

  for (let at = 0, above = 0; at < text.length; ) {
    const to = search(PARAGRAPH_END, text, at)?.index ?? text.length;
    const paragraph = text.slice(at, to);
    const id = BLOCK.exec(paragraph)?.[1];
    const host = SUBQUERY.exec(paragraph)?.[1];
    if (at === 0) addTree(at, to);
    else if (id !== undefined) {
      const block = parseDetailBlock(paragraph.split("\n"), start + at, start + above);
      const same = details.get(id) ?? [];
      if (same.length > 0 && same[0].fields !== block.fields)
        throw ambiguous(`two operators have id ${id}`, start + at);
      same.push(block);
      details.set(id, same);
    } else if (host !== undefined) {
      // The hosting expression can hold line breaks, and a reused subquery has no tree.
      let root = lineEnd(text, at) + 1;
      while (root < to && !isFormatted(text, { start: root, end: to })) {
        if (/^[ \t:]*[+:]- /.test(text.slice(root, lineEnd(text, root)))) {
          throw ambiguous("this line fits nowhere in the tree above it", start + root);
        }
        root = lineEnd(text, root) + 1;
      }
      if (root < to) addTree(root, to, host);
    } else if (/^[ \t:]*[+:]- /.test(paragraph) && ID.test(paragraph.split("\n", 1)[0])) {
      throw ambiguous("this line fits nowhere in the tree above it", start + at);
    }
    above = text[to - 1] === "\r" ? to - 1 : to;
    at = startOfContent(text, to);
    while (at < text.length && (text[at - 1] === " " || text[at - 1] === "\t")) at--;
  }
  return { trees, details };
}

/** Collects the operators that can host a subquery, by id. Those of an initial plan or of a logical plan cannot. */
function addHosts(node: TextNode, engine: EngineProfile, depth: number, hosts: Map<string, Host>): void {
  checkLimit("depth", depth, node.source.at);
  const holdsLogicalPlans = findOperatorEntry(node.name, engine)?.holdsLogicalPlans;
  const id = formattedOperatorId(node.source);
  const canHost = !holdsLogicalPlans && !node.markers && !engine.graph.transitions.has(node.name);
  if (!holdsLogicalPlans) for (const child of node.inner) addHosts(child, engine, depth + 1, hosts);
  for (const child of node.children) addHosts(child, engine, depth + 1, hosts);
  if (id !== undefined && canHost && !hosts.has(id)) hosts.set(id, { node, depth });
}

interface Host {
  readonly node: TextNode;
  readonly depth: number;
}

/** The first tree is the plan's. Each of the others is also an inner child of the operator that hosts it. */
export function readFormatted(
  text: string,
  section: Section,
  firstLine: number,
): { trees: TextTree[]; details: Details; engine: EngineProfile } {
  const { trees: outlines, details } = parseOutline(text, section, firstLine);
  const engine = engineFor(outlines.flatMap(({ lines }) => lines));
  const hosts = new Map<string, Host>();

  const describe = (line: TreeLine): ReturnType<typeof describeLine> => {
    const id = ID.exec(line.body);
    if (!id) throw cutOff("this operator has no id", line);
    const head = describeLine({ ...line, body: line.body.slice(0, id.index) });
    const fields = details.get(id[1])?.[0].fields ?? "";
    return { ...head, args: head.args && fields ? `${head.args} ${fields}` : head.args || fields };
  };

  const trees = outlines.map(({ lines, host }, i) => {
    const broken = lines.find((line) => !markerOn(line) && line.body.trimEnd().includes("\n"));
    if (broken) throw ambiguous("the line after this one is not part of the tree", broken.at);
    const tree = readTree(lines, engine, describe);
    // Spark can name a host that only the initial plan has. The subquery ran all the same, so the first leaf takes it.
    const parent: Host | undefined = i === 0 ? undefined : (hosts.get(host ?? "") ?? hosts.values().next().value);
    if (i > 0 && !parent) throw new RowlessError("bad-plan", "no operator hosts this subquery", { at: lines[0].at });
    parent?.node.inner.push(tree.root);
    addHosts(tree.root, engine, (parent?.depth ?? 0) + 1, hosts);
    return tree;
  });
  return { trees, details, engine };
}

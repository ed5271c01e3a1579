/** Finds Lance's trees in pasted text: one operator a line, two spaces a level. */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import type { Foreign } from "../../plan/foreign.ts";
import { lineEnd, startOfContent } from "../text.ts";
import { isLateFetch, lanceNode, readFields } from "./operators.ts";

export interface TextLine {
  readonly name: string;
  readonly args: string;
  /** The line as it was typed, less its indentation and line break. */
  readonly body: string;
  readonly at: number;
  readonly line: number;
  readonly depth: number;
}

export interface TextTree {
  readonly margin: string;
  readonly lines: TextLine[];
}

/** Prose may start with `Take: `, but it has no fields. */
const ROOT =
  /^(?:[A-Z]\w{0,80}Exec(?::|,| verbose=|\s*$)|RowAddrMaskFilter\b|(?:Lance[A-Z]\w{0,80}|Take|KNNVectorDistance|ANN\w{1,80}|\w{1,80}Query|MaterializeIndex|ExternalMask|\w{0,40}MergeInsert): \w{1,80}=)/;
const OPERATOR = /^([A-Z]\w{0,200})(?:: ?|, | (?=\w{1,80}=)|$)/;

export const NEEDS_INPUT: ReadonlySet<string> = new Set(
  `AddRowAddrExec AggregateExec AnalyzeExec ANNSubIndex CoalesceBatchesExec CoalescePartitionsExec CooperativeExec
  ExternalMask FilterExec FlatMatchQuery GlobalLimitExec KNNVectorDistance LocalLimitExec ProjectionExec RepartitionExec
  RowAddrMaskFilter SortExec SortPreservingMergeExec Take TracedExec`.split(/\s+/),
);

const SEVERAL_INPUTS = new Map([
  ["UnionExec", 2],
  ["BoostQuery", 2],
  ["BooleanQuery", 3],
]);

/** A field that both versions print at or near the end of a leaf's line. */
const LATE_FIELD = new Map([
  ["LanceScan", /, ordered=(?:true|false)/],
  ["LancePushdownScan", /, ordered=(?:true|false)/],
  ["ANNIvfPartition", /, deltas=\d/],
  ["ScalarIndexQuery", /\]@./],
  ["MaterializeIndex", /\]@./],
  ["OneShotStream", /\]/],
  ["MatchQuery", /query=/],
  ["PhraseQuery", /query=/],
]);

const badTree = (message: string, at: number): RowlessError =>
  new RowlessError("bad-plan", message, { at, hint: "paste the whole plan, with its lines as Lance printed them" });

export function findLanceTrees(text: string): TextTree[] {
  const trees: TextTree[] = [];
  let open: TextTree | undefined;
  /** The tree that other text has ended, until a blank line or a fence shows that it was really over. */
  let interrupted: TextTree | undefined;
  for (let start = 0, line = 1; start < text.length; start = lineEnd(text, start) + 1, line++) {
    const whole = text.slice(start, lineEnd(text, start));
    const content = whole.trim();
    if (content === "" || content.startsWith("```") || content.startsWith("~~~")) {
      open = interrupted = undefined;
      continue;
    }
    const indent = whole.length - whole.trimStart().length;
    const at = start + indent;
    if (!open || indent <= open.margin.length) {
      interrupted = open ?? interrupted;
      open = undefined;
      if (!ROOT.test(content)) continue;
      if (interrupted && indent > interrupted.margin.length)
        throw badTree("the plan is ambiguous: other text, or a literal with a line break, interrupts its tree", at);
      open = { margin: whole.slice(0, indent), lines: [] };
      trees.push(open);
    }
    const operator = OPERATOR.exec(content);
    if (!operator) throw badTree("the plan is cut off or wrapped: this line of its tree is not an operator", at);
    const depth = (indent - open.margin.length) / 2;
    if (!Number.isInteger(depth) || depth > (open.lines.at(-1)?.depth ?? -1) + 1)
      throw badTree("a line of the plan is missing: this one is not two spaces deeper than a parent", at);
    checkLimit("depth", depth + 1, at);
    checkLimit("operators", open.lines.length + 1, at);
    const body = whole.slice(indent, whole.endsWith("\r") ? -1 : undefined);
    open.lines.push({ name: operator[1], args: content.slice(operator[0].length), body, at, line, depth });
  }
  if (trees.length === 0) throw badTree("the text holds no Lance plan", startOfContent(text));
  return trees;
}

export function buildLancePlan({ lines }: TextTree): Foreign {
  let next = 0;
  const read = (): Foreign => {
    const { name, args, at, line, depth } = lines[next++];
    const inputs: Foreign[] = [];
    while (lines[next]?.depth > depth) inputs.push(read());
    const node = lanceNode(name, args, inputs, line);
    const missing = findMissingPart(node);
    if (missing) throw badTree(`the plan is cut off: ${name} lacks ${missing}`, at);
    return node;
  };
  return read();
}

function findMissingPart(node: Foreign): string | undefined {
  const { name, args, inputs } = node;
  const least = SEVERAL_INPUTS.get(name) ?? (NEEDS_INPUT.has(name) || isLateFetch(node) ? 1 : 0);
  if (inputs.length < least) return "an input";
  if (LATE_FIELD.get(name)?.test(args) === false) return "its last fields";
  if (name !== "LanceRead" || isLateFetch(node)) return undefined;
  if (!args.includes(", refine_filter=")) return "its last fields";
  const fields = readFields(args);
  const usesIndex = fields && fields.filter !== fields.refine;
  return usesIndex && inputs.length === 0 ? "the rest of its refine filter, or the index query beneath it" : undefined;
}

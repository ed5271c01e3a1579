/** Prints each operator of a rewritten plan. An operator from the input keeps its text and, in formatted mode, its id. */
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { inputsOf } from "../../plan/tree.ts";
import type { Edit } from "../text.ts";
import { type Block, formattedOperatorId, ID } from "./formatted.ts";
import { parseOperatorHead } from "./names.ts";
import { type PrintNode, printTree } from "./print.ts";
import type { TextPlan } from "./read.ts";
import type { TextNode, TextTree } from "./tree.ts";

/** The `parquet` of `Scan parquet` is part of that name, but an argument of its columnar equivalent. */
function textAfterName({ name, source }: TextNode, twin: string): string {
  const format = name.startsWith("Scan ") && !twin.includes(" ") ? name.slice("Scan".length) : "";
  return format + (parseOperatorHead(source.body)?.rest ?? "");
}

/** The edits that turn the text of `before` into that of `after`. `origins` has the nodes of `before` by line. */
export function textEditsFor(
  after: Plan,
  before: TextPlan,
  origins: ReadonlyMap<number, TextNode>,
  text: string,
): Edit[] {
  const { form, engine, trees, details } = before;
  const margin = trees[0].lines[0].prefix;
  const cr = trees[0].lines[0].body.endsWith("\r") ? "\r" : "";
  const apart = new Map(trees.slice(1).map((tree) => [tree.root, tree]));
  const edits: Edit[] = [];
  const unclaimed = new Set(origins.values());

  // An initial plan, or a second scan of one cache, can show the same id, and then its block must stay as it is.
  const uses = new Map<string | undefined, number>();
  const count = ({ source }: TextNode, by: number): number => {
    const id = formattedOperatorId(source);
    uses.set(id, (uses.get(id) ?? 0) + by);
    return uses.get(id) ?? 0;
  };
  if (form === "formatted") for (const { nodes } of trees) for (const node of nodes) count(node, 1);
  let lastId = 0;
  for (const id of [...uses.keys(), ...details.keys()]) lastId = Math.max(lastId, Number(id) || 0);
  const detailBlocks = ({ source }: TextNode): readonly Block[] => details.get(formattedOperatorId(source) ?? "") ?? [];
  /** Blocks come in the order that `visit` finishes operators, so a new one goes after the last one seen. */
  let lastBlock: Block | undefined;

  const addDetailBlock = (title: string, fields: string): string => {
    lastId++;
    const block = `${cr}\n${cr}\n${margin}(${lastId}) ${title}${fields}`;
    if (lastBlock) edits.push({ start: lastBlock.end, end: lastBlock.end, text: block });
    return `${title} (${lastId})`;
  };

  const argumentsField = (args: string): string => args && `${cr}\n${margin}Arguments: ${args}`;

  const printNewOperator = (name: string, args: string): string =>
    form === "formatted" ? addDetailBlock(name, argumentsField(args)) : `${name} ${args}`.trimEnd();

  const printRenamedOperator = (origin: TextNode, name: string, args: string): string => {
    const rest = textAfterName(origin, name);
    if (form !== "formatted") return args === origin.args ? name + rest : printNewOperator(name, args);
    const [block] = detailBlocks(origin);
    const title = name + rest.slice(0, ID.exec(rest)?.index);
    const fields = args === origin.args && block ? text.slice(block.headerEnd, block.end) : argumentsField(args);
    if (uses.get(formattedOperatorId(origin.source)) !== 1) {
      count(origin, -1);
      return addDetailBlock(title, fields);
    }
    const header = `${margin}(${formattedOperatorId(origin.source)}) ${origin.name.startsWith("Scan ") ? title : name}`;
    for (const { start, end } of detailBlocks(origin)) edits.push({ start, end, text: header + fields });
    return name + rest;
  };

  const redraw = ({ root, lines }: TextTree, drawing: PrintNode): void => {
    const { at, prefix } = root.source;
    const last = lines[lines.length - 1];
    edits.push({ start: at - prefix.length, end: last.at + last.body.length, text: printTree(drawing, prefix, form) });
  };

  const visit = (node: Plan): PrintNode => {
    const inputs: PrintNode[] = [];
    for (const input of inputsOf(node)) inputs.push(visit(input));
    const name = operatorName(node);
    const args = node.kind === "Foreign" ? node.args : "";
    const origin = node.kind === "Foreign" ? origins.get(node.line) : undefined;
    // A new transition borrows the line of its input.
    const isNew = origin?.name !== name && engine.graph.transitions.has(name);
    if (!origin || isNew || !unclaimed.delete(origin)) {
      return { source: { body: printNewOperator(name, args) + cr }, inner: [], children: inputs, markers: null };
    }

    const inner: PrintNode[] = [];
    for (const [i, child] of origin.inner.entries()) {
      const tree = apart.get(child);
      if (tree) redraw(tree, inputs[i]);
      else inner.push(inputs[i]);
    }
    lastBlock = detailBlocks(origin)[0] ?? lastBlock;
    const ending = origin.source.body.endsWith("\r") ? "\r" : "";
    const source = origin.name === name ? origin.source : { body: printRenamedOperator(origin, name, args) + ending };
    return { source, inner, children: inputs.slice(origin.inner.length), markers: origin.markers };
  };

  redraw(trees[0], visit(after));
  for (const origin of form === "formatted" ? unclaimed : []) {
    if (count(origin, -1) > 0) continue;
    for (const { above, end } of detailBlocks(origin)) edits.push({ start: above, end, text: "" });
  }
  return edits;
}

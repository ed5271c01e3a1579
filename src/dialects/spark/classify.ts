/** Inferring the layouts of a printed tree, from names and flags first and then from the transitions that it shows. */
import { type Layout, ROWS, UNKNOWN_LAYOUT } from "../../layout/profile.ts";
import type { Foreign } from "../../plan/foreign.ts";
import { EITHER, type Engine, entryOf, INHERITED, type OperatorEntry } from "../engine.ts";
import type { TextNode } from "./tree.ts";

/**
 * How far the engine has got with a subtree. An adaptive plan gets its transitions stage by stage as it runs, so until
 * it is final a `Filter` right above a batched scan is no fault.
 */
type Stage = "planned" | "pending" | "logical";

const BARRIER: OperatorEntry = { gives: UNKNOWN_LAYOUT };

function stageOf({ name, args }: TextNode, outer: Stage): Stage {
  if (name !== "AdaptiveSparkPlan") return outer;
  return args.includes("isFinalPlan=true") ? "planned" : "pending";
}

/** A `Union` is columnar only if all its children are. */
function commonLayout(children: readonly Foreign[]): Layout {
  if (children.some(({ gives }) => gives === UNKNOWN_LAYOUT)) return UNKNOWN_LAYOUT;
  return children.every(({ gives }) => gives === children[0].gives) ? children[0].gives : ROWS;
}

/** `origins` is filled with the text of each node, by line. */
export function classify(root: TextNode, engine: Engine, origins: Map<number, TextNode>): Foreign {
  /** `wanted` is what the node above takes, which settles the layout of a node that could give either. */
  const visit = (node: TextNode, wanted: Layout, outer: Stage): Foreign => {
    const { name, args, source } = node;
    origins.set(source.line, node);
    const stage = stageOf(node, outer);
    const entry = (stage === "logical" ? undefined : entryOf(name, engine)) ?? BARRIER;
    const stated = typeof entry.gives === "function" ? entry.gives(args) : entry.gives;
    const own = stated === EITHER || stated === INHERITED ? wanted : stated;
    const asked = entry.takes === undefined || entry.takes === EITHER ? own : entry.takes;

    const inputs: Foreign[] = [];
    for (const child of node.inner) inputs.push(visit(child, ROWS, entry.holdsLogicalPlans ? "logical" : stage));
    for (const child of node.children) inputs.push(visit(child, asked, stage));

    const gives = stated === INHERITED ? commonLayout(inputs.slice(node.inner.length)) : own;
    const takesAny = entry.takes === EITHER || (stage === "pending" && entry.takes === undefined);
    const takes = inputs.map((input, i) => {
      if (gives === UNKNOWN_LAYOUT && entry.takes === undefined) return UNKNOWN_LAYOUT;
      return takesAny || i < node.inner.length ? input.gives : (entry.takes ?? gives);
    });
    return { kind: "Foreign", name, args, inputs, line: source.line, gives, takes };
  };
  return visit(root, ROWS, "planned");
}

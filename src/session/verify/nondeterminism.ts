/** What a plan leaves open, and the plans that find out whether it matters on the data at hand. */

import { NATIVE } from "../../optimizer/layout/native.ts";
import { addTransitions } from "../../optimizer/layout/transitions.ts";
import { maxCardinality, picksByRank } from "../../plan/analysis/properties.ts";
import { type Column, type Expr, newColumn } from "../../plan/expr.ts";
import { aggregateOf } from "../../plan/functions/aggregate.ts";
import type { PassThrough, PlanWith } from "../../plan/operator-table.ts";
import { traitsOf } from "../../plan/operator-table.ts";
import type { PlanOf } from "../../plan/operators.ts";
import { type Aggregate, type Plan, passOn, project, type SortKey, sort } from "../../plan/operators.ts";
import { inputsOf, mapInputs, operatorsOf, outputOf } from "../../plan/tree.ts";
import { isFloating } from "../../plan/types.ts";

/** Whether the order of an operator's rows goes back to a `Join` or an `Aggregate`, which promise none. */
export function hasUnspecifiedOrder(node: Plan): boolean {
  if (traitsOf(node).order === "none")
    return maxCardinality(node) > 1 || (node.kind === "Aggregate" && node.groups.length > 0);
  return node.kind === "Subquery"
    ? hasUnspecifiedOrder(node.input)
    : inputsOf(node).some(hasUnspecifiedOrder) && maxCardinality(node) > 1;
}

/** An operator that keeps some ranks of a loose input, and so may keep any of the rows that tie at its edges. */
export type Cut = PlanWith<{ rows: "ranked" }>;

const isCut = (node: Plan): node is Cut => picksByRank(node) && hasUnspecifiedOrder(inputsOf(node)[0]);

export const cutsIn = (plan: Plan): Cut[] => operatorsOf(plan).filter(isCut);

/** The ranks that it keeps, from `start` up to `end`. */
export const rangeOf = (cut: Cut): { start: number; end: number } =>
  cut.kind === "Limit" ? { start: cut.offset, end: cut.offset + (cut.count ?? Infinity) } : { start: 0, end: cut.k };

/** The cut whose rows are, one for one, those of the plan. */
export function topCut(node: Plan): Cut | undefined {
  if (picksByRank(node)) return isCut(node) ? node : undefined;
  const { rows, order } = traitsOf(node);
  return rows === "all" && order === "input" ? topCut(inputsOf(node)[0]) : undefined;
}

const ascending = (expr: Expr): SortKey => ({ expr, descending: false, nullsFirst: false });

interface Keyed {
  readonly plan: Plan;
  readonly keys: readonly Column[];
}

/** The plan without `cut`, also giving the keys that its rows are sorted by. With no keys, all rows tie. */
function keyed(node: Plan, cut: Cut | undefined): Keyed {
  switch (node.kind) {
    case "Scan":
    case "Values":
    case "Join":
    case "Aggregate":
    case "Union":
    case "Foreign":
      return { plan: node, keys: [] };
    case "Sort":
    case "TopK":
    case "FlatKnn":
    case "AnnSearch": {
      const by = "distance" in node ? [ascending(node.distance)] : node.keys;
      const sorted = node === cut ? sort(node.input, by) : node;
      const items = by.map(({ expr }) => ({ column: newColumn("key", expr.type), expr }));
      return {
        plan: project(sorted, outputOf(node).map(passOn).concat(items)),
        keys: items.map(({ column }) => column),
      };
    }
    default: {
      const { plan: input, keys } = keyed(
        (node satisfies PassThrough | PlanOf<"Project" | "Take" | "Write">).input,
        cut,
      );
      if (node === cut || node.kind === "Write") return { plan: input, keys };
      if (node.kind === "Project") return { plan: project(input, node.items.concat(keys.map(passOn))), keys };
      return {
        plan: node.kind === "Take" ? { ...node, input, columns: node.columns.concat(keys) } : { ...node, input },
        keys,
      };
    }
  }
}

/** The columns of `part`, then its sort keys, for the rows that it would give without `cut`. It is a part of `whole`. */
export function rankingOf(part: Plan, cut: Cut | undefined, whole: Plan): { plan: Plan; width: number } {
  const { plan, keys } = keyed(part, cut);
  const needed = part === whole ? [] : subqueriesAround(part, whole);
  const input = project(plan, outputOf(plan).map(passOn));
  const complete = needed.length > 0 ? ({ kind: "Subquery", input, queries: needed } as const) : input;
  return { plan: addTransitions(complete, NATIVE), width: outputOf(plan).length - keys.length };
}

/** The queries that `part` may name. Within a query, those are the ones before it. */
function subqueriesAround(part: Plan, whole: Plan): { name: string; plan: Plan }[] {
  const holds = (plan: Plan): boolean => operatorsOf(plan).includes(part);
  return operatorsOf(whole).flatMap((node) => {
    if (node.kind !== "Subquery" || !holds(node)) return [];
    const own = node.queries.findIndex(({ plan }) => holds(plan));
    return own === -1 ? node.queries : node.queries.slice(0, own);
  });
}

const floatTerms = ({ aggregations }: Aggregate): Expr[] =>
  aggregations.flatMap(({ name, argument }) =>
    aggregateOf(name).isArithmetic && argument && isFloating(argument.type) ? argument : [],
  );

const floatSums = (plan: Plan): Aggregate[] =>
  operatorsOf(plan).filter((node): node is Aggregate => node.kind === "Aggregate" && floatTerms(node).length > 0);

/** Whether the plan adds up floats, whose rounding depends on their order. */
export const rounds = (plan: Plan): boolean => floatSums(plan).length > 0;

/** The plan with each sum of floats taken in other orders: by value, from the smallest and from the largest. */
export function* resummed(plan: Plan): Generator<Plan> {
  for (const target of floatSums(plan)) {
    for (const term of floatTerms(target)) {
      const size = ascending({ kind: "Call", type: term.type, name: "abs", args: [term] });
      for (const key of [ascending(term), size, { ...size, descending: true }]) {
        const visit = (node: Plan): Plan =>
          node === target ? { ...target, input: sort(target.input, [key]) } : mapInputs(node, visit);
        yield addTransitions(visit(plan), NATIVE);
      }
    }
  }
}

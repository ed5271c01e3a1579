/** The lines of plan text that work on groups of rows. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import { newColumn, twinOf } from "../../../expr/expr.ts";
import { INT } from "../../../expr/types.ts";
import { isRankingName } from "../../../functions/window.ts";
import { aggregate, type GroupTopK, type Plan, type Window, windowOver } from "../../../plan/operators.ts";
import { sameSpec } from "../../../plan/windows.ts";
import { checkComparable } from "../columns.ts";
import type { Line } from "./line.ts";

type Written<Kind> = Extract<syntax.Operator, { readonly kind: Kind }>;

export function groupedOf(node: Written<"Aggregate" | "GroupingSets">, input: Plan, line: Line): Plan {
  const groups = line.items(node.groups);
  for (const [i, { expr }] of groups.entries()) checkComparable(expr, node.kind, node.groups[i].at);
  const aggregations = node.aggregations.map((item) => line.aggregation(item));
  if (node.kind === "Aggregate") return aggregate(input, groups, aggregations);
  checkLimit("groupingSets", node.sets.length, node.at);
  return {
    kind: "GroupingSets",
    input,
    groups: groups.map(({ column, expr }) => ({ column: twinOf(column), expr })),
    sets: node.sets.map((set) => [...new Set(set)].sort((a, b) => a - b)),
    aggregations,
    setColumn: newColumn(node.setName.text, INT),
  };
}

export function windowOf({ calls: items, at }: Written<"Window">, input: Plan, line: Line): Window {
  const bound = items.map((item) => line.windowCall(item));
  if (bound.length === 0) throw new RowlessError("bad-plan", "Window needs at least one call", { at });
  const other = bound.findIndex(({ spec }) => !sameSpec(spec, bound[0].spec));
  if (other >= 0) {
    const message = "the calls of one Window share their PARTITION BY and ORDER BY";
    throw new RowlessError("bad-plan", message, { at: items[other].at, hint: "put this one in another Window" });
  }
  return windowOver(
    input,
    bound[0].spec,
    bound.map(({ call }) => call),
  );
}

export function groupTopKOf(node: Written<"GroupTopK">, input: Plan, line: Line): GroupTopK {
  const { call, spec } = line.windowCall(node.call);
  if (isRankingName(call.name)) return { kind: "GroupTopK", input, k: node.k, ranking: call.name, ...spec };
  throw new RowlessError("bad-plan", "GroupTopK ranks by row_number, rank or dense_rank", { at: node.call.at });
}

/** The share of groups that pass a bound on their count or their sum. */

import { type Expr, mirrored } from "../../expr/expr.ts";
import type { Aggregate } from "../../plan/operators.ts";
import type { OriginOf } from "./selectivity.ts";

/** Skew makes a tail heavier than a normal one, so each side of a bound is taken to keep at least this share. */
const LEAST_TAIL = 0.005;

/**
 * A group has one row and a Poisson number of others, whose values are spread evenly over their column's range. The total
 * is taken to be normal. Undefined for any other term, or if the range is not known.
 */
export function shareOfGroups(term: Expr, node: Aggregate, groupSize: number, originOf: OriginOf): number | undefined {
  if (term.kind !== "Compare" || term.op === "=" || term.op === "<>") return undefined;
  const { left: result, op, right: bound } = term.left.kind === "Literal" ? mirrored(term) : term;
  const call = result.kind === "Column" && node.aggregations.find(({ column }) => column.id === result.id);
  if (!call || call.distinct || bound.kind !== "Literal" || node.groups.length === 0) return undefined;
  const isCount = call.name === "count";
  const range = isCount ? [1, 1] : call.name === "sum" && call.argument && originOf(call.argument)?.range;
  if (!range) return undefined;
  const mean = (range[0] + range[1]) / 2;
  const variance = (groupSize * (range[1] - range[0]) ** 2) / 12 + Math.max(0, groupSize - 1) * mean ** 2;
  const cut = Number(bound.value) + (isCount ? (op === "<=" || op === ">" ? 0.5 : -0.5) : 0);
  // A logistic curve is within a hundredth of the normal one.
  const below = 1 / (1 + Math.exp((1.7 * (groupSize * mean - cut)) / Math.sqrt(variance)));
  const share = Math.max(LEAST_TAIL, op.startsWith("<") ? below : 1 - below);
  return Number.isNaN(share) ? undefined : share;
}

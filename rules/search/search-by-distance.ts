import type { Expr } from "../../src/expr/expr.ts";
import { operandsOf } from "../../src/expr/tree.ts";
import { isDistance } from "../../src/functions/scalar.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { monotoneOf, nearestFirstBy } from "../../src/plan/analysis/monotone.ts";
import { describeExpr } from "../../src/plan/analysis/moving.ts";
import { isConstant } from "../../src/plan/analysis/properties.ts";
import { flatKnn } from "../../src/plan/operators.ts";
import { findExpr } from "../../src/rules.ts";

/**
 * TopK k=10 l2_distance(v, :q)               →  FlatKnn k=10 l2_distance(v, :q)
 * TopK k=10 1 - l2_distance(v, :q) DESC, id  →  FlatKnn k=10 l2_distance(v, :q) order=(1 - l2_distance(v, :q) DESC, id)
 *
 * The search ranks as the sort did: nearest first, ties in input order, null distances last. The mask and the refine of
 * a scan beneath it are prefilters, so it gives min(k, eligible) rows.
 */
export const searchByDistance = defineRule({
  name: "search-by-distance",
  summary: "Turn a top-k by distance into an exact nearest-neighbour search.",
  phase: "search",
  on: ["TopK"],
  declines: {
    "not-nearest-first": "The order puts the farthest rows first, or the nulls.",
    "not-monotone": "The first key is not known to rise or fall with the distance.",
    "not-first-key": "The distance only breaks the ties of another key.",
    "no-fixed-query": "The distance is not between a column and a constant.",
  },
  apply({ input, k, keys }) {
    const ranking = keys.find(({ expr }) => findExpr(expr, isDistance));
    if (!ranking) return undefined;
    const key = describeExpr(ranking.expr);
    if (ranking !== keys[0])
      return decline("not-first-key", `${key} only breaks the ties of ${describeExpr(keys[0].expr)}`);
    if (!monotoneOf(ranking.expr))
      return decline("not-monotone", `${key} is not known to rise or fall with its distance`);
    const distance = nearestFirstBy(ranking);
    if (!distance) return decline("not-nearest-first", `the order by ${key} does not put the nearest rows first`);
    if (!isColumnToConstant(distance))
      return decline("no-fixed-query", `${describeExpr(distance)} is not between a column and a constant`);
    const search = flatKnn(input, k, distance);
    return keys.length === 1 && ranking.expr === distance ? search : { ...search, order: keys };
  },
});

const isColumnToConstant = (distance: Expr): boolean =>
  operandsOf(distance).some(({ kind }) => kind === "Column") && operandsOf(distance).some(isConstant);

import { match, P } from "ts-pattern";
import { decline, defineRule, type Outcome } from "../../src/optimizer/rule.ts";
import { describeExpr } from "../../src/plan/analysis/moving.ts";
import { isConstant } from "../../src/plan/analysis/properties.ts";
import type { Expr } from "../../src/plan/expr.ts";
import { operandsOf } from "../../src/plan/expr-tree.ts";
import { isDistance } from "../../src/plan/functions/scalar.ts";
import { flatKnn } from "../../src/plan/operators.ts";

/**
 * TopK k=10 l2_distance(embedding, :q)  →  FlatKnn k=10 l2_distance(embedding, :q)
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
    "not-nearest-first": "The order is descending, or puts nulls first.",
    "more-keys": "Another sort key breaks ties, which a search breaks by address.",
    "no-fixed-query": "The distance is not between a column and a constant.",
  },
  apply({ input, k, keys }) {
    const distance = keys[0]?.expr;
    if (!distance || !isDistance(distance)) return undefined;
    return match(keys)
      .returnType<Outcome>()
      .with([P.union({ descending: true }, { nullsFirst: true }), ...P.array()], () =>
        decline("not-nearest-first", `the order by ${describeExpr(distance)} does not put the nearest rows first`),
      )
      .with([P._, P._, ...P.array()], ([, { expr }]) =>
        decline("more-keys", `ties are broken by ${describeExpr(expr)}, where a search breaks them by address`),
      )
      .with([{ expr: P.when(isColumnToConstant) }], () => flatKnn(input, k, distance))
      .otherwise(() => decline("no-fixed-query", `${describeExpr(distance)} is not between a column and a constant`));
  },
});

const isColumnToConstant = (distance: Expr): boolean =>
  operandsOf(distance).some(({ kind }) => kind === "Column") && operandsOf(distance).some(isConstant);

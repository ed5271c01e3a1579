import { and, conjunctsOf, type Expr } from "../../src/expr/expr.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import { monotoneOf } from "../../src/plan/analysis/monotone.ts";
import { isConstant } from "../../src/plan/analysis/properties.ts";
import { type FlatKnn, filterBy } from "../../src/plan/operators.ts";
import { canFail, sameExpr } from "../../src/rules.ts";

/**
 * FlatKnn d over Scan refine=(d < 0.3)  →  Filter d < 0.3 over FlatKnn d over Scan
 *
 * The rows within a threshold are the nearest ones, so it may be tested on the k that are found, and not on every row.
 * `d > 0.3` stays where it is.
 */
export const liftDistanceThreshold = defineRule({
  name: "lift-distance-threshold",
  summary: "Test an upper bound on the distance after the search.",
  phase: "search",
  on: ["FlatKnn"],
  apply(search) {
    const { input } = search;
    const predicate = input.kind === "Scan" ? input.refine : input.kind === "Filter" && input.predicate;
    if (!predicate) return undefined;
    const terms = conjunctsOf(predicate);
    // A threshold may be the guard of a later term.
    const lifted = terms.findLast((term, i) => isThreshold(term, search) && !terms.slice(i + 1).some(canFail));
    if (!lifted) return undefined;
    const rest = terms.filter((term) => term !== lifted);
    const refine = rest.length > 0 ? and(rest) : null;
    const beneath = input.kind === "Filter" ? filterBy(input.input, rest) : { ...input, refine };
    return filterBy({ ...search, input: beneath }, [lifted]);
  },
});

function isThreshold(term: Expr, { distance, order }: FlatKnn): boolean {
  if (term.kind !== "Compare" || term.op === "=" || term.op === "<>") return false;
  const [operand, bound] = isConstant(term.right) ? [term.left, term.right] : [term.right, term.left];
  const monotone = isConstant(bound) && monotoneOf(operand);
  if (!monotone || !sameExpr(monotone.distance, distance)) return false;
  // Rows that tie in a rounded key must not lie on both sides of the threshold.
  const key = order?.[0].expr ?? distance;
  if (!sameExpr(key, distance) && !sameExpr(key, operand)) return false;
  return monotone.rises === (term.op.startsWith("<") === (operand === term.left));
}

import { defineRule } from "../../src/optimizer/rule.ts";
import { isProved } from "../../src/plan/analysis/proofs.ts";
import type { Check } from "../../src/plan/operators.ts";

/**
 * RowInvariantCheck [a NOT NULL, b NOT NULL] over Filter a IS NOT NULL  →  RowInvariantCheck [b NOT NULL]
 *
 * Only the query itself is proof. A source column that is declared NOT NULL may still hold a null, and one that is
 * filtered beneath the right side of a left join is null again above it.
 */
export const dropProvenChecks = defineRule({
  name: "drop-proven-checks",
  summary: "Drop the constraints that the query is sure to meet.",
  phase: "constraints",
  on: ["RowInvariantCheck", "ColumnarNotNullCheck", "ColumnarCheck"],
  apply: (check) => withoutProven(check),
});

function withoutProven<Checker extends Check>(check: Checker): Checker | Checker["input"] {
  const constraints = check.constraints.filter((constraint) => !isProved(constraint, check.input));
  if (constraints.length === 0) return check.input;
  return constraints.length === check.constraints.length ? check : { ...check, constraints };
}

import { clip } from "../../src/common/source.ts";
import { userCallIn } from "../../src/expr/tree.ts";
import { decline, defineRule } from "../../src/optimizer/rule.ts";
import { describeExpr } from "../../src/plan/analysis/moving.ts";
import { columnarCheck } from "../../src/plan/operators.ts";
import { printConstraint } from "../../src/plan/print/constraint.ts";
import { isTopLevelNotNull } from "../../src/plan/tables.ts";

/**
 * RowInvariantCheck [CHECK (a > 0), s.b NOT NULL]  →  ColumnarCheck [CHECK (a > 0), s.b NOT NULL]
 *
 * It takes the checkers that `vectorize-not-null-checks` declines, whole and in order, so that the violation reported is
 * the same. With this rule off, rowless is as conservative as Gluten.
 */
export const vectorizeConstraintChecks = defineRule({
  name: "vectorize-constraint-checks",
  summary: "Check CHECK, nested NOT NULL and length constraints on batches.",
  phase: "constraints",
  on: ["RowInvariantCheck"],
  declines: { "row-only-function": "A constraint calls a user's function, which runs only on rows." },
  apply({ input, constraints }) {
    if (constraints.every((constraint): boolean => isTopLevelNotNull(constraint))) return undefined;
    for (const constraint of constraints) {
      const call = userCallIn(constraint.expr);
      if (!call) continue;
      const reason = `${clip(printConstraint(constraint))} calls ${describeExpr(call)}, which runs only on rows`;
      return decline("row-only-function", reason);
    }
    return columnarCheck(input, constraints);
  },
});

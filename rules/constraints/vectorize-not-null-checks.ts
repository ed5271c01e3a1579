import { match } from "ts-pattern";
import { columnarNotNullCheck } from "../../src/plan/operators.ts";
import { printConstraint } from "../../src/plan/print/constraint.ts";
import { isTopLevelNotNull } from "../../src/plan/tables.ts";
import { decline, defineRule, type Outcome } from "../../src/rewrite/rule.ts";
import { clip } from "../../src/source.ts";

/**
 * RowInvariantCheck [a NOT NULL, b NOT NULL]  →  ColumnarNotNullCheck [a, b]
 *
 * A validity bitmap answers this with no row built. It takes all the constraints or none: with `b NOT NULL` lifted away
 * from `CHECK (a > 0)`, a null in row 5 could be reported ahead of a failed check in row 2.
 */
export const vectorizeNotNullChecks = defineRule({
  name: "vectorize-not-null-checks",
  summary: "Check top-level NOT NULL constraints on batches.",
  phase: "constraints",
  on: ["RowInvariantCheck"],
  declines: { "not-top-level-not-null": "A constraint is a CHECK, a nested NOT NULL or a length limit." },
  apply: ({ input, constraints }) =>
    match(constraints.find((constraint): boolean => !isTopLevelNotNull(constraint)))
      .returnType<Outcome>()
      .with(undefined, () => columnarNotNullCheck(input, constraints.filter(isTopLevelNotNull)))
      .otherwise((other) =>
        decline("not-top-level-not-null", `${clip(printConstraint(other))} is more than a top-level NOT NULL`),
      ),
});

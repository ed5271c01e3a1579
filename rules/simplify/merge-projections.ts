import { match, P } from "ts-pattern";
import { decline, defineRule, type Outcome } from "../../src/optimizer/rule.ts";
import { definitionsOf, INLINING_DECLINES, obstacleToInlining } from "../../src/plan/analysis/moving.ts";
import { substitute } from "../../src/plan/expr-tree.ts";
import { type Assignment, isPassedOn, type Project } from "../../src/plan/operators.ts";
import { exprsOf, outputOf } from "../../src/plan/tree.ts";

/**
 * Project x + 1 AS y over Project a * 2 AS x  →  Project a * 2 + 1 AS y
 * Project b, a over Scan [a, b, c]            →  Scan [b, a]
 *
 * A user's function is never copied: `SELECT r, r + 0 FROM (SELECT random() AS r)` must give one value twice.
 */
export const mergeProjections = defineRule({
  name: "merge-projections",
  summary: "Fold a projection into the projection, scan or take beneath it.",
  phase: "simplify",
  on: ["Project"],
  declines: INLINING_DECLINES,
  apply: (outer) =>
    match(outer.input)
      .returnType<Outcome>()
      .with({ kind: "Project" }, (inner) => merge(outer, inner))
      .with({ kind: READS }, (read) =>
        outer.items.every(isPassedOn) ? { ...read, columns: outputOf(outer) } : undefined,
      )
      .otherwise(() => undefined),
});

const READS = P.union("Scan", "Take");

function merge(outer: Project, inner: Project): Outcome {
  const definitions = definitionsOf(inner.items);
  const obstacle = obstacleToInlining(exprsOf(outer), definitions, "replaced");
  if (obstacle) return decline(obstacle.code, obstacle.reason);
  const inline = ({ column, expr }: Assignment): Assignment => ({ column, expr: substitute(expr, definitions) });
  return { ...inner, items: outer.items.map(inline) };
}

import { DECORRELATION_DECLINES, decorrelate } from "../../src/optimizer/decorrelation/index.ts";
import { defineRule } from "../../src/rules.ts";

/**
 * Apply semi $k = a over (t, Filter b = $k over u)  →  Join semi b = a over (t, u)
 *
 * The subquery then runs once, and not for each row. The count of a group with no rows is still 0, a second row of a
 * scalar subquery is still an error, and a row that fails the guard still raises none.
 */
export const decorrelateSubqueries = defineRule({
  name: "decorrelate-subqueries",
  summary: "Turn a subquery that runs for each row into joins.",
  phase: "pushdown",
  on: ["Apply"],
  declines: DECORRELATION_DECLINES,
  apply: (node, { newName }) => decorrelate(node, { newName }),
});

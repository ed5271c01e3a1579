import { namesUsedIn } from "../../src/plan/analysis/uses.ts";
import { defineRule, holdsCheck } from "../../src/rules.ts";

/**
 * Subquery s over x  →  x, when nothing tests against s
 *
 * Other rules leave these behind, as when `FALSE AND a IN (SELECT …)` is folded.
 */
export const dropUnusedSubqueries = defineRule({
  name: "drop-unused-subqueries",
  summary: "Remove a subquery that nothing uses any more.",
  phase: "simplify",
  on: ["Subquery"],
  apply(node) {
    const used = namesUsedIn(node);
    const queries = node.queries.filter(({ name, plan }) => used.has(name) || holdsCheck(plan));
    if (queries.length === node.queries.length) return node;
    return queries.length === 0 ? node.input : { ...node, queries };
  },
});

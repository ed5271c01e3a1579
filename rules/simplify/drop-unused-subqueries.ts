import { defineRule, exprsOf, findExpr, holdsCheck, operatorsOf, type Plan } from "../../src/rules.ts";

/**
 * Subquery s over x  →  x, when nothing tests against s
 *
 * Other rules leave these behind, as when `FALSE AND a IN (SELECT …)` is folded.
 */
export const dropUnusedSubqueries = defineRule({
  name: "drop-unused-subqueries",
  summary: "Remove the query of an IN that is gone.",
  phase: "simplify",
  on: ["Subquery"],
  apply(node) {
    const used = namesUsedIn(node);
    const queries = node.queries.filter(({ name, plan }) => used.has(name) || holdsCheck(plan));
    if (queries.length === node.queries.length) return node;
    return queries.length === 0 ? node.input : { ...node, queries };
  },
});

function namesUsedIn(plan: Plan): Set<string> {
  const names = new Set<string>();
  for (const expr of operatorsOf(plan).flatMap(exprsOf)) {
    findExpr(expr, (part) => {
      if (part.kind === "InSubquery") names.add(part.name);
      return false;
    });
  }
  return names;
}

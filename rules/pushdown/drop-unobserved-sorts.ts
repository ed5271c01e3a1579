import { withSame } from "../../src/common/lists.ts";
import { changeBeneathRowSteps, changeSetInputs, ignoresOrder } from "../../src/plan/analysis/demand.ts";
import { decline, defineRule, type Plan } from "../../src/rules.ts";

const unsorted = (plan: Plan): Plan =>
  changeBeneathRowSteps(plan, (node) => (node.kind === "Sort" ? node.input : node));

/**
 * Aggregate max(a) over Sort  →  Aggregate max(a)
 *
 * Likewise a sort of rows that are only tested for a match. A sum of floats sees the order: (1e16 + 1) - 1e16 is 0, and
 * (1e16 - 1e16) + 1 is 1.
 */
export const dropUnobservedSorts = defineRule({
  name: "drop-unobserved-sorts",
  summary: "Remove a sort whose order no result depends on.",
  phase: "pushdown",
  on: ["Aggregate", "Join", "Subquery"],
  declines: {
    "depends-on-order": "The aggregate may round, overflow or pick between 0.0 and -0.0 differently in another order.",
  },
  apply(node) {
    if (node.kind !== "Aggregate") return changeSetInputs(node, unsorted);
    const input = unsorted(node.input);
    if (input === node.input || ignoresOrder(node)) return withSame(node, "input", input);
    return decline("depends-on-order", "the aggregate may round, overflow or pick a zero differently in another order");
  },
});

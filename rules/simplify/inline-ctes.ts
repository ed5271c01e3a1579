import { inlineReads, readsOf } from "../../src/plan/ctes.ts";
import { defineRule, exprsOf, holdsCheck, operatorsOf, type Plan, userCallIn } from "../../src/rules.ts";

/**
 * Cte w over (… CteScan w …, query)  →  … query …
 *
 * Holding a query's rows pays only if they are read twice, and cost more to make than a scan. A query that a subquery
 * reads for each row counts as read many times.
 */
export const inlineCtes = defineRule({
  name: "inline-ctes",
  summary: "Put a shared query in the place of its reads, if it is read once or is only a scan.",
  phase: "simplify",
  on: ["Cte"],
  apply({ name, query, input }) {
    const reads = readsOf(name, input);
    if (reads.length === 0) return input;
    if (isScan(query)) return inlineReads(name, input, query);
    const isRepeated = operatorsOf(input).some((node) => node.kind === "Apply" && readsOf(name, node.query).length > 0);
    return reads.length > 1 || isRepeated || holdsCheck(query) ? undefined : inlineReads(name, input, query);
  },
});

function isScan(node: Plan): boolean {
  if (node.kind === "Scan" || node.kind === "Values" || node.kind === "CteScan") return true;
  const streams = node.kind === "Project" || node.kind === "Filter" || node.kind === "MaskFilter";
  return streams && !exprsOf(node).some(userCallIn) && isScan(node.input);
}

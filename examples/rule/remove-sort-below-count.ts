// Try it:  rowless explain examples/rule/count.sql --rules examples/rule/remove-sort-below-count.ts
// Test it: rowless test examples/rule
import { decline, defineRule } from "rowless/rules";

/**
 * Aggregate count(…) over Sort  →  Aggregate count(…)
 *
 * A count is the same in any order. A sum is not: (1e16 + 1) - 1e16 is 0, and (1e16 - 1e16) + 1 is 1.
 */
const removeSortBelowCount = defineRule({
  name: "remove-sort-below-count",
  summary: "Do not sort rows that are only counted.",
  phase: "pushdown",
  on: ["Aggregate"],
  declines: { "not-a-count": "Another aggregation may depend on the order of its rows." },
  apply(node) {
    if (node.input.kind !== "Sort" || node.groups.length > 0) return undefined;
    const other = node.aggregations.find(({ name }) => name !== "count");
    if (other) return decline("not-a-count", `${other.name} may depend on the order of its rows`);
    return { ...node, input: node.input.input };
  },
});

export default [removeSortBelowCount];

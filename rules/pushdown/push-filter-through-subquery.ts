import { idsOf } from "../../src/expr/tree.ts";
import { canFailReason } from "../../src/plan/analysis/moving.ts";
import { filterBy } from "../../src/plan/operators.ts";
import { decline, defineRule, filter, outputOf, splitConjuncts, usesOnly } from "../../src/rules.ts";

/**
 * Filter a > 0 over Apply  →  Apply over Filter a > 0
 * Filter over Cte          →  Cte over Filter
 *
 * A subquery then runs for fewer rows. The filter never enters a `Cte`'s own query, which other operators read too.
 */
export const pushFilterThroughSubquery = defineRule({
  name: "push-filter-through-subquery",
  summary: "Test rows before running a subquery for them.",
  phase: "pushdown",
  on: ["Filter"],
  declines: { "can-fail": "The term can fail, and would meet rows that it does not now." },
  apply({ input: node, predicate }) {
    if (node.kind === "Cte") return { ...node, input: filter(node.input, predicate) };
    if (node.kind !== "Apply") return undefined;
    const ids = idsOf(outputOf(node.input));
    const { moved, kept, risky } = splitConjuncts(predicate, "more", (term) => usesOnly(term, ids));
    if (moved.length === 0) return risky && decline("can-fail", canFailReason(risky));
    return filterBy({ ...node, input: filterBy(node.input, moved) }, kept);
  },
});

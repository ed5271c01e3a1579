import { canFailReason, describeExpr } from "../../src/plan/analysis/moving.ts";
import { filterBy } from "../../src/plan/operators.ts";
import { decline, defineRule, picksByRank, splitConjuncts } from "../../src/rules.ts";

/**
 * Filter over Sort  →  Sort over Filter
 *
 * Never through a limit or a top-k. Of x in (1, 2), "the first row, if x = 2" is nothing, and "the first row with
 * x = 2" is a row.
 */
export const pushFilterThroughSort = defineRule({
  name: "push-filter-through-sort",
  summary: "Test rows before sorting them, but never before a limit.",
  phase: "pushdown",
  on: ["Filter"],
  declines: {
    "above-limit": "The predicate is written above a limit or top-k, and would change which rows that picks.",
    "can-fail": "The term can fail, and would meet rows that it does not now.",
  },
  apply({ input, predicate }) {
    if (picksByRank(input) || (input.kind === "Take" && picksByRank(input.input))) {
      return decline(
        "above-limit",
        `${describeExpr(predicate)} is written above a limit, and would change what that picks`,
      );
    }
    if (input.kind !== "Sort") return undefined;
    const { moved, kept, risky } = splitConjuncts(predicate, "more", () => true);
    if (moved.length === 0) return risky && decline("can-fail", canFailReason(risky));
    return filterBy({ ...input, input: filterBy(input.input, moved) }, kept);
  },
});

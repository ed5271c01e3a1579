import { defineRule, idsOf, outputOf, rejectsNull } from "../../src/rules.ts";

/**
 * Filter r.k = 1 over Join left  →  Filter r.k = 1 over Join inner
 *
 * The filter would drop every row that the join pads with nulls. `coalesce(r.k, 0) = 0` would keep them.
 */
export const narrowOuterJoin = defineRule({
  name: "narrow-outer-join",
  summary: "Make a left join inner when a filter drops its unmatched rows.",
  phase: "pushdown",
  on: ["Filter"],
  apply(filter) {
    const join = filter.input;
    if (join.kind !== "Join" || join.type !== "left") return undefined;
    const padded = idsOf(outputOf(join.right));
    const dropsPadding = rejectsNull(filter.predicate, (part) => part.kind === "Column" && padded.has(part.id));
    return dropsPadding ? { ...filter, input: { ...join, type: "inner" } } : undefined;
  },
});

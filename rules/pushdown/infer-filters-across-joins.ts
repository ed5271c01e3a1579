import { factsAbout, restrictScans, termsAbout } from "../../src/optimizer/implied-filters.ts";
import { equalSidesOf } from "../../src/plan/expr.ts";
import { OTHER_SIDE } from "../../src/plan/join-types.ts";
import { withSame } from "../../src/plan/lists.ts";
import { outputIdsOf } from "../../src/plan/tree.ts";
import {
  byPosition,
  conjunctsOf,
  defineRule,
  hasUnlikeEquals,
  JOIN_TYPES,
  type Join,
  substitute,
} from "../../src/rules.ts";

/**
 * Join a = b over (Scan refine=(a < 5), Scan)  →  Join a = b over (Scan refine=(a < 5), Scan refine=(b < 5))
 *
 * A row that fails the copy could have found no partner. So the copy never goes to a side whose rows are kept without
 * one, and never across floats: 0.0 equals -0.0, and `1 / x > 0` holds of only one.
 */
export const inferFiltersAcrossJoins = defineRule({
  name: "infer-filters-across-joins",
  summary: "Copy what is known of one side of a join's equality to the scans of the other.",
  phase: "pushdown",
  on: ["Join"],
  apply(start, context) {
    let join: Join = start;
    for (const term of conjunctsOf(start.condition)) {
      const columns = equalSidesOf(term)?.filter((side) => side.kind === "Column");
      if (columns?.length !== 2 || hasUnlikeEquals(columns[0].type)) continue;
      const left = columns.find(({ id }) => outputIdsOf(start.left).has(id));
      const right = columns.find(({ id }) => outputIdsOf(start.right).has(id));
      if (!left || !right) continue;
      const keys = { left, right };
      for (const to of ["left", "right"] as const) {
        if (JOIN_TYPES[join.type][to].keepsUnmatched) continue;
        const from = OTHER_SIDE[to];
        for (const fact of factsAbout(keys[from], join[from]).concat(termsAbout(keys[from], join.condition)))
          join = withSame(
            join,
            to,
            restrictScans(join[to], substitute(fact, byPosition([keys[from]], [keys[to]])), context),
          );
      }
    }
    return join;
  },
});

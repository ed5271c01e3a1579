import { changeJoinsBeneath, ignoresRepeats } from "../../src/plan/analysis/demand.ts";
import { OTHER_SIDE } from "../../src/plan/join-types.ts";
import { canFail, defineRule, holdsCheck, join, operatorsOf } from "../../src/rules.ts";

/**
 * Aggregate [l.a] over Join inner  →  Aggregate [l.a] over Join semi
 *
 * One match is as good as many, unless the aggregate counts them, as `count(*)` does. A join of more than two tables
 * stays, because `order-joins` cannot move a semi join.
 */
export const turnJoinsIntoSemiJoins = defineRule({
  name: "turn-joins-into-semi-joins",
  summary: "Stop at a row's first match, where repeats are dropped and the other side's columns are unused.",
  phase: "cost",
  on: ["Aggregate"],
  apply(node) {
    if (!ignoresRepeats(node)) return undefined;
    if (operatorsOf(node).filter(({ kind }) => kind === "Join").length !== 1) return undefined;
    return changeJoinsBeneath(node, (inner, demand) => {
      if (inner.type !== "inner" || !demand.ignoresRepeats || canFail(inner.condition)) return inner;
      const tested = (["right", "left"] as const).find((side) => demand.isUnused(inner[side]));
      if (!tested || holdsCheck(inner)) return inner;
      return join("semi", inner[OTHER_SIDE[tested]], inner[tested], inner.condition);
    });
  },
});

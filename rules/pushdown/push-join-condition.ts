import {
  and,
  canFailReason,
  decline,
  defineRule,
  type Expr,
  filterBy,
  idsOf,
  isLiteral,
  outputOf,
  splitConjuncts,
  usesOnly,
} from "../../src/rules.ts";

/**
 * Join inner a = b AND x > 0  →  Join inner a = b over (Filter x > 0, right)
 *
 * A left join keeps the terms on its left side: a row that fails one is still given, padded with nulls.
 */
export const pushJoinCondition = defineRule({
  name: "push-join-condition",
  summary: "Test one-sided terms of a join's condition before joining.",
  phase: "pushdown",
  on: ["Join"],
  declines: { "can-fail": "The term can fail, and would meet rows that have no partner." },
  apply(join) {
    if (isLiteral(join.condition, true)) return undefined;
    const left = idsOf(outputOf(join.left));
    const right = idsOf(outputOf(join.right));
    const goesLeft = (term: Expr): boolean => join.type === "inner" && usesOnly(term, left);
    const { moved, kept, risky } = splitConjuncts(
      join.condition,
      "more",
      (term) => goesLeft(term) || usesOnly(term, right),
    );
    if (moved.length === 0) return risky && decline("can-fail", canFailReason(risky));
    const onLeft = moved.filter(goesLeft);
    const onRight = moved.filter((term) => !goesLeft(term));
    return { ...join, left: filterBy(join.left, onLeft), right: filterBy(join.right, onRight), condition: and(kept) };
  },
});

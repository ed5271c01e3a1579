import { isLiteral } from "../../src/expr/expr.ts";
import { idsOf } from "../../src/expr/tree.ts";
import { canFailReason } from "../../src/plan/analysis/moving.ts";
import { filterBy } from "../../src/plan/operators.ts";
import {
  and,
  decline,
  defineRule,
  type Expr,
  findExpr,
  JOIN_TYPES,
  outputOf,
  splitConjuncts,
  usesOnly,
} from "../../src/rules.ts";

/**
 * Join inner a = b AND x > 0  →  Join inner a = b over (Filter x > 0, right)
 *
 * A left or anti join keeps the terms on its left side, because a row that fails one is still given. A right join keeps
 * those on its right side, and a full join keeps all.
 */
export const pushJoinCondition = defineRule({
  name: "push-join-condition",
  summary: "Test one-sided terms of a join's condition before joining.",
  phase: "pushdown",
  on: ["Join"],
  declines: { "can-fail": "The term can fail, and would meet rows that have no partner." },
  apply(join) {
    if (isLiteral(join.condition, true)) return undefined;
    const sides = JOIN_TYPES[join.type];
    const rightIds = idsOf(outputOf(join.right));
    const isOnRight = (part: Expr): boolean => part.kind === "Column" && rightIds.has(part.id);
    const goesLeft = (term: Expr): boolean => !sides.left.keepsUnmatched && !findExpr(term, isOnRight);
    const goesRight = (term: Expr): boolean => !sides.right.keepsUnmatched && usesOnly(term, rightIds);
    const { moved, kept, risky } = splitConjuncts(join.condition, "more", (term) => goesLeft(term) || goesRight(term));
    if (moved.length === 0) return risky && decline("can-fail", canFailReason(risky));
    const onLeft = moved.filter(goesLeft);
    const onRight = moved.filter((term) => !goesLeft(term));
    return { ...join, left: filterBy(join.left, onLeft), right: filterBy(join.right, onRight), condition: and(kept) };
  },
});

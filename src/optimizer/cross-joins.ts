/** Joins that pair every row with every other, and why each is still in a plan. */

import { conjunctsOf, type Expr, equalSidesOf } from "../expr/expr.ts";
import { findExpr, usesAny } from "../expr/tree.ts";
import { describeExpr } from "../plan/analysis/moving.ts";
import { canFail, failsByItself, maxCardinality } from "../plan/analysis/properties.ts";
import { tablesReadBy } from "../plan/analysis/uses.ts";
import { JOIN_TYPES } from "../plan/join-types.ts";
import type { Join, Plan } from "../plan/operators.ts";
import { exprsOf, inputsOf, outputIdsOf, sideGiving } from "../plan/tree.ts";
import { equalColumnsOf } from "./costs/equal-columns.ts";
import { accessOf, isOpen } from "./join-conditions/access.ts";
import { rulesOutRanges } from "./join-conditions/arithmetic.ts";
import { infixOf } from "./join-conditions/infixes.ts";
import { splitCondition } from "./join-conditions/keys.ts";
import { type Decline, decline } from "./rule.ts";

export const CROSS_JOIN_DECLINES = {
  "can-fail": "A cross join stays because the equality that would replace it can fail, and has no form that cannot.",
  "no-equality": "A cross join stays because no equality ties one of its sides to another table.",
  "no-index": "A join tests all pairs because no index answers its condition.",
  "open-range": "A join has only an inequality, which may leave a large share of all pairs.",
  "no-better-order": "A cross join stays because no order without it was found to be both allowed and cheaper.",
} as const;

const uses = (term: Expr, side: Plan): boolean => usesAny(term, outputIdsOf(side));

export const usesBothSides = (term: Expr, { left, right }: Join): boolean => uses(term, left) && uses(term, right);

/** A join with a single row, such as a scalar subquery's, multiplies nothing and does not count. */
const multiplies = ({ left, right }: Join): boolean => maxCardinality(left) > 1 && maxCardinality(right) > 1;

function describeSide(side: Plan): string {
  const [first, ...others] = new Set(tablesReadBy(side).map(({ name }) => name));
  return first === undefined ? "a subquery" : others.length > 0 ? `${first} and others` : first;
}

function explainCrossJoin(join: Join, above: readonly Plan[]): Decline {
  const stays = `the cross join of ${describeSide(join.left)} with ${describeSide(join.right)} stays`;
  const equalities = above
    .filter(({ kind }) => kind === "Join" || kind === "Filter")
    .flatMap(exprsOf)
    .flatMap(conjunctsOf)
    .filter(equalSidesOf);
  const ties = [join.left, join.right].map((side) => equalities.filter((term) => uses(term, side)));
  if (ties.some(({ length }) => length === 0))
    return decline("no-equality", `${stays}, because no equality ties one of its sides to another table`);
  const risky = ties.find((terms) => terms.every(canFail))?.[0];
  const part = risky && findExpr(risky, failsByItself);
  return part
    ? decline("can-fail", `${stays}, because ${describeExpr(part)} can fail, and would meet new rows in another order`)
    : decline("no-better-order", `${stays}, because no order without it was found to be both allowed and cheaper`);
}

/** Why a join is little better than a cross join, although its condition uses both sides. */
function explainCondition(join: Join, term: Expr): Decline | undefined {
  const sides = { probe: outputIdsOf(join.left), build: outputIdsOf(join.right), withFallibleKeys: true };
  const { keys, rest } = splitCondition(join.condition, sides);
  if (keys.length > 0 || !multiplies(join)) return undefined;
  const subject = `the join of ${describeSide(join.left)} with ${describeSide(join.right)}`;
  const access = accessOf(rest, sides, !JOIN_TYPES[join.type].right.isGiven);
  if (infixOf(rest, sides)) return undefined;
  if (!access && rest.some((each) => rulesOutRanges(each, sides))) return undefined;
  if (!access) return decline("no-index", `${subject} tests all pairs, because no index answers ${describeExpr(term)}`);
  return JOIN_TYPES[join.type].right.isGiven && access.branches.some(isOpen)
    ? decline("open-range", `${subject} sorts one side, but an inequality alone may leave a large share of all pairs`)
    : undefined;
}

/** Whether a term equates a column of each side, as nearly every join's first does. */
function equatesSides(term: Expr, join: Join): boolean {
  const columns = equalColumnsOf(term);
  return columns !== undefined && sideGiving(join, columns[0]) !== sideGiving(join, columns[1]);
}

function explain(join: Join, above: readonly Plan[]): Decline | undefined {
  if (conjunctsOf(join.condition).some((each) => equatesSides(each, join))) return undefined;
  const term = conjunctsOf(join.condition).find((each) => usesBothSides(each, join));
  if (term) return explainCondition(join, term);
  return join.type === "inner" && multiplies(join) ? explainCrossJoin(join, above) : undefined;
}

/** The reasons for all the cross joins of a plan, under the code of the first. */
export function whyCrossJoinsStay(root: Plan): Decline | undefined {
  const found: Decline[] = [];
  const above: Plan[] = [];
  const visit = (node: Plan): void => {
    const reason = node.kind === "Join" && explain(node, above);
    if (reason) found.push(reason);
    above.push(node);
    for (const input of inputsOf(node)) visit(input);
    above.pop();
  };
  visit(root);
  return found[0] && decline(found[0].code, [...new Set(found.map(({ reason }) => reason))].join("; "));
}

import {
  and,
  conjunctsOf,
  decline,
  defineRule,
  describeExpr,
  type Expr,
  filterBy,
  idsOf,
  type Join,
  type Outcome,
  outputOf,
  splitConjuncts,
  userCallIn,
  usesOnly,
} from "../../src/rules.ts";

/**
 * Filter a = b over Join cross  →  Join inner a = b
 * Filter l.x > 0 over Join left →  Join left over (Filter l.x > 0, right)
 *
 * A left join's right side is out of reach: `WHERE r.k IS NULL`, tested there, would turn matches into padded rows.
 */
export const pushFilterIntoJoin = defineRule({
  name: "push-filter-into-join",
  summary: "Make a filter part of a join's condition, which turns cross joins into equi-joins.",
  phase: "pushdown",
  on: ["Filter"],
  declines: { "null-side": "The term tests the side that a left join pads with nulls." },
  apply({ input: join, predicate }) {
    if (join.kind !== "Join") return undefined;
    return join.type === "inner" ? intoCondition(join, predicate) : intoLeftSide(join, predicate);
  },
});

function intoCondition(join: Join, predicate: Expr): Outcome {
  const { moved, kept } = splitConjuncts(predicate, "same", (term) => !userCallIn(term));
  if (moved.length === 0) return undefined;
  return filterBy({ ...join, condition: and([...conjunctsOf(join.condition), ...moved]) }, kept);
}

function intoLeftSide(join: Join, predicate: Expr): Outcome {
  const left = idsOf(outputOf(join.left));
  const { moved, kept } = splitConjuncts(predicate, "more", (term) => usesOnly(term, left));
  if (moved.length > 0) return filterBy({ ...join, left: filterBy(join.left, moved) }, kept);
  const term = kept.find((term) => !usesOnly(term, left));
  return term && decline("null-side", `${describeExpr(term)} tests the side that the left join pads with nulls`);
}

import { and, conjunctsOf, type Expr, equalSidesOf } from "../../src/expr/expr.ts";
import { findExpr } from "../../src/expr/tree.ts";
import type { Estimator } from "../../src/optimizer/costs/estimator.ts";
import { planCanFail } from "../../src/plan/analysis/properties.ts";
import { safeFormOf, seesNull } from "../../src/plan/analysis/safe-forms.ts";
import { isPassedOn } from "../../src/plan/operators.ts";
import { operatorsOf, outputIdsOf, transformPlan } from "../../src/plan/tree.ts";
import { canFail, columnsIn, defineRule, JOIN_TYPES, type Join, mapInputs, type Plan } from "../../src/rules.ts";

/**
 * Join semi over (orders ⋈ lineitem, customer)  →  (Join semi over (orders, customer)) ⋈ lineitem
 *
 * A semi or an anti join is a filter of its left side, so it is tested where that side has the fewest rows. It stays
 * above a side that an outer join pads, whose dropped rows would come back as NULLs.
 */
export const pushSemiJoinsDown = defineRule({
  name: "push-semi-joins-down",
  summary: "Test a semi or an anti join beneath other joins, where it meets fewer rows.",
  phase: "cost",
  on: "root",
  needs: ["Join"],
  apply(root, { estimator }) {
    if (!estimator.hasStatistics || !operatorsOf(root).some(isTest)) return undefined;
    estimator.noteNamesIn(root);
    return transformPlan(root, (node) => (isTest(node) ? pushed(node, estimator) : node));
  },
});

const isTest = (node: Plan): node is Join => node.kind === "Join" && !JOIN_TYPES[node.type].right.isGiven;

/** The operators of the left side, from the top down, that have all the columns which the join tests. */
function pathBeneath(test: Join): Plan[] {
  const used = columnsIn(test.condition).filter(({ id }) => outputIdsOf(test.left).has(id));
  const hasColumns = (input: Plan): boolean => used.every(({ id }) => outputIdsOf(input).has(id));
  const inputOf = (node: Plan): Plan | undefined => {
    if (node.kind === "Project" && node.items.every(isPassedOn)) return node.input;
    if (node.kind !== "Join") return undefined;
    const side = (["left", "right"] as const).find((each) => hasColumns(node[each]));
    return side && !JOIN_TYPES[node.type][side].isPadded ? node[side] : undefined;
  };
  const path = [test.left];
  for (let next = inputOf(test.left); next && used.length > 0; next = inputOf(next)) path.push(next);
  return path;
}

/** A key such as `l.id + 1 = r.id` in a form that cannot fail, and finds no partner where it would have. */
const safeIfKey = (term: Expr): Expr =>
  (canFail(term) && equalSidesOf(term) && !findExpr(term, seesNull) && safeFormOf(term)) || term;

function pushed(test: Join, estimator: Estimator): Plan {
  const path = pathBeneath(test);
  let best = 0;
  for (let i = 1; i < path.length; i++) {
    const above = path[i - 1];
    // Two tests that could pass each other would do so for ever.
    const passesJoin = above.kind === "Join" && JOIN_TYPES[above.type].right.isGiven;
    if (passesJoin && estimator.rowsOf(path[i]) <= estimator.rowsOf(path[best])) best = i;
  }
  if (best === 0 || planCanFail(test.right)) return test;
  const condition = and(conjunctsOf(test.condition).map(safeIfKey));
  if (canFail(condition)) return test;
  const rebuilt = (depth: number): Plan =>
    depth === best
      ? { ...test, condition, left: path[depth] }
      : mapInputs(path[depth], (input) => (input === path[depth + 1] ? rebuilt(depth + 1) : input));
  return rebuilt(0);
}

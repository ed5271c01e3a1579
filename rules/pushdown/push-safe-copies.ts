import { withSame } from "../../src/common/lists.ts";
import { and, coalesce, conjunctsOf, type Expr, equalSidesOf, isNull, not, or, TRUE } from "../../src/expr/expr.ts";
import { columnsIn, distinctColumnsIn, findExpr, sameExpr, usesOnly } from "../../src/expr/tree.ts";
import { usesBothSides } from "../../src/optimizer/cross-joins.ts";
import { addedIn, isCopyable, restrictScans } from "../../src/optimizer/implied-filters.ts";
import { defineRule, type RuleContext } from "../../src/optimizer/rule.ts";
import { canFail, rejectsNull } from "../../src/plan/analysis/properties.ts";
import { fencedFormOf, safeFormOf, seesNull } from "../../src/plan/analysis/safe-forms.ts";
import { JOIN_TYPES, type Side } from "../../src/plan/join-types.ts";
import { isPassedOn, type Join, type Plan } from "../../src/plan/operators.ts";
import { exprsOf, inputsOf, mapExprs, operatorsOf, outputIdsOf } from "../../src/plan/tree.ts";

/**
 * Join k = j AND CAST(s AS INT) > 0  →  the same, over Scan refine=coalesce(try_cast(s AS INT) > 0, TRUE)
 *
 * The term itself must stay above the join, since a row with no partner may hold text that is no number. Its copy cannot
 * fail, and keeps the rows on which the term would. A comparison of two tables is copied to join them by, which
 * lets the joins be reordered. A copy that is a key takes the place of its term.
 */
export const pushSafeCopies = defineRule({
  name: "push-safe-copies",
  summary: "Test a copy that cannot fail beneath a join, where the term itself has to stay above it.",
  phase: "pushdown",
  on: ["Join", "Filter"],
  onExprs: ["Call", "Cast"],
  apply(start, context) {
    if (start.kind === "Filter" && start.input.kind !== "Join") return undefined;
    let node = start;
    for (const term of conjunctsOf(exprsOf(start)[0])) {
      if (!canFail(term)) continue;
      const safe = safeFormOf(term) ?? fencedFormOf(term);
      if (!safe || !isCopyable(safe) || columnsIn(safe).length === 0) continue;
      const into = (input: Plan): Plan => withCopy(input, term, safe, context);
      const before = node;
      if (node.kind === "Filter") node = withSame(node, "input", into(node.input));
      else if (usesBothSides(safe, node))
        node = inputsOf(node).some(holdsKeylessJoin) ? withTerm(node, term, safe, context) : node;
      else {
        const side = sideOf(safe, node);
        if (JOIN_TYPES[node.type][side].keepsUnmatched) continue;
        node = withSame(node, side, into(node[side]));
      }
      if (node !== before && !findExpr(term, seesNull) && isJoinKeyIn(node, safe)) node = without(node, term);
    }
    return node;
  },
});

/** Whether an inner join now has the copy as its key. It passes no row on which the term fails or is false. */
const isJoinKeyIn = (plan: Plan, safe: Expr): boolean =>
  operatorsOf(plan).some((node) => node.kind === "Join" && conjunctsOf(node.condition).includes(safe));

const without = <Node extends Plan>(node: Node, term: Expr): Node =>
  mapExprs(node, (test) => and(conjunctsOf(test).filter((each) => each !== term))) as Node;

const keepingFailures = (safe: Expr): Expr => coalesce([safe, TRUE]);

const sideOf = (term: Expr, join: Join): Side => (usesOnly(term, outputIdsOf(join.left)) ? "left" : "right");

function holdsKeylessJoin(node: Plan): boolean {
  if (node.kind !== "Join") return node.kind === "Project" && holdsKeylessJoin(node.input);
  if (node.type !== "inner") return false;
  const hasKey = conjunctsOf(node.condition).some((term) => equalSidesOf(term) && usesBothSides(term, node));
  return !hasKey || inputsOf(node).some(holdsKeylessJoin);
}

/** A copy to join by. A NULL in a table would keep all of its row's pairs, so it keeps only the NULLs that it made. */
function keepingOwnNulls(term: Expr, safe: Expr): Expr {
  if (term.kind !== "Compare" || safe.kind !== "Compare") return keepingFailures(safe);
  const wasMadeNull = (side: "left" | "right"): Expr => {
    const isPresent = (expr: Expr): Expr => not(isNull(expr));
    const needed = distinctColumnsIn([term[side]]).filter((column) =>
      rejectsNull(isPresent(term[side]), (part) => sameExpr(part, column)),
    );
    return and([isNull(safe[side]), ...needed.map(isPresent)]);
  };
  return or([safe, ...(["left", "right"] as const).filter((side) => canFail(term[side])).map(wasMadeNull)]);
}

function withTerm(join: Join, term: Expr, safe: Expr, context: RuleContext): Join {
  const isKey = equalSidesOf(safe) && safe === safeFormOf(term);
  const copies = isKey ? [safe, safe] : [keepingFailures(safe), keepingOwnNulls(term, safe)];
  const terms = conjunctsOf(join.condition);
  if (join.type !== "inner" || terms.some((own) => copies.some((copy) => sameExpr(own, copy)))) return join;
  const copy = copies[Number(holdsKeylessJoin(join))];
  if (!isKey) {
    if (addedIn(context).find(copy)) return join;
    addedIn(context).add({ expr: copy });
  }
  return { ...join, condition: and([copy, ...terms]) };
}

/** Puts the copy in the lowest join or scan that has its columns, where it can be seen whether it is there already. */
function withCopy(node: Plan, term: Expr, safe: Expr, context: RuleContext): Plan {
  if (node.kind === "Project" && node.items.every(isPassedOn))
    return withSame(node, "input", withCopy(node.input, term, safe, context));
  if (node.kind !== "Join") return restrictScans(node, keepingFailures(safe), context);
  if (usesBothSides(safe, node))
    return safeFormOf(term) || holdsKeylessJoin(node) ? withTerm(node, term, safe, context) : node;
  const side = sideOf(safe, node);
  return JOIN_TYPES[node.type][side].isPadded ? node : withSame(node, side, withCopy(node[side], term, safe, context));
}

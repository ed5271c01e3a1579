import { withSame } from "../../src/common/lists.ts";
import { coalesce, conjunctsOf, type Expr } from "../../src/expr/expr.ts";
import { columnsIn, idsOf, sameExpr, transformExpr, usesOnly } from "../../src/expr/tree.ts";
import { factsOf, factsStatedBy, isCopyable, restrictScans } from "../../src/optimizer/implied-filters.ts";
import { carried, linksIn } from "../../src/optimizer/links.ts";
import { defineRule, type RuleContext } from "../../src/optimizer/rule.ts";
import { canFail } from "../../src/plan/analysis/properties.ts";
import { rangeTestOf } from "../../src/plan/analysis/ranges.ts";
import { narrowSets, type SetUser } from "../../src/plan/analysis/set-users.ts";
import { JOIN_TYPES, OTHER_SIDE } from "../../src/plan/join-types.ts";
import type { Filter, Join, Plan } from "../../src/plan/operators.ts";
import { outputIdsOf, outputOf } from "../../src/plan/tree.ts";

const SIDES = ["left", "right"] as const;

/**
 * Join a = b over (Scan refine=(a < 5), Scan)  →  Join a = b over (Scan refine=(a < 5), Scan refine=(b < 5))
 *
 * A row that fails the copy could have found no partner. So the copy never goes to a side whose rows are kept without
 * one, and never across equal floats: 0.0 equals -0.0, and `1 / x > 0` holds of only one.
 */
export const inferFiltersAcrossJoins = defineRule({
  name: "infer-filters-across-joins",
  summary: "Copy what is known of one side of a join's comparison, or of an IN, to the scans of the other.",
  phase: "pushdown",
  on: ["Join", "Filter", "Subquery"],
  apply(node, context) {
    if (node.kind === "Subquery") return narrowSets(node, (set, user) => intoSet(set, user, context));
    return node.kind === "Join" ? acrossJoin(node, context) : intoFullJoin(node, context);
  },
});

const restricted = (plan: Plan, terms: readonly Expr[], context: RuleContext): Plan =>
  terms.reduce((each, term) => restrictScans(each, term, context), plan);

/** Few joins compare a column that something is known of, and this is far quicker to ask than what follows from it. */
function comparesKnownColumn({ left, right, condition }: Join): boolean {
  const columns = columnsIn(condition);
  if (columns.length < 2) return false;
  if (factsStatedBy(condition).size > 0) return true;
  const ofLeft = factsOf(left);
  const ofRight = factsOf(right);
  return columns.some(({ id }) => ofLeft.has(id) || ofRight.has(id));
}

function acrossJoin(start: Join, context: RuleContext): Join {
  let join = start;
  if (!comparesKnownColumn(start)) return start;
  const links = linksIn(start.condition);
  const stated = factsStatedBy(start.condition);
  for (const to of SIDES) {
    const known = factsOf(start[OTHER_SIDE[to]]);
    if (JOIN_TYPES[start.type][to].keepsUnmatched || known.size + stated.size === 0) continue;
    for (const link of links) {
      const { source, target } = link;
      if (!known.has(source.id) && !stated.has(source.id)) continue;
      if (!outputIdsOf(start[to]).has(target.id) || outputIdsOf(start[to]).has(source.id)) continue;
      const facts = [...(known.get(source.id) ?? []), ...(stated.get(source.id) ?? [])];
      join = withSame(join, to, restricted(join[to], carried(facts, link), context));
    }
  }
  return join;
}

/** The key of `FULL JOIN … USING` is `coalesce(a, b)`. A test of it holds of each side's own key, matched or not. */
function intoFullJoin(filter: Filter, context: RuleContext): Plan {
  const start = filter.input;
  if (start.kind !== "Join" || start.type !== "full") return filter;
  // A row may lose its partner before it is dropped itself, and must not meet a term that can fail on the padding.
  const all = conjunctsOf(filter.predicate);
  const tested = all.some(canFail) ? all.slice(0, all.findIndex(canFail)) : all;
  let join = start;
  for (const { target, op, source } of linksIn(start.condition)) {
    const side = outputIdsOf(start.left).has(target.id) ? "left" : "right";
    if (op !== "=" || outputIdsOf(start[side]).has(source.id)) continue;
    const keys = [coalesce([target, source]), coalesce([source, target])];
    const terms = tested.flatMap((term) => {
      const own = transformExpr(term, (part) => (keys.some((key) => sameExpr(key, part)) ? target : part));
      const testsOnlyKey = usesOnly(own, idsOf([target])) && columnsIn(own).length * 2 === columnsIn(term).length;
      return own !== term && testsOnlyKey && isCopyable(own) ? own : [];
    });
    join = withSame(join, side, restricted(join[side], terms, context));
  }
  return withSame(filter, "input", join);
}

function intoSet(set: Plan, { key, others }: SetUser, context: RuleContext): Plan {
  const facts = others.filter((term) => rangeTestOf(term)?.column.id === key.id && isCopyable(term));
  return restricted(set, carried(facts, { target: outputOf(set)[0], op: "=", source: key }), context);
}

import { and, coalesce, compare, conjunctsOf, isNull, MIRRORED, not, or } from "../../src/expr/expr.ts";
import { distinctColumnsIn } from "../../src/expr/tree.ts";
import { BIGINT } from "../../src/expr/types.ts";
import { isAtomic } from "../../src/functions/coercion.ts";
import { isComparable } from "../../src/functions/compare.ts";
import { aggregation } from "../../src/optimizer/builders.ts";
import type { Estimator } from "../../src/optimizer/costs/estimator.ts";
import { isCall } from "../../src/optimizer/join-conditions/bands.ts";
import { bySide, splitCondition } from "../../src/optimizer/join-conditions/keys.ts";
import { inTwoSteps } from "../../src/optimizer/partial-aggregates.ts";
import { isUniqueOn } from "../../src/plan/analysis/keys.ts";
import { isStrict } from "../../src/plan/analysis/properties.ts";
import type { Side } from "../../src/plan/join-types.ts";
import { filter, passOn } from "../../src/plan/operators.ts";
import { beneathSelection } from "../../src/plan/select.ts";
import { outputIdsOf, transformPlan } from "../../src/plan/tree.ts";
import {
  type Aggregate,
  aggregate,
  canFail,
  columnsIn,
  defineRule,
  type Expr,
  exprsOf,
  findExpr,
  hasUnlikeEquals,
  JOIN_TYPES,
  type Join,
  literal,
  outputOf,
  type Plan,
  userCallIn,
  usesOnly,
} from "../../src/rules.ts";

/** The new plan must be expected to cost at most this share of the old one. */
const WORTHWHILE = 0.85;

/** The cost of grouping a row, where that of probing a join is 1. Many groups do not fit in a processor's cache. */
const groupingCost = (groups: number): number => (groups <= 2 ** 15 ? 1 : 4);

/** The cost of each row that a join gives. */
const OUTPUT_COST = 0.5;

/** The cost of one more operator, which leaves the plans of tiny tables as they were written. */
const OPERATOR_COST = 20;

/**
 * Aggregate [nation] sum(q) over (lineitem ⋈ supplier)  →  the same over (Aggregate [l_suppkey] sum(q) ⋈ supplier)
 *
 * The join repeats a partial result as often as it would have repeated each of its rows, so no key is needed. An operand
 * must not fail: `sum(1 / x)` would meet rows that have no partner. A semi or anti join on one inequality needs only the
 * least and the greatest value of each key.
 */
export const aggregateBeforeJoins = defineRule({
  name: "aggregate-before-joins",
  summary: "Aggregate one side of a join by its keys first, where that leaves far fewer rows to join.",
  phase: "cost",
  on: "root",
  needs: ["Join"],
  apply(root, { estimator }) {
    if (!estimator.hasStatistics) return undefined;
    estimator.noteNamesIn(root);
    return transformPlan(root, (node) => {
      if (node.kind === "Join") return withExtremes(node, estimator) ?? node;
      if (node.kind !== "Aggregate") return node;
      const join = beneathSelection(node.input);
      if (join.kind !== "Join" || JOIN_TYPES[join.type].failsOnSecondMatch) return node;
      return withPartial(node, join, "left", estimator) ?? withPartial(node, join, "right", estimator) ?? node;
    });
  },
});

/** Whether an operand is NULL in a padded row, as a partial result there is. */
const isNullIfPadded = (operand: Expr): boolean =>
  columnsIn(operand).length > 0 &&
  !findExpr(operand, (part) => part.kind !== "Column" && part.kind !== "Literal" && !isStrict(part));

function withPartial(node: Aggregate, join: Join, side: Side, estimator: Estimator): Plan | undefined {
  const { isGiven, isPadded } = JOIN_TYPES[join.type][side];
  const input = join[side];
  const rows = estimator.rowsOf(input);
  const joined = estimator.rowsOf(join);
  const budgetFor = (costAbove: number): number => WORTHWHILE * (rows + joined * costAbove) - OPERATOR_COST;
  // Groups are slow to estimate, and the join's rows bound them.
  if (!isGiven || !(rows < budgetFor(OUTPUT_COST + groupingCost(joined)))) return undefined;
  const ids = outputIdsOf(input);
  const canMove = (operand: Expr | null): boolean =>
    !operand || (usesOnly(operand, ids) && !canFail(operand) && (!isPadded || isNullIfPadded(operand)));
  if (!node.aggregations.every(({ argument }) => canMove(argument))) return undefined;

  const used = [join.condition, ...node.groups.map(({ expr }) => expr)].flatMap((expr) => columnsIn(expr));
  const keys = outputOf(input).filter(({ id }) => used.some((column) => column.id === id));
  if (keys.some(({ type }) => hasUnlikeEquals(type) || !isComparable(type))) return undefined;
  const costAbove = OUTPUT_COST + groupingCost(estimator.rowsOf(node));
  const budget = budgetFor(costAbove);
  const groups = estimator.rowsOf(aggregate(input, keys.map(passOn), []));
  if (!(rows * groupingCost(groups) + groups * (2 + (joined / rows) * costAbove) < budget)) return undefined;
  if (isUniqueOn(input, keys) || [...exprsOf(node), join.condition].some((expr) => userCallIn(expr))) return undefined;

  const steps = inTwoSteps(node);
  if (!steps) return undefined;
  // `count(*)` counts a padded row too.
  const values = steps.partials.map(({ column, argument }) =>
    isPadded && !argument ? coalesce([column, literal(1n, BIGINT)]) : column,
  );
  // With no keys, an empty side would give a row.
  const size = aggregation("count", null, "size");
  const partial =
    keys.length > 0
      ? aggregate(input, keys.map(passOn), steps.partials)
      : filter(aggregate(input, [], [...steps.partials, size]), compare(">", size.column, literal(0n, BIGINT)));
  return steps.combine({ ...join, [side]: partial }, values);
}

/** With fewer rows than this for each key, a semi join tests them faster than they are grouped. */
const ROWS_PER_KEY = 32;

/** Some `r.x <> l.x` holds just if `min(r.x) <> l.x OR max(r.x) <> l.x` does, and some `r.x < l.x` if `min(r.x) < l.x`. */
function withExtremes(join: Join, estimator: Estimator): Plan | undefined {
  if (JOIN_TYPES[join.type].right.isGiven) return undefined;
  const sides = { probe: outputIdsOf(join.left), build: outputIdsOf(join.right), withFallibleKeys: false };
  const { keys, rest } = splitCondition(join.condition, sides);
  const [term] = rest;
  if (rest.length !== 1 || canFail(join.condition)) return undefined;
  const nullSafe = term.kind === "Not" && isCall(term.operand, "<=>") ? term.operand.args : undefined;
  const { probe, build } = bySide(term.kind === "Compare" ? [term.left, term.right] : nullSafe, sides) ?? {};
  if (!probe || !build || !isAtomic(build.type)) return undefined;
  const groups = distinctColumnsIn(keys.map((key) => key.build));
  if (groups.some(({ type }) => hasUnlikeEquals(type) || !isComparable(type))) return undefined;
  const grouped = aggregate(join.right, groups.map(passOn), []);
  const [keyCount, rows] = [estimator.rowsOf(grouped), estimator.rowsOf(join.right)];
  if (!(keyCount * ROWS_PER_KEY < Math.min(rows, estimator.rowsOf(join.left)))) return undefined;

  const op = term.kind !== "Compare" ? "<>" : build === term.left ? term.op : MIRRORED[term.op];
  const names = op === "<>" ? ["min", "max"] : [op[0] === "<" ? "min" : "max"];
  const aggregations = names.map((name) => aggregation(name, build, name));
  const tests: Expr[] = aggregations.map(({ column }) => compare(op, column, probe));
  if (nullSafe) {
    const hasNull = aggregation("max", isNull(build), "has_null");
    tests.push(and([hasNull.column, not(isNull(probe))]), and([not(isNull(aggregations[0].column)), isNull(probe)]));
    aggregations.push(hasNull);
  }
  const condition = and([...conjunctsOf(join.condition).filter((other) => other !== term), or(tests)]);
  return { ...join, right: { ...grouped, aggregations }, condition };
}

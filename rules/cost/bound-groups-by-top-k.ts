import { compare, isNull, literal, onlyIf, or, twinOf, variable } from "../../src/expr/expr.ts";
import { sameExpr } from "../../src/expr/tree.ts";
import { BIGINT } from "../../src/expr/types.ts";
import { aggregation } from "../../src/optimizer/builders.ts";
import { distinctOf } from "../../src/optimizer/costs/distinct.ts";
import { restrictScans } from "../../src/optimizer/implied-filters.ts";
import { defineRule, type RuleContext } from "../../src/optimizer/rule.ts";
import { planCanFail } from "../../src/plan/analysis/properties.ts";
import { tablesReadBy } from "../../src/plan/analysis/uses.ts";
import { hasRanges } from "../../src/plan/analysis/value-sets.ts";
import { freeVariablesOf, hasUnlikeEquals } from "../../src/plan/analysis/variables.ts";
import { copyPlan } from "../../src/plan/copy.ts";
import { aggregate, type Plan, passOn, project, type TopK, topK } from "../../src/plan/operators.ts";
import { inputsOf, transformPlan } from "../../src/plan/tree.ts";

/** The first pass keeps this many times the rows that k keys are expected to have, and no more than `MAX_ROWS`. */
const MARGIN = 4;
const MAX_ROWS = 8192;

/** A few large groups stay in a processor's cache, and cost less than a second pass over the key. */
const MANY_KEYS = 2 ** 15;
const FEW_ROWS_PER_KEY = 16;

/** A second pass costs as much to set up as grouping this many rows that need no decoding. */
const MIN_ROWS_IN_MEMORY = 10_000;

const onlyScans = (node: Plan): boolean =>
  node.kind === "Scan"
    ? !node.coverage && node.keywordIndex === undefined
    : (node.kind === "Project" || node.kind === "Union") && inputsOf(node).every(onlyScans);

/**
 * TopK k=10 id over Aggregate [id] over Scan  →  the same over Scan refine=(id <= $bound OR $bound IS NULL)
 *
 * A first pass takes the first rows by the key, and `$bound` is the tenth of their distinct keys. No later key can be in
 * the result. If those rows have fewer than ten keys, the bound is NULL and every row is grouped.
 */
export const boundGroupsByTopK = defineRule({
  name: "bound-groups-by-top-k",
  summary: "Group only the rows with the first keys, where a top-k sorts many groups by a key.",
  phase: "cost",
  on: "root",
  needs: ["TopK"],
  apply: (root, context) =>
    context.estimator.hasStatistics
      ? transformPlan(root, (node) => (node.kind === "TopK" && bounded(node, root, context)) || node)
      : undefined,
});

function bounded(node: TopK, root: Plan, context: RuleContext): Plan | undefined {
  const { input: grouped, k, keys } = node;
  if (grouped.kind !== "Aggregate" || keys.length === 0 || !onlyScans(grouped.input)) return undefined;
  const { expr, descending, nullsFirst } = keys[0];
  const key = grouped.groups.find(({ column }) => sameExpr(column, expr))?.expr;
  const rows = grouped.input;
  if (key?.kind !== "Column" || !hasRanges(key.type) || hasUnlikeEquals(key.type)) return undefined;
  if (planCanFail(rows) || freeVariablesOf(rows).size > 0) return undefined;
  const { estimator } = context;
  estimator.noteNamesIn(root);
  const all = estimator.rowsOf(rows);
  const distinct = distinctOf([key], rows, estimator);
  if (distinct < Math.min(MANY_KEYS, all / FEW_ROWS_PER_KEY)) return undefined;
  const kept = Math.ceil((MARGIN * k * all) / distinct);
  const isSmall = all < MIN_ROWS_IN_MEMORY && tablesReadBy(rows).every(({ location }) => location === null);
  if (!(kept <= Math.min(MAX_ROWS, all / 2)) || isSmall) return undefined;

  const bound = variable(context.newName("bound"), key.type);
  const test = or([compare(descending ? ">=" : "<=", key, bound), isNull(bound), ...(nullsFirst ? [isNull(key)] : [])]);
  const input = restrictScans(rows, test, context, true);
  if (input === rows) return undefined;
  const order = [{ expr: key, descending, nullsFirst: false }];
  const firstKeys = topK(aggregate(topK(rows, kept, order), [passOn(key)], []), k, order);
  const [count, last] = [aggregation("count", key, "count"), aggregation(descending ? "min" : "max", key, "last")];
  const value = onlyIf(compare("=", count.column, literal(BigInt(k), BIGINT)), last.column);
  const plan = project(aggregate(firstKeys, [], [count, last]), [{ column: twinOf(last.column), expr: value }]);
  const queries = [{ name: bound.name, plan: copyPlan(plan), isScalar: true as const }];
  return { kind: "Subquery", input: { ...node, input: { ...grouped, input } }, queries };
}

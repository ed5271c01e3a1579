/**
 * Filters that follow from others. They go straight into the refine of a scan, where it can be seen whether they are
 * there already. Put higher up, one would be pushed out of sight and then derived again.
 */

import { withSame } from "../common/lists.ts";
import { memoizedForPlanning } from "../common/memoized.ts";
import type { Column, Expr } from "../expr/expr.ts";
import { and, compare, conjunctsOf, literal, mirrored, TRUE } from "../expr/expr.ts";
import { ExprIndex } from "../expr/expr-index.ts";
import { byPosition, columnsIn, findExpr, idsOf, sameExpr, substitute, usesOnly } from "../expr/tree.ts";
import { isAddressField } from "../plan/analysis/addresses.ts";
import { weightOf } from "../plan/analysis/moving.ts";
import { canFail } from "../plan/analysis/properties.ts";
import { followsFromRanges } from "../plan/analysis/ranges.ts";
import { hasUnlikeEquals } from "../plan/analysis/variables.ts";
import type { Side } from "../plan/join-types.ts";
import { JOIN_TYPES } from "../plan/join-types.ts";
import type { PassThrough } from "../plan/operator-table.ts";
import type { Plan, PlanOf, Scan } from "../plan/operators.ts";
import { mapInputs, outputIdsOf, outputOf } from "../plan/tree.ts";
import type { RuleContext } from "./rule.ts";

/** Past this weight, a copy of a term costs more to plan than it is likely to save. */
const MAX_WEIGHT = 2000;

/** Whether a term may be evaluated on any row, and is worth copying. A test of an address belongs in a mask. */
export const isCopyable = (term: Expr): boolean =>
  !canFail(term) && !findExpr(term, ({ kind }) => kind === "InMask") && weightOf(term) <= MAX_WEIGHT;

/** The columns of a `Project`, or the keys of an `Aggregate`, that only rename another. Each comes with that other. */
function renamesIn(node: PlanOf<"Project" | "Aggregate">): [Column, Column][] {
  const items =
    node.kind === "Project" ? node.items : node.groups.filter(({ column }) => !hasUnlikeEquals(column.type));
  return items.filter(({ expr }) => expr.kind === "Column").map(({ column, expr }) => [column, expr as Column]);
}

/** Terms that each test one column alone, by that column's id. */
export type Facts = ReadonlyMap<number, readonly Expr[]>;

const NO_FACTS: Facts = new Map();

function bothFacts(a: Facts, b: Facts): Facts {
  if (a.size === 0 || b.size === 0) return a.size === 0 ? b : a;
  const both = new Map(a);
  for (const [id, terms] of b) both.set(id, both.get(id)?.concat(terms) ?? terms);
  return both;
}

/** Most conditions of joins only compare two columns, and are not worth remembering. */
export const factsStatedBy = (predicate: Expr): Facts =>
  predicate.kind === "Compare" && !testsOneColumn(columnsIn(predicate)) ? NO_FACTS : factsInTerms(predicate);

function testsOneColumn(columns: readonly Column[]): boolean {
  for (let i = 1; i < columns.length; i++) if (columns[i].id !== columns[0].id) return false;
  return columns.length > 0;
}

const factsInTerms = memoizedForPlanning((predicate: Expr): Facts => {
  const facts = new Map<number, Expr[]>();
  for (const term of conjunctsOf(predicate)) {
    const columns = columnsIn(term);
    if (!testsOneColumn(columns) || !isCopyable(term)) continue;
    const known = facts.get(columns[0].id);
    if (!known) facts.set(columns[0].id, [term]);
    else if (known.length < MAX_FACTS) known.push(term);
  }
  return facts;
});

/** The most facts kept for one column, since each is compared with those of the scan that it is copied to. */
const MAX_FACTS = 16;

/** What is true of every row that a plan gives. Some of it may be about columns that the plan does not give. */
export const factsOf: (node: Plan) => Facts = memoizedForPlanning((node) => {
  switch (node.kind) {
    case "Scan":
      return node.refine ? factsStatedBy(node.refine) : NO_FACTS;
    case "Filter":
      return bothFacts(factsStatedBy(node.predicate), factsOf(node.input));
    case "Project":
    case "Aggregate": {
      const below = factsOf(node.input);
      const facts = new Map<number, Expr[]>();
      for (const [column, source] of below.size > 0 ? renamesIn(node) : []) {
        const restated = below.get(source.id)?.map((term) => substitute(term, byPosition([source], [column])));
        if (restated) facts.set(column.id, restated);
      }
      return facts;
    }
    case "Join": {
      const of = (side: Side): Facts => (JOIN_TYPES[node.type][side].isPadded ? NO_FACTS : factsOf(node[side]));
      return bothFacts(of("left"), of("right"));
    }
    // What is true beneath a `Subquery` may be stated in names that are not defined above it. A `Take` may fetch a column
    // under the id that the scan's refine has for it, and from another row. A search's few rows mask a join by their keys.
    case "FlatKnn":
    case "AnnSearch":
    case "Subquery":
    case "Take":
    case "Values":
    case "Union":
    case "GroupingSets":
    case "CteScan":
    case "Write":
    case "Foreign":
      return NO_FACTS;
    default:
      return factsOf((node satisfies PassThrough | PlanOf<"Window" | "Explode" | "Apply">).input);
  }
});

/** The cases of an `OR`, or of a short `IN` list. */
function casesOf(term: Expr): readonly Expr[] | undefined {
  if (term.kind === "Or") return term.terms;
  if (term.kind !== "InList" || term.values.length > MAX_CASES) return undefined;
  return term.values.map((value) => compare("=", term.operand, literal(value, term.operand.type)));
}

const MAX_CASES = 200;

/** Whether a goal is among the known terms, in its own form or in one that the simplifying rules give it. */
function follows(goal: Expr, known: readonly Expr[], splits = 2): boolean {
  const exchanged = goal.kind === "Compare" ? mirrored(goal) : goal;
  if (known.some((term) => sameExpr(term, goal) || sameExpr(term, exchanged))) return true;
  if (followsFromRanges(goal, known)) return true;
  if (goal.kind === "And") return goal.terms.every((term) => follows(term, known, splits));
  if (goal.kind !== "Or") return false;
  if (goal.terms.some((term) => follows(term, known, splits - 1))) return true;
  const ids = idsOf(columnsIn(goal));
  const followsInEachCase = (term: Expr): boolean | undefined =>
    casesOf(term)?.every((each) =>
      follows(goal, known.filter((other) => other !== term).concat(conjunctsOf(each)), splits - 1),
    );
  return splits > 0 && known.some((term) => usesOnly(term, ids) && followsInEachCase(term));
}

/** What has been added while one plan is optimized. Another rule may rewrite it past recognition. */
export const addedIn = memoizedForPlanning((_: RuleContext) => new ExprIndex<{ readonly expr: Expr }>());

function withTerm(scan: Scan, expr: Expr, context: RuleContext): Scan {
  const known = conjunctsOf(scan.refine ?? TRUE);
  const added = addedIn(context);
  if (findExpr(expr, isAddressField) || added.find(expr) || follows(expr, known)) return scan;
  added.add({ expr });
  return { ...scan, refine: and([...known, expr]) };
}

/**
 * Lets the scans of a plan drop the rows that would fail a term, as far as that changes none of its other rows. Where the
 * rows are grouped above, all of a union's inputs drop them or none, since an expression may fail on a part of a group.
 */
export function restrictScans(node: Plan, term: Expr, context: RuleContext, isGrouped = false): Plan {
  const groups = isGrouped || node.kind === "Aggregate" || node.kind === "Window" || node.kind === "GroupTopK";
  const into = (input: Plan, restated = term): Plan =>
    usesOnly(restated, outputIdsOf(input)) ? restrictScans(input, restated, context, groups) : input;
  switch (node.kind) {
    case "Scan":
      return withTerm(node, term, context);
    case "Filter":
    case "MaskFilter":
    case "Sort":
    case "Apply":
    case "Cte":
      return withSame(node, "input", into(node.input));
    case "Project":
    case "Aggregate": {
      const renames = new Map(renamesIn(node).map(([column, source]) => [column.id, source]));
      const isRenamed = columnsIn(term).every(({ id }) => renames.has(id));
      return isRenamed ? withSame(node, "input", into(node.input, substitute(term, renames))) : node;
    }
    case "Window":
    case "GroupTopK": {
      const keys = node.partitionBy.flatMap((key) => (key.kind === "Column" && !hasUnlikeEquals(key.type) ? key : []));
      return usesOnly(term, idsOf(keys)) ? withSame(node, "input", into(node.input)) : node;
    }
    case "Join":
      return mapInputs(node, (input, i) =>
        JOIN_TYPES[node.type][i === 0 ? "left" : "right"].isPadded ? input : into(input),
      );
    case "Union": {
      const inputs = node.inputs.map((input) =>
        into(input, substitute(term, byPosition(node.columns, outputOf(input)))),
      );
      const unchanged = inputs.filter((input, i) => input === node.inputs[i]).length;
      return unchanged >= (isGrouped ? 1 : inputs.length) ? node : { ...node, inputs };
    }
    case "Values":
    case "GroupingSets":
    case "CteScan":
    case "Limit":
    case "TopK":
    case "Subquery":
    case "Explode":
    case "FlatKnn":
    case "AnnSearch":
    case "Take":
    case "RowInvariantCheck":
    case "ColumnarNotNullCheck":
    case "ColumnarCheck":
    case "ColumnarToRow":
    case "RowToColumnar":
    case "Write":
    case "Foreign":
      return node;
  }
}

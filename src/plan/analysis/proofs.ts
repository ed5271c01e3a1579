/**
 * Proofs that every row of a plan meets a constraint. They rest on what the plan computes and tests, and never on a
 * schema: a stored column is nullable whatever its file says.
 */

import { RowlessError } from "../../common/errors.ts";
import { partition } from "../../common/lists.ts";
import { memoized } from "../../common/memoized.ts";
import { type Column, conjunctsOf, type Expr } from "../../expr/expr.ts";
import { ExprIndex } from "../../expr/expr-index.ts";
import {
  byPosition,
  columnsIn,
  idsOf,
  operandsOf,
  sameExpr,
  substitute,
  transformExpr,
  usesOnly,
} from "../../expr/tree.ts";
import type { DataType, Value } from "../../expr/types.ts";
import { aggregateOf } from "../../functions/aggregate.ts";
import { evaluateConstant } from "../../functions/evaluate.ts";
import type { Side } from "../join-types.ts";
import { givesOnlyMatches, JOIN_TYPES } from "../join-types.ts";
import type { PassThrough } from "../operator-table.ts";
import {
  type Aggregate,
  type Check,
  isCheck,
  type Join,
  type Plan,
  rowInvariantCheck,
  type Scan,
  type Take,
  type Write,
} from "../operators.ts";
import type { Constraint, TableDefinition } from "../tables.ts";
import { outputIdsOf, outputOf } from "../tree.ts";
import { constraintsOf } from "../writes.ts";
import { addressSourcesOf, isAddressField } from "./addresses.ts";
import { KnownPredicates } from "./known-predicates.ts";
import { definitionsOf, weightOf } from "./moving.ts";
import { canFail, isStrict, isTotal } from "./properties.ts";

/** A proof gives up on a goal that has grown past this, as `x + x AS x` makes it do. */
const MAX_GOAL_WEIGHT = 500;

const notNull = (expr: Expr): Constraint => ({ kind: "NotNull", expr });

const restate = (goals: readonly Constraint[], definitions: ReadonlyMap<number, Expr>): readonly Constraint[] =>
  goals.map((goal) => ({ ...goal, expr: substitute(goal.expr, definitions) }));

/** A table's constraints, stated over the columns that will be written to it. */
export const constraintsOver = (table: TableDefinition, columns: readonly Column[]): readonly Constraint[] =>
  restate(table.constraints, byPosition(table.columns, columns));

function constantValue(expr: Expr): Value | undefined {
  try {
    return evaluateConstant(expr);
  } catch (error) {
    if (error instanceof RowlessError) return undefined;
    throw error;
  }
}

function isNeverNull(expr: Expr, truths: KnownPredicates): boolean {
  if (expr.kind === "Literal") return expr.value !== null;
  if (expr.kind === "IsNull") return true;
  if (truths.rejectNull(expr)) return true;
  const neverNull = (operand: Expr): boolean => isNeverNull(operand, truths);
  if (expr.kind === "Coalesce") return expr.args.some(neverNull);
  if (expr.kind === "Case") return neverNull(expr.otherwise) && expr.branches.every(({ result }) => neverNull(result));
  return isTotal(expr) && operandsOf(expr).every(neverNull);
}

function isTrue(term: Expr, truths: KnownPredicates): boolean {
  if (truths.includes(term) || constantValue(term) === true || truths.bound(term)) return true;
  if (term.kind === "Not" && term.operand.kind === "IsNull")
    return !canFail(term) && isNeverNull(term.operand.operand, truths);
  if (term.kind === "And") return term.terms.every((part) => isTrue(part, truths));
  return term.kind === "Or" && !canFail(term) && term.terms.some((branch) => isTrue(branch, truths));
}

/** Whether a goal holds of any row for which all of `truths` are true. */
function follows(goal: Constraint, truths: KnownPredicates): boolean {
  switch (goal.kind) {
    case "NotNull":
      return isNeverNull(goal.expr, truths);
    case "Check":
      return conjunctsOf(goal.expr).every((term) => isTrue(term, truths));
    case "Length": {
      if (goal.expr.kind !== "Literal") return false;
      const { value } = goal.expr;
      return value === null || (typeof value === "string" && value.length <= longest(goal.type));
    }
  }
}

/** The n of the `VARCHAR(n)` that a type is or is an array of. */
const longest = (type: DataType): number => (type.kind === "string" && type.maxLength) || 0;

/** A `CHAR(n)` and a `VARCHAR(n)` set the same limit. */
const limitsOf = (type: DataType): string =>
  JSON.stringify(type, (key, value) => (key === "isPadded" ? undefined : value));

const sameLimits = (a: DataType, b: DataType): boolean => limitsOf(a) === limitsOf(b);

const isSameConstraint = (a: Constraint, b: Constraint): boolean =>
  a.kind === b.kind &&
  sameExpr(a.expr, b.expr) &&
  (a.kind !== "Length" || (b.kind === "Length" && sameLimits(a.type, b.type)));

/** `a + b NOT NULL` is `a NOT NULL` and `b NOT NULL`, which may be proved in different places. So may the terms of an `AND`. */
function simplest(goals: readonly Constraint[]): Constraint[] {
  const parts = (goal: Constraint): Constraint[] => {
    if (goal.kind === "Check") return conjunctsOf(goal.expr).map((expr) => ({ ...goal, expr }));
    return goal.kind === "NotNull" && isStrict(goal.expr) && isTotal(goal.expr)
      ? operandsOf(goal.expr).map(notNull).flatMap(parts)
      : [goal];
  };
  const all = goals.flatMap(parts);
  return all.filter((goal, i) => all.findIndex((other) => isSameConstraint(goal, other)) === i);
}

/** What an operator has itself tested of each row that it gives. */
function predicatesOf(node: Plan): readonly Expr[] {
  if (node.kind === "Filter") return conjunctsOf(node.predicate);
  if (node.kind === "Scan" && node.refine) return conjunctsOf(node.refine);
  if (node.kind === "Join" && givesOnlyMatches(node.type)) return conjunctsOf(node.condition);
  if (!isCheck(node)) return [];
  return node.constraints.flatMap(({ kind, expr }) => (kind === "Check" ? conjunctsOf(expr) : []));
}

// A table's constraints are proved one at a time, so what a proof needs of an operator is worked out once for them all.
const truthsOf = memoized((node: Plan) => new KnownPredicates(predicatesOf(node)));
const testedBy = memoized((check: Check) => new ExprIndex(check.constraints));
const definitionsIn = memoized(definitionsOf);
const columnsOf = memoized(outputOf);
const positionsIn = memoized((node: Plan) => new Map(columnsOf(node).map(({ id }, position) => [id, position])));

/** Goals over the columns of a `Values` or a `Union`, restated over one of its rows or the columns of one input. */
function restateOver(goals: readonly Constraint[], node: Plan, values: readonly Expr[]): readonly Constraint[] {
  const positions = positionsIn(node);
  const valueFor = (part: Expr): Expr => {
    const position = part.kind === "Column" ? positions.get(part.id) : undefined;
    return position === undefined ? part : values[position];
  };
  return goals.map((goal) => ({ ...goal, expr: transformExpr(goal.expr, valueFor) }));
}

function allHold(node: Plan, given: readonly Constraint[]): boolean {
  const truths = truthsOf(node);
  const tested = isCheck(node) ? testedBy(node) : undefined;
  const isOpen = (goal: Constraint): boolean =>
    !tested?.find(goal.expr, (constraint) => isSameConstraint(goal, constraint)) && !follows(goal, truths);
  const open = given.filter(isOpen);
  if (open.some((goal) => weightOf(goal.expr) > MAX_GOAL_WEIGHT))
    return node.kind === "Values" && node.rows.length === 0;
  const goals = simplest(open).filter(isOpen);
  if (goals.length === 0) return true;
  switch (node.kind) {
    case "Scan":
      return goals.every(({ kind, expr }) => kind === "NotNull" && isAddressField(expr));
    case "Values":
      return node.rows.every((row) =>
        restateOver(goals, node, row).every((goal) => follows(goal, KnownPredicates.NONE)),
      );
    case "Project":
      return allHold(node.input, restate(goals, definitionsIn(node.items)));
    case "Union":
      return node.inputs.every((input) => allHold(input, restateOver(goals, node, columnsOf(input))));
    case "Aggregate":
      return holdAboveAggregate(node, goals);
    case "Join":
      return holdAboveJoin(node, goals);
    case "Take":
      return holdAboveTake(node, goals);
    case "Window":
    case "Explode":
    case "Apply":
      return goals.every(({ expr }) => usesOnly(expr, outputIdsOf(node.input))) && allHold(node.input, goals);
    case "GroupingSets":
    case "CteScan":
    case "Write":
    case "Foreign":
      return false;
    default:
      return allHold((node satisfies PassThrough).input, goals);
  }
}

const idsInAggregate = memoized(({ groups, aggregations }: Aggregate) => ({
  keys: idsOf(groups.map(({ column }) => column)),
  counts: idsOf(aggregations.filter(({ name }) => aggregateOf(name).ofNoRows !== null).map(({ column }) => column)),
}));

function holdAboveAggregate(node: Aggregate, goals: readonly Constraint[]): boolean {
  const { keys, counts } = idsInAggregate(node);
  const rest = goals.filter(({ kind, expr }) => !(kind === "NotNull" && expr.kind === "Column" && counts.has(expr.id)));
  if (rest.length === 0) return true;
  // With no groups there is a row even when the input has none, so nothing known of the input carries over.
  if (keys.size === 0 || !rest.every(({ expr }) => usesOnly(expr, keys))) return false;
  return allHold(node.input, restate(rest, definitionsIn(node.groups)));
}

function holdAboveJoin(join: Join, goals: readonly Constraint[]): boolean {
  const [onLeft, rest] = partition(goals, ({ expr }) => usesOnly(expr, outputIdsOf(join.left)));
  if (!rest.every(({ expr }) => usesOnly(expr, outputIdsOf(join.right)))) return false;
  // An outer join fills a padded side with nulls, so nothing known of that side carries over.
  const holdOn = (side: Side, own: readonly Constraint[]): boolean =>
    own.length === 0 || (!JOIN_TYPES[join.type][side].isPadded && allHold(join[side], own));
  return holdOn("right", rest) && holdOn("left", onLeft);
}

/**
 * Of a fetched column, only what a scan's refine tested of that very row is known. With `address=ref` the row fetched is
 * another, and with a NULL address every fetched column is NULL.
 */
function holdAboveTake(take: Take, goals: readonly Constraint[]): boolean {
  const given = outputIdsOf(take.input);
  const [onInput, onFetched] = partition(goals, ({ expr }) => usesOnly(expr, given));
  if (onInput.length > 0 && !allHold(take.input, onInput)) return false;
  if (onFetched.length === 0) return true;
  const fetched = take.columns.filter(({ id }) => !given.has(id));
  return addressSourcesOf(take.address, take.input).every(
    (source) =>
      source.kind === "own" && source.scan.table === take.table && holdOfScannedRow(source.scan, fetched, onFetched),
  );
}

/** The goals are stated over `fetched`, which are fields of the scanned row, and over the scan's own columns. */
function holdOfScannedRow(scan: Scan, fetched: readonly Column[], goals: readonly Constraint[]): boolean {
  const ofRow = idsOf(fetched.concat(scan.columns));
  if (!goals.every(({ expr }) => usesOnly(expr, ofRow))) return false;
  const tested = new Map((scan.refine ? columnsIn(scan.refine) : []).map((column) => [column.name, column]));
  const fields = fetched.map((column) => tested.get(column.name) ?? column);
  return allHold(scan, restate(goals, byPosition(fetched, fields)));
}

/** Whether every row that the plan gives is sure to meet the constraint. */
export const isProved = (constraint: Constraint, plan: Plan): boolean => allHold(plan, [constraint]);

/** The table's constraints that no check beneath the write tests, and that the query does not prove. */
export function unenforced(write: Write): readonly Constraint[] {
  const { table, input } = write;
  if (constraintsOf(write).length === 0) return [];
  // A checker usually lists the constraints in the table's order, which spares a proof apiece on a wide table.
  const checker = input.kind === "RowToColumnar" ? input.input : input;
  const listed = isCheck(checker) ? checker.constraints : [];
  let next = 0;
  return constraintsOver(table, outputOf(input)).filter((constraint) => {
    const isListed = next < listed.length && isSameConstraint(constraint, listed[next]);
    if (isListed) next++;
    return !isListed && !isProved(constraint, input);
  });
}

/**
 * Makes a write safe if it is not. The full checker goes beneath any that are there, so that the violation reported is
 * still the first by row and position.
 */
export function withMissingChecks(write: Write): Write {
  if (unenforced(write).length === 0) return write;
  const guard = (node: Plan): Plan =>
    isCheck(node) || node.kind === "RowToColumnar" || (node.kind === "ColumnarToRow" && isCheck(node.input))
      ? { ...node, input: guard(node.input) }
      : rowInvariantCheck(node, constraintsOver(write.table, outputOf(node)));
  return { ...write, input: guard(write.input) };
}

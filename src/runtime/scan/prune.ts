/** Ruling out a fragment or a row group by its bounds. Every doubt is settled in favour of reading it. */

import { RowlessError } from "../../common/errors.ts";
import {
  and,
  type Call,
  type Comparison,
  conjunctsOf,
  type Expr,
  type InList,
  MIRRORED,
  type Parameter,
  TRUE,
} from "../../expr/expr.ts";
import { findExpr, operandsOf } from "../../expr/tree.ts";
import { isFloating, type Value } from "../../expr/types.ts";
import { type Comparator, comparator } from "../../functions/compare.ts";
import { compileExpr, type Environment } from "../../functions/evaluate.ts";
import { isLikePattern } from "../../functions/like.ts";
import { IN_LIST, isListTest, withListInlined } from "../../functions/list-membership.ts";
import { columnFunctionOf, evaluatorOf } from "../../plan/analysis/column-functions.ts";
import { canFail, failsByItself, isConstant } from "../../plan/analysis/properties.ts";
import type { Scan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Bounded, Bounds } from "../../storage/table.ts";
import { ADDRESS, fieldOf } from "./reader.ts";

/** False only if no row of the part can qualify. */
export type MayMatch = (part: Bounded) => boolean;

export interface Pruner {
  readonly mayPass: MayMatch;
  /** The fields whose bounds it looks at. */
  readonly fields: ReadonlySet<number>;
  /** The fields that it would look up in a Bloom filter. */
  readonly equatedFields: ReadonlySet<number>;
}

interface Scope {
  readonly table: TableDefinition;
  readonly environment: Environment;
  readonly fields: Set<number>;
  readonly equatedFields: Set<number>;
}

const MAYBE: MayMatch = () => true;
const NEVER: MayMatch = () => false;

function boundsOf(expr: Expr, scope: Scope): ((part: Bounded) => Bounds | undefined) | undefined {
  const fn = columnFunctionOf(expr, (operand) => constantOf(operand, scope));
  if (!fn) return undefined;
  const field = fieldOf(scope.table, fn.column);
  if (field === ADDRESS) return undefined;
  scope.fields.add(field);
  if (expr === fn.column) return (part) => part.bounds(field);
  const evaluate = evaluatorOf(fn, scope.environment);
  return (part) => {
    const bounds = part.bounds(field);
    if (!bounds) return undefined;
    const ends = [evaluate(bounds.min ?? null), evaluate(bounds.max ?? null)];
    const [min, max] = fn.rises ? ends : ends.reverse();
    return min === undefined || max === undefined ? undefined : { ...bounds, min, max, mayHold: undefined };
  };
}

function byBounds(operand: Expr, scope: Scope, allows: (bounds: Bounds) => boolean): MayMatch {
  const read = boundsOf(operand, scope);
  if (!read) return MAYBE;
  return (part) => {
    const bounds = read(part);
    return !bounds || allows(bounds);
  };
}

/** Prunes by the least and greatest value, for a test that a NULL never passes. An unknown bound is given as null. */
const byRange = (operand: Expr, scope: Scope, allows: (min: Value, max: Value) => boolean): MayMatch =>
  byBounds(operand, scope, ({ mayHaveValues, min = null, max = null }) => mayHaveValues && allows(min, max));

/** Past this many values, a Bloom filter's false positives let nearly every part through. */
const MAX_BLOOM_LOOKUPS = 256;

/** Adds to the test of a range that the operand must be one of `values`. */
function withBloomFilter(inRange: MayMatch, operand: Expr, values: readonly Value[], scope: Scope): MayMatch {
  if (values.length > MAX_BLOOM_LOOKUPS) return inRange;
  // An INT column meets a parameter as a BIGINT.
  if (operand.kind === "Cast" && operand.operand.type.kind === "int" && operand.type.kind === "bigint") {
    const narrow = values.map(Number).filter((value) => value === (value | 0));
    return withBloomFilter(inRange, operand.operand, narrow, scope);
  }
  if (operand.kind !== "Column") return inRange;
  const field = fieldOf(scope.table, operand);
  if (field !== ADDRESS) scope.equatedFields.add(field);
  const mayHoldOne = byBounds(operand, scope, ({ mayHold }) => !mayHold || values.some((value) => mayHold(value)));
  return (part) => inRange(part) && mayHoldOne(part);
}

/** An expression's value. Undefined if it varies, or if it fails, which only a row that reaches it may report. */
function constantOf(expr: Expr, { environment }: Pick<Scope, "environment">): Value | undefined {
  try {
    return isConstant(expr) ? compileExpr(expr, environment)([]) : undefined;
  } catch (error) {
    if (error instanceof RowlessError) return undefined;
    throw error;
  }
}

const NEGATED = { "=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;

/** For two operands that vary. Floats are left alone, since either may be a NaN that its bounds leave out. */
function comparisonOfRanges(left: Expr, op: Comparison, right: Expr, scope: Scope): MayMatch {
  if (isFloating(left.type)) return MAYBE;
  const fields = new Set<number>();
  const [readLeft, readRight] = [left, right].map((side) => boundsOf(side, { ...scope, fields }));
  if (!readLeft || !readRight) return MAYBE;
  for (const field of fields) scope.fields.add(field);
  const compare = comparator(left.type);
  const gap = ({ min = null }: Bounds, { max = null }: Bounds): number =>
    min === null || max === null ? -1 : compare(min, max);
  const [below, equal, above] = [..."<=>"].map((sign) => op.includes(sign));
  return (part) => {
    const [a, b] = [readLeft(part), readRight(part)];
    if (a?.mayHaveValues === false || b?.mayHaveValues === false) return false;
    if (!a || !b) return true;
    const [up, down] = [gap(a, b), gap(b, a)];
    return (below && up < 0) || (above && down < 0) || (equal && up <= 0 && down <= 0);
  };
}

function comparison(operand: Expr, op: Comparison, other: Expr, scope: Scope): MayMatch {
  const value = constantOf(other, scope);
  if (value === undefined) return comparisonOfRanges(operand, op, other, scope);
  if (value === null) return NEVER;
  const below = op.includes("<");
  const equal = op.includes("=");
  const above = op.includes(">");
  // The bounds leave NaN out, so any part may hold one.
  const nanPasses = isFloating(operand.type) && (Number.isNaN(value) ? equal : above);
  const compare = comparator(operand.type);
  const inRange = byRange(operand, scope, (min, max) => {
    const least = min === null ? -1 : compare(min, value);
    const most = max === null ? 1 : compare(max, value);
    return nanPasses || (below && least < 0) || (above && most > 0) || (equal && least <= 0 && most >= 0);
  });
  return op === "=" ? withBloomFilter(inRange, operand, [value], scope) : inRange;
}

function firstAtLeast(sorted: readonly Value[], value: Value, compare: Comparator): Value | undefined {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compare(sorted[middle], value) < 0) low = middle + 1;
    else high = middle;
  }
  return sorted[low];
}

function membership({ operand, values, hasNull }: InList, truth: boolean, scope: Scope): MayMatch {
  if (!truth && hasNull) return NEVER;
  const compare = comparator(operand.type);
  let sorted: readonly Value[] | undefined;
  const inRange = byRange(operand, scope, (min, max) => {
    sorted ??= values.toSorted(compare);
    const first = min === null ? sorted[0] : firstAtLeast(sorted, min, compare);
    const overlaps = first !== undefined && (max === null || compare(first, max) <= 0);
    if (truth) return overlaps || Number.isNaN(sorted.at(-1));
    const isOneValue = min !== null && max !== null && compare(min, max) === 0 && !isFloating(operand.type);
    return !(isOneValue && overlaps);
  });
  return truth ? withBloomFilter(inRange, operand, values, scope) : inRange;
}

function inListParameter(call: Call, truth: boolean, scope: Scope): MayMatch {
  const list = constantOf(call.args[1], scope);
  return Array.isArray(list) && !IN_LIST.canFail(call) ? mayBe(withListInlined(call, list), truth, scope) : MAYBE;
}

function likeness({ args: [operand, ...rest] }: Call, scope: Scope): MayMatch {
  const [pattern, escapeWith = "\\"] = rest.map((arg) => constantOf(arg, scope) ?? null);
  if (typeof pattern !== "string" || typeof escapeWith !== "string" || !isLikePattern(pattern, escapeWith))
    return MAYBE;
  const ends = ["%", "_", escapeWith].map((special) => pattern.indexOf(special)).filter((at) => at >= 0);
  const prefix = pattern.slice(0, Math.min(pattern.length, ...ends));
  const compare = comparator(operand.type);
  return byRange(
    operand,
    scope,
    (min, max) =>
      (max === null || compare(max, prefix) >= 0) &&
      (min === null || compare((min as string).slice(0, prefix.length), prefix) <= 0),
  );
}

/** Whether `expr` may be `truth` for some row. NULL is neither truth, so NOT cannot simply invert the answer. */
function mayBe(expr: Expr, truth: boolean, scope: Scope): MayMatch {
  switch (expr.kind) {
    case "And":
    case "Or": {
      const terms = expr.terms.map((term) => mayBe(term, truth, scope));
      if ((expr.kind === "And") === truth) return (part) => terms.every((term) => term(part));
      return (part) => terms.some((term) => term(part));
    }
    case "Not":
      return mayBe(expr.operand, !truth, scope);
    case "Column":
      return comparison(expr, truth ? "=" : "<>", TRUE, scope);
    case "IsNull": {
      const value = constantOf(expr.operand, scope);
      if (value !== undefined) return (value === null) === truth ? MAYBE : NEVER;
      return byBounds(expr.operand, scope, (bounds) => (truth ? bounds.mayHaveNulls : bounds.mayHaveValues));
    }
    case "Compare": {
      const op = truth ? expr.op : NEGATED[expr.op];
      return isConstant(expr.left)
        ? comparison(expr.right, MIRRORED[op], expr.left, scope)
        : comparison(expr.left, op, expr.right, scope);
    }
    case "InList":
      return membership(expr, truth, scope);
    case "Literal":
      return expr.value === truth ? MAYBE : NEVER;
    case "Call":
      if (isListTest(expr)) return inListParameter(expr, truth, scope);
      return expr.name === "like" && truth ? likeness(expr, scope) : MAYBE;
    default:
      return MAYBE;
  }
}

/** True only if `expr` is `truth` for every row of the part. It needs operands that are never NULL there. */
function mustBe(expr: Expr, truth: boolean, scope: Scope): (part: Bounded) => boolean {
  if (expr.kind === "Not") return mustBe(expr.operand, !truth, scope);
  if (expr.kind === "And" || expr.kind === "Or") {
    const terms = expr.terms.map((term) => mustBe(term, truth, scope));
    if ((expr.kind === "And") === truth) return (part) => terms.every((term) => term(part));
    return (part) => terms.some((term) => term(part));
  }
  const operands = expr.kind === "Column" ? [expr] : operandsOf(expr);
  const varying = operands.filter((operand) => (constantOf(operand, scope) ?? null) === null);
  const columns = varying.map((operand) => (operand.kind === "Cast" ? operand.operand : operand));
  const isPlain = ["Column", "IsNull", "Compare"].includes(expr.kind) || (expr.kind === "InList" && !expr.hasNull);
  if (!isPlain || columns.some(({ kind }) => kind !== "Column")) return NEVER;
  const mayBeOpposite = mayBe(expr, !truth, scope);
  const mayBeNull =
    expr.kind === "IsNull" ? [] : columns.map((it) => byBounds(it, scope, (bounds) => bounds.mayHaveNulls));
  return (part) => !mayBeOpposite(part) && !mayBeNull.some((test) => test(part));
}

/** Tells by its bounds that every row of a part passes a scan's refine, which then need not be evaluated. */
export function allPassOf({ refine, table }: Scan, environment: Environment): (part: Bounded) => boolean {
  if (!refine || canFail(refine)) return NEVER;
  return mustBe(refine, true, { table, environment, fields: new Set(), equatedFields: new Set() });
}

/**
 * The terms ahead of the first that may fail on some row. Skipping by a later one would spare that failure only where no
 * row of the part, hidden or not, is in its range: `1 DIV x > 0 AND pay > 1000` would tell of a hidden row's pay.
 */
export function termsBeforeFailure(terms: readonly Expr[], environment: Environment): readonly Expr[] {
  const mayFail = (expr: Expr): boolean =>
    failsByItself(expr) ? constantOf(expr, { environment }) === undefined : operandsOf(expr).some(mayFail);
  const first = terms.findIndex(mayFail);
  return first === -1 ? terms : terms.slice(0, first);
}

export function prunerOf(refine: Expr | null, table: TableDefinition, environment: Environment): Pruner {
  const scope = { table, environment, fields: new Set<number>(), equatedFields: new Set<number>() };
  const mayPass = refine ? mayBe(refine, true, scope) : MAYBE;
  return { mayPass, fields: scope.fields, equatedFields: scope.equatedFields };
}

/** Prunes by a refine outside a run, where a variable has no value. A refine that uses one rules nothing out. */
export function mayPassBeforeRun(
  { refine, table }: Pick<Scan, "refine" | "table">,
  parameter: (wanted: Parameter) => Value | undefined,
): MayMatch {
  const isKnown = refine && !findExpr(refine, (part) => part.kind === "Parameter" && parameter(part) === undefined);
  const environment: Environment = { parameter: (each) => parameter(each) ?? null };
  const terms = isKnown ? termsBeforeFailure(conjunctsOf(refine), environment) : [];
  return prunerOf(terms.length > 0 ? and(terms) : null, table, environment).mayPass;
}

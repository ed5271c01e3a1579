/** Ruling out a fragment or a row group by its bounds. Every doubt is settled in favour of reading it. */

import { RowlessError } from "../../common/errors.ts";
import { isConstant } from "../../plan/analysis/properties.ts";
import { type Call, type Comparison, type Expr, type InList, TRUE } from "../../plan/expr.ts";
import { castCanFail, conversion } from "../../plan/functions/cast.ts";
import { type Comparator, comparator } from "../../plan/functions/compare.ts";
import { compileExpr, type Environment } from "../../plan/functions/evaluate.ts";
import { isLikePattern } from "../../plan/functions/like.ts";
import { IN_LIST, isListTest, withListInlined } from "../../plan/functions/list-membership.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { type DataType, isFloating, isInteger, type Value } from "../../plan/types.ts";
import type { Bounded, Bounds } from "../../storage/table.ts";
import { ADDRESS, fieldOf } from "./reader.ts";

/** False only if no row of the part can qualify. */
export type MayMatch = (part: Bounded) => boolean;

interface Scope {
  readonly table: TableDefinition;
  readonly environment: Environment;
}

const MAYBE: MayMatch = () => true;
const NEVER: MayMatch = () => false;

const isExact = (type: DataType): boolean => isInteger(type) || type.kind === "decimal";

/** Whether the cast of a bound is a bound of the casts. As text, 10 is less than 9. */
function keepsOrder(from: DataType, to: DataType): boolean {
  if (from.kind === "date") return to.kind === "timestamp";
  if (to.kind === "double") return isInteger(from) || from.kind === "float";
  if (to.kind === "float") return from.kind === "tinyint" || from.kind === "smallint";
  const alike = (isExact(from) && isExact(to)) || (from.kind === "timestamp" && to.kind === "timestamp");
  return alike && !castCanFail(from, to);
}

function boundsOf(expr: Expr, table: TableDefinition): ((part: Bounded) => Bounds | undefined) | undefined {
  if (expr.kind === "Column") {
    const field = fieldOf(table, expr);
    return field === ADDRESS ? undefined : (part) => part.bounds(field);
  }
  if (expr.kind !== "Cast" || !keepsOrder(expr.operand.type, expr.type)) return undefined;
  const inner = boundsOf(expr.operand, table);
  const convert = conversion(expr.operand.type, expr.type);
  if (!inner) return undefined;
  return (part) => {
    const bounds = inner(part);
    return bounds && { ...bounds, min: convert(bounds.min ?? null), max: convert(bounds.max ?? null) };
  };
}

function byBounds(operand: Expr, { table }: Scope, allows: (bounds: Bounds) => boolean): MayMatch {
  const read = boundsOf(operand, table);
  if (!read) return MAYBE;
  return (part) => {
    const bounds = read(part);
    return !bounds || allows(bounds);
  };
}

/** For a test that a NULL never passes. An unknown bound is given as null. */
const byRange = (operand: Expr, scope: Scope, allows: (min: Value, max: Value) => boolean): MayMatch =>
  byBounds(operand, scope, ({ mayHaveValues, min = null, max = null }) => mayHaveValues && allows(min, max));

/** Undefined if it is not constant, or if it fails: that is for a row that reaches it to report. */
function constantOf(expr: Expr, { environment }: Scope): Value | undefined {
  try {
    return isConstant(expr) ? compileExpr(expr, environment)([]) : undefined;
  } catch (error) {
    if (error instanceof RowlessError) return undefined;
    throw error;
  }
}

const MIRRORED = { "=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<=" } as const;
const NEGATED = { "=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<" } as const;

function comparison(operand: Expr, op: Comparison, other: Expr, scope: Scope): MayMatch {
  const value = constantOf(other, scope);
  if (value === undefined) return MAYBE;
  if (value === null) return NEVER;
  const below = op.includes("<");
  const equal = op.includes("=");
  const above = op.includes(">");
  // The bounds leave NaN out, so any part may hold one.
  const nanPasses = isFloating(operand.type) && (Number.isNaN(value) ? equal : above);
  const compare = comparator(operand.type);
  return byRange(operand, scope, (min, max) => {
    const least = min === null ? -1 : compare(min, value);
    const most = max === null ? 1 : compare(max, value);
    return nanPasses || (below && least < 0) || (above && most > 0) || (equal && least <= 0 && most >= 0);
  });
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
  return byRange(operand, scope, (min, max) => {
    sorted ??= values.toSorted(compare);
    const first = min === null ? sorted[0] : firstAtLeast(sorted, min, compare);
    const overlaps = first !== undefined && (max === null || compare(first, max) <= 0);
    if (truth) return overlaps || Number.isNaN(sorted.at(-1));
    const isOneValue = min !== null && max !== null && compare(min, max) === 0 && !isFloating(operand.type);
    return !(isOneValue && overlaps);
  });
}

function inListParameter(call: Call, truth: boolean, scope: Scope): MayMatch {
  const list = constantOf(call.args[1], scope);
  return Array.isArray(list) && !IN_LIST.canFail(call) ? mayBe(withListInlined(call, list), truth, scope) : MAYBE;
}

function equality({ args: [operand, ...rest] }: Call, scope: Scope): MayMatch {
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
    case "IsNull":
      return byBounds(expr.operand, scope, (bounds) => (truth ? bounds.mayHaveNulls : bounds.mayHaveValues));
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
      return expr.name === "like" && truth ? equality(expr, scope) : MAYBE;
    default:
      return MAYBE;
  }
}

export const mayMatch = (refine: Expr | null, table: TableDefinition, environment: Environment): MayMatch =>
  refine ? mayBe(refine, true, { table, environment }) : MAYBE;

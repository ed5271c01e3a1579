/** Type coercion: where casts are inserted, and when a literal is converted so that a column need not be. */

import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { doubtOf } from "../../../expr/doubt.ts";
import { cast, type Expr, literal } from "../../../expr/expr.ts";
import { printType } from "../../../expr/print-type.ts";
import { BOOLEAN, containsType, type DataType, NULL_TYPE, sameType, unconstrained } from "../../../expr/types.ts";
import { type Conversion, conversion } from "../../../functions/cast.ts";
import { canCast, commonType, isInjectiveCast } from "../../../functions/coercion.ts";
import { comparator, isComparable } from "../../../functions/compare.ts";
import { dimensionOf } from "../../../functions/families/collections.ts";
import { checkNoDoubt } from "../doubt.ts";
import { typeOfJsValue } from "./parameters.ts";

/** The type of a parameter without a value until its context suggests one. It is told from NULL's by identity. */
export const UNTYPED: DataType = { kind: "null" };

export const isUntyped = (expr: Expr): boolean => expr.kind === "Parameter" && expr.type === UNTYPED;

export const resolveUntyped = (expr: Expr, wanted: DataType): Expr =>
  isUntyped(expr) ? { ...expr, type: typeOfJsValue(wanted) } : expr;

export const showType = (type: DataType): string => (type.kind === "null" ? "NULL" : clip(printType(type), 60));

export const typeError = (message: string, at: number, hint?: string): RowlessError =>
  new RowlessError("type", message, { at, hint });

function showArgument(arg: Expr): string {
  const dimension = arg.type.kind === "array" && !arg.type.isMap ? dimensionOf(arg) : undefined;
  return showType(arg.type) + (dimension === undefined ? "" : ` of ${dimension}`);
}

export const misuse = (name: string, takes: string, args: readonly Expr[], at: number): RowlessError =>
  typeError(`${name} takes ${takes}, not (${clip(args.slice(0, 20).map(showArgument).join(", "), 120)})`, at);

/** Makes a cast that is known to be allowed. A literal is converted now unless that fails: it may never be reached. */
export function convert(given: Expr, type: DataType): Expr {
  const expr = resolveUntyped(given, type);
  if (sameType(expr.type, type)) return doubtOf(type) ? { ...expr, type } : expr;
  checkNoDoubt(expr);
  const value = expr.kind === "Literal" ? conversion(expr.type, type)(expr.value) : undefined;
  return value === undefined ? cast(expr, type) : literal(value, type);
}

export function checkedCast(expr: Expr, type: DataType, at: number): Expr {
  const dimension = dimensionOf(expr);
  if (type.kind === "vector" && dimension !== undefined && dimension !== type.dimension) {
    throw typeError(`a vector of ${dimension} is not a ${showType(type)}`, at);
  }
  if (!canCast(expr.type, type)) throw typeError(`cannot cast ${showType(expr.type)} to ${showType(type)}`, at);
  // An explicit cast clears the doubt about a column's type, even from STRING to STRING.
  const isSettled = !doubtOf(type) && containsType(expr.type, (part) => doubtOf(part) !== undefined);
  return isSettled ? convert({ ...expr, type: unconstrained(expr.type) }, type) : convert(expr, type);
}

/** Requires a BOOLEAN. `what` is the subject of the error "… must be BOOLEAN". */
export function asCondition(expr: Expr, what: string, at: number): Expr {
  if (expr.type.kind === "boolean" || expr.type.kind === "null") return convert(expr, BOOLEAN);
  throw typeError(`${what} must be BOOLEAN, not ${showType(expr.type)}`, at);
}

function commonOf(exprs: readonly Expr[], refuse: (a: DataType, b: DataType) => RowlessError): DataType {
  let common = NULL_TYPE;
  for (const { type } of exprs) {
    const next = commonType(common, type);
    if (next === undefined) throw refuse(common, type);
    common = next;
  }
  return exprs.some(isUntyped) ? (commonType(common, typeOfJsValue(common)) ?? common) : common;
}

/** Brings the results of a CASE, or the arguments of coalesce, to one type. */
export function unify(exprs: readonly Expr[], what: string, at: number): Expr[] {
  const type = commonOf(exprs, (a, b) => typeError(`${what} cannot mix ${showType(a)} and ${showType(b)}`, at));
  return exprs.map((expr) => convert(expr, type));
}

export function comparedType(exprs: readonly Expr[], at: number): DataType {
  const type = commonOf(exprs, (a, b) => typeError(`cannot compare ${showType(a)} with ${showType(b)}`, at));
  if (!isComparable(type)) throw typeError(`values of ${showType(type)} cannot be compared`, at);
  return type;
}

/**
 * Gives the one value of `type` that equals a value of `common`, or undefined if none does. There is no such function if
 * several may.
 */
export function exactNarrowing(common: DataType, type: DataType): Conversion | undefined {
  if (sameType(common, type)) return (value) => value;
  if (!isInjectiveCast(type, common)) return undefined;
  const down = conversion(common, type);
  const up = conversion(type, common);
  const compare = comparator(common);
  return (value) => {
    if (value === null) return null;
    const narrow = down(value);
    const back = narrow === undefined ? undefined : up(narrow);
    return back !== undefined && compare(back, value) === 0 ? narrow : undefined;
  };
}

function narrowed(exprs: readonly Expr[], anchor: Expr, common: DataType): Expr[] | undefined {
  const narrow = exactNarrowing(common, anchor.type);
  const result: Expr[] = [];
  for (const expr of exprs) {
    const wide = sameType(expr.type, anchor.type) ? undefined : convert(expr, common);
    const value = wide?.kind === "Literal" ? narrow?.(wide.value) : undefined;
    if (wide !== undefined && value === undefined) return undefined;
    result.push(value === undefined ? expr : literal(value, anchor.type));
  }
  return result;
}

/** Brings expressions that are compared to one type: that of the one that is no literal if the literals fit it exactly. */
export function unifyCompared(exprs: readonly Expr[], at: number): readonly Expr[] {
  const common = comparedType(exprs, at);
  const anchor = exprs.find((expr) => expr.kind !== "Literal");
  const spared = anchor && !sameType(anchor.type, common) ? narrowed(exprs, anchor, common) : undefined;
  return spared ?? exprs.map((expr) => convert(expr, common));
}

/** Which types convert to which, by the rules of Spark's ANSI mode. */

import { doubtOf } from "../expr/doubt.ts";
import {
  BIGINT,
  type DataType,
  DOUBLE,
  decimalType,
  type Field,
  FLOAT,
  isFloating,
  isInteger,
  isMap,
  isNumeric,
  nameKey,
  sameType,
} from "../expr/types.ts";
import { isComparable } from "./compare.ts";
import { asDecimal, MAX_PRECISION, rangeOf } from "./numbers.ts";

export const isAtomic = ({ kind }: DataType): boolean =>
  kind !== "array" && kind !== "struct" && kind !== "vector" && kind !== "opaque";

const isDatetime = ({ kind }: DataType): boolean => kind === "date" || kind === "timestamp";

/** The element type of an array or a vector. */
export function elementOf(type: DataType): DataType | undefined {
  if (type.kind === "vector") return type.element === "float" ? FLOAT : DOUBLE;
  return type.kind === "array" && !type.isMap ? type.element : undefined;
}

/** The entry types of two maps, or the element types of two arrays or vectors. Undefined for any other pair. */
export function itemTypesOf(a: DataType, b: DataType): readonly [DataType, DataType] | undefined {
  if (isMap(a) && isMap(b)) return [a.element, b.element];
  const x = elementOf(a);
  const y = elementOf(b);
  return x && y && [x, y];
}

function commonNumeric(a: DataType, b: DataType): DataType {
  if (isFloating(a) || isFloating(b)) return DOUBLE;
  if (isInteger(a) && isInteger(b) && a.kind !== "ubigint" && b.kind !== "ubigint") {
    return rangeOf(a)[1] > rangeOf(b)[1] ? a : b;
  }
  const x = asDecimal(a);
  const y = asDecimal(b);
  const whole = Math.max(x.precision - x.scale, y.precision - y.scale);
  const scale = Math.min(Math.max(x.scale, y.scale), MAX_PRECISION - whole);
  return decimalType(whole + scale, scale);
}

/** The type that a string is read as when it meets `other`. */
function readAs(other: DataType): DataType | undefined {
  if (!isNumeric(other) || other.kind === "ubigint") return isAtomic(other) ? other : undefined;
  return isInteger(other) ? BIGINT : DOUBLE;
}

function commonStruct(a: readonly Field[], b: readonly Field[]): DataType | undefined {
  if (a.length !== b.length) return undefined;
  const fields: Field[] = [];
  for (const [i, { name, type }] of a.entries()) {
    const common = nameKey(name) === nameKey(b[i].name) ? commonType(type, b[i].type) : undefined;
    if (common === undefined) return undefined;
    fields.push({ name, type: common, notNull: false });
  }
  return { kind: "struct", fields };
}

/** The type in which values of both are compared or combined, if there is one. */
export function commonType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === "string" && doubtOf(b)) return b;
  if (b.kind === "null" || sameType(a, b)) return a;
  if (a.kind === "null") return b;
  if (isNumeric(a) && isNumeric(b)) return commonNumeric(a, b);
  if (a.kind === "string") return readAs(b);
  if (b.kind === "string") return readAs(a);
  if (a.kind === "timestamp" && b.kind === "timestamp") {
    return { kind: "timestamp", zoned: a.zoned || b.zoned, unit: a.unit === "ns" ? "ns" : b.unit };
  }
  if (isDatetime(a) && isDatetime(b)) return a.kind === "date" ? b : a;
  if (a.kind === "struct" && b.kind === "struct") return commonStruct(a.fields, b.fields);
  if (a.kind === "vector" && b.kind === "vector") {
    return a.dimension === b.dimension ? { ...a, element: "double" } : undefined;
  }
  const items = itemTypesOf(a, b);
  const element = items && commonType(...items);
  return element && { kind: "array", element, ...(isMap(a) && { isMap: true }) };
}

export function commonTypeOf(typed: readonly { readonly type: DataType }[]): DataType | undefined {
  let common: DataType | undefined = typed[0]?.type;
  for (const { type } of typed) common &&= commonType(common, type);
  return common;
}

/** Lifts a test on atomic types to arrays, vectors and structs, whose fields go by position. */
function convertible(from: DataType, to: DataType, test: (from: DataType, to: DataType) => boolean): boolean {
  if (from.kind === "null" || sameType(from, to)) return true;
  if (from.kind === "struct" && to.kind === "struct") {
    const { fields } = to;
    return (
      from.fields.length === fields.length && from.fields.every((f, i) => convertible(f.type, fields[i].type, test))
    );
  }
  if (from.kind === "vector" && to.kind === "vector") return from.dimension === to.dimension;
  const [source, target] = itemTypesOf(from, to) ?? [];
  if (source && target) return convertible(source, target, test);
  return isAtomic(to) && to.kind !== "null" && test(from, to);
}

const assignable = (from: DataType, to: DataType): boolean =>
  (isNumeric(from) && isNumeric(to)) ||
  (isDatetime(from) && isDatetime(to)) ||
  (isAtomic(from) && to.kind === "string");

function castable(from: DataType, to: DataType): boolean {
  if (from.kind === "string" || assignable(from, to)) return true;
  if (to.kind === "string") return isComparable(from);
  const other = isNumeric(from) ? to : isNumeric(to) ? from : undefined;
  return other?.kind === "boolean" || (other?.kind === "timestamp" && other.zoned);
}

/** Whether `CAST` is allowed. */
export const canCast = (from: DataType, to: DataType): boolean => convertible(from, to, castable);

/** Whether an `INSERT` converts by itself. It never parses a string. */
export const canAssign = (from: DataType, to: DataType): boolean => convertible(from, to, assignable);

/** Whether a function that takes `to` converts its argument. */
export const canPass = (from: DataType, to: DataType): boolean =>
  canAssign(from, to) || (from.kind === "string" && canCast(from, to));

/**
 * Whether distinct values stay distinct in `common`, a common type of `type` and another. Only then may a comparison be
 * made in `type` instead: 2^53 + 1 equals the double 2^53, but not the bigint.
 */
export function isInjectiveCast(type: DataType, common: DataType): boolean {
  if (sameType(type, common)) return true;
  if (isDatetime(type) || type.kind === "float") return true;
  if (!isNumeric(type)) return false;
  const { precision, scale } = asDecimal(type);
  return isFloating(common) ? precision <= 15 : common.kind !== "decimal" || common.scale >= scale;
}

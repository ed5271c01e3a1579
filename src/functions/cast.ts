/** What each cast does to a value, and whether it can fail. */
import { RowlessError } from "../common/errors.ts";
import { clip } from "../common/source.ts";
import { printType } from "../expr/print-type.ts";
import {
  type DataType,
  isFloating,
  isInteger,
  sameType,
  type TimestampType,
  type Value,
  type VectorType,
} from "../expr/types.ts";
import { fitTimestamp, fractionDigits, splitTimestamp, ticksPerDay, ticksPerSecond } from "./calendar.ts";
import { isAtomic, itemTypesOf } from "./coercion.ts";
import { formatValue } from "./format.ts";
import { decimalToDouble, divideFloor, fitter, parseDecimal, pow10, rangeOf, rescale, scaleOf } from "./numbers.ts";
import { parseBoolean, parseDate, parseDouble, parseInteger, parseTimestamp, trimBlanks } from "./parse.ts";

/** Gives undefined for a value that does not convert: an exception for each of a million would be slow. */
export type Conversion = (value: Value) => Value | undefined;

const UTF8 = new TextEncoder();

const then =
  <T>(first: (value: Value) => T | undefined, second: (value: T) => Value | undefined): Conversion =>
  (value) => {
    const between = first(value);
    return between === undefined ? undefined : second(between);
  };

function fromString(to: DataType): Conversion {
  const trimmed = (value: Value): string => trimBlanks(value as string);
  switch (to.kind) {
    case "binary":
      return (value) => UTF8.encode(value as string);
    case "boolean":
      return then(trimmed, parseBoolean);
    case "double":
      return then(trimmed, parseDouble);
    case "float":
      return then((value) => parseDouble(trimmed(value)), Math.fround);
    case "date":
      return then(trimmed, parseDate);
    case "timestamp":
      return (value) => parseTimestamp(trimmed(value), to);
    case "decimal":
      return then((value) => parseDecimal(trimmed(value), to.scale), fitter(to));
    default:
      return then((value) => parseInteger(trimmed(value)), fitter(to));
  }
}

function fromFloating(to: DataType): Conversion {
  const finite = (change: (value: number) => bigint | undefined) => (value: Value) =>
    Number.isFinite(value) ? change(value as number) : undefined;
  switch (to.kind) {
    case "boolean":
      return (value) => value !== 0;
    case "float":
      return (value) => Math.fround(value as number);
    case "double":
      return (value) => value;
    case "decimal":
      return then((value) => parseDecimal(String(value), to.scale), fitter(to));
    case "timestamp": {
      const ticks = finite((value) => BigInt(Math.trunc(value)));
      return then((value) => ticks((value as number) * Number(ticksPerSecond(to))), fitTimestamp);
    }
    default:
      return then(
        finite((value) => BigInt(Math.trunc(value))),
        fitter(to),
      );
  }
}

/** From an integer, a decimal or a boolean. */
function fromExact(scale: number, to: DataType): Conversion {
  const exact = (value: Value): bigint => BigInt(value as bigint);
  const double = (value: Value): number => (scale === 0 ? Number(value) : decimalToDouble(value as bigint, scale));
  switch (to.kind) {
    case "boolean":
      return (value) => Boolean(value);
    case "float":
      return then(double, Math.fround);
    case "double":
      return double;
    case "decimal":
      return then((value) => rescale(exact(value), scale, to.scale), fitter(to));
    case "timestamp":
      return (value) => fitTimestamp((exact(value) * ticksPerSecond(to)) / pow10(scale));
    default:
      return then((value) => exact(value) / pow10(scale), fitter(to));
  }
}

/** As a number, a timestamp is its seconds since 1970. */
function fromTimestamp(from: TimestampType, to: DataType): Conversion {
  if (to.kind === "date") return (value) => splitTimestamp(value as bigint, from).days;
  const perSecond = ticksPerSecond(from);
  if (to.kind === "timestamp") {
    return (value) => fitTimestamp(divideFloor((value as bigint) * ticksPerSecond(to), perSecond));
  }
  if (isInteger(to)) return then((value) => divideFloor(value as bigint, perSecond), fitter(to));
  return fromExact(fractionDigits(from), to);
}

function eachItem(conversionAt: (index: number) => Conversion): (value: Value) => Value[] | undefined {
  return (value) => {
    const items = Array.from(value as ArrayLike<Value>, (item, i) => conversionAt(i)(item));
    return items.includes(undefined) ? undefined : (items as Value[]);
  };
}

function toVector(items: readonly Value[], { dimension, element }: VectorType): Value | undefined {
  if (items.length !== dimension || items.includes(null)) return undefined;
  return element === "float" ? Float32Array.from(items as number[]) : Float64Array.from(items as number[]);
}

function convertPresent(from: DataType, to: DataType): Conversion {
  if (to.kind === "string") return (value) => formatValue(value, from);
  if (from.kind === "struct" && to.kind === "struct") {
    const fields = from.fields.map((field, i) => conversion(field.type, to.fields[i].type));
    return eachItem((i) => fields[i]);
  }
  const [source, target] = itemTypesOf(from, to) ?? [];
  if (source && target) {
    const element = conversion(source, target);
    const items = eachItem(() => element);
    return to.kind === "vector" ? then(items, (list) => toVector(list, to)) : items;
  }
  if (from.kind === "string") return fromString(to);
  if (from.kind === "timestamp") return fromTimestamp(from, to);
  if (from.kind === "date") return (value) => fitTimestamp(BigInt(value as number) * ticksPerDay(to as TimestampType));
  return isFloating(from) ? fromFloating(to) : fromExact(scaleOf(from), to);
}

/** The conversion for a pair of types that `canCast` allows. It returns NULL only for NULL. */
export function conversion(from: DataType, to: DataType): Conversion {
  if (from.kind === "null" || sameType(from, to)) return (value) => value;
  const convert = convertPresent(from, to);
  return (value) => (value === null ? null : convert(value));
}

export function castKernel(from: DataType, to: DataType): (value: Value) => Value {
  const convert = conversion(from, to);
  return (value) => {
    const converted = convert(value);
    if (converted === undefined) throw castError(value, from, to);
    return converted;
  };
}

function castError(value: Value, from: DataType, to: DataType): RowlessError {
  const text = clip(formatValue(value, from), 40);
  if (from.kind === "string" || !isAtomic(from) || Number.isNaN(value)) {
    const shown = from.kind === "string" ? `'${text}'` : text;
    return new RowlessError("bad-cast", `cannot cast ${shown} to ${printType(to)}`);
  }
  return new RowlessError("overflow", `${text} does not fit in ${printType(to)}`);
}

/** The least and the greatest value of a type that is held as an integer. */
function extremesOf(type: DataType): readonly Value[] {
  if (type.kind === "boolean") return [false, true];
  if (type.kind === "date") return [-(2 ** 31), 2 ** 31 - 1];
  return type.kind === "timestamp" ? [-(2n ** 63n), 2n ** 63n - 1n] : rangeOf(type);
}

export function castCanFail(from: DataType, to: DataType): boolean {
  if (from.kind === "null" || to.kind === "string" || sameType(from, to)) return false;
  if (from.kind === "struct" && to.kind === "struct") {
    return from.fields.some((field, i) => castCanFail(field.type, to.fields[i].type));
  }
  const [source, target] = itemTypesOf(from, to) ?? [];
  if (source && target) return (from.kind === "array" && to.kind === "vector") || castCanFail(source, target);
  if (from.kind === "string") return to.kind !== "binary";
  if (isFloating(from)) return !isFloating(to) && to.kind !== "boolean";
  // The remaining casts are monotone, so one can fail only if it fails for the least or the greatest value.
  const convert = conversion(from, to);
  return extremesOf(from).some((value) => convert(value) === undefined);
}

/** The types of `:name` parameters, and their values for the executor. */

import { RowlessError } from "../../../common/errors.ts";
import { optionOrFlag } from "../../../common/option-names.ts";
import { clip } from "../../../common/source.ts";
import type { Expr, Parameter } from "../../../expr/expr.ts";
import { printType } from "../../../expr/print-type.ts";
import {
  type ArrayType,
  BIGINT,
  BINARY,
  BOOLEAN,
  type DataType,
  DOUBLE,
  decimalType,
  entryTypesOf,
  type Field,
  isInteger,
  isMap,
  isNumeric,
  mapType,
  NULL_TYPE,
  nameKey,
  STRING,
  sameType,
  TIMESTAMP,
  UBIGINT,
  type Value,
} from "../../../expr/types.ts";
import { castKernel, conversion } from "../../../functions/cast.ts";
import { canCast, commonType, isAtomic } from "../../../functions/coercion.ts";
import { comparator, isComparable } from "../../../functions/compare.ts";
import { faultInKeys } from "../../../functions/families/maps.ts";

export interface TypedValue {
  readonly type: DataType;
  readonly value: Value;
}

export class Parameters {
  /** The value of each parameter that was used and given, by `Parameter.name`. */
  readonly values = new Map<string, TypedValue>();
  /** The value of each that was used as the list of an `IN (:list)`. Such a `Parameter` is an array. */
  readonly #lists = new Map<string, TypedValue>();
  /** Where each parameter that has no value was first used. */
  readonly missing = new Map<string, number>();
  /** The names of those whose values are in the plan, as the count of a `LIMIT` is. */
  readonly counts = new Set<string>();
  readonly #given = new Map<string, unknown>();
  readonly #spellings = new Map<string, string>();

  constructor(given: Readonly<Record<string, unknown>> = {}) {
    for (const [name, value] of Object.entries(given)) {
      if (this.#given.has(nameKey(name))) {
        throw new RowlessError("parameter", `parameter :${clip(name)} is given twice`, { hint: "names ignore case" });
      }
      this.#given.set(nameKey(name), value);
    }
  }

  has(name: string): boolean {
    return this.#given.get(nameKey(name)) !== undefined;
  }

  /** Whether its value is a list for an operand of that type. A `Uint8Array` is one only for a number. */
  isListFor(name: string, operand: DataType): boolean {
    const given = this.#given.get(nameKey(name));
    return given instanceof Uint8Array ? isNumeric(operand) : isList(given);
  }

  /** A parameter's value, or undefined if it was given none. */
  get(parameter: Parameter): Value | undefined {
    const { name, type } = parameter;
    const bound = [this.values.get(name), this.#lists.get(name)].find((each) => each && sameType(each.type, type));
    if (bound) return bound.value;
    return this.has(name) ? this.#convertedFor(parameter) : undefined;
  }

  /** The value of a parameter that a rule added, and whose type the rule chose. */
  #convertedFor({ name, type }: Parameter): Value {
    const given = this.#given.get(nameKey(name));
    const typed = type.kind === "array" ? listOf(given) : typedValue(given);
    const value = typed && converted(typed, type);
    if (value !== undefined) return value;
    throw new RowlessError("parameter", `the value of :${clip(name)} is not a ${printType(type)}`);
  }

  /** Binds each parameter that `old` did. False if the plan that was compiled with `old` does not suit these values. */
  bindLike(old: Parameters): boolean {
    const rebind = (from: Map<string, TypedValue>, to: Map<string, TypedValue>, read: typeof typedValue): boolean =>
      Array.from(from).every(([name, { type, value }]) => {
        const typed = read(this.#given.get(nameKey(name)));
        if (typed) to.set(name, typed);
        return typed !== undefined && sameType(typed.type, type) && (!old.counts.has(name) || typed.value === value);
      });
    return (
      old.missing.size === 0 && rebind(old.values, this.values, typedValue) && rebind(old.#lists, this.#lists, listOf)
    );
  }

  /**
   * A column that is just `:p` would be typed by its uses, with casts that stay in the printed plan and would cut down
   * the value that it is later run with.
   */
  checkTyped(expr: Expr, at: number): void {
    if (expr.kind !== "Parameter" || expr.isVariable || expr.type.kind !== "null" || this.has(expr.name)) return;
    const hint = `give its value ${optionOrFlag("in the option params", "with --param")}, or write CAST(:name AS type)`;
    throw new RowlessError("parameter", `nothing here says what type :${clip(expr.name)} has`, { at, hint });
  }

  /** Binds one use of a parameter. `assumed` is its type if it has no value. */
  bind(written: string, assumed: DataType, at: number, use: "value" | "list" = "value"): Parameter {
    const key = nameKey(written);
    const name = this.#spellings.get(key) ?? written;
    this.#spellings.set(key, name);
    const given = this.#given.get(key);
    if (given === undefined) {
      if (!this.missing.has(name)) this.missing.set(name, at);
      return { kind: "Parameter", type: assumed, name };
    }
    const known = use === "list" ? this.#lists : this.values;
    const typed = known.get(name) ?? (use === "list" ? listOf(given) : typedValue(given));
    if (typed === undefined) {
      const hint =
        use === "list"
          ? "give a list of numbers, strings, booleans, Dates or Uint8Arrays, all of one kind apart from nulls"
          : "give a number, bigint, string, boolean, null, Date, Uint8Array, or an array, object or Map of these; the items of an array must be of one type";
      throw new RowlessError("parameter", `the value of :${clip(name)} has no SQL type`, { at, hint });
    }
    known.set(name, typed);
    return { kind: "Parameter", type: typed.type, name };
  }
}

/** The type of the value that would be given where `wanted` is, so that a plan prints the same with it and without. */
export function typeOfJsValue(wanted: DataType): DataType {
  if (isInteger(wanted)) return BIGINT;
  switch (wanted.kind) {
    case "float":
    case "decimal":
      return DOUBLE;
    case "date":
    case "timestamp":
    case "string":
      return STRING;
    default:
      return wanted;
  }
}

/** Converts a value to a type. Undefined if that would lose something, as '007' to a number does. */
function converted({ type, value }: TypedValue, wanted: DataType): Value | undefined {
  if (value === null || sameType(type, wanted)) return value;
  if (!canCast(type, wanted) || !canCast(wanted, type)) return undefined;
  const result = conversion(type, wanted)(value);
  if (type.kind === "string" && wanted.kind === "timestamp") return result;
  const back = result === undefined ? undefined : conversion(wanted, type)(result);
  return back !== undefined && comparator(type)(back, value) === 0 ? result : undefined;
}

function scalarOf(value: unknown): TypedValue | undefined {
  if (value === null) return { type: NULL_TYPE, value };
  switch (typeof value) {
    case "boolean":
      return { type: BOOLEAN, value };
    case "string":
      // Half of a surrogate pair is stored as U+FFFD, and must be compared with statistics as that.
      return { type: STRING, value: value.toWellFormed() };
    case "number":
      return Number.isSafeInteger(value) ? { type: BIGINT, value: BigInt(value) } : { type: DOUBLE, value };
    case "bigint":
      if (BigInt.asIntN(64, value) === value) return { type: BIGINT, value };
      if (BigInt.asUintN(64, value) === value) return { type: UBIGINT, value };
      return value > -(10n ** 38n) && value < 10n ** 38n ? { type: decimalType(38, 0), value } : undefined;
  }
  if (value instanceof Date) {
    return Number.isNaN(value.getTime()) ? undefined : { type: TIMESTAMP, value: BigInt(value.getTime()) * 1000n };
  }
  // The value is copied, because caches know it by identity and the caller may reuse the array.
  return value instanceof Uint8Array ? { type: BINARY, value: new Uint8Array(value) } : undefined;
}

/** A list of numbers is a vector, unless it is inside another value. */
function typedValue(value: unknown): TypedValue | undefined {
  if (value instanceof Float32Array && value.length > 0 && value.every(Number.isFinite))
    return { type: { kind: "vector", dimension: value.length, element: "float" }, value: new Float32Array(value) };
  const items = isList(value) && !(value instanceof Uint8Array) ? Array.from(value) : [];
  return items.length > 0 && items.every((item) => typeof item === "number") ? vectorOf(items) : nestedValue(value, 0);
}

/** It also stops a value that holds itself. */
const MAX_DEPTH = 32;

function nestedValue(value: unknown, depth: number): TypedValue | undefined {
  const scalar = scalarOf(value);
  if (scalar || typeof value !== "object" || value === null || depth > MAX_DEPTH) return scalar;
  if (isList(value)) return arrayOf(value, depth);
  if (value instanceof Map) return mapOf(value, depth);
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return undefined;
  const fields: Field[] = [];
  const values: Value[] = [];
  for (const [name, given] of Object.entries(value)) {
    const field = nestedValue(given ?? null, depth + 1);
    if (!field) return undefined;
    fields.push({ name, type: field.type, notNull: false });
    values.push(field.value);
  }
  return fields.length === 0 ? mapOf(new Map(), depth) : { type: { kind: "struct", fields }, value: values };
}

function mapOf(map: ReadonlyMap<unknown, unknown>, depth: number): TypedValue | undefined {
  const keys = arrayOf([...map.keys()], depth);
  const values = keys && arrayOf([...map.values()], depth);
  if (!values || !isComparable(keys.type)) return undefined;
  const entries = keys.value.map((key, i) => [key, values.value[i]]);
  if (faultInKeys(entries, keys.type.element)) return undefined;
  return { type: mapType(keys.type.element, values.type.element), value: entries };
}

const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);

/** The fast path for a list of integers, which needs no type for each item. Undefined for any other list. */
function integersIn(list: ArrayLike<unknown>): bigint[] | undefined {
  const integers: bigint[] = [];
  for (let i = 0; i < list.length; i++) {
    if (!Number.isSafeInteger(list[i])) return undefined;
    integers.push(BigInt(list[i] as number));
  }
  return integers.length > 0 ? integers : undefined;
}

/** The type of `{}`, and of a `Map` with no entry. */
const isEmptyObject = (type: DataType): boolean => isMap(type) && entryTypesOf(type)[0].kind === "null";

/** Past this many keys, the objects of an array have no type. Each object has a place for every key. */
const MAX_FIELDS = 1000;

function mixedFields(a: readonly Field[], b: readonly Field[]): DataType | undefined {
  const fields = new Map(a.map((field) => [field.name, field]));
  for (const field of b) {
    const type = mixedType(fields.get(field.name)?.type ?? NULL_TYPE, field.type);
    if (!type) return undefined;
    fields.set(field.name, { ...field, type });
  }
  return fields.size > Math.max(MAX_FIELDS, b.length) ? undefined : { kind: "struct", fields: [...fields.values()] };
}

/** The type that holds the values of two. Objects need not have the same keys. Only numbers mix, so that no string is read as one. */
function mixedType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === "null" || b.kind === "null" || (isNumeric(a) && isNumeric(b))) return commonType(a, b);
  if (a.kind === "struct")
    return b.kind === "struct" ? mixedFields(a.fields, b.fields) : isEmptyObject(b) ? a : undefined;
  if (b.kind === "struct") return isEmptyObject(a) ? b : undefined;
  if (a.kind !== "array" || b.kind !== "array") return a.kind === b.kind ? commonType(a, b) : undefined;
  const element = isMap(a) === isMap(b) ? mixedType(a.element, b.element) : undefined;
  return element && { ...a, element };
}

/** A value in a type that `mixedType` made of its own. */
function widened(value: Value, from: DataType, to: DataType): Value {
  if (value === null) return null;
  const parts = value as readonly Value[];
  if (to.kind === "struct") {
    const own = from.kind === "struct" ? from.fields : [];
    const places = new Map(own.map(({ name }, i) => [name, i]));
    return to.fields.map(({ name, type }) => {
      const at = places.get(name);
      return at === undefined ? null : widened(parts[at], own[at].type, type);
    });
  }
  if (from.kind === "array" && to.kind === "array")
    return from.element === to.element ? value : parts.map((item) => widened(item, from.element, to.element));
  if (sameType(from, to)) return value;
  const result = castKernel(from, to)(value);
  if (to.kind !== "double" || BigInt(result as number) === value) return result;
  throw new RowlessError("parameter", `a parameter holds ${value} beside a DOUBLE, which would round it`, {
    hint: "give it as a number to have it rounded, or give the items as strings and CAST them to DECIMAL",
  });
}

/** The list of an `IN (:list)`. */
function listOf(given: unknown): TypedValue | undefined {
  const list = isList(given) ? arrayOf(given, 0) : undefined;
  return list && isAtomic(list.type.element) ? list : undefined;
}

/** An array of the items' common type. */
function arrayOf(given: ArrayLike<unknown>, depth: number): { type: ArrayType; value: readonly Value[] } | undefined {
  const ids = integersIn(given);
  if (ids) return { type: { kind: "array", element: BIGINT }, value: ids };
  const items: TypedValue[] = [];
  let element = NULL_TYPE;
  for (let i = 0; i < given.length; i++) {
    const item = nestedValue(given[i], depth + 1);
    const common = item && mixedType(element, item.type);
    if (!item || !common) return undefined;
    element = common;
    items.push(item);
  }
  return { type: { kind: "array", element }, value: items.map(({ type, value }) => widened(value, type, element)) };
}

/** The vector is of floats only if that loses nothing: it may hold ids, which a float would round past 2^24. */
export function vectorOf(items: readonly unknown[]): TypedValue | undefined {
  if (items.length === 0 || !items.every((item): item is number => Number.isFinite(item))) return undefined;
  const dimension = items.length;
  return items.every((item) => Math.fround(item) === item)
    ? { type: { kind: "vector", dimension, element: "float" }, value: Float32Array.from(items) }
    : { type: { kind: "vector", dimension, element: "double" }, value: Float64Array.from(items) };
}

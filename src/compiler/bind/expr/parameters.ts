/** The types of `:name` parameters, and their values for the executor. */
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { Expr, Parameter } from "../../../plan/expr.ts";
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  type DataType,
  DOUBLE,
  decimalType,
  isInteger,
  NULL_TYPE,
  nameKey,
  STRING,
  TIMESTAMP,
  UBIGINT,
  type Value,
} from "../../../plan/types.ts";

export interface TypedValue {
  readonly type: DataType;
  readonly value: Value;
}

export class Parameters {
  /** The value of each parameter that was used and given, by `Parameter.name`. */
  readonly values = new Map<string, TypedValue>();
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

  /**
   * A column that is just `:p` would be typed by its uses, with casts that stay in the printed plan and would cut down
   * the value that it is later run with.
   */
  checkTyped(expr: Expr, at: number): void {
    if (expr.kind !== "Parameter" || expr.type.kind !== "null" || this.has(expr.name)) return;
    const hint = "give its value with --param, or write CAST(:name AS type)";
    throw new RowlessError("parameter", `nothing here says what type :${clip(expr.name)} has`, { at, hint });
  }

  /** `assumed` is its type if it has no value. */
  bind(written: string, assumed: DataType, at: number): Parameter {
    const key = nameKey(written);
    const name = this.#spellings.get(key) ?? written;
    this.#spellings.set(key, name);
    const given = this.#given.get(key);
    if (given === undefined) {
      if (!this.missing.has(name)) this.missing.set(name, at);
      return { kind: "Parameter", type: assumed, name };
    }
    const typed = this.values.get(name) ?? typedValue(given);
    if (typed === undefined) {
      const hint = "give a number, bigint, string, boolean, null, Date, Uint8Array, or a list of finite numbers";
      throw new RowlessError("parameter", `the value of :${clip(name)} has no SQL type`, { at, hint });
    }
    this.values.set(name, typed);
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

function typedValue(value: unknown): TypedValue | undefined {
  if (value === null) return { type: NULL_TYPE, value };
  switch (typeof value) {
    case "boolean":
      return { type: BOOLEAN, value };
    case "string":
      return { type: STRING, value };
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
  if (value instanceof Uint8Array) return { type: BINARY, value };
  const isList = value instanceof Float32Array || value instanceof Float64Array || Array.isArray(value);
  return isList ? vectorOf(Array.from<unknown>(value)) : undefined;
}

/** Of floats if that loses nothing: the list may be one of ids, which a float would round past 2^24. */
export function vectorOf(items: readonly unknown[]): TypedValue | undefined {
  if (items.length === 0 || !items.every((item): item is number => Number.isFinite(item))) return undefined;
  const dimension = items.length;
  return items.every((item) => Math.fround(item) === item)
    ? { type: { kind: "vector", dimension, element: "float" }, value: Float32Array.from(items) }
    : { type: { kind: "vector", dimension, element: "double" }, value: Float64Array.from(items) };
}

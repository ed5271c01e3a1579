/** The one type that holds some JavaScript values unchanged: those of a caller's objects, or of lines of JSON. */
import { isDate, isTypedArray } from "node:util/types";
import { stringify } from "lossless-json";
import { conversion } from "../../plan/functions/cast.ts";
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  type DataType,
  DOUBLE,
  decimalType,
  STRING,
  TIMESTAMP,
  type Value,
} from "../../plan/types.ts";
import { isRecord, MAX_DEPTH } from "./nesting.ts";

function kindOf(value: unknown): string {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "integers" : "fractions";
  if (typeof value === "bigint") {
    if (Number.isSafeInteger(Number(value))) return "integers";
    return BigInt.asIntN(64, value) === value
      ? "long integers"
      : `${value}`.length <= 38
        ? "longer integers"
        : "integers past 38 digits";
  }
  if (typeof value !== "object") return `${typeof value}s`;
  if (isDate(value)) return Number.isNaN(value.getTime()) ? "invalid dates" : "dates";
  if (value instanceof Uint8Array) return "bytes";
  if (value instanceof Float32Array) return "float vectors";
  if (isTypedArray(value) && !value.constructor.name.startsWith("Big")) return "double vectors";
  if (Array.isArray(value) || isTypedArray(value)) return "arrays";
  return isRecord(value) ? "objects" : "instances of a class";
}

/** Each type, with the kinds of value that it holds. The first that holds them all wins. */
const SCALARS: readonly (readonly [DataType, ...string[]])[] = [
  [STRING, "strings"],
  [BOOLEAN, "booleans"],
  [BIGINT, "integers", "long integers"],
  [DOUBLE, "integers", "fractions"],
  [decimalType(38, 0), "integers", "long integers", "longer integers"],
  [TIMESTAMP, "dates"],
  [BINARY, "bytes"],
];

/** What has been seen in one place of many values. */
export class Shape {
  readonly #kinds = new Set<string>();
  readonly #fields = new Map<string, Shape>();
  readonly #lengths = new Set<number>();
  #items: Shape | undefined;

  add(value: unknown, depth = 0): void {
    if (value === null || value === undefined) return;
    const kind = depth < MAX_DEPTH ? kindOf(value) : `values nested over ${MAX_DEPTH} deep`;
    this.#kinds.add(kind);
    if (kind === "objects") {
      for (const [name, inner] of Object.entries(value)) {
        if (!this.#fields.has(name)) this.#fields.set(name, new Shape());
        this.#fields.get(name)?.add(inner, depth + 1);
      }
    } else if (kind === "arrays" || kind.endsWith("vectors")) {
      const items = value as ArrayLike<unknown> & Iterable<unknown>;
      if (this.#lengths.size < 2) this.#lengths.add(items.length);
      this.#items ??= new Shape();
      if (kind === "arrays") for (const item of items) this.#items.add(item, depth + 1);
      else this.#items.add(0.5);
    }
  }

  /** `onMixture` gives the type of a place whose values no type holds. A place that had only nulls is a string. */
  type(onMixture: (path: string, kinds: readonly string[]) => DataType, path = ""): DataType {
    const kinds = [...this.#kinds];
    const isAmong = (...known: string[]): boolean => kinds.every((kind) => known.includes(kind));
    const scalar = SCALARS.find(([, ...held]) => isAmong(...held));
    if (scalar) return scalar[0];
    if (isAmong("objects")) {
      const typeOf = (name: string, shape: Shape): DataType => shape.type(onMixture, path ? `${path}.${name}` : name);
      const fields = Array.from(this.#fields, ([name, shape]) => ({ name, type: typeOf(name, shape), notNull: false }));
      return fields.length > 0 ? { kind: "struct", fields } : STRING;
    }
    if (!this.#items || !isAmong("arrays", "float vectors", "double vectors")) return onMixture(path, kinds);
    const [dimension] = this.#lengths;
    if (this.#kinds.has("arrays") || this.#lengths.size > 1 || dimension === 0)
      return { kind: "array", element: this.#items.type(onMixture, `${path}[]`) };
    return { kind: "vector", dimension, element: isAmong("float vectors") ? "float" : "double" };
  }
}

/** A value that its column's type does not hold. */
export class Misfit extends Error {}

const misfit = (): never => {
  throw new Misfit();
};

const textOf = (value: unknown): string => (typeof value === "object" ? (stringify(value) ?? "") : String(value));

function presentConverter(type: DataType): (value: unknown) => Value {
  switch (type.kind) {
    case "struct": {
      const converters = type.fields.map((field) => converterOf(field.type));
      return (value) =>
        isRecord(value)
          ? type.fields.map(({ name }, i) => converters[i](Object.hasOwn(value, name) ? value[name] : null))
          : misfit();
    }
    case "array": {
      const item = converterOf(type.element);
      return (value) =>
        Array.isArray(value) || isTypedArray(value) ? Array.from(value as unknown[], (each) => item(each)) : misfit();
    }
    case "vector":
      return (value) => {
        const items = value as number[];
        if (items.length !== type.dimension || !items.every?.((item) => typeof item === "number")) misfit();
        return type.element === "float" ? Float32Array.from(items) : Float64Array.from(items);
      };
    case "string":
      return textOf;
    default: {
      const parse = conversion(STRING, type);
      return (value) => {
        if (typeof value === "number" && type.kind === "double") return value;
        if (Number.isSafeInteger(value) && type.kind === "bigint") return BigInt(value as number);
        if (isDate(value)) return BigInt(value.getTime()) * 1000n;
        return value instanceof Uint8Array ? value : (parse(textOf(value)) ?? misfit());
      };
    }
  }
}

/** It throws a `Misfit`. A value of any other type is read from its text, as a cast would. */
export function converterOf(type: DataType): (value: unknown) => Value {
  const convert = presentConverter(type);
  return (value) => (value === null || value === undefined ? null : convert(value));
}

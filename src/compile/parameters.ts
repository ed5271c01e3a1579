/** JavaScript values as the values of `:name` parameters. */
import { types } from "node:util";
import { describe, RowlessError } from "../errors.ts";
import { type Literal, literal } from "../plan/expr.ts";
import { BIGINT, BINARY, BOOLEAN, DOUBLE, INT, NULL_TYPE, nameKey, STRING, TIMESTAMP, UBIGINT } from "../plan/types.ts";
import { printable } from "../source.ts";

function vectorOf(values: Float32Array | Float64Array): Literal | undefined {
  const element = types.isFloat32Array(values) ? "float" : "double";
  return values.length > 0 ? literal(values, { kind: "vector", dimension: values.length, element }) : undefined;
}

function literalOf(value: unknown): Literal | undefined {
  switch (typeof value) {
    case "boolean":
      return literal(value, BOOLEAN);
    case "string":
      return literal(value, STRING);
    case "number":
      if (Object.is(value | 0, value)) return literal(value, INT);
      return Number.isSafeInteger(value) && value !== 0 ? literal(BigInt(value), BIGINT) : literal(value, DOUBLE);
    case "bigint":
      if (BigInt.asIntN(64, value) === value) return literal(value, BIGINT);
      return BigInt.asUintN(64, value) === value ? literal(value, UBIGINT) : undefined;
  }
  if (value === null) return literal(null, NULL_TYPE);
  if (types.isFloat32Array(value) || types.isFloat64Array(value)) return vectorOf(value);
  if (types.isUint8Array(value)) return literal(value, BINARY);
  if (types.isDate(value) && !Number.isNaN(value.getTime())) return literal(BigInt(value.getTime()) * 1000n, TIMESTAMP);
  const isVector = Array.isArray(value) && value.findIndex((item) => typeof item !== "number") === -1;
  return isVector ? vectorOf(Float32Array.from(value)) : undefined;
}

/** By `nameKey`. */
export function parametersOf(given: Iterable<readonly [string, unknown]>): Map<string, Literal> {
  const parameters = new Map<string, Literal>();
  for (const [name, value] of given) {
    const parameter = literalOf(value);
    if (!parameter)
      throw new RowlessError("parameter", `parameter :${printable(name)} cannot be ${describe(value)}`, {
        hint: "give a string, a number, a 64-bit integer, a boolean, null, or a vector as an array of numbers",
      });
    if (parameters.has(nameKey(name)))
      throw new RowlessError("parameter", `parameter :${printable(name)} is given twice`);
    parameters.set(nameKey(name), parameter);
  }
  return parameters;
}

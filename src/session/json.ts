/** Values as JSON text, with nothing lost: two values have the same text only if they are the same. */

import { decodeOpaque } from "../columnar/arrow/decode-opaque.ts";
import type { DataType, Value } from "../expr/types.ts";
import { formatValue } from "../functions/format.ts";
import { distinctNames } from "../plan/distinct-names.ts";

export type Writer = (value: Value) => string;

interface Named {
  readonly name: string;
  readonly type: DataType;
}

/** JSON has no NaN or infinity, and null would pass for a missing value. */
function floatToJson(type: DataType): Writer {
  return (value) => {
    if (!Number.isFinite(value)) return `"${value}"`;
    if (value === 0) return Object.is(value, 0) ? "0" : "-0.0";
    return String(type.kind === "float" ? Number(formatValue(value, type)) : value);
  };
}

function list(element: DataType): Writer {
  const item = jsonWriter(element);
  return (value) => `[${Array.from(value as readonly Value[], item).join(",")}]`;
}

function presentWriter(type: DataType): Writer {
  switch (type.kind) {
    case "float":
    case "double":
      return floatToJson(type);
    case "decimal":
      return (value) => formatValue(value, type);
    case "string":
      return (value) => JSON.stringify(value);
    case "binary":
      return (value) => `"${Buffer.from(value as Uint8Array).toString("hex")}"`;
    case "date":
      return (value) => `"${formatValue(value, type)}"`;
    case "timestamp":
      return (value) => `"${formatValue(value, type).replace(" ", "T")}${type.zoned ? "Z" : ""}"`;
    case "array":
      return list(type.element);
    case "vector":
      return list({ kind: type.element });
    case "struct":
      return objectWriter(type.fields);
    case "opaque":
      return (handle) => {
        const revealed = decodeOpaque(handle, type);
        return jsonWriter(revealed.type)(revealed.value);
      };
    default:
      return String;
  }
}

export function jsonWriter(type: DataType): Writer {
  const write = presentWriter(type);
  return (value) => (value === null ? "null" : write(value));
}

/** What comes before each field's value in an object, after its opening brace. */
export const keysOf = (fields: readonly Named[]): string[] =>
  distinctNames(fields.map(({ name }) => name)).map((name, i) => `${i > 0 ? "," : ""}${JSON.stringify(name)}:`);

/** Writes a row or a struct as a JSON object. */
export function objectWriter(fields: readonly Named[]): Writer {
  const keys = keysOf(fields);
  const writers = fields.map(({ type }) => jsonWriter(type));
  return (row) => {
    let text = "{";
    for (let i = 0; i < keys.length; i++) text += keys[i] + writers[i]((row as readonly Value[])[i]);
    return `${text}}`;
  };
}

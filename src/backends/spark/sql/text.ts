/** Names, types and literals in Spark SQL. */

import { RowlessError } from "../../../common/errors.ts";
import { engineOption } from "../../../common/option-names.ts";
import { printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import { type DataType, decimalType, type Value } from "../../../expr/types.ts";
import { formatValue } from "../../../functions/format.ts";
import { backticked } from "../../../plan/print/stored-check.ts";
import { raiseWith } from "../../sql/errors.ts";

export const quoted = backticked;

/** `$` is escaped too, or Spark would put its own settings in the place of `${…}`. */
export const stringSql = (text: string): string =>
  `'${printable(text.replace(/['\\]/g, "\\$&")).replaceAll("${", "\\u0024{")}'`;

/** Escapes glob characters, because Spark reads every path as a pattern. */
export const escapeGlob = (path: string): string => path.replace(/[\\*?[\]{}]/g, "\\$&");

export const unsupportedOnSpark = (what: string, hint?: string): RowlessError =>
  new RowlessError("unsupported", printable(`${what} cannot be sent to Spark`), { hint });

export const needsLocalRun = (what: string): RowlessError => unsupportedOnSpark(what, `run without ${engineOption()}`);

/** The type that stands for one of rowless's in Spark. */
export function sparkType(type: DataType): DataType {
  switch (type.kind) {
    case "ubigint":
      return decimalType(20, 0);
    case "string":
      return { kind: "string" };
    case "vector":
      return { kind: "array", element: { kind: type.element } };
    case "array":
      if (type.isMap) throw unsupportedOnSpark(`a value of type ${printType(type)}`);
      return { kind: "array", element: sparkType(type.element) };
    case "struct":
      return {
        kind: "struct",
        fields: type.fields.map(({ name, type }) => ({ name, type: sparkType(type), notNull: false })),
      };
    default:
      if (type.kind === "opaque" || (type.kind === "timestamp" && type.unit === "ns"))
        throw unsupportedOnSpark(`a value of type ${printType(type)}`);
      return type;
  }
}

export function typeText(given: DataType): string {
  const type = sparkType(given);
  if (type.kind === "array") return `ARRAY<${typeText(type.element)}>`;
  if (type.kind !== "struct") return printType(type);
  return `STRUCT<${type.fields.map(({ name, type }) => `${quoted(name)}: ${typeText(type)}`).join(", ")}>`;
}

export const castTo = (type: DataType, text: string): string => `CAST(${text} AS ${typeText(type)})`;

const SUFFIXES: Partial<Record<DataType["kind"], string>> = { tinyint: "Y", smallint: "S", int: "", bigint: "L" };

/** A literal of exactly this type. A negative number is in parentheses, so that a `-` before it starts no comment. */
export function literalSql(value: Value, type: DataType): string {
  if (value === null) return type.kind === "null" ? "NULL" : castTo(type, "NULL");
  const number = (text: string): string => (text.startsWith("-") ? `(${text})` : text);
  switch (type.kind) {
    case "boolean":
      return value ? "TRUE" : "FALSE";
    case "string":
      return stringSql(value as string);
    case "binary":
      return `X'${Buffer.from(value as Uint8Array).toString("hex")}'`;
    case "float":
    case "double": {
      const text = formatValue(value, type);
      // Spark's parser reads a number as a decimal, which has no -0.
      const isPlain = Number.isFinite(value) && !Object.is(value, -0) && Math.abs(value as number) < 1e38;
      return isPlain ? number(text + (type.kind === "float" ? "F" : "D")) : castTo(type, `'${text}'`);
    }
    case "decimal":
    case "ubigint":
      return castTo(type, formatValue(value, type));
    case "date":
    case "timestamp":
      return `${typeText(type)} '${formatValue(value, type)}'`;
    case "array":
    case "vector": {
      const element = type.kind === "array" ? type.element : { kind: type.element };
      const list = `array(${Array.from(value as Value[], (item) => literalSql(item, element)).join(", ")})`;
      return (value as Value[]).length > 0 ? list : castTo(type, list);
    }
    case "struct":
      return `named_struct(${type.fields.map(({ name, type }, i) => `${stringSql(name)}, ${literalSql((value as Value[])[i], type)}`).join(", ")})`;
    default:
      return number(`${value}${SUFFIXES[type.kind]}`);
  }
}

export const raise = raiseWith("raise_error", stringSql);

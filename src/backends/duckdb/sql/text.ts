import { RowlessError } from "../../../common/errors.ts";
import { engineOption } from "../../../common/option-names.ts";
import { printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import type { DataType, Field, StructType, Value } from "../../../expr/types.ts";
import { elementOf } from "../../../functions/coercion.ts";
import { formatValue } from "../../../functions/format.ts";
import { balanced } from "../../sql/balanced.ts";
import { raiseWith } from "../../sql/errors.ts";

/** Names, types and literals in DuckDB's SQL. */

export const quoted = (name: string): string => `"${(name || "_").replaceAll('"', '""')}"`;

/** DuckDB has no escapes in a string, so a control character is a call of `chr`. */
export function stringSql(text: string): string {
  const parts = text
    .split(/([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u)
    .map((part, i) => (i % 2 === 1 ? `chr(${part.codePointAt(0)})` : `'${part.replaceAll("'", "''")}'`));
  return balanced(parts, "||");
}

export const unsupportedOnDuckDb = (what: string): RowlessError =>
  new RowlessError("unsupported", printable(`${what} cannot run on DuckDB`), { hint: `run without ${engineOption()}` });

export function typeText(type: DataType): string {
  switch (type.kind) {
    case "null":
      return "BOOLEAN";
    case "string":
      return "VARCHAR";
    case "binary":
      return "BLOB";
    case "vector":
      return `${type.element.toUpperCase()}[]`;
    case "array":
      if (type.isMap) throw unsupportedOnDuckDb(`a value of type ${printType(type)}`);
      return `${typeText(type.element)}[]`;
    case "struct":
      return `STRUCT(${type.fields.map(({ name, type }) => `${quoted(name)} ${typeText(type)}`).join(", ")})`;
    default:
      if (type.kind === "opaque" || (type.kind === "timestamp" && type.unit === "ns"))
        throw unsupportedOnDuckDb(`a value of type ${printType(type)}`);
      return type.kind === "timestamp" ? (type.zoned ? "TIMESTAMPTZ" : "TIMESTAMP") : printType(type);
  }
}

export const castTo = (type: DataType, text: string): string => `CAST(${text} AS ${typeText(type)})`;

/** A timestamp as the time in UTC, whatever the time zone of DuckDB's session. */
export const inUtc = (text: string, type: DataType): string =>
  type.kind === "timestamp" && type.zoned ? `make_timestamp(epoch_us(${text}))` : text;

/** The reverse of `inUtc`. */
export const fromUtc = (text: string, type: DataType): string =>
  type.kind === "timestamp" && type.zoned ? `make_timestamptz(epoch_us(${text}))` : text;

export const structSql = ({ fields }: StructType, values: readonly string[]): string =>
  `struct_pack(${fields.map(({ name }, i) => `${quoted(name)} := ${values[i]}`).join(", ")})`;

export const fieldSql = (text: string, { name }: Field): string => `struct_extract(${text}, ${stringSql(name || "_")})`;

/** A literal of exactly this type. */
export function literalSql(value: Value, type: DataType): string {
  if (value === null) return castTo(type, "NULL");
  switch (type.kind) {
    case "boolean":
      return value ? "TRUE" : "FALSE";
    case "string":
      return stringSql(value as string);
    case "binary":
      return `from_hex('${Buffer.from(value as Uint8Array).toString("hex")}')`;
    case "date": {
      const text = formatValue(value, type);
      return /^[1-9]/.test(text) ? `DATE '${text}'` : `(DATE '1970-01-01' + CAST('${value}' AS INT))`;
    }
    case "timestamp":
      return `make_timestamp${type.zoned ? "tz" : ""}(CAST('${value}' AS BIGINT))`;
    case "array":
    case "vector": {
      const element = elementOf(type) as DataType;
      return castTo(type, `[${Array.from(value as Value[], (item) => literalSql(item, element)).join(", ")}]`);
    }
    case "struct":
      return structSql(
        type,
        type.fields.map((field, i) => literalSql((value as Value[])[i], field.type)),
      );
    default:
      return type.kind === "int" && (value as number) >= 0 ? `${value}` : castTo(type, `'${formatValue(value, type)}'`);
  }
}

export const raise = raiseWith("error", stringSql);

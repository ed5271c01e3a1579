import { printName, printString } from "./print-names.ts";
import { type DataType, entryTypesOf, type Field, isMap } from "./types.ts";

export function printType(type: DataType): string {
  switch (type.kind) {
    case "null":
      return "VOID";
    case "decimal":
      return `DECIMAL(${type.precision}, ${type.scale})`;
    case "string":
      return type.maxLength === undefined ? "STRING" : `${type.isPadded ? "CHAR" : "VARCHAR"}(${type.maxLength})`;
    case "timestamp":
      return `TIMESTAMP${type.zoned ? "" : "_NTZ"}${type.unit === "ns" ? "(9)" : ""}`;
    case "struct":
      return `STRUCT<${type.fields.map((field) => printField(field, ": ")).join(", ")}>`;
    case "array":
      if (isMap(type)) return `MAP<${entryTypesOf(type).map(printType).join(", ")}>`;
      return `ARRAY<${printType(type.element)}>`;
    case "vector":
      return `VECTOR(${type.dimension}${type.element === "double" ? ", DOUBLE" : ""})`;
    case "opaque":
      return `OPAQUE(${printString(type.name)})`;
    default:
      return type.kind.toUpperCase();
  }
}

export const printField = ({ name, type, notNull }: Field, separator = " "): string =>
  `${printName(name)}${separator}${printType(type)}${notNull ? " NOT NULL" : ""}`;

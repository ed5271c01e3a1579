/** Delta's types, as `schemaString` spells them, and the SQL types that they stand for. */

import { ID, typeOf } from "../../../columnar/arrow/types.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import * as sql from "../../../expr/types.ts";
import { backticked } from "../../../plan/print/stored-check.ts";
import { damaged, isObject } from "./actions.ts";
import { logFolder } from "./paths.ts";

export type DeltaType =
  | string
  | { readonly type: "struct"; readonly fields: readonly DeltaField[] }
  | { readonly type: "array"; readonly elementType: DeltaType; readonly containsNull: boolean }
  | {
      readonly type: "map";
      readonly keyType: DeltaType;
      readonly valueType: DeltaType;
      readonly valueContainsNull: boolean;
    };

export interface DeltaField {
  readonly name: string;
  readonly type: DeltaType;
  readonly nullable: boolean;
  readonly metadata?: Readonly<Record<string, unknown>> | null;
}

/** In a field's metadata: its whole type as Spark prints it, if that has a `char` or `varchar` in it. */
export const RAW_TYPE = "__CHAR_VARCHAR_TYPE_STRING";
/** In a field's metadata: the length of its innermost lists, which are vectors. */
export const DIMENSION = "rowless.dimension";

export const VARIANT = "variant";
/** No value of it can be read, so it needs no members. */
const VARIANT_TYPE = typeOf(Object.assign({ typeId: ID.Struct, children: [] }, { toString: () => VARIANT }));

const PRIMITIVES = new Map<string, sql.DataType>([
  ["boolean", sql.BOOLEAN],
  ["byte", sql.TINYINT],
  ["short", sql.SMALLINT],
  ["integer", sql.INT],
  ["long", sql.BIGINT],
  ["float", sql.FLOAT],
  ["double", sql.DOUBLE],
  ["string", sql.STRING],
  ["binary", sql.BINARY],
  ["date", sql.DATE],
  ["timestamp", sql.TIMESTAMP],
  ["timestamp_ntz", { ...sql.TIMESTAMP, zoned: false }],
]);

const MAX_DEPTH = 200;

export function isDeltaType(type: unknown, depth = 0): type is DeltaType {
  if (!isObject(type) || depth > MAX_DEPTH) return typeof type === "string";
  const isPart = (part: unknown): boolean => isDeltaType(part, depth + 1);
  if (type.type === "array") return isPart(type.elementType);
  if (type.type === "map") return isPart(type.keyType) && isPart(type.valueType);
  const isField = (field: unknown): boolean =>
    isObject(field) && typeof field.name === "string" && typeof field.nullable === "boolean" && isPart(field.type);
  return type.type === "struct" && Array.isArray(type.fields) && type.fields.length > 0 && type.fields.every(isField);
}

/** A type and all that are nested in it, depth first. */
export function nestedDeltaTypes(type: DeltaType): DeltaType[] {
  if (typeof type === "string") return [type];
  if (type.type === "struct") return [type, ...type.fields.flatMap((field) => nestedDeltaTypes(field.type))];
  return [
    type,
    ...(type.type === "array" ? [type.elementType] : [type.keyType, type.valueType]).flatMap(nestedDeltaTypes),
  ];
}

/** Whether it says of some list, map or field in it that a null is not allowed. */
export const forbidsNulls = (type: DeltaType): boolean =>
  nestedDeltaTypes(type).some((part) => {
    if (typeof part === "string") return false;
    if (part.type === "struct") return part.fields.some(({ nullable }) => !nullable);
    return (part.type === "array" ? part.containsNull : part.valueContainsNull) === false;
  });

export function primitiveOf(name: string): sql.DataType | undefined {
  if (name === "void") return sql.NULL_TYPE;
  if (name === VARIANT) return VARIANT_TYPE;
  const [precision, scale] = /^decimal\((\d+), ?(\d+)\)$/.exec(name)?.slice(1).map(Number) ?? [];
  return precision >= 1 && precision <= 38 && scale <= precision
    ? sql.decimalType(precision, scale)
    : PRIMITIVES.get(name);
}

function deltaTypeOf(type: sql.DataType, column: string): DeltaType {
  switch (type.kind) {
    case "decimal":
      return `decimal(${type.precision},${type.scale})`;
    case "struct":
      if (type.fields.length === 0) break;
      return { type: "struct", fields: type.fields.map((field) => nestedField(field, column)) };
    case "array":
      if (sql.isMap(type)) {
        const [keyType, valueType] = sql.entryTypesOf(type).map((part) => deltaTypeOf(part, column));
        return { type: "map", keyType, valueType, valueContainsNull: true };
      }
      return { type: "array", elementType: deltaTypeOf(type.element, column), containsNull: true };
    case "vector":
      return { type: "array", elementType: type.element, containsNull: true };
  }
  for (const [name, primitive] of PRIMITIVES) if (sql.sameType(type, primitive)) return name;
  const nearest = type.kind === "ubigint" ? "DECIMAL(20, 0)" : type.kind === "timestamp" ? "TIMESTAMP" : undefined;
  const message = `column ${clip(column)} holds ${printType(type)}, which a new Delta table cannot`;
  throw new RowlessError("unsupported", printable(message), { hint: nearest && `declare it ${nearest}` });
}

function nestedField({ name, type, notNull }: sql.Field, column: string): DeltaField {
  let inner = type;
  while (inner.kind === "array") inner = inner.element;
  const metadata = inner.kind === "vector" ? { [DIMENSION]: inner.dimension } : {};
  return { name, type: deltaTypeOf(type, column), nullable: !notNull, metadata };
}

function rawTypeOf(type: sql.DataType): string {
  if (type.kind === "vector") return `array<${type.element}>`;
  if (sql.isMap(type)) return `map<${sql.entryTypesOf(type).map(rawTypeOf).join(",")}>`;
  if (type.kind === "array") return `array<${rawTypeOf(type.element)}>`;
  if (type.kind !== "struct") return printType(type).toLowerCase().replace(" ", "");
  const nameOf = (name: string): string => (/^\w+$/.test(name) ? name : backticked(name));
  return `struct<${type.fields.map((field) => `${nameOf(field.name)}:${rawTypeOf(field.type)}`).join(",")}>`;
}

export function deltaFieldOf(field: sql.Field): DeltaField {
  const stored = nestedField(field, field.name);
  const hasLength = sql.containsType(field.type, (part) => part.kind === "string" && part.maxLength !== undefined);
  return hasLength ? { ...stored, metadata: { ...stored.metadata, [RAW_TYPE]: rawTypeOf(field.type) } } : stored;
}

export function physicalNameOf({ name, metadata }: DeltaField, table: string): string {
  const physical = metadata?.["delta.columnMapping.physicalName"];
  if (typeof physical === "string") return physical;
  throw damaged(logFolder(table), `has no physical name for ${clip(name)}`);
}

export function fieldIdOf({ name, metadata }: DeltaField, table: string): number {
  const id = metadata?.["delta.columnMapping.id"];
  if (typeof id === "number") return id;
  throw damaged(logFolder(table), `has no column id for ${clip(name)}`);
}

/** Columns in the form that a Delta table's files have them. */

import * as arrow from "apache-arrow";
import { type ColumnVector, fixedVector, listVector, structVector } from "../../../columnar/vector.ts";
import { containsType, type DataType } from "../../../expr/types.ts";
import type { DeltaField, DeltaType } from "./types.ts";
import { fieldIdOf, physicalNameOf } from "./types.ts";

/** Other readers fail on a fixed-size list, so a vector is stored as a plain one. */
export function storedType(type: DataType): DataType {
  if (type.kind === "vector") return { kind: "array", element: { kind: type.element } };
  if (type.kind === "array") return { ...type, element: storedType(type.element) };
  if (type.kind !== "struct") return type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: storedType(field.type) })) };
}

export function storedVector(vector: ColumnVector): ColumnVector {
  const { type, validity, length } = vector;
  if (!containsType(type, ({ kind }) => kind === "vector")) return vector;
  if (vector.form === "struct")
    return structVector(storedType(type), length, vector.fields.map(storedVector), validity);
  if (vector.form === "list") return listVector(storedType(type), vector.offsets, storedVector(vector.items), validity);
  if (vector.form !== "fixed" || type.kind !== "vector") return vector;
  const offsets = new Int32Array(length + 1).map((_, row) => row * type.dimension);
  return listVector(storedType(type), offsets, fixedVector({ kind: type.element }, vector.values, null), validity);
}

function arrowTypeFor(type: arrow.DataType, stored: DeltaType, mappedTable: string | undefined): arrow.DataType {
  if (typeof stored === "string") return type;
  const part = ({ type: own }: arrow.Field, name: string, inner: DeltaType, nullable: boolean): arrow.Field =>
    new arrow.Field(name, arrowTypeFor(own, inner, mappedTable), nullable);
  const [first] = type.children;
  switch (stored.type) {
    case "array":
      return new arrow.List(part(first, "element", stored.elementType, stored.containsNull !== false));
    case "struct":
      return new arrow.Struct(stored.fields.map((field, i) => storedField(type.children[i], field, mappedTable)));
    case "map": {
      const [key, value] = first.type.children;
      const pair = [part(key, "key", stored.keyType, false), part(value, "value", stored.valueType, true)];
      const entries: arrow.Field = new arrow.Field(first.name, new arrow.Struct(pair), false);
      return new arrow.Map_(entries);
    }
  }
}

/**
 * A field as a data file has it. delta-rs cannot read a nested field that is optional in the file and NOT NULL in the
 * table. `mappedTable` is the table's location if its columns are mapped, and then each field has its id too.
 */
export function storedField(
  { name, type }: arrow.Field,
  declared: DeltaField,
  mappedTable: string | undefined,
): arrow.Field {
  const stored = arrowTypeFor(type, declared.type, mappedTable);
  if (mappedTable === undefined) return new arrow.Field(name, stored, declared.nullable);
  const id = new Map([["PARQUET:field_id", String(fieldIdOf(declared, mappedTable))]]);
  return new arrow.Field(physicalNameOf(declared, mappedTable), stored, declared.nullable, id);
}

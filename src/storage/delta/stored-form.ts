/** Columns in the form that a Delta table's files have them. */
import * as arrow from "apache-arrow";
import { type ColumnVector, fixedVector, listVector, structVector } from "../../columnar/vector.ts";
import { containsType, type DataType } from "../../plan/types.ts";
import type { DeltaType } from "./types.ts";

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

/** delta-rs cannot read a nested field that is optional in the file and NOT NULL in the table. */
export function withNullability({ name, type }: arrow.Field, stored: DeltaType, nullable: boolean): arrow.Field {
  if (typeof stored === "string" || stored.type === "map") return new arrow.Field(name, type, nullable);
  if (stored.type === "array") {
    const element = withNullability(
      type.children[0].clone({ name: "element" }),
      stored.elementType,
      stored.containsNull !== false,
    );
    return new arrow.Field(name, new arrow.List(element), nullable);
  }
  const fields = stored.fields.map((field, i) => withNullability(type.children[i], field.type, field.nullable));
  return new arrow.Field(name, new arrow.Struct(fields), nullable);
}

/** Infers the SQL types of an Arrow table in memory, from its values as well as its schema. */

import { containsType, type DataType, type Field, isMap } from "../../expr/types.ts";
import { elementOf } from "../../functions/coercion.ts";
import type { ArrowData } from "./data.ts";
import { fromArrow, NullInVectorError } from "./from.ts";
import { type ArrowTable, fieldsOf } from "./types.ts";

/** Each record batch as a struct of its columns. */
export const batchesOf = (table: ArrowTable): ArrowData[] =>
  table.batches.map((batch) => (batch as { data: ArrowData }).data);

const mayNestNulls = ({ children, dictionary }: ArrowData): boolean =>
  children.some((child) => Boolean(child.nullBitmap?.length) || mayNestNulls(child)) || dictionary !== undefined;

function hasNullInVector(data: ArrowData, type: DataType): boolean {
  try {
    if (mayNestNulls(data)) fromArrow(data, type);
    return false;
  } catch (error) {
    // Any other fault is left to the queries that read the column.
    return error instanceof NullInVectorError;
  }
}

function vectorsAsArrays(type: DataType): DataType {
  if (type.kind === "struct")
    return { ...type, fields: type.fields.map((field) => ({ ...field, type: vectorsAsArrays(field.type) })) };
  if (isMap(type)) return { kind: "array", element: vectorsAsArrays(type.element), isMap: true };
  const element = elementOf(type);
  return element ? { kind: "array", element: vectorsAsArrays(element) } : type;
}

/** A fixed-size list of floats is an array if it has a null element, which a vector cannot hold. */
export function memoryFields(table: ArrowTable): Field[] {
  const batches = batchesOf(table);
  return fieldsOf(table.schema.fields).map((field, i) => {
    const needsArrays =
      containsType(field.type, ({ kind }) => kind === "vector") &&
      batches.some(({ children }) => hasNullInVector(children[i], field.type));
    return needsArrays ? { ...field, type: vectorsAsArrays(field.type) } : field;
  });
}

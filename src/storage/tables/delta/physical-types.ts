/**
 * A Delta table's schema says what a column means, and its files need not repeat it. So a file may hold a string as
 * bare bytes, a date as a bare INT32, or a number in a type that is wider than the table's.
 */

import { isUtf8 } from "node:buffer";
import { canReadAs, positionOf } from "../../../columnar/arrow/readable.ts";
import { isValid } from "../../../columnar/validity.ts";
import { readerOf, vectorOf } from "../../../columnar/values.ts";
import { type BytesVector, type ColumnVector, listVector, structVector } from "../../../columnar/vector.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip, printable } from "../../../common/source.ts";
import { type DataType, type Field, isInteger, nameKey, sameType, unconstrained } from "../../../expr/types.ts";
import { castKernel } from "../../../functions/cast.ts";
import type { OpenFile } from "../../formats/data-file.ts";
import type { StoredColumn, StoredGroup } from "../../formats/file-format.ts";

/** Whether each value of the stored type either converts exactly to the table's type, or is detectably invalid. */
function isStoredFormOf(stored: DataType, wanted: DataType): boolean {
  switch (wanted.kind) {
    case "string":
      return stored.kind === "binary";
    case "binary":
      return stored.kind === "string";
    case "date":
      return stored.kind === "int";
    case "timestamp":
      // Type widening turns a date into a timestamp with no zone.
      return (stored.kind === "bigint" && wanted.unit === "us") || (stored.kind === "date" && !wanted.zoned);
    case "decimal":
      return stored.kind === "decimal" && stored.scale <= wanted.scale;
    default:
      return isInteger(wanted) && isInteger(stored);
  }
}

/** The wanted type, with the stored type in place of each part that the file's reader cannot give. */
function typeToRead(stored: DataType, wanted: DataType): DataType {
  if (canReadAs(stored, wanted, true)) return wanted;
  if (stored.kind === "array" && wanted.kind === "array")
    return { ...wanted, element: typeToRead(stored.element, wanted.element) };
  if (stored.kind !== "struct" || wanted.kind !== "struct") return isStoredFormOf(stored, wanted) ? stored : wanted;
  const fields = wanted.fields.map((field, i) => {
    const found = stored.fields[positionOf(stored.fields, wanted.fields, i)];
    return found ? { ...field, type: typeToRead(found.type, field.type) } : field;
  });
  return { ...wanted, fields };
}

function checkIsText({ offsets, data, validity, length }: BytesVector): void {
  for (let row = 0; row < length; row++)
    if (isValid(validity, row) && !isUtf8(data.subarray(offsets[row], offsets[row + 1])))
      throw new RowlessError("bad-table", "a column that is a STRING in the table holds bytes that are not UTF-8");
}

function convertToTableType(vector: ColumnVector, type: DataType): ColumnVector {
  if (sameType(vector.type, type)) return vector;
  const { length, validity } = vector;
  if (vector.form === "list" && type.kind === "array")
    return listVector(type, vector.offsets, convertToTableType(vector.items, type.element), validity);
  if (vector.form === "struct" && type.kind === "struct") {
    const fields = vector.fields.map((field, i) => convertToTableType(field, type.fields[i].type));
    return structVector(type, length, fields, validity);
  }
  if (vector.form === "bytes" && type.kind === "string") checkIsText(vector);
  if (vector.form === "bytes" || type.kind === "date" || (type.kind === "timestamp" && vector.type.kind !== "date"))
    return { ...vector, type };
  const read = readerOf(vector);
  const cast = castKernel(vector.type, type);
  const values = Array.from({ length }, (_, row) => (isValid(validity, row) ? cast(read(row)) : null));
  return vectorOf(values, type);
}

/**
 * The file, as if each column that stands for one of the table's fields had that field's type. `variants` has the
 * display names, by position, of the fields that hold a variant. Reading one of those fails.
 */
export function withTableTypes(
  file: OpenFile,
  tableFields: readonly Field[],
  variants: ReadonlyMap<number, string>,
): OpenFile {
  const wantedTypes = new Map(tableFields.map(({ name, type }) => [nameKey(name), unconstrained(type)]));
  const unreadable = new Map(Array.from(variants, ([i, name]) => [nameKey(tableFields[i].name), name]));
  const typesToRead = new Map<number, DataType>();
  const fields = file.fields.map((field, index) => {
    const wanted = wantedTypes.get(nameKey(field.name));
    if (!wanted || canReadAs(field.type, wanted, true)) return field;
    const type = typeToRead(field.type, wanted);
    if (!canReadAs(field.type, type, true) && !unreadable.has(nameKey(field.name))) return field;
    typesToRead.set(index, type);
    return { ...field, type: wanted };
  });
  if (typesToRead.size === 0) return file;
  const asStored = ({ index, type }: StoredColumn): StoredColumn => {
    const variant = unreadable.get(nameKey(fields[index].name));
    if (variant === undefined) return { index, type: typesToRead.get(index) ?? type };
    const message = printable(`column ${clip(variant)} holds the Delta type variant, which is not supported`);
    throw new RowlessError("unsupported", message, { hint: "select the other columns by name" });
  };
  const groups = file.groups.map(
    (group): StoredGroup => ({
      length: group.length,
      bounds: (column) => (typesToRead.has(column.index) ? undefined : group.bounds?.(column)),
      read: async (columns) =>
        (await group.read(columns.map(asStored))).map((vector, i) => convertToTableType(vector, columns[i].type)),
    }),
  );
  return { ...file, fields, groups, source: undefined };
}

/**
 * Column mapping. A file knows a column by its physical name or by its id. A display name is never used in their place:
 * a column that was dropped and added again must not see the old values.
 */

import { RowlessError } from "../../../common/errors.ts";
import { printable } from "../../../common/source.ts";
import { type DataType, entryTypesOf, type Field, isMap, mapType, nameKey } from "../../../expr/types.ts";
import type { OpenFile } from "../../formats/data-file.ts";
import type { DeltaField, DeltaType } from "./types.ts";
import { fieldIdOf } from "./types.ts";

export type Naming = (field: DeltaField) => string;

function renamedType(type: DataType, stored: DeltaType, nameOf: Naming): DataType {
  if (typeof stored === "string") return type;
  if (stored.type === "map" && isMap(type)) {
    const [key, value] = entryTypesOf(type);
    return mapType(renamedType(key, stored.keyType, nameOf), renamedType(value, stored.valueType, nameOf));
  }
  if (type.kind === "array" && stored.type === "array")
    return { ...type, element: renamedType(type.element, stored.elementType, nameOf) };
  if (type.kind !== "struct" || stored.type !== "struct") return type;
  const namesake = (inner: Field): DeltaField =>
    stored.fields.find((each) => nameKey(each.name) === nameKey(inner.name)) as DeltaField;
  return { ...type, fields: type.fields.map((inner) => renamed(inner, namesake(inner), nameOf)) };
}

/** The field, and every field nested in it, under other names. */
export const renamed = (field: Field, declared: DeltaField, nameOf: Naming): Field => ({
  ...field,
  name: nameOf(declared),
  type: renamedType(field.type, declared.type, nameOf),
});

/** The names that one file has for the table's ids. An id that it lacks gets a name that it lacks too. */
export function namingById({ path, namesById }: OpenFile, table: string): Naming {
  const names = namesById?.();
  if (!names?.size)
    throw new RowlessError("bad-table", printable(`${path} has no field ids, and its table maps columns by id`));
  return (field) => names.get(fieldIdOf(field, table)) ?? `\0${fieldIdOf(field, table)}`;
}

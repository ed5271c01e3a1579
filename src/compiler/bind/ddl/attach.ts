/** Merges a declaration with an existing Delta table. The stored schema always holds, and the declaration may add to it. */

import { type DataType, type Field, nameKey, type StringType, sameType } from "../../../expr/types.ts";
import type { StoredSchema } from "../../../plan/tables.ts";

const isShorter = (a: StringType, b: StringType): boolean => (a.maxLength ?? Infinity) < (b.maxLength ?? Infinity);

/** Whether a `CHAR(n)` is declared with a lower limit, which no padded value could meet. For types that merge. */
function narrowsChar(declared: DataType, stored: DataType): boolean {
  if (declared.kind === "struct" && stored.kind === "struct") return narrowsAnyChar(declared.fields, stored.fields);
  if (declared.kind === "array" && stored.kind === "array") return narrowsChar(declared.element, stored.element);
  return declared.kind === "string" && stored.kind === "string" && !!stored.isPadded && isShorter(declared, stored);
}

const narrowsAnyChar = (declared: readonly Field[], stored: readonly Field[]): boolean =>
  declared.some(({ type }, i) => narrowsChar(type, stored[i].type));

/** The declared type with the constraints of both, or undefined if they are not one type. */
function mergedType(declared: DataType, stored: DataType): DataType | undefined {
  if (declared.kind === "struct" && stored.kind === "struct") {
    const fields = mergedFields(declared.fields, stored.fields);
    return fields && { kind: "struct", fields };
  }
  if (declared.kind === "array" && stored.kind === "array" && declared.isMap === stored.isMap) {
    const element = mergedType(declared.element, stored.element);
    return element && { ...stored, element };
  }
  // A declaration may lower the limit, but only the table says whether its values are padded.
  if (declared.kind === "string" && stored.kind === "string")
    return isShorter(declared, stored) && !stored.isPadded ? { ...stored, maxLength: declared.maxLength } : stored;
  if (declared.kind === "vector" && stored.kind === "array")
    return stored.element.kind === declared.element ? declared : undefined;
  return sameType(declared, stored) ? stored : undefined;
}

function mergedFields(declared: readonly Field[], stored: readonly Field[]): Field[] | undefined {
  if (declared.length !== stored.length) return undefined;
  const fields: Field[] = [];
  for (const [i, { name, type, notNull }] of stored.entries()) {
    const merged = nameKey(declared[i].name) === nameKey(name) ? mergedType(declared[i].type, type) : undefined;
    if (!merged) return undefined;
    fields.push({ name, type: merged, notNull: notNull || declared[i].notNull });
  }
  return fields;
}

/** A declaration of other columns can still be read through, if each of them is stored. Running checks that. */
export function attachDeltaTable(declared: readonly Field[], stored: StoredSchema): StoredSchema {
  const fields = mergedFields(declared, stored.fields);
  if (fields && narrowsAnyChar(declared, stored.fields))
    return { ...stored, fields, unwritable: "its declaration gives a stored CHAR(n) a length below n" };
  if (fields) return { ...stored, fields };
  const unwritable = "its declaration does not list the stored columns, with their types and in their order";
  return { ...stored, fields: declared, partitionedBy: [], checks: [], unwritable };
}

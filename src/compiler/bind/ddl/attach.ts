/** A declaration of a Delta table that exists. What the table says always holds, and the declaration may add to it. */
import type { StoredSchema } from "../../../plan/tables.ts";
import { type DataType, type Field, nameKey, sameType } from "../../../plan/types.ts";

/** The declared type with the constraints of both, or undefined if they are not one type. */
function mergedType(declared: DataType, stored: DataType): DataType | undefined {
  if (declared.kind === "struct" && stored.kind === "struct") {
    const fields = mergedFields(declared.fields, stored.fields);
    return fields && { kind: "struct", fields };
  }
  if (declared.kind === "array" && stored.kind === "array") {
    const element = mergedType(declared.element, stored.element);
    return element && { kind: "array", element };
  }
  if (declared.kind === "string" && stored.kind === "string")
    return (declared.maxLength ?? Infinity) < (stored.maxLength ?? Infinity) ? declared : stored;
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
  if (fields) return { ...stored, fields };
  const unwritable = "its declaration does not list the stored columns, with their types and in their order";
  return { ...stored, fields: declared, partitionedBy: [], checks: [], unwritable };
}

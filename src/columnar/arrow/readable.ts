/** Which declared types a stored column can be read as. */

import { type DataType, type Field, isFloating, isInteger, nameKey, sameType } from "../../expr/types.ts";
import { elementOf, itemTypesOf } from "../../functions/coercion.ts";
import { canReadOpaqueAs, hasNullType, isFixedListOfNulls } from "./types.ts";

/** The number of digits in the greatest value of each integer type. */
const DIGITS: Partial<Record<DataType["kind"], number>> = { tinyint: 3, smallint: 5, int: 10, bigint: 19, ubigint: 20 };
/** Every integer of so many digits is exact in that floating-point type. */
const EXACT_DIGITS = { float: 7, double: 15 };

/** A field's position, or -1. Case counts only between names that differ in nothing else. */
export function positionOf(fields: readonly { readonly name: string }[], wanted: readonly Field[], i: number): number {
  const { name } = wanted[i];
  if (fields[i]?.name === name) return i;
  const exact = fields.findIndex((field) => field.name === name);
  return exact === -1 ? fields.findIndex((field) => nameKey(field.name) === nameKey(name)) : exact;
}

/**
 * A widening that loses nothing, or a reading that is checked value by value: a list as a vector, and a timestamp in
 * another unit. The one exception is that a vector rounds its elements to the declared width. With `evolves`, a struct
 * may lack fields, which were added after it was stored.
 */
export function canReadAs(stored: DataType, declared: DataType, evolves = false): boolean {
  if (stored.kind === "null" || sameType(stored, declared)) return true;
  if (isFixedListOfNulls(stored) && elementOf(declared)) return true;
  const digits = DIGITS[stored.kind] ?? Number.POSITIVE_INFINITY;
  switch (declared.kind) {
    case "float":
    case "double":
      return stored.kind === "float" || digits <= EXACT_DIGITS[declared.kind];
    case "decimal": {
      const whole = declared.precision - declared.scale;
      if (stored.kind !== "decimal") return digits <= whole;
      return stored.scale <= declared.scale && stored.precision - stored.scale <= whole;
    }
    case "timestamp":
      return stored.kind === "timestamp";
    case "struct":
      return (
        stored.kind === "struct" &&
        declared.fields.every(({ type }, i) => {
          const field = stored.fields[positionOf(stored.fields, declared.fields, i)];
          return field ? canReadAs(field.type, type, evolves) : evolves;
        })
      );
    case "array": {
      const [element] = itemTypesOf(stored, declared) ?? [];
      return element !== undefined && canReadAs(element, declared.element, evolves);
    }
    case "vector":
      if (stored.kind === "vector") return stored.dimension === declared.dimension;
      return stored.kind === "array" && (isFloating(stored.element) || stored.element.kind === "null");
    case "opaque":
      return stored.kind === "opaque" && canReadOpaqueAs(stored, declared);
    default:
      return isInteger(declared) && declared.kind !== "ubigint" && digits < (DIGITS[declared.kind] ?? 0);
  }
}

/** `type`, with each part that has the null type taken from `other`, the same column's type in another file. */
function withNullTypesFrom(type: DataType, other: DataType): DataType {
  switch (type.kind) {
    case "null":
      return other;
    case "opaque":
      return canReadAs(type, other) ? other : type;
    case "array": {
      const [, element] = itemTypesOf(type, other) ?? [];
      return element ? { ...type, element: withNullTypesFrom(type.element, element) } : type;
    }
    case "struct":
      return other.kind === "struct" ? { ...type, fields: fieldsWithNullTypesFrom(type.fields, other.fields) } : type;
    default:
      return type;
  }
}

export const fieldsWithNullTypesFrom = (fields: readonly Field[], others: readonly Field[]): Field[] =>
  fields.map((field, i) => {
    const other = hasNullType(field.type) ? others[positionOf(others, fields, i)] : undefined;
    return other ? { ...field, type: withNullTypesFrom(field.type, other.type) } : field;
  });

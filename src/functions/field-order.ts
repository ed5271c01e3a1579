/** Pairing the fields of two struct types by name, at any depth. */
import { type DataType, type Field, nameKey, type StructType, type Value } from "../expr/types.ts";

/**
 * For each field of `to`, the position of its partner in `from`. Fields pair by name, or by position if no name is
 * shared. Undefined if only some names are shared, or if a repeated name leaves a choice.
 */
export function partnersOf(from: StructType, to: StructType): number[] | undefined {
  const [given, wanted] = [from, to].map(({ fields }) => fields.map(({ name }) => nameKey(name)));
  const positions = new Map(given.map((name, i) => [name, i]));
  const inOrder = given.length === wanted.length && given.every((name, i) => name === wanted[i]);
  if (inOrder || !wanted.some((name) => positions.has(name))) return [...given.keys()];
  const partners = wanted.flatMap((name) => positions.get(name) ?? []);
  return given.length === wanted.length && new Set(partners).size === given.length ? partners : undefined;
}

/** A type with its fields in a new order, and the change that this makes to a value. */
export interface FieldReordering {
  readonly type: DataType;
  readonly apply: (value: Value) => Value;
}

/** Two structs whose fields cannot be paired. */
export interface Mismatch {
  readonly from: StructType;
  readonly to: StructType;
}

const ofLists =
  (change: (items: readonly Value[]) => Value): FieldReordering["apply"] =>
  (value) =>
    value === null ? null : change(value as readonly Value[]);

/** Puts the fields in `from` in the order of their partners in `to`. The type is `from` itself if no field moves. */
export function reorderFieldsByName(from: DataType, to: DataType): FieldReordering | Mismatch {
  const unchanged: FieldReordering = { type: from, apply: (value) => value };
  if (from.kind === "array" && to.kind === "array") {
    const element = reorderFieldsByName(from.element, to.element);
    if (!("type" in element)) return element;
    if (element.type === from.element) return unchanged;
    return { type: { ...from, element: element.type }, apply: ofLists((items) => items.map(element.apply)) };
  }
  if (from.kind !== "struct" || to.kind !== "struct") return unchanged;
  const partners = partnersOf(from, to);
  if (!partners) return { from, to };
  if (partners.length !== to.fields.length) return unchanged;
  const parts: FieldReordering[] = [];
  for (const [i, partner] of partners.entries()) {
    const part = reorderFieldsByName(from.fields[partner].type, to.fields[i].type);
    if (!("type" in part)) return part;
    parts.push(part);
  }
  if (partners.every((partner, i) => partner === i && parts[i].type === from.fields[i].type)) return unchanged;
  const fields = partners.map((partner, i): Field => ({ ...from.fields[partner], type: parts[i].type }));
  return {
    type: { kind: "struct", fields },
    apply: ofLists((values) => partners.map((partner, i) => parts[i].apply(values[partner]))),
  };
}

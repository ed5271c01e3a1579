/**
 * Text whose type is in doubt, such as a CSV column of numbers but for one cell. Such a column has a STRING type of its
 * own, told by identity, so the doubt follows its values through a query while no plan or result holds the odd cell.
 */

import { type DataType, type Field, unconstrained } from "./types.ts";

export interface Doubt {
  readonly column: string;
  /** As `Field.doubt`. It may quote a hidden row. */
  readonly evidence: string;
}

const doubts = new WeakMap<DataType, Doubt>();

export const doubtOf = (type: DataType): Doubt | undefined => doubts.get(type);

/** The type of what is read from a field: without its constraints, and with its doubts. */
export function readTypeOf({ name, type, doubt }: Field): DataType {
  if (type.kind === "array")
    return { ...type, element: readTypeOf({ name, type: type.element, notNull: false, doubt }) };
  if (type.kind === "struct") {
    const fields = type.fields.map((field) => ({ name: field.name, type: readTypeOf(field), notNull: false }));
    return { kind: "struct", fields };
  }
  if (doubt === undefined || type.kind !== "string") return doubts.has(type) ? type : unconstrained(type);
  const doubted: DataType = { kind: "string" };
  doubts.set(doubted, { column: name, evidence: doubt });
  return doubted;
}

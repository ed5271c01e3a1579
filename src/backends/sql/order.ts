/**
 * The order of a relation's rows. SQL keeps none, so the columns that decide it travel with the rows until a limit or
 * the result sorts by them. That makes ties fall as they do locally.
 */

import type { DataType } from "../../expr/types.ts";
import type { SqlDialect } from "./dialect.ts";

export interface OrderKey {
  readonly name: string;
  readonly type: DataType;
  readonly descending?: boolean;
  readonly nullsFirst?: boolean;
}

export type Order = readonly OrderKey[];

const directionOf = ({ descending, nullsFirst }: OrderKey): string =>
  `${descending ? "DESC" : "ASC"} NULLS ${nullsFirst ? "FIRST" : "LAST"}`;

export const orderBy = (order: Order): string =>
  order.length === 0 ? "" : ` ORDER BY ${order.map((key) => `${key.name} ${directionOf(key)}`).join(", ")}`;

/**
 * Keys that sort each branch of a union as its own do, and for each branch the name that fills each, if any does.
 * Branches share a key where theirs have one position, type and direction.
 */
export function sharedKeys(
  orders: readonly Order[],
  dialect: SqlDialect,
): { key: OrderKey; columnByBranch: Map<number, string> }[] {
  const shared = new Map<string, { position: number; key: OrderKey; columnByBranch: Map<number, string> }>();
  for (const [branch, order] of orders.entries()) {
    for (const [position, key] of order.entries()) {
      const kind = `${position} ${dialect.typeText(key.type)} ${directionOf(key)}`;
      const slot = shared.get(kind) ?? { position, key, columnByBranch: new Map() };
      shared.set(kind, slot);
      slot.columnByBranch.set(branch, key.name);
    }
  }
  return [...shared.values()].sort((a, b) => a.position - b.position);
}

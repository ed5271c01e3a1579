/** Warnings of a mask that may not select, or not guard, the rows that its giver means. */

import { clip, printable } from "../common/source.ts";
import { partsOf } from "../mask/row-mask.ts";
import { tablesReadBy } from "../plan/analysis/uses.ts";
import { formatOf } from "../plan/formats.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { nameKey } from "../plan/types.ts";
import { footprintOf, overlap } from "../storage/overlap.ts";
import type { BoundScript } from "./bind/catalog.ts";
import type { Settings } from "./settings.ts";

/** `label` names a mask file, or a mask from the library. */
export function warnOfAddresses(
  label: string,
  isBound: boolean,
  table: TableDefinition,
  { onWarning }: Settings,
): void {
  if (table.hasOwnRowIds)
    onWarning?.(printable(`${label} is read as addresses, and not as stable row ids of ${table.name}`));
  if (formatOf(table).shiftsAddresses && !isBound)
    onWarning?.(
      printable(`${label} is not bound to ${formatOf(table).title} table ${table.name}, whose row addresses can shift`),
    );
}

/** The library's masks that hold plain addresses. An empty set means the same under any numbering. */
export function warnOfUnboundMasks({ externalMasks, catalog }: BoundScript, settings: Settings): void {
  for (const given of settings.masks ?? []) {
    if (!("mask" in given)) continue;
    const { set, binding } = partsOf(given.mask);
    if (set.size === 0 || binding?.pinned === false) continue;
    const sets = [...externalMasks].filter(([, name]) => name === given.table);
    for (const table of new Set(sets.flatMap(([{ table }]) => catalog.tables.get(table) ?? [])))
      warnOfAddresses(`masks.${clip(given.table)}`, false, table, settings);
  }
}

async function shareRows(a: TableDefinition, b: TableDefinition, { tables = [] }: Settings): Promise<boolean> {
  if (a.location !== null && b.location !== null)
    return overlap(await footprintOf(a.location, a.format), await footprintOf(b.location, b.format));
  const given = new Map(Array.from(tables, ([name, table]) => [nameKey(name), table]));
  return given.has(nameKey(a.name)) && given.get(nameKey(a.name)) === given.get(nameKey(b.name));
}

/** A mask goes by its table's name, so it does not restrict a read of the same rows under another. */
export async function warnOfAliases({ statements, catalog }: BoundScript, settings: Settings): Promise<void> {
  const { masks = [], onWarning } = settings;
  if (!onWarning || masks.length === 0) return;
  const masked = new Map(masks.map(({ table }) => [nameKey(table), catalog.tables.get(table)]));
  const read = new Set(statements.flatMap((each) => (each.kind === "Plan" ? tablesReadBy(each.plan) : [])));
  for (const alias of read) {
    if (masked.has(nameKey(alias.name))) continue;
    for (const table of masked.values()) {
      if (!table || !(await shareRows(alias, table, settings))) continue;
      const name = clip(alias.name);
      const maskedName = clip(table.name);
      onWarning(
        printable(`table ${name} reads the data of ${maskedName}, and the mask on ${maskedName} does not restrict it`),
      );
    }
  }
}

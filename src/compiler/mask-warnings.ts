/** Warns when a mask may not select the rows that the caller intends. */

import { clip, printable } from "../common/source.ts";
import { topicOf, type Warn } from "../common/warnings.ts";
import { formatOf } from "../plan/formats.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { BoundScript } from "./bind/catalog.ts";
import { hostOf } from "./host.ts";
import type { Settings } from "./settings.ts";

/** `label` names a mask file, or a mask from the library. */
export function warnOfAddresses(
  label: string,
  isBound: boolean,
  table: TableDefinition,
  { onWarning }: { readonly onWarning?: Warn },
): void {
  if (table.hasOwnRowIds)
    onWarning?.(
      printable(`${label} is read as addresses, and not as stable row ids of ${table.name}`),
      topicOf("row-ids", table),
    );
  if (formatOf(table).shiftsAddresses && !isBound)
    onWarning?.(
      printable(`${label} is not bound to ${formatOf(table).title} table ${table.name}, whose row addresses can shift`),
      topicOf("unbound-mask", table),
    );
}

/** The library's masks that hold plain addresses. An empty set means the same under any numbering. */
export function warnOfUnboundMasks({ externalMasks, catalog }: BoundScript, settings: Settings): void {
  for (const given of settings.masks ?? []) {
    if (!("mask" in given)) continue;
    if (!hostOf(settings, "a mask").holdsPlainAddresses(given.mask)) continue;
    const sets = [...externalMasks].filter(([, name]) => name === given.table);
    for (const table of new Set(sets.flatMap(([{ table }]) => catalog.tables.get(table) ?? [])))
      warnOfAddresses(`masks.${clip(given.table)}`, false, table, settings);
  }
}

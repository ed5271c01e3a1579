/** What a statement reads when it is printed as SQL, with no connection. */

import { existsSync } from "node:fs";
import { tablesReadBy } from "../../plan/analysis/uses.ts";
import type { Plan } from "../../plan/operators.ts";
import { isYetToBeCreated, type TableDefinition } from "../../plan/tables.ts";
import { resolveMasks } from "../../runtime/scan/masks.ts";
import { openTable } from "../../storage/open.ts";
import type { Snapshot } from "../../storage/table.ts";
import type { Inputs, SqlTextOptions } from "../backend.ts";

/** Takes a snapshot of each wanted table whose files are local and which no earlier statement writes. */
export async function inputsForSqlText(
  plan: Plan,
  { written, parameter, external, onWarning }: SqlTextOptions,
  isWanted: (table: TableDefinition) => boolean,
): Promise<Inputs> {
  const snapshots = new Map<TableDefinition, Snapshot>();
  for (const table of tablesReadBy(plan)) {
    if (written.has(table) || !isWanted(table)) continue;
    const isHere = !isYetToBeCreated(table) && existsSync(table.location ?? "");
    if (isHere && !snapshots.has(table)) snapshots.set(table, await (await openTable(table)).snapshot());
  }
  return { snapshots, masks: await resolveMasks(plan, { snapshots, external, onWarning }), parameter };
}

import type { Settings } from "../compiler/index.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { openTable } from "../storage/open.ts";
import type { Table } from "../storage/table.ts";
import { memoryTable } from "../storage/tables/memory.ts";

/** The files at a definition's location, the Arrow table that was given under its name, or a new empty table. */
export async function tableFor(definition: TableDefinition, { tables = [] }: Settings): Promise<Table> {
  if (definition.location !== null) return openTable(definition);
  for (const [name, given] of tables)
    if (name === definition.name && !definition.startsEmpty && typeof given !== "string")
      return memoryTable(definition, given);
  return memoryTable(definition);
}

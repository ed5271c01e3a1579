import { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { fileTable } from "./file-table.ts";
import { loggedFormat } from "./location.ts";
import type { Table } from "./table.ts";

/** The table at a definition's location. Nothing is listed until a snapshot is taken. */
export async function openTable(definition: TableDefinition): Promise<Table> {
  const { name, location } = definition;
  if (location === null || definition.format === "memory")
    throw new RowlessError("internal", `internal error: table ${printable(name)} has no location`);
  if (definition.format === "spark") {
    const refusal = new RowlessError("unsupported", `only Spark can read the table ${printable(name)}`, {
      hint: "a query can, with --engine",
    });
    return { snapshot: () => Promise.reject(refusal) };
  }
  // Read as a plain folder, a Delta table would give back the rows that its log has removed.
  const format = loggedFormat(location) ?? definition.format;
  if (format === "lance") return (await import("./lance/table.ts")).lanceTable(definition, location);
  if (format === "delta") return new (await import("./delta/table.ts")).DeltaTable(definition, location);
  return fileTable(definition, location, format);
}

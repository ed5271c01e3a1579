import { RowlessError } from "../common/errors.ts";
import { engineOption } from "../common/option-names.ts";
import { printable } from "../common/source.ts";
import { hasSource } from "../plan/formats.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { Table } from "./table.ts";
import { fileTable } from "./tables/files/table.ts";
import { LOGGED_FORMATS, loggedFormat } from "./tables/logged-formats.ts";

/** The table at a definition's location. Nothing is listed until a snapshot is taken. */
export async function openTable(definition: TableDefinition): Promise<Table> {
  const { name, location, format: declared } = definition;
  if (location === null || hasSource(declared, "memory"))
    throw new RowlessError("internal", `internal error: table ${printable(name)} has no location`);
  if (hasSource(declared, "remote")) {
    const refusal = new RowlessError("unsupported", `only Spark can read the table ${printable(name)}`, {
      hint: `a query can, with ${engineOption()}`,
    });
    return { snapshot: () => Promise.reject(refusal) };
  }
  // Read as a plain folder, a Delta table would give back the rows that its log has removed.
  const format = (await loggedFormat(location)) ?? declared;
  if (hasSource(format, "log")) return LOGGED_FORMATS[format].open(definition, location);
  const files = fileTable(definition, location, format);
  return {
    // A folder can gain a log while its table is open. Listing it then fails, and the log takes over.
    snapshot: (since) =>
      files.snapshot(since).catch(async (error: unknown) => {
        const logged = await loggedFormat(location).catch(() => undefined);
        if (!logged) throw error;
        return (await LOGGED_FORMATS[logged].open(definition, location)).snapshot();
      }),
  };
}

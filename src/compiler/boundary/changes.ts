/** The changes that a call with masks or restrictions may not make. */

import { forbidden } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import type { Statement } from "../../plan/statements.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Binder } from "../bind/binder.ts";
import { isMasked, predicatesOn, tablesNamedByRestrictions } from "../bind/hiding.ts";
import type { DataSources } from "./sources.ts";

interface TableChange {
  readonly verb: "change" | "alter" | "optimize" | "vacuum" | "index";
  readonly table: TableDefinition | undefined;
}

function changeBy(statement: Statement, { catalog }: Binder): TableChange | undefined {
  switch (statement.kind) {
    case "Plan":
      return statement.plan.kind === "Write" ? { verb: "change", table: statement.plan.table } : undefined;
    case "SetProperties":
    case "AddColumns":
      return { verb: "alter", table: statement.table };
    case "Optimize":
      return { verb: "optimize", table: statement.table };
    case "Vacuum":
      return { verb: "vacuum", table: statement.table };
    case "CreateIndex":
      return { verb: "index", table: catalog.tables.get(statement.index.table) };
    case "DropIndex":
      return { verb: "index", table: catalog.tables.get(statement.table ?? "") };
    case "CreateTable":
    case "DropTable":
    case "CreateMask":
    case "CreateFunction":
      return undefined;
  }
}

/** The table, if any, that a restriction reads and whose rows a change to `table` could alter. */
async function grantingTable(
  table: TableDefinition,
  binder: Binder,
  sources: DataSources,
): Promise<string | undefined> {
  for (const name of tablesNamedByRestrictions(binder)) {
    const read = binder.catalog.tables.get(name) ?? binder.suppliedTable(name);
    if (read === table || (read && table.location !== null && (await sources.overlap(table, read)))) return read.name;
  }
  return undefined;
}

export async function checkChanges(binder: Binder, sources: DataSources): Promise<void> {
  for (const statement of binder.statements) {
    const { verb, table } = changeBy(statement, binder) ?? {};
    if (!table) continue;
    const { at } = statement;
    const hint = "do it in a call of its own";
    if (verb !== "change" && predicatesOn(table, binder).length > 0)
      throw forbidden(`a call that restricts ${clip(table.name)} cannot ${verb} it`, { at, hint });
    // Maintenance would move hidden rows to other addresses, and count their files.
    if (verb === "optimize" && isMasked(table, binder))
      throw forbidden(`a call that masks ${clip(table.name)} cannot optimize it`, { at, hint });
    const granting = await grantingTable(table, binder, sources);
    if (granting)
      throw forbidden(`a restriction reads ${clip(granting)}, so this call cannot ${verb} it`, { at, hint });
  }
}

/** `ALTER TABLE … ADD COLUMN`. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import type { Binder } from "../binder.ts";
import { checkWritable } from "../query/insert.ts";
import { checkNames, declaredFields, defineTable } from "./table.ts";

/** Gives the table's name to a wider definition, which the script's later statements use. */
export function addColumns({ name, columns, at }: syntax.AddColumns, binder: Binder): void {
  const table = binder.table(name);
  checkWritable(table, name.at);
  const added = defineTable(name, null, {
    format: "memory",
    fields: declaredFields(columns),
    partitionedBy: [],
    checks: [],
  });
  const fields = [...table.fields, ...added.fields];
  checkNames(table.name, fields, (i) => columns[i - table.fields.length]?.name.at);
  if (added.constraints.some(({ kind }) => kind === "NotNull")) {
    const message = `a column that is added to ${clip(table.name)} cannot be NOT NULL, since the rows there have no value for it`;
    throw new RowlessError("unsupported", message, { at });
  }
  const altered: TableDefinition = {
    ...table,
    fields,
    columns: [...table.columns, ...added.columns],
    constraints: [...table.constraints, ...added.constraints],
  };
  binder.replaceTable(table, altered);
  binder.statements.push({ kind: "AddColumns", at, table, altered });
}

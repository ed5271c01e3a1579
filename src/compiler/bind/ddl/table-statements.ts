/** `CREATE TABLE … AS`, `DROP TABLE`, `DESCRIBE`, `OPTIMIZE` and `VACUUM`. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { forbidden, RowlessError } from "../../../common/errors.ts";
import { optionOrFlag } from "../../../common/option-names.ts";
import { clip, printable } from "../../../common/source.ts";
import { literal, newColumn } from "../../../expr/expr.ts";
import { printType } from "../../../expr/print-type.ts";
import { BOOLEAN, STRING } from "../../../expr/types.ts";
import { TABLE_FORMATS } from "../../../plan/formats.ts";
import { type Plan, values } from "../../../plan/operators.ts";
import { outputOf } from "../../../plan/tree.ts";
import type { Binder } from "../binder.ts";
import { isMasked } from "../hiding.ts";
import { bindQuery, bindTopLevel } from "../query/query.ts";
import { createTable, formatAndLocationOf, withErrorPosition } from "./declarations.ts";

/** Declares the table, and gives the insert that fills it. Undefined if `IF NOT EXISTS` finds the table there. */
export async function createTableAs(
  statement: syntax.CreateTable,
  query: syntax.Query,
  binder: Binder,
): Promise<syntax.Insert | undefined> {
  const { name, at, ifNotExists } = statement;
  const { format, location } = formatAndLocationOf(statement, binder);
  if (location === null ? format !== null : format === null || !TABLE_FORMATS[format].isWritable) {
    const hint = `write USING delta LOCATION '…', or neither for a table in memory${optionOrFlag("", "; --output writes other files")}`;
    throw new RowlessError("unsupported", "CREATE TABLE … AS makes only Delta tables and tables in memory", {
      at,
      hint,
    });
  }
  if (location !== null) await binder.environment.boundary?.checkPath(name.text, location, name.at, binder);
  const stored = location !== null && (await withErrorPosition(at, () => binder.environment.revisedSchemaAt(location)));
  const holdsRows = stored && !stored.isEmpty;
  if (ifNotExists && (holdsRows || binder.catalog.tables.get(name.text) || binder.suppliedTable(name.text))) {
    await createTable({ ...statement, columns: null }, binder);
    return undefined;
  }
  const refusal = holdsRows
    ? new RowlessError("duplicate-name", printable(`${location} already holds a table with rows`), { at: name.at })
    : undefined;
  const output = outputOf(bindTopLevel(binder, (queryContext) => bindQuery(query, queryContext)));
  const columns =
    statement.columns ??
    output.map(({ name: text, type }) => ({
      name: { text, quoted: true, at },
      type: type.kind === "null" ? STRING : type,
      notNull: false,
    }));
  // A table with other columns cannot be the work of an earlier run, so its refusal need not wait.
  await createTable({ ...statement, columns }, binder).catch((error) => Promise.reject(refusal ?? error));
  const table = binder.catalog.tables.get(name.text);
  if (refusal && table?.unwritable) throw refusal;
  const position = binder.statements.findLastIndex((each) => each.kind === "CreateTable" && each.table === table);
  const creation = binder.statements[position];
  if (creation?.kind === "CreateTable") binder.statements[position] = { ...creation, asSelect: { refusal } };
  return { kind: "Insert", at, table: name, columns: null, query };
}

export function dropTable({ name, ifExists, at }: syntax.DropTable, binder: Binder): void {
  // The script could otherwise put a table of its own in the place of one that a restriction reads.
  if (binder.environment.restrictions.length > 0 || isMasked({ name: name.text }, binder))
    throw forbidden(`${clip(name.text)} cannot be dropped by a call that masks it or has restrictions`, { at });
  if (!ifExists && !binder.catalog.tables.get(name.text) && !binder.suppliedTable(name.text))
    throw binder.unknownTable(name.text, name.at);
  binder.catalog.drop(name.text);
  binder.statements.push({ kind: "DropTable", at, name: name.text });
}

export function maintainTable(statement: syntax.Optimize | syntax.Vacuum, binder: Binder): void {
  const { name, ...rest } = statement;
  const table = binder.table(name);
  if (!TABLE_FORMATS[table.format].hasRevisions)
    throw new RowlessError("unsupported", `${rest.kind.toUpperCase()} is only for Delta tables`, { at: name.at });
  binder.statements.push({ ...rest, table });
}

export function describeTable({ name }: syntax.Describe, binder: Binder): Plan {
  const columns = [newColumn("col_name", STRING), newColumn("data_type", STRING), newColumn("not_null", BOOLEAN)];
  const rows = binder
    .table(name)
    .fields.map(({ name, type, notNull }) => [
      literal(name, STRING),
      literal(printType(type), STRING),
      literal(notNull, BOOLEAN),
    ]);
  return values(columns, rows);
}

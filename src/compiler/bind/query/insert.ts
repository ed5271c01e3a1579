/** `INSERT`: a query's columns are put in the order, under the names and into the types of a table's. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip, counted } from "../../../common/source.ts";
import { type Expr, literal, newColumn } from "../../../expr/expr.ts";
import { sameType } from "../../../expr/types.ts";
import { canAssign, canCast } from "../../../functions/coercion.ts";
import { TABLE_FORMATS } from "../../../plan/formats.ts";
import { type Plan, type Write, write } from "../../../plan/operators.ts";
import { type TableDefinition, turnsEmptyToNull } from "../../../plan/tables.ts";
import type { Binder } from "../binder.ts";
import { nullIfEmpty, reproject } from "../columns.ts";
import { checkedCast, showType } from "../expr/coercion.ts";
import { Scope } from "../scope.ts";
import { expressionsToWrite } from "../size.ts";
import { inFieldOrder } from "./assign-fields.ts";
import type { QueryContext } from "./context.ts";
import { bindQuery, bindRows, bindTopLevel, isBare } from "./query.ts";
import { withRestrictionCheck } from "./restrictions.ts";
import { valuesWithUserCalls } from "./user-calls.ts";

export function bindInsert(insert: syntax.Insert, binder: Binder): Write {
  const table = binder.table(insert.table);
  checkWritable(table, insert.table.at);
  return write(
    bindTopLevel(binder, (queryContext) => bindNewRows(insert, table, queryContext)),
    table,
  );
}

/** The rows that an insert adds, as the table's columns. */
export function bindNewRows(
  { table: { at }, columns, query }: syntax.Insert,
  table: TableDefinition,
  queryContext: QueryContext,
): Plan {
  const { statement } = queryContext;
  const targets = columns ? positionsOf(columns, table) : table.columns.map((_, i) => i);
  const rows = withRestrictionCheck(bindSource(query, table, targets, queryContext), table, statement, at);
  statement.binder.expressions.addOperator(expressionsToWrite(table), at);
  return rows;
}

export function checkWritable({ name, format, unwritable }: TableDefinition, at: number): void {
  if (unwritable) throw new RowlessError("unsupported", `cannot write to ${clip(name)}: ${unwritable}`, { at });
  if (TABLE_FORMATS[format].isWritable) return;
  const hint = "only Delta tables and tables in memory can be written to";
  throw new RowlessError("unsupported", `writing to the ${format} table ${clip(name)} is not supported`, { at, hint });
}

export function positionsOf(names: readonly syntax.Name[], table: TableDefinition): number[] {
  const scope = Scope.of(table.columns);
  const positions = new Set<number>();
  for (const { text, at } of names) {
    const position = table.columns.indexOf(scope.resolve({ name: text, at }));
    if (positions.has(position))
      throw new RowlessError("duplicate-name", `column ${clip(text)} is listed twice`, { at });
    positions.add(position);
  }
  const missing = table.fields.find((field, i) => field.notNull && !positions.has(i));
  if (missing) {
    const message = `[DELTA_MISSING_NOT_NULL_COLUMN_VALUE] column ${clip(missing.name)} of ${clip(table.name)} is NOT NULL, but the INSERT gives it no value`;
    throw new RowlessError("constraint", message, { at: names[0].at });
  }
  return [...positions];
}

function bindSource(
  query: syntax.Query,
  table: TableDefinition,
  targets: readonly number[],
  queryContext: QueryContext,
): Plan {
  const { body } = query;
  if (body.kind === "Values" && isBare(query) && query.with.length === 0) {
    // A row holds a NULL for each column that the statement leaves out.
    queryContext.statement.binder.expressions.addOperator(
      body.rows.length * (table.columns.length - targets.length),
      body.at,
    );
    // Each value goes straight to its column's type. By way of the rows' common type, 2^53 + 1 beside 1e0 would round.
    const rows = bindRows(body.rows, queryContext).map((row, i) =>
      assign(row, table, targets, body.rows[i], body.rows[i].items),
    );
    const columns = table.columns.map(({ name, type }) => newColumn(name, type));
    return valuesWithUserCalls(columns, rows);
  }
  const items = body.kind === "Select" && body.items.every(({ kind }) => kind === "Item") ? body.items : [];
  return reproject(bindQuery(query, queryContext), (columns) => {
    const given = columns.map(({ expr }) => expr);
    return assign(given, table, targets, query, items).map((expr, i) => ({ name: table.columns[i].name, expr }));
  });
}

/** One expression for each column of the table. `whole` and `parts` say where the given ones were written. */
export function assign(
  given: readonly Expr[],
  table: TableDefinition,
  targets: readonly number[],
  whole: { readonly at: number },
  parts: readonly { readonly at: number }[],
): Expr[] {
  if (given.length !== targets.length) {
    const message = `INSERT INTO ${clip(table.name)} takes ${counted(targets.length, "column")}, but gets ${given.length}`;
    const hint = `they are ${clip(targets.map((target) => table.columns[target].name).join(", "))}`;
    throw new RowlessError("type", message, { at: whole.at, hint });
  }
  const row: Expr[] = table.columns.map(({ type }) => literal(null, type));
  given.forEach((written, i) => {
    const { name, type } = table.columns[targets[i]];
    const { at } = parts[i] ?? whole;
    const expr = inFieldOrder(written, type, name, at);
    if (!sameType(expr.type, type) && !canAssign(expr.type, type)) {
      const from = showType(written.type);
      const to = showType(type);
      // A cast pairs fields by position, so it is no cure for a struct whose fields are in another order.
      const hint = expr === written && canCast(expr.type, type) ? `write CAST(… AS ${to})` : undefined;
      throw new RowlessError("type", `cannot store ${from} in column ${clip(name)}, which is ${to}`, { at, hint });
    }
    const value = checkedCast(expr, type, at);
    // A `CHAR(n)` is padded before it is stored, and so is never empty.
    const isPadded = "isPadded" in table.fields[targets[i]].type;
    row[targets[i]] = !isPadded && turnsEmptyToNull(table, targets[i]) ? nullIfEmpty(value) : value;
  });
  return row;
}

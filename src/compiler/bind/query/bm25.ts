/**
 * The statistics of `bm25`. They are a scalar subquery over a second read of the column's table, so whatever hides a
 * row from the query hides it from them, and the query's own filters do not narrow them.
 */

import { RowlessError } from "../../../common/errors.ts";
import { type Expr, newColumn } from "../../../expr/expr.ts";
import { columnsIn, sameExpr } from "../../../expr/tree.ts";
import { BM25_COUNTS } from "../../../functions/families/keywords.ts";
import { aggregate, type Plan } from "../../../plan/operators.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import { operatorsOf } from "../../../plan/tree.ts";
import { builtIn } from "../expr/calls.ts";
import { readOf } from "../read.ts";
import { Scope } from "../scope.ts";
import type { QueryStatement } from "./context.ts";
import { visibleRows } from "./from.ts";
import { placeSubqueries } from "./place-subqueries.ts";
import { definedOnce } from "./subqueries.ts";
import { callsUser } from "./user-calls.ts";

interface StoredColumn {
  readonly table: TableDefinition;
  readonly name: string;
}

/** The column of a table that an expression over `input` passes on unchanged. */
function storedColumnOf(expr: Expr, input: Plan): StoredColumn | undefined {
  if (expr.kind !== "Column") return undefined;
  for (const node of operatorsOf(input)) {
    if (node.kind === "Scan") {
      const column = node.columns.find(({ id }) => id === expr.id);
      if (column) return { table: node.table, name: column.name };
    } else if (node.kind === "Project" || node.kind === "Aggregate") {
      const item = (node.kind === "Project" ? node.items : node.groups).find(({ column }) => column.id === expr.id);
      if (item) return storedColumnOf(item.expr, node.input);
    }
  }
  return undefined;
}

function refuse(what: string, at: number, hint?: string): never {
  throw new RowlessError("unsupported", `bm25 ${what} is not supported`, { at, hint });
}

const refuseVaryingText = (at: number): never =>
  refuse("with a text that may differ between rows", at, "search for a literal or a :parameter");

/** The variable that holds the totals for a search of `column`, which is one of `input`'s. Equal searches share one. */
export function bindBm25Totals(column: Expr, text: Expr, input: Plan, statement: QueryStatement, at: number): Expr {
  if (statement.binder.restrictionsBeingBound.size > 0) refuse("in a restriction", at);
  const { table, name } =
    storedColumnOf(column, input) ??
    refuse("of anything but a table's column", at, "call it in the query that reads the table");
  if (columnsIn(text).length > 0 || callsUser(text)) refuseVaryingText(at);
  const known = statement.bm25Totals.find(
    (other) => other.table === table && other.name === name && sameExpr(other.text, text),
  );
  if (known) return known.totals;

  const read = readOf(table);
  const rows = placeSubqueries(visibleRows(read, statement, at), statement);
  const argument = builtIn("bm25_counts", [new Scope(read.entries).resolve({ name, at }), text], at);
  const plan = aggregate(
    rows,
    [],
    [{ column: newColumn("totals", BM25_COUNTS), name: "bm25_totals", argument, distinct: false }],
  );
  if (statement.definitions.isCorrelated(plan)) refuseVaryingText(at);
  const totals = definedOnce("scalar", plan, statement);
  statement.bm25Totals.push({ table, name, text, totals });
  return totals;
}

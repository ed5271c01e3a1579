/** `INSERT OVERWRITE`. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { type Column, type Expr, FALSE, literal, newColumn, TRUE } from "../../../expr/expr.ts";
import { UBIGINT } from "../../../expr/types.ts";
import { type Plan, project, union, type Write } from "../../../plan/operators.ts";
import { ROW_ADDRESS } from "../../../plan/tables.ts";
import { outputOf } from "../../../plan/tree.ts";
import { writtenColumns } from "../../../plan/writes.ts";
import type { Binder } from "../binder.ts";
import { bindFrom } from "./from.ts";
import { bindNewRows, checkWritable } from "./insert.ts";
import { bindTopLevel } from "./query.ts";

/**
 * An overwrite is a merge that inserts the new rows and deletes all that a query of the table would give. Masks,
 * restrictions and policies apply to that read as to any other, so hidden rows stay.
 */
export function bindOverwrite(insert: syntax.Insert, binder: Binder): Write {
  const { table: name } = insert;
  const table = binder.table(name);
  checkWritable(table, name.at);
  const freshColumns = (): Column[] =>
    writtenColumns({ table, change: "merge" }).map(({ name, type }) => newColumn(name, type));
  const asWritten = (rows: Plan, exprs: readonly Expr[]): Plan =>
    project(
      rows,
      freshColumns().map((column, i) => ({ column, expr: exprs[i] })),
    );
  const input = bindTopLevel(binder, (queryContext) => {
    const added = bindNewRows(insert, table, queryContext);
    const old = bindFrom([{ kind: "Table", at: name.at, name, alias: null }], queryContext);
    const address = old.scope.resolve({ name: ROW_ADDRESS, at: name.at });
    return union(freshColumns(), [
      asWritten(added, [...outputOf(added), literal(null, UBIGINT), FALSE]),
      asWritten(old.plan, [...old.star.map(({ column }) => column), address, TRUE]),
    ]);
  });
  return { kind: "Write", table, change: "merge", input };
}

/** A restriction from outside: a predicate that filters every read of its table, beneath all that the query does. */

import { parseExpression } from "../../../../grammar/index.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { filter, type Plan } from "../../../plan/operators.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import { nameKey } from "../../../plan/types.ts";
import { type Binder, SchemaNeeded } from "../binder.ts";
import { bindCondition } from "../expr/index.ts";
import type { Read } from "../read.ts";
import { Scope } from "../scope.ts";
import { contextOver, type QueryStatement } from "./context.ts";

export const predicatesOn = ({ name }: Pick<TableDefinition, "name">, { environment }: Binder): string[] =>
  environment.restrictions.flatMap(([table, predicate]) => (nameKey(table) === nameKey(name) ? predicate : []));

/**
 * The predicate sees the table under its own name, and nothing of the query: a `WITH` cannot stand in for a table that
 * it reads. Inside it, that table itself is not restricted again.
 */
export function restricted(
  input: Plan,
  { scan: { table }, entries }: Read,
  statement: QueryStatement,
  at: number,
): Plan {
  const predicates = predicatesOn(table, statement.binder);
  const current = table.asOf?.of ?? table;
  if (predicates.length === 0 || statement.restricting.has(current)) return input;
  const scope = new Scope(entries.map((entry) => ({ ...entry, qualifier: table.name })));
  const context = contextOver(input, scope, "a restriction", { statement, outer: undefined });
  statement.restricting.add(current);
  try {
    return predicates.reduce((below, text) => filter(below, bindCondition(parseExpression(text), context)), input);
  } catch (error) {
    if (error instanceof SchemaNeeded) throw new SchemaNeeded(error.table, at);
    if (!(error instanceof RowlessError)) throw error;
    throw new RowlessError(error.code, `in the restriction of ${clip(table.name)}: ${error.message}`, {
      at,
      hint: error.hint,
    });
  } finally {
    statement.restricting.delete(current);
  }
}

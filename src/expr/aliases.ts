/**
 * The aliases under which SQL saw a column. Only `explain` shows them. They are kept beside the columns, so that they
 * never make two plans unequal.
 */

/** A `Column`, which is known here only by its identity. */
type Column = { readonly kind: "Column" };

const tableAliases = new WeakMap<Column, string>();
const queryAliases = new WeakMap<Column, readonly string[]>();

/** `d1`, for a column of `date_dim AS d1`. */
export const tableAliasOf = (column: Column): string | undefined => tableAliases.get(column);

/** The table's alias, then that of each subquery that passed the column on, from the inside out. */
export const aliasesOf = (column: Column): string[] =>
  [tableAliasOf(column) ?? [], queryAliases.get(column) ?? []].flat();

export function setTableAlias<Given extends Column>(column: Given, alias: string | undefined): Given {
  if (alias !== undefined) tableAliases.set(column, alias);
  return column;
}

export function addQueryAlias(column: Column, alias: string): void {
  queryAliases.set(column, [...(queryAliases.get(column) ?? []), alias]);
}

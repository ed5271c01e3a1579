/** A restriction: a predicate that filters every read of its table, and that every row written to it must pass. */

import { forbidden } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { and, type Expr, newColumn, twinOf } from "../../../expr/expr.ts";
import { columnsIn } from "../../../expr/tree.ts";
import { BOOLEAN, UBIGINT } from "../../../expr/types.ts";
import { couldWiden } from "../../../plan/analysis/narrowing.ts";
import { formatOf } from "../../../plan/formats.ts";
import { filter, type Plan, rowInvariantCheck } from "../../../plan/operators.ts";
import { extend, selectColumns } from "../../../plan/select.ts";
import { ROW_ADDRESS, type TableDefinition } from "../../../plan/tables.ts";
import { outputOf } from "../../../plan/tree.ts";
import type { Binder } from "../binder.ts";
import { nullIfEmpty } from "../columns.ts";
import { bindCondition } from "../expr/index.ts";
import { inRestrictionOf, isMasked, predicatesOn } from "../hiding.ts";
import { parsePredicate } from "../predicates.ts";
import type { Read } from "../read.ts";
import { Scope, type ScopeEntry } from "../scope.ts";
import { contextOver, type QueryStatement } from "./context.ts";
import { placeSubqueries } from "./place-subqueries.ts";

/** Hiding rows of a deny list would show the rows that it denies. */
function checkOnlyNarrowed(rows: Plan, reads: ReadonlySet<TableDefinition>, statement: QueryStatement): void {
  const { binder } = statement;
  const isHidden = (table: TableDefinition): boolean =>
    isMasked(table, binder) ||
    isRestrictedHere(table, binder) ||
    binder.environment.boundary?.isUnderPolicy(table) === true;
  const hidden = [...reads].filter(isHidden).map(({ name }) => name);
  if (hidden.length === 0) return;
  const plan = statement.definitions.around(placeSubqueries(rows, statement));
  if (couldWiden(plan, ({ name }) => hidden.includes(name)))
    throw forbidden(`hiding rows of ${clip(hidden.join(" or "))} could make it show more rows`, {
      hint: "to keep a table from the query and not from the restriction, leave it out of the sandbox",
    });
}

/**
 * The predicates see the table under its own name, and nothing of the query: a `WITH` cannot stand in for a table that
 * they read. Inside them, that table itself is not restricted again.
 */
function bindPredicates(
  table: TableDefinition,
  input: Plan,
  entries: readonly ScopeEntry[],
  statement: QueryStatement,
  at: number,
): Expr[] {
  const { binder } = statement;
  const current = table.asOf?.of ?? table;
  const scope = new Scope(entries.map((entry) => ({ ...entry, qualifier: table.name })));
  const reads = new Set<TableDefinition>();
  binder.restrictionsBeingBound.set(current, reads);
  const context = contextOver(input, scope, "a restriction", { statement, outer: undefined });
  try {
    return inRestrictionOf(table.name, at, () => {
      const predicates = predicatesOn(table, binder).map((text) => bindCondition(parsePredicate(text), context));
      if (!binder.restricted.has(table)) checkOnlyNarrowed(filter(input, and(predicates)), reads, statement);
      const fields = new Set(predicates.flatMap((predicate) => columnsIn(predicate).map(({ name }) => name)));
      binder.restricted.set(table, { fields, reads });
      return predicates;
    });
  } finally {
    binder.restrictionsBeingBound.delete(current);
  }
}

const isRestrictedHere = (table: TableDefinition, binder: Binder): boolean =>
  predicatesOn(table, binder).length > 0 && !binder.restrictionsBeingBound.has(table.asOf?.of ?? table);

/** Filters a read by its table's restrictions, beneath every operator of the query. */
export function applyRestrictions(input: Plan, { scan, entries }: Read, statement: QueryStatement, at: number): Plan {
  if (!isRestrictedHere(scan.table, statement.binder)) return input;
  return bindPredicates(scan.table, input, entries, statement, at).reduce<Plan>(filter, input);
}

/** Fails at the first row that the table's restriction would hide. `rows` starts with the table's columns. */
export function withRestrictionCheck(rows: Plan, table: TableDefinition, statement: QueryStatement, at: number): Plan {
  if (!isRestrictedHere(table, statement.binder)) return rows;
  const given = outputOf(rows);
  const stored = table.columns.map((column, i) => {
    const isPartition = formatOf(table).nullsEmptyPartitions && table.partitionedBy.includes(column.name);
    return {
      column: twinOf(column),
      expr: isPartition && column.type.kind === "string" ? nullIfEmpty(given[i]) : given[i],
    };
  });
  const input = extend(rows, stored);
  const onUse = (): never => {
    throw forbidden(`a row that is yet to be written has no ${ROW_ADDRESS} to test`);
  };
  const addresses = [ROW_ADDRESS, "_rowid"].filter((name) => !table.columns.some((column) => column.name === name));
  const entries: ScopeEntry[] = [
    ...stored.map(({ column }) => ({ column })),
    ...addresses.map((name) => ({ column: newColumn(name, UBIGINT), hidden: true, onUse })),
  ];
  const visible = newColumn("visible", BOOLEAN);
  const tested = extend(input, [{ column: visible, expr: and(bindPredicates(table, input, entries, statement, at)) }]);
  const name = `restriction of ${table.name}`;
  return selectColumns(rowInvariantCheck(tested, [{ kind: "Check", name, expr: visible, isRestriction: true }]), given);
}

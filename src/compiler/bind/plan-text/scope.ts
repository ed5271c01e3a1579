/** The columns that an operator of a typed plan can name. */
import { type Column, newColumn } from "../../../expr/expr.ts";
import { nameKey, UBIGINT } from "../../../expr/types.ts";
import { type Plan, passOn, project } from "../../../plan/operators.ts";
import { ROW_ADDRESS } from "../../../plan/tables.ts";
import { outputOf } from "../../../plan/tree.ts";
import { nameOf, Scope, type ScopeEntry } from "../scope.ts";

export interface Bound {
  readonly plan: Plan;
  /** The columns that the text says it gives, and hidden row addresses, which a scan gives once they are used. */
  readonly entries: readonly ScopeEntry[];
}

/** The scope of an operator that lists its own columns, and so passes on no hidden address. */
export const withOwnColumns = (plan: Plan): Bound => ({ plan, entries: outputOf(plan).map((column) => ({ column })) });

/** `columns` is the scan's own list, which grows at the first use of the address. */
export function hiddenAddress(columns: Column[], qualifier: string): ScopeEntry {
  const column = newColumn(ROW_ADDRESS, UBIGINT);
  const onUse = (): void => {
    if (columns.at(-1) !== column) columns.push(column);
  };
  return { column, qualifier, hidden: true, onUse };
}

export const visibleOf = ({ entries }: Bound): Column[] =>
  entries.flatMap(({ column, hidden }) => (hidden ? [] : column));

/** The plan without the addresses that it gives but does not list. */
export function withoutHiddenAddresses(bound: Bound): Plan {
  const visible = visibleOf(bound);
  return visible.length === outputOf(bound.plan).length ? bound.plan : project(bound.plan, visible.map(passOn));
}

/**
 * `name#n` counts the listed columns first, as the printer does. A table's name qualifies its columns unless a column
 * has that name, for the printer writes `s.x` for a field of the struct `s`.
 */
export function scopeOf(entries: readonly ScopeEntry[]): Scope {
  const listed = entries.filter(({ hidden }) => !hidden);
  const names = new Set(listed.map((entry) => nameKey(nameOf(entry))));
  const ordered = listed.concat(entries.filter(({ hidden }) => hidden));
  return new Scope(
    ordered.map((entry) =>
      entry.qualifier !== undefined && names.has(nameKey(entry.qualifier)) ? { ...entry, qualifier: undefined } : entry,
    ),
    { takesSuffixes: true },
  );
}

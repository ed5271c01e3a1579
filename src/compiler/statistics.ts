/** Gathers what is known of the tables and masks that a plan reads. */

import { RowlessError } from "../common/errors.ts";
import type { Expr } from "../expr/expr.ts";
import type { MaskSet } from "../expr/masks.ts";
import { fieldsToSample } from "../optimizer/costs/sampled-fields.ts";
import type { MaskCount, SampledColumn, Statistics, TableStatistics } from "../optimizer/costs/statistics.ts";
import { maskSetsIn, tablesReadBy } from "../plan/analysis/uses.ts";
import { formatOf } from "../plan/formats.ts";
import type { Plan } from "../plan/operators.ts";
import { beneathSelection } from "../plan/select.ts";
import type { NamedMask, Statement } from "../plan/statements.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { operatorsOf } from "../plan/tree.ts";
import type { BoundScript } from "./bind/catalog.ts";
import { hidesRows } from "./hidden.ts";
import type { Settings } from "./settings.ts";

const hasSet = (node: Plan): boolean => node.kind === "Subquery" && node.queries.some(({ isScalar }) => !isScalar);

/** Whether a column is a group key of the aggregate beneath some projections. */
function isGroupKey(expr: Expr | undefined, node: Plan): boolean {
  if (expr?.kind !== "Column" || (node.kind !== "Project" && node.kind !== "Aggregate")) return false;
  const item = (node.kind === "Project" ? node.items : node.groups).find(({ column }) => column.id === expr.id);
  return node.kind === "Project" ? isGroupKey(item?.expr, node.input) : item?.expr.kind === "Column";
}

function takesFirstGroups(node: Plan): boolean {
  const sort = node.kind === "Limit" ? beneathSelection(node.input) : undefined;
  return sort?.kind === "Sort" && isGroupKey(sort.keys[0]?.expr, sort.input);
}

/** Whether an estimate could change the plan. If not, no footer is read. */
export const needsEstimates = (plan: Plan): boolean =>
  weighsJoins(plan) || operatorsOf(plan).some((node) => hasSet(node) || takesFirstGroups(node));

/** Whether an estimate could change a plan's joins, and so the order of its rows. */
export function weighsJoins(plan: Plan): boolean {
  const joins = operatorsOf(plan).filter(({ kind }) => kind === "Join" || kind === "Apply");
  // A merge holds the rows that its own text gives, and looks for their keys, whatever the size of its target.
  const isUpsert = plan.kind === "Write" && plan.change === "merge" && joins.length === 1;
  const [join] = joins;
  return joins.length > 0 && !(isUpsert && join.kind === "Join" && tablesReadBy(join.right).length === 0);
}

async function tableStatistics(
  table: TableDefinition,
  { stamps }: BoundScript,
  settings: Settings,
): Promise<TableStatistics | undefined> {
  // A log changes with every write, and an open table has read all but the last of it already.
  const isAtHand = table.location === null || formatOf(table).hasRevisions;
  const snapshot = isAtHand ? await settings.snapshotOf?.(table) : undefined;
  if (snapshot) return settings.host?.statisticsOf(snapshot, table.location);
  if (table.location !== null) return settings.host?.statisticsAt(table, table.location, stamps.get(table));
  const given = Array.from(settings.tables ?? []).find(([name]) => name === table.name)?.[1];
  if (typeof given !== "object") return undefined;
  return settings.host?.statisticsOfArrow(table, given) ?? { rows: given.numRows, column: () => ({}) };
}

export async function maskCount(
  set: MaskSet,
  { externalMasks }: BoundScript,
  { masks = [], host }: Settings,
): Promise<MaskCount | undefined> {
  const { source, mode } = set;
  if (source.kind === "values") return { listed: source.addresses.length, selects: mode === "allow" };
  const passed = masks.find((each) => "mask" in each && each.table === externalMasks.get(set as NamedMask));
  const given =
    source.kind === "file" ? await host?.readMaskFile(source.path) : passed && "mask" in passed && passed.mask;
  return given
    ? { listed: Number(given.size), selects: given.mode === (source.kind === "file" ? mode : "allow") }
    : undefined;
}

/** A table that cannot be read has no statistics. It fails the plan only when that runs. */
function unlessUnreadable(error: unknown): undefined {
  if (error instanceof RowlessError) return undefined;
  throw error;
}

async function samplesFor(plan: Plan, tables: Statistics["tables"]): Promise<NonNullable<Statistics["samples"]>> {
  const samples = new Map<TableDefinition, Map<string, SampledColumn>>();
  for (const [table, fields] of fieldsToSample(plan, tables)) {
    const wanted = Array.from(fields, (field) => ({ field, type: table.columns[field].type }));
    const columns = new Map<string, SampledColumn>();
    for (const [i, column] of ((await tables.get(table)?.sample?.(wanted)) ?? []).entries())
      if (column) columns.set(table.columns[wanted[i].field].name, column);
    samples.set(table, columns);
  }
  return samples;
}

const isMask = ({ kind }: Statement): boolean => kind === "CreateMask";

/** An empty table has no statistics, because the script that is being compiled may be about to fill it. */
export async function statisticsFor(plan: Plan, script: BoundScript, settings: Settings): Promise<Statistics> {
  const tables = new Map<TableDefinition, TableStatistics>();
  for (const table of new Set(tablesReadBy(plan))) {
    const statistics = await tableStatistics(table, script, settings).catch(unlessUnreadable);
    if (statistics && statistics.rows > 0) tables.set(table, statistics);
    else if (table.statedRows !== undefined) tables.set(table, { rows: table.statedRows, column: () => ({}) });
  }
  const masks = new Map<MaskSet, MaskCount>();
  for (const set of tables.size > 0 && script.statements.some(isMask) ? new Set(maskSetsIn(plan)) : []) {
    const count = await maskCount(set, script, settings).catch(unlessUnreadable);
    if (count) masks.set(set, count);
  }
  // A change of rows would outdate its sample at once.
  if (plan.kind === "Write" && plan.change) return { tables, masks };
  // A sample would make the plan depend on whether hidden values pass the text's tests. It would also evaluate the
  // expressions of a sandboxed text where no signal can stop them.
  if (tables.size === 0 || hidesRows(settings) || settings.sandbox) return { tables, masks };
  return { tables, masks, samples: await samplesFor(plan, tables) };
}

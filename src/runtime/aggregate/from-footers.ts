/** What the statistics of row groups settle of `min`, `max` and `count`. */
import { batchOf } from "../../columnar/values.ts";
import type { Batch } from "../../columnar/vector.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { distinctColumnsIn, idsOf, operandsOf } from "../../expr/tree.ts";
import { type DataType, isFloating, type Value } from "../../expr/types.ts";
import { comparator } from "../../functions/compare.ts";
import { failsByItself, isTotal } from "../../plan/analysis/properties.ts";
import type { Aggregate, Aggregation, GroupingSets, Scan } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { RowGroup } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import { candidatesOf } from "../scan/candidates.ts";
import { ADDRESS, fieldOf } from "../scan/reader.ts";
import { statisticsPruner } from "../scan/scanner.ts";

/** Takes in one more row group. It gives undefined if the group's statistics do not settle the result. */
type Fold = (result: Value, group: RowGroup) => Value | undefined;

const countOfValues =
  (field: number): Fold =>
  (count, group) => {
    const nulls = group.bounds(field)?.nulls;
    return nulls === undefined ? undefined : (count as bigint) + BigInt(group.length - nulls);
  };

const GREATEST_FLOAT = 2 ** 128 - 2 ** 104;

function extreme(name: "min" | "max", field: number, type: DataType): Fold {
  const compare = comparator(type);
  const sign = name === "min" ? 1 : -1;
  return (best, group) => {
    const bounds = group.bounds(field);
    if (bounds?.mayHaveValues === false) return best;
    const value = bounds?.isExact ? bounds[name] : undefined;
    // NaN is the greatest float, and bounds leave it out.
    if (isFloating(type) && (value === 0 || (name === "max" && !bounds?.hasNoNaN))) return undefined;
    // Many writers start from the greatest finite float, and so leave it as the least of a chunk of infinities.
    if (isFloating(type) && sign * (value as number) >= GREATEST_FLOAT) return undefined;
    return value === undefined || best === null || sign * compare(value, best) < 0 ? value : best;
  };
}

function foldOf({ name, argument, distinct }: Aggregation, { table }: Scan): Fold | undefined {
  if (argument === null)
    return name === "count" ? (count, { length }) => (count as bigint) + BigInt(length) : undefined;
  const field = argument.kind === "Column" ? fieldOf(table, argument) : ADDRESS;
  if (field === ADDRESS) return undefined;
  if (name === "min" || name === "max") return extreme(name, field, argument.type);
  return name === "count" && !distinct ? countOfValues(field) : undefined;
}

/** The aggregate's one row, or undefined if rows must be read. Statistics count hidden and deleted rows too. */
export async function resultFromFooters(node: Aggregate, execution: Execution): Promise<Batch | undefined> {
  const { input: scan, groups, aggregations } = node;
  if (groups.length > 0 || scan.kind !== "Scan" || scan.table.location === null) return undefined;
  if (scan.mask || scan.refine || scan.coverage || execution.runtimeFilters.has(scan)) return undefined;
  const folds = aggregations.flatMap((call) => foldOf(call, scan) ?? []);
  if (folds.length < aggregations.length) return undefined;
  const row = aggregations.map(({ name }): Value => (name === "count" ? 0n : null));
  let settled = 0;
  // The copy of the scan keeps this pass out of the scan's own counts.
  for await (const { group, eligible } of candidatesOf({ ...scan }, () => true, execution)) {
    if (eligible < group.length) return undefined;
    for (const [i, fold] of folds.entries()) {
      const result = fold(row[i], group);
      if (result === undefined) return undefined;
      row[i] = result;
    }
    settled++;
  }
  execution.count(scan, "row groups answered by statistics", settled);
  return batchOf([row], outputOf(node));
}

/** Whether an expression is NULL only where one of its columns is, and cannot fail. */
const isNullOnlyByColumns = (expr: Expr): boolean =>
  expr.kind === "Column" ||
  (expr.kind === "Literal"
    ? expr.value !== null
    : (isTotal(expr) || expr.kind === "Coalesce") &&
      !failsByItself(expr) &&
      operandsOf(expr).every(isNullOnlyByColumns));

/**
 * Counts rows in place of values that are never NULL, by the statistics of their columns' row groups. The scan then
 * leaves out a column that is read for nothing else.
 */
export async function withoutCountedColumns<Node extends Aggregate | GroupingSets>(
  node: Node,
  execution: Execution,
): Promise<Node> {
  const { input: scan, groups, aggregations } = node;
  const isPlainCount = ({ name, distinct, argument }: Aggregation): boolean =>
    name === "count" && !distinct && argument !== null && isNullOnlyByColumns(argument);
  if (scan.kind !== "Scan" || scan.table.location === null || !aggregations.some(isPlainCount)) return node;
  if (scan.coverage || execution.runtimeFilters.has(scan)) return node;
  const argumentsOf = (calls: readonly Aggregation[]): Expr[] => calls.flatMap(({ argument }) => argument ?? []);
  const columnsReadBy = (calls: readonly Aggregation[]): Column[] =>
    distinctColumnsIn([...groups.map(({ expr }) => expr), ...argumentsOf(calls)]);
  if (columnsReadBy(aggregations.filter((call) => !isPlainCount(call))).length === scan.columns.length) return node;
  let counts = aggregations.filter(isPlainCount);
  // The copy of the scan keeps this pass out of the scan's own counts.
  for await (const { group } of candidatesOf({ ...scan }, statisticsPruner(scan, execution).mayPass, execution)) {
    const hasNoNull = (field: number): boolean => field !== ADDRESS && group.bounds(field)?.mayHaveNulls === false;
    counts = counts.filter((call) =>
      distinctColumnsIn(argumentsOf([call])).every((it) => hasNoNull(fieldOf(scan.table, it))),
    );
    if (counts.length === 0) return node;
  }
  const reduced = aggregations.map((call) => (counts.includes(call) ? { ...call, argument: null } : call));
  const read = idsOf(columnsReadBy(reduced));
  const input = { ...scan, columns: scan.columns.filter(({ id }) => read.has(id)) };
  execution.measureAs(input, scan);
  return { ...node, input, aggregations: reduced };
}

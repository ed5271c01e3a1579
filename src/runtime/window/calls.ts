/** The source that computes a window's calls for a range of whole partitions. */
import { asRows, gatherBatch } from "../../columnar/gather.ts";
import { type Batch, batchOfColumn, type ColumnVector, fixedVector } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import { DOUBLE, INT } from "../../expr/types.ts";
import { type AggregateName, isAggregateName } from "../../functions/aggregate.ts";
import { literalValue } from "../../functions/function.ts";
import type { Aggregation } from "../../plan/operators.ts";
import type { WindowCall } from "../../plan/windows.ts";
import { aggregateByGroup } from "../aggregate/by-group.ts";
import type { Execution, SourceReader, StepKind } from "../execution.ts";
import { computeSource } from "../pipeline/computing.ts";
import { type Chunk, chunkOf, type Holder } from "../sort/chunks.ts";
import type { KeyColumn } from "../sort/keys.ts";
import { type Pausable, sortOrderOf, withPauses } from "../sort/order.ts";
import { columnsAt, joined, workspace } from "../sort/ranges.ts";
import { overFrames, overPartitions } from "./aggregates.ts";
import { framesOf, type RangeKey } from "./frames.ts";
import { type Counted, countedRows, nthInFrame, shifted } from "./neighbours.ts";
import { hashedPartitionIds, type Partitions, partitionIds, partitionsOf, type Spans } from "./partitions.ts";
import { ranksOf, sharesOf, tilesOf } from "./ranks.ts";

export interface PlacedCall {
  readonly call: WindowCall;
  /** The columns that hold its arguments. */
  readonly places: readonly number[];
  readonly isOverPartition: boolean;
}

export interface CallsSpec {
  /** The keys of the PARTITION BY, and then those of the ORDER BY. */
  readonly keys: readonly KeyColumn[];
  readonly partitionKeys: number;
  readonly calls: readonly PlacedCall[];
  readonly holder: Holder;
  /** Whether the rows were not split, so that a range has them all in their own order. */
  readonly isOnlyRange: boolean;
}

const aggregationOf = ({ column, name, distinct, args }: WindowCall): Aggregation => ({
  column,
  name: name as AggregateName,
  distinct,
  argument: args[0] ?? null,
});

function* resultsOf(
  { call, places, isOverPartition }: PlacedCall,
  { columns }: Batch,
  partitions: Partitions,
  rangeKey: RangeKey | undefined,
  account: Account,
): Pausable<ColumnVector> {
  const { name, frame } = call;
  const [values, , defaults] = places.map((place) => columns[place]);
  const count = (position: number): number => (literalValue(call.args[position]) as number | undefined) ?? 1;
  const counted = (): Counted => countedRows(partitions, call.ignoresNulls ? values.validity : null);
  const frames = (): Spans => framesOf(partitions, frame, rangeKey);
  switch (name) {
    case "row_number":
    case "rank":
    case "dense_rank":
      return fixedVector(INT, ranksOf(name, partitions), null);
    case "percent_rank":
    case "cume_dist":
      return fixedVector(DOUBLE, sharesOf(name, partitions), null);
    case "ntile":
      return fixedVector(INT, tilesOf(count(0), partitions), null);
    case "lag":
    case "lead":
      return shifted(values, defaults, name === "lag" ? -count(1) : count(1), partitions, counted());
    case "first_value":
    case "last_value":
    case "nth_value":
      return nthInFrame(values, name === "last_value" ? -1 : count(1), partitions, frames(), counted());
    default: {
      const aggregation = aggregationOf(call);
      if (isOverPartition) return overPartitions(aggregation, values, partitionIds(partitions), account);
      const spans = frames();
      yield;
      return yield* overFrames(aggregation, values, partitions, spans, account);
    }
  }
}

/** Whether all calls are aggregates of whole partitions, whose rows then need not be sorted. */
export const needsNoOrder = ({ keys, partitionKeys, calls }: Omit<CallsSpec, "holder" | "isOnlyRange">): boolean =>
  keys.length === partitionKeys &&
  calls.every(({ call, isOverPartition }) => isOverPartition && isAggregateName(call.name));

export interface RangeResults {
  /** A column for each call. It has the range's rows in their order or, with `destinations`, a row for each partition. */
  readonly results: Chunk;
  /** The partition of each of the range's rows. */
  readonly destinations?: Chunk;
}

function* resultsByHashing(spec: CallsSpec, batches: readonly Batch[], execution: Execution): Pausable<RangeResults> {
  const { keys, calls, holder } = spec;
  const account = execution.memory.account(holder.name);
  const keyPlaces = keys.map(({ place }) => place);
  const { ids, count } = yield* hashedPartitionIds(
    batches.map((batch) => columnsAt(batch, keyPlaces)),
    account,
  );
  const columns: ColumnVector[] = [];
  for (const { call, places } of calls) {
    const values = places.length > 0 ? batches.map((batch) => batch.columns[places[0]]) : undefined;
    columns.push(aggregateByGroup(aggregationOf(call), values, ids, count, account));
    yield;
  }
  const chunk = (batch: Batch): Chunk => chunkOf([batch], holder, execution);
  const results = { length: count, columns };
  return spec.isOnlyRange
    ? { results: chunk(results), destinations: chunk(batchOfColumn(fixedVector(INT, ids, null))) }
    : { results: chunk(gatherBatch(results, asRows(ids))) };
}

function* resultsBySorting(spec: CallsSpec, batches: readonly Batch[], execution: Execution): Pausable<RangeResults> {
  const { keys, partitionKeys, calls, holder } = spec;
  const batch = joined(batches);
  yield;
  const account = execution.memory.account(holder.name);
  const columns: ColumnVector[] = [];
  const partitions = partitionsOf(yield* sortOrderOf(batch, spec));
  const key = keys.at(partitionKeys);
  const rangeKey = key && { values: batch.columns[key.place], descending: key.descending };
  for (const call of calls) {
    columns.push(yield* resultsOf(call, batch, partitions, rangeKey, account));
    yield;
  }
  return { results: chunkOf([{ length: batch.length, columns }], holder, execution) };
}

export const WINDOW_CALLS: StepKind<CallsSpec, SourceReader<readonly Batch[], RangeResults>> = {
  name: "window calls",
  start(spec, context) {
    const { execution } = context;
    const regionFor = workspace(spec.holder, context);
    const resultsOfRange = needsNoOrder(spec) ? resultsByHashing : resultsBySorting;
    return computeSource((batches) =>
      withPauses(resultsOfRange(spec, batches, execution), regionFor(batches), execution),
    );
  },
};

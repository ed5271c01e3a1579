/** Which accumulator each aggregate function has, for groups and for windows alike. */

import { gatherFixed } from "../../columnar/copy.ts";
import { withValidity } from "../../columnar/encoded.ts";
import { gather } from "../../columnar/gather.ts";
import { firstNull } from "../../columnar/validity.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { rowsKernels } from "../../columnar/wasm/generated/rows.ts";
import type { Account } from "../../common/memory/account.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { type DataType, isFloating } from "../../expr/types.ts";
import type { AggregateName } from "../../functions/aggregate.ts";
import type { Accumulator } from "./accumulator.ts";
import { ArraySum } from "./array-sum.ts";
import { extreme } from "./extremes.ts";
import { CollectedLists } from "./lists.ts";
import { Median, Moments } from "./statistics.ts";
import { Count, ExactSum, FloatSum } from "./sums.ts";

const ACCUMULATORS = {
  count: (type, account) => new Count(type, account),
  sum: (type, account) => (isFloating(type) ? new FloatSum(type, account) : new ExactSum(type, account)),
  moments: (type, account) => new Moments(type, account),
  median: (type, account) => new Median(type, account),
  list: (type) => new CollectedLists(type),
  min: (type, account) => extreme(type, account, false),
  max: (type, account) => extreme(type, account, true),
  arraySum: (type, account) => new ArraySum(type, account),
} satisfies Record<string, (argument: DataType, account: Account) => Accumulator>;

export type AccumulatorKind = keyof typeof ACCUMULATORS;

/** Calls of one kind with the same argument share an accumulator. */
export const ACCUMULATOR_KINDS: Readonly<Record<AggregateName, AccumulatorKind>> = {
  count: "count",
  sum: "sum",
  avg: "sum",
  stddev_samp: "moments",
  stddev_pop: "moments",
  var_samp: "moments",
  var_pop: "moments",
  median: "median",
  collect_list: "list",
  min: "min",
  max: "max",
  bm25_totals: "arraySum",
};

export const newAccumulator = (kind: AccumulatorKind, argument: DataType, account: Account): Accumulator =>
  ACCUMULATORS[kind](argument, account);

/**
 * The rows whose values are not null, which are all that an accumulator sees. It runs in a region.
 * With a `groupCount` of 1 the ids are all alike, and need not be gathered.
 */
export function withoutNulls(
  ids: Int32Array,
  values: ColumnVector,
  groupCount?: number,
): [ids: Int32Array, values: ColumnVector] {
  const { validity, length } = values;
  if (firstNull(validity, length) < 0) return [ids, values];
  const room = allocate(Uint32Array, length);
  const rows = room.subarray(0, rowsKernels().listBits(addressOf(validity), length, 0, room.byteOffset));
  return [
    groupCount === 1 ? ids.subarray(0, rows.length) : gatherFixed(ids, 1, rows),
    gather(withValidity(values, null), rows),
  ];
}

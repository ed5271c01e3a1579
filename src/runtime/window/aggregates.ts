/** Aggregate functions over a window. */

import { gather } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import { readerOf, vectorOf } from "../../columnar/values.ts";
import type { ColumnVector, FixedVector } from "../../columnar/vector.ts";
import { fixedVector } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import type { Value } from "../../expr/types.ts";
import { BIGINT, DOUBLE, isFloating } from "../../expr/types.ts";
import { comparator } from "../../functions/compare.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { aggregateByGroup } from "../aggregate/by-group.ts";
import { varianceOf } from "../aggregate/statistics.ts";
import { exactResult } from "../aggregate/sums.ts";
import type { Fold } from "./folds.ts";
import { foldFrames } from "./folds.ts";
import { movingMedians } from "./moving-median.ts";
import { countedRows } from "./neighbours.ts";
import type { Partitions, Spans } from "./partitions.ts";

/** Where each frame is its whole partition, the accumulators of `Aggregate` do the work. */
export function overPartitions(
  aggregation: Aggregation,
  values: ColumnVector | undefined,
  { ids, starts }: Partitions,
  account: Account,
): ColumnVector {
  const results = aggregateByGroup(aggregation, values, ids, starts.length - 1, account);
  return gather(results, new Uint32Array(ids.buffer, ids.byteOffset, ids.length));
}

type Moments = readonly [count: number, mean: number, squares: number];

/** Chan's formula for the moments of two sets of values together. */
function mergeMoments([countA, meanA, squaresA]: Moments, [countB, meanB, squaresB]: Moments): Moments {
  const count = countA + countB;
  const distance = meanB - meanA;
  const step = distance / count;
  return [count, meanA + step * countB, squaresA + squaresB + distance * step * countA * countB];
}

export function overFrames(
  aggregation: Aggregation,
  values: ColumnVector | undefined,
  partitions: Partitions,
  frames: Spans,
): ColumnVector {
  const { name, column } = aggregation;
  const { rows } = partitions;
  const { before } = countedRows(partitions, values?.validity ?? null);
  const countAt = (position: number): number => before[frames.to[position]] - before[frames.from[position]];
  if (name === "count" || !values) {
    const counts = new BigInt64Array(rows.length);
    for (let position = 0; position < rows.length; position++) counts[rows[position]] = BigInt(countAt(position));
    return fixedVector(BIGINT, counts, null);
  }
  const read = readerOf(values);
  const folded = <State>(fold: Fold<State>, finish: (state: State, count: number) => Value): ColumnVector => {
    const results = new Array<Value>(rows.length).fill(null);
    foldFrames(partitions, frames, fold, (position, state) => {
      if (state !== null) results[rows[position]] = finish(state, countAt(position));
    });
    return vectorOf(results, column.type);
  };
  const present =
    <State>(stateOf: (value: Value) => State) =>
    (row: number): State | null =>
      isValid(values.validity, row) ? stateOf(read(row)) : null;

  switch (name) {
    case "min":
    case "max": {
      const order = comparator(values.type);
      const sign = name === "min" ? 1 : -1;
      return folded<Value>({ stateOf: read, combine: (a, b) => (sign * order(a, b) <= 0 ? a : b) }, (value) => value);
    }
    case "sum":
    case "avg":
      if (isFloating(values.type))
        return folded<number>({ stateOf: present(Number), combine: (a, b) => a + b }, (sum, count) =>
          name === "avg" ? sum / count : sum,
        );
      return folded<bigint>(
        { stateOf: present((value) => BigInt(value as bigint)), combine: (a, b) => a + b },
        exactResult({ name, type: column.type }, values.type),
      );
    case "median":
      return vectorOf(movingMedians(values as FixedVector, partitions, frames), DOUBLE);
    case "stddev_samp":
    case "stddev_pop":
    case "var_samp":
    case "var_pop": {
      // Multiplying by 0 gives NaN for an infinity or a NaN, as the variance of one must be.
      const stateOf = present((value): Moments => [1, value as number, Math.abs(0 * (value as number))]);
      return folded({ stateOf, combine: mergeMoments }, ([count, , squares]) => varianceOf(name, count, squares));
    }
  }
}

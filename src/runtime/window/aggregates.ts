/** Aggregate functions over a window. Their results come from the accumulators of `Aggregate` wherever they can. */

import { asRows, gather } from "../../columnar/gather.ts";
import { type ColumnVector, type FixedVector, fixedVector, strideOf, wordsOf } from "../../columnar/vector.ts";
import { windowFramesKernels } from "../../columnar/wasm/generated/window-frames.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Account } from "../../common/memory/account.ts";
import { addressOf, allocate, allocateZeroed } from "../../common/memory/scratch.ts";
import { BIGINT, isFloating } from "../../expr/types.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { aggregateByGroup } from "../aggregate/by-group.ts";
import { ACCUMULATOR_KINDS, newAccumulator } from "../aggregate/functions.ts";
import { describeKeys } from "../sort/keys.ts";
import type { Pausable } from "../sort/order.ts";
import { movingMedians } from "./moving-median.ts";
import { countedRows, valuesAt } from "./neighbours.ts";
import type { Numbered, Partitions, Spans } from "./partitions.ts";

/** An aggregate's result for each row, where every frame is a whole partition. */
export function overPartitions(
  aggregation: Aggregation,
  values: ColumnVector | undefined,
  { ids, count }: Numbered,
  account: Account,
): ColumnVector {
  const results = aggregateByGroup(aggregation, values && [values], ids, count, account);
  return gather(results, asRows(ids));
}

function counts(values: ColumnVector | undefined, partitions: Partitions, { from, to }: Spans): ColumnVector {
  const { rows } = partitions;
  const { before } = countedRows(partitions, values?.validity ?? null);
  const results = allocateZeroed(BigInt64Array, rows.length);
  const words = wordsOf(results);
  for (let position = 0; position < rows.length; position++)
    words[2 * rows[position]] = before[to[position]] - before[from[position]];
  return fixedVector(BIGINT, results, null);
}

/** The room that a kernel needs to fold these frames. */
function foldStates({ from, to }: Spans): number {
  let longest = 0;
  for (let position = 0; position < from.length; position++) longest = Math.max(longest, to[position] - from[position]);
  return allocate(Float64Array, 3 * (longest + 3)).byteOffset;
}

export function* overFrames(
  { name, column }: Aggregation,
  argument: ColumnVector | undefined,
  partitions: Partitions,
  frames: Spans,
  account: Account,
): Pausable<ColumnVector> {
  const kind = ACCUMULATOR_KINDS[name];
  if (kind === "count" || !argument) return counts(argument, partitions, frames);
  if (kind === "list") throw new RowlessError("unsupported", `${name} over a window is not supported`);
  if (kind === "median") return yield* movingMedians(argument as FixedVector, partitions, frames);
  if (kind === "arraySum") throw new RowlessError("unsupported", `${name} over a moving frame is not supported`);
  const { length, type } = argument;
  const kernels = windowFramesKernels();
  const spans = [partitions.rows.byteOffset, frames.from.byteOffset, frames.to.byteOffset, length] as const;
  if (kind === "min" || kind === "max") {
    const key = describeKeys({ length, columns: [argument] }, [
      { place: 0, descending: kind === "max", nullsFirst: false },
    ]);
    const sources = allocate(Uint32Array, length);
    kernels.firstRows(key, ...spans, foldStates(frames), sources.byteOffset);
    return valuesAt(argument, sources);
  }
  // Each row is a group of the accumulator, whose cell a kernel fills.
  const accumulator = newAccumulator(kind, type, account);
  try {
    accumulator.reserve(length);
    const cells = (accumulator.states(0, length) as FixedVector).values.byteOffset;
    const array = (argument as FixedVector).values;
    const [values, validity] = [addressOf(array), addressOf(argument.validity)];
    const width = array.BYTES_PER_ELEMENT * strideOf(type);
    if (kind === "moments") kernels.moments(values, validity, ...spans, foldStates(frames), cells);
    else if (isFloating(type)) kernels.floatSums(values, width, validity, ...spans, foldStates(frames), cells);
    else {
      const total = allocateZeroed(BigInt64Array, 4).byteOffset;
      kernels.exactSums(values, width, Number(type.kind !== "ubigint"), validity, ...spans, total, cells);
    }
    yield;
    return accumulator.results({ name, type: column.type }, 0, length);
  } finally {
    accumulator.free();
  }
}

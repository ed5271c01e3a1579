/** Ranking a column against one vector. */

import { unpacked } from "../../columnar/arrow/packed-vectors.ts";
import { firstNull, isValid, type Validity } from "../../columnar/validity.ts";
import { readerOf } from "../../columnar/values.ts";
import type { ColumnVector, FixedVector, ListVector, Selection } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Call } from "../../expr/expr.ts";
import { type DataType, isPackedVector, type Value } from "../../expr/types.ts";
import { type Metric, metricOf } from "../../plan/indexes.ts";
import { NULL_RANK, RUN, VectorBlock } from "./block.ts";
import { doublesOf, doublesReaderOf, needsDoubles, rankInDoubles } from "./doubles.ts";

export function floatsOf(value: NonNullable<Value>, type: DataType): Float32Array {
  if (value instanceof Float32Array) return value;
  return isPackedVector(type) ? unpacked(value) : new Float32Array(doublesOf(value, type));
}

export function checkDimensions(found: number, wanted: number): void {
  if (found === wanted) return;
  const low = Math.min(found, wanted);
  const high = Math.max(found, wanted);
  throw new RowlessError(
    "bad-argument",
    `a distance needs vectors of one dimension, and these have ${low} and ${high}`,
  );
}

/** Small enough to stay in the processor's cache between being copied in and being ranked. */
const SCRATCH_VALUES = 32_768;

let scratch: VectorBlock | undefined;

export function scratchFor(dimension: number): VectorBlock {
  if (scratch?.dimension !== dimension) {
    scratch = new VectorBlock(Math.min(RUN, Math.ceil(SCRATCH_VALUES / (dimension || 1))), dimension);
  }
  return scratch;
}

/** Copies `count` consecutive rows of a column to a place in `target`. A null row may be left as it was. */
export type Copier = (row: number, count: number, target: Float32Array, position: number) => void;

export function copierOf(column: ColumnVector, dimension: number): Copier {
  if (column.form === "fixed") {
    checkDimensions(column.type.kind === "vector" ? column.type.dimension : 1, dimension);
    const values = column.values as Float32Array;
    return (row, count, target, position) =>
      target.set(values.subarray(row * dimension, (row + count) * dimension), position * dimension);
  }
  const { offsets, items, validity } = column as ListVector;
  const holdsNumbers =
    column.form === "list" && ["float", "double", "tinyint", "smallint", "int"].includes(items.type.kind);
  const isPlain = holdsNumbers && firstNull(items.validity, items.length) === -1;
  const read = readerOf(column);
  const floatsAt = isPlain
    ? (row: number) => ((items as FixedVector).values as Float32Array).subarray(offsets[row], offsets[row + 1])
    : (row: number) => floatsOf(read(row) ?? [], column.type);
  return (row, count, target, position) => {
    for (let i = 0; i < count; i++) {
      if (!isValid(validity, row + i)) continue;
      const floats = floatsAt(row + i);
      checkDimensions(floats.length, dimension);
      target.set(floats, (position + i) * dimension);
    }
  };
}

export interface Search {
  readonly metric: Metric;
  readonly query: Float32Array;
  /** The query unrounded, if the distance is computed in doubles. */
  readonly doubles?: Float64Array;
}

export const searchFor = (distance: Call, query: NonNullable<Value>, type: DataType): Search => ({
  metric: metricOf(distance),
  query: floatsOf(query, type),
  doubles: needsDoubles(distance) ? doublesOf(query, type) : undefined,
});

/** Receives a run's ranks, their count, and where they start in the selection. The next run overwrites the ranks. */
export type RankConsumer = (ranks: Float64Array, count: number, start: number) => void;

/** Gives null rows the null rank, because the kernels rank whatever bytes lie in their place. */
export function markNulls(
  ranks: Float64Array,
  count: number,
  start: number,
  rows: Selection,
  validity: Validity,
): void {
  if (validity === null) return;
  for (let i = 0; i < count; i++) if (!isValid(validity, rows ? rows[start + i] : start + i)) ranks[i] = NULL_RANK;
}

function rankDoubles(
  metric: Metric,
  query: Float64Array,
  column: ColumnVector,
  rows: Selection,
  receive: RankConsumer,
): void {
  const total = rows?.length ?? column.length;
  const read = doublesReaderOf(column);
  const ranks = new Float64Array(Math.min(RUN, total));
  for (let start = 0; start < total; start += RUN) {
    const count = Math.min(RUN, total - start);
    for (let i = 0; i < count; i++) {
      const vector = read(rows ? rows[start + i] : start + i);
      if (vector) checkDimensions(vector.length, query.length);
      ranks[i] = vector ? rankInDoubles(metric, vector, query) : NULL_RANK;
    }
    receive(ranks, count, start);
  }
}

/** Ranks the selected rows, and no others, a run at a time. */
export function rankColumn(
  { metric, query, doubles }: Search,
  column: ColumnVector,
  rows: Selection,
  receive: RankConsumer,
): void {
  if (doubles) {
    rankDoubles(metric, doubles, column, rows, receive);
    return;
  }
  const total = rows?.length ?? column.length;
  const block = scratchFor(query.length);
  const copy = copierOf(column, query.length);
  block.query.set(query);
  for (let start = 0; start < total; start += block.length) {
    const count = Math.min(block.length, total - start);
    if (rows) for (let i = 0; i < count; i++) copy(rows[start + i], 1, block.values, i);
    else copy(start, count, block.values, 0);
    const ranks = block.rankRun(metric, 0, count);
    markNulls(ranks, count, start, rows, column.validity);
    receive(ranks, count, start);
  }
}

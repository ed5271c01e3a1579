/** Ranking a column against one vector. Distances are computed in float32, whatever the elements' type. */

import { firstNull, isValid } from "../batch/validity.ts";
import { readerOf } from "../batch/values.ts";
import type { FixedVector, ListVector, Selection, Vector } from "../batch/vector.ts";
import { RowlessError } from "../errors.ts";
import type { Metric } from "../plan/indexes.ts";
import { decimalToDouble } from "../plan/scalar/numbers.ts";
import { type DataType, isFloating, type Value } from "../plan/types.ts";
import { MOST_BLOCK_BYTES, NULL_RANK, RUN, VectorBlock } from "./block.ts";

/** A null element becomes NaN, and so makes the distance NULL. */
export function floatsOf(value: NonNullable<Value>, type: DataType): Float32Array {
  if (value instanceof Float32Array) return value;
  const scale = type.kind === "array" && type.element.kind === "decimal" ? type.element.scale : 0;
  return Float32Array.from(value as ArrayLike<number | bigint | null>, (item) =>
    typeof item === "bigint" ? decimalToDouble(item, scale) : (item ?? Number.NaN),
  );
}

export function checkDimensions(found: number, wanted: number): void {
  if (found === wanted) return;
  const [low, high] = [Math.min(found, wanted), Math.max(found, wanted)];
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

export function copierOf(column: Vector, dimension: number): Copier {
  if (column.form === "fixed") {
    checkDimensions(column.type.kind === "vector" ? column.type.dimension : 1, dimension);
    const values = column.values as Float32Array;
    return (row, count, target, position) =>
      target.set(values.subarray(row * dimension, (row + count) * dimension), position * dimension);
  }
  const { offsets, items, validity } = column as ListVector;
  const isPlain = column.form === "list" && isFloating(items.type) && firstNull(items.validity, items.length) === -1;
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

/** Below this, copying costs less than a memory of one's own. */
const SMALLEST_BLOCK_BYTES = 256 * 1024;

/** For a column that stays in memory: the rows that were copied so far, or else its own block. */
const kept = new WeakMap<Vector, number | VectorBlock>();

/** A column gets a block once it has paid as much for copying as the block costs, so a few sparse masks never do. */
function blockFor(column: Vector, dimension: number, rows: number): VectorBlock | undefined {
  const known = kept.get(column) ?? 0;
  if (typeof known !== "number") return known.dimension === dimension ? known : undefined;
  const bytes = 4 * dimension * column.length;
  if (bytes < SMALLEST_BLOCK_BYTES || bytes > MOST_BLOCK_BYTES) return undefined;
  // A row that is copied alone costs about as much as four that are copied together.
  const paid = known + (rows === column.length ? rows : 4 * rows);
  kept.set(column, paid);
  if (paid <= column.length || !hasDimension(column, dimension)) return undefined;
  const block = new VectorBlock(column.length, dimension);
  copierOf(column, dimension)(0, column.length, block.values, 0);
  kept.set(column, block);
  return block;
}

/** A list of another length is an error only in a row that is ranked. */
function hasDimension(column: Vector, dimension: number): boolean {
  if (column.form !== "list") return true;
  const { offsets, validity, length } = column;
  for (let row = 0; row < length; row++) {
    if (offsets[row + 1] - offsets[row] !== dimension && isValid(validity, row)) return false;
  }
  return true;
}

export interface Search {
  readonly metric: Metric;
  readonly query: Float32Array;
}

/**
 * Ranks the selected rows, and no others, a run at a time. `receive` is given ranks that the next run overwrites, how
 * many of them there are, and where in the selection they start. A `resident` column is one that will be seen again.
 */
export function rankColumn(
  { metric, query }: Search,
  column: Vector,
  rows: Selection,
  resident: boolean,
  receive: (ranks: Float64Array, count: number, start: number) => void,
): void {
  const total = rows?.length ?? column.length;
  const own = resident ? blockFor(column, query.length, total) : undefined;
  const block = own ?? scratchFor(query.length);
  const copy = own ? undefined : copierOf(column, query.length);
  const step = own ? RUN : block.length;
  const { validity } = column;
  block.query.set(query);
  for (let start = 0; start < total; start += step) {
    const count = Math.min(step, total - start);
    if (copy && rows) for (let i = 0; i < count; i++) copy(rows[start + i], 1, block.values, i);
    else copy?.(start, count, block.values, 0);
    const ranks =
      own && rows
        ? block.rankRows(metric, rows.subarray(start, start + count))
        : block.rankRun(metric, own ? start : 0, count);
    if (validity) {
      for (let i = 0; i < count; i++) if (!isValid(validity, rows ? rows[start + i] : start + i)) ranks[i] = NULL_RANK;
    }
    receive(ranks, count, start);
  }
}

/** The window functions that give another row's value. */

import { concat } from "../../columnar/concat.ts";
import { allRows, gatherOrNull, NO_ROW } from "../../columnar/gather.ts";
import type { Validity } from "../../columnar/validity.ts";
import { isValid } from "../../columnar/validity.ts";
import { batchOfColumn, type ColumnVector } from "../../columnar/vector.ts";
import { windowPlacesKernels } from "../../columnar/wasm/generated/window-places.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import type { Partitions, Spans } from "./partitions.ts";

/** The rows that a function counts: all of them, or under `IGNORE NULLS` those with a value. */
export interface Counted {
  /** Their rows, in the order of their positions. */
  readonly rows: Uint32Array;
  /** How many of them come before each position, and before the end. */
  readonly before: Uint32Array;
}

export function countedRows({ rows }: Partitions, validity: Validity): Counted {
  if (validity === null) return { rows, before: allRows(rows.length + 1) };
  const [present, before] = [allocate(Uint32Array, rows.length), allocate(Uint32Array, rows.length + 1)];
  let count = 0;
  for (let position = 0; position < rows.length; position++) {
    before[position] = count;
    if (isValid(validity, rows[position])) present[count++] = rows[position];
  }
  before[rows.length] = count;
  return { rows: present.subarray(0, count), before };
}

/** The values at those rows, which may be `NO_ROW`. */
export const valuesAt = (values: ColumnVector, sources: Uint32Array): ColumnVector =>
  gatherOrNull(batchOfColumn(values), sources).columns[0];

/** The value `offset` rows further on, or else the row's own default. */
export function shifted(
  values: ColumnVector,
  defaults: ColumnVector | undefined,
  offset: number,
  partitions: Partitions,
  { rows, before }: Counted,
): ColumnVector {
  if (offset === 0) return values;
  const sources = allocate(Uint32Array, values.length);
  const { starts } = partitions;
  const places = [
    addressOf(partitions.rows),
    addressOf(starts),
    starts.length - 1,
    addressOf(rows),
    addressOf(before),
  ] as const;
  windowPlacesKernels().shift(...places, offset, defaults ? values.length : NO_ROW, +!!defaults, sources.byteOffset);
  return valuesAt(defaults ? concat([values, defaults], values.type) : values, sources);
}

/** The nth value of each frame, counted from 1. The last is -1. */
export function nthInFrame(
  values: ColumnVector,
  n: number,
  partitions: Partitions,
  { from, to }: Spans,
  { rows, before }: Counted,
): ColumnVector {
  const sources = allocate(Uint32Array, values.length);
  for (let position = 0; position < sources.length; position++) {
    const first = before[from[position]];
    const end = before[to[position]];
    const index = n > 0 ? first + n - 1 : end + n;
    sources[partitions.rows[position]] = index >= first && index < end ? rows[index] : NO_ROW;
  }
  return valuesAt(values, sources);
}

/** Choosing rows: a range, which copies no values, or any list of positions. */

import { addressOf, allocate, currentRegion, withKernels } from "../common/memory/scratch.ts";
import { gatherFixed, gatherOffsets, gatherStrings } from "./copy.ts";
import { codedVector, withValidity } from "./encoded.ts";
import { bothValid, gatherValidity, sliceValidity, wordsFor } from "./validity.ts";
import { repeatValue } from "./values.ts";
import {
  BATCH_ROWS,
  type Batch,
  boxedVector,
  bytesVector,
  type ColumnVector,
  fixedVector,
  listVector,
  type Selection,
  strideOf,
  structVector,
} from "./vector.ts";
import { gatherKernels } from "./wasm/generated/gather.ts";

export function slice(vector: ColumnVector, start: number, end: number): ColumnVector {
  if (start === 0 && end === vector.length) return vector;
  const { type } = vector;
  const validity = sliceValidity(vector.validity, start, end);
  switch (vector.form) {
    case "fixed":
      return fixedVector(type, vector.values.subarray(start * strideOf(type), end * strideOf(type)), validity);
    case "bytes":
      if (vector.coded)
        return codedVector(type, { ...vector.coded, codes: vector.coded.codes.subarray(start, end) }, validity);
      return bytesVector(type, vector.offsets.subarray(start, end + 1), vector.data, validity);
    case "list":
      return listVector(type, vector.offsets.subarray(start, end + 1), vector.items, validity);
    case "struct": {
      const fields = vector.fields.map((field) => slice(field, start, end));
      return structVector(type, end - start, fields, validity);
    }
    case "boxed":
      return boxedVector(type, vector.items.slice(start, end), validity);
  }
}

export const sliceBatch = ({ columns }: Batch, start: number, end: number): Batch => ({
  length: end - start,
  columns: columns.map((column) => slice(column, start, end)),
});

/** A batch in pieces of at most `size` rows. */
export function* piecesOf(batch: Batch, size = BATCH_ROWS): Generator<Batch> {
  for (let start = 0; start < batch.length; start += size) {
    yield sliceBatch(batch, start, Math.min(start + size, batch.length));
  }
}

function itemsOfRows(offsets: Int32Array, rows: Uint32Array, total: number): Uint32Array {
  const items = allocate(Uint32Array, total);
  for (let i = 0, at = 0; i < rows.length; i++) {
    for (let item = offsets[rows[i]]; item < offsets[rows[i] + 1]; item++) items[at++] = item;
  }
  return items;
}

/** The rows at those positions, in that order. Unless `rows` is null, the result shares only a dictionary with the vector. */
export function gather(vector: ColumnVector, rows: Selection): ColumnVector {
  if (rows === null) return vector;
  const { type } = vector;
  const validity = gatherValidity(vector.validity, rows);
  switch (vector.form) {
    case "fixed":
      return fixedVector(type, gatherFixed(vector.values, strideOf(type), rows), validity);
    case "bytes": {
      if (vector.coded)
        return codedVector(
          type,
          { codes: gatherFixed(vector.coded.codes, 1, rows), dictionary: vector.coded.dictionary },
          validity,
        );
      const { offsets, data } = gatherStrings(vector, rows);
      return bytesVector(type, offsets, data, validity);
    }
    case "list": {
      const offsets = gatherOffsets(vector.offsets, rows);
      const items = gather(vector.items, itemsOfRows(vector.offsets, rows, offsets[rows.length]));
      return listVector(type, offsets, items, validity);
    }
    case "struct": {
      const fields = vector.fields.map((field) => gather(field, rows));
      return structVector(type, rows.length, fields, validity);
    }
    case "boxed": {
      const items = Array.from(rows, (row) => vector.items[row]);
      return boxedVector(type, items, validity);
    }
  }
}

export const gatherBatch = (batch: Batch, rows: Selection): Batch =>
  rows === null ? batch : { length: rows.length, columns: batch.columns.map((column) => gather(column, rows)) };

/** A position that stands for a row of nulls. */
export const NO_ROW = 0xffff_ffff;

/** Ids as the positions of rows, in the same memory. */
export const asRows = (ids: Int32Array): Uint32Array => new Uint32Array(ids.buffer, ids.byteOffset, ids.length);

/** Like `gatherBatch`, for positions that may be `NO_ROW`. */
export function gatherOrNull({ length, columns }: Batch, rows: Uint32Array): Batch {
  if (length === 0)
    return { length: rows.length, columns: columns.map(({ type }) => repeatValue(null, type, rows.length)) };
  const split = (): [Int32Array, Uint32Array] => {
    const [found, inside] = [allocate(Int32Array, wordsFor(rows.length)), allocate(Uint32Array, rows.length)];
    gatherKernels().splitAbsent(addressOf(rows), rows.length, found.byteOffset, inside.byteOffset);
    return [found, inside];
  };
  const [found, inside] = withKernels<[Int32Array, Uint32Array]>(split, ([bits, positions]) => [
    bits.slice(),
    positions.slice(),
  ]);
  const padded = (column: ColumnVector): ColumnVector =>
    withValidity(column, bothValid(column.validity, found, rows.length));
  return { length: rows.length, columns: columns.map((column) => padded(gather(column, inside))) };
}

/** The positions from 0 up to `length`. */
export function allRows(length: number): Uint32Array {
  const rows = allocate(Uint32Array, length);
  if (currentRegion()) gatherKernels().countFrom(0, length, rows.byteOffset);
  else for (let i = 0; i < length; i++) rows[i] = i;
  return rows;
}

/** Choosing rows: a range, which copies no values, or any list of positions. */
import { allValid, bothValid, gatherValidity, setNull, sliceValidity } from "./validity.ts";
import { checkedOffset, repeatValue } from "./values.ts";
import {
  BATCH_ROWS,
  type Batch,
  type BytesVector,
  boxedVector,
  bytesVector,
  type ColumnVector,
  type FixedArrayType,
  type FixedValues,
  fixedVector,
  listVector,
  type Selection,
  strideOf,
  structVector,
  wordsOf,
} from "./vector.ts";

export function slice(vector: ColumnVector, start: number, end: number): ColumnVector {
  if (start === 0 && end === vector.length) return vector;
  const { type } = vector;
  const validity = sliceValidity(vector.validity, start, end);
  switch (vector.form) {
    case "fixed":
      return fixedVector(type, vector.values.subarray(start * strideOf(type), end * strideOf(type)), validity);
    case "bytes":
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

/** Past this many values, one bulk copy beats a loop. */
const BULK = 32;

// One loop for each width, so that each sees one kind of array and compiles to plain moves.

function gatherPairs(from: Int32Array, to: Int32Array, rows: Uint32Array): void {
  for (let i = 0, length = rows.length; i < length; i++) {
    const word = rows[i] << 1;
    to[i << 1] = from[word];
    to[(i << 1) | 1] = from[word | 1];
  }
}

function gatherWords(from: Int32Array, to: Int32Array, rows: Uint32Array, width: number): void {
  if (width === 1) for (let i = 0; i < rows.length; i++) to[i] = from[rows[i]];
  else if (width === 2) gatherPairs(from, to, rows);
  else if (width < BULK) {
    for (let i = 0, at = 0; i < rows.length; i++) {
      for (let word = width * rows[i], end = word + width; word < end; word++) to[at++] = from[word];
    }
  } else for (let i = 0; i < rows.length; i++) to.set(from.subarray(width * rows[i], width * (rows[i] + 1)), width * i);
}

function gatherFixed(values: FixedValues, stride: number, rows: Uint32Array): FixedValues {
  const gathered = new (values.constructor as FixedArrayType)(stride * rows.length);
  const width = (stride * values.BYTES_PER_ELEMENT) / 4;
  if (width >= 1) gatherWords(wordsOf(values), wordsOf(gathered), rows, width);
  else for (let i = 0; i < rows.length; i++) gathered[i] = values[rows[i]];
  return gathered;
}

function gatherOffsets(offsets: Int32Array, rows: Uint32Array): Int32Array {
  const gathered = new Int32Array(rows.length + 1);
  let end = 0;
  for (let i = 0; i < rows.length; i++) {
    end += offsets[rows[i] + 1] - offsets[rows[i]];
    gathered[i + 1] = end;
  }
  checkedOffset(end);
  return gathered;
}

function gatherBytes({ offsets, data }: BytesVector, rows: Uint32Array, total: number): Uint8Array {
  const gathered = new Uint8Array(total);
  const from = new DataView(data.buffer, data.byteOffset, data.byteLength);
  const to = new DataView(gathered.buffer);
  for (let i = 0, at = 0; i < rows.length; i++) {
    const start = offsets[rows[i]];
    const end = offsets[rows[i] + 1];
    if (end - start < 2 * BULK) {
      let byte = start;
      for (; byte + 4 <= end; byte += 4, at += 4) to.setInt32(at, from.getInt32(byte, true), true);
      while (byte < end) gathered[at++] = data[byte++];
    } else {
      gathered.set(data.subarray(start, end), at);
      at += end - start;
    }
  }
  return gathered;
}

function itemsOfRows(offsets: Int32Array, rows: Uint32Array, total: number): Uint32Array {
  const items = new Uint32Array(total);
  for (let i = 0, at = 0; i < rows.length; i++) {
    for (let item = offsets[rows[i]]; item < offsets[rows[i] + 1]; item++) items[at++] = item;
  }
  return items;
}

/** The rows at those positions, in that order. The result shares no memory with the vector, unless `rows` is null. */
export function gather(vector: ColumnVector, rows: Selection): ColumnVector {
  if (rows === null) return vector;
  const { type } = vector;
  const validity = gatherValidity(vector.validity, rows);
  switch (vector.form) {
    case "fixed":
      return fixedVector(type, gatherFixed(vector.values, strideOf(type), rows), validity);
    case "bytes": {
      const offsets = gatherOffsets(vector.offsets, rows);
      return bytesVector(type, offsets, gatherBytes(vector, rows, offsets[rows.length]), validity);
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

/** Like `gatherBatch`, for positions that may be `NO_ROW`. */
export function gatherOrNull({ length, columns }: Batch, rows: Uint32Array): Batch {
  if (length === 0)
    return { length: rows.length, columns: columns.map(({ type }) => repeatValue(null, type, rows.length)) };
  const found = allValid(rows.length);
  const inside = rows.slice();
  for (let i = 0; i < rows.length; i++) {
    if (rows[i] !== NO_ROW) continue;
    inside[i] = 0;
    setNull(found, i);
  }
  const padded = (column: ColumnVector): ColumnVector => ({
    ...column,
    validity: bothValid(column.validity, found, rows.length),
  });
  return { length: rows.length, columns: columns.map((column) => padded(gather(column, inside))) };
}

/** The positions from 0 up to `length`. */
export function allRows(length: number): Uint32Array {
  const rows = new Uint32Array(length);
  for (let i = 0; i < length; i++) rows[i] = i;
  return rows;
}

/** What a batch takes of the JavaScript heap, as it is and as values. Its typed arrays lie outside the heap. */
import { CHARACTER_BYTES, checkRowBytes, VALUE_BYTES } from "../functions/heap.ts";
import { piecesOf } from "./gather.ts";
import type { Batch, ColumnVector } from "./vector.ts";

/** Rows are made about this many bytes at a time. */
export const RUN_BYTES = 8 * 1024 * 1024;

/** What reading a range of rows as JavaScript values would take, as `heapSizeOfValue` counts it or more. */
export function heapSizeOfValues(vector: ColumnVector, start = 0, end = vector.length): number {
  const headers = VALUE_BYTES * (end - start);
  switch (vector.form) {
    case "fixed":
      return headers + (vector.type.kind === "vector" ? (end - start) * vector.type.dimension * 8 : 0);
    case "bytes":
      return headers + CHARACTER_BYTES * (vector.offsets[end] - vector.offsets[start]);
    case "list":
      return headers + heapSizeOfValues(vector.items, vector.offsets[start], vector.offsets[end]);
    case "struct":
      return vector.fields.reduce((sum, field) => sum + heapSizeOfValues(field, start, end), headers);
    case "boxed":
      return headers;
  }
}

export const heapSizeOfRows = (columns: readonly ColumnVector[]): number =>
  columns.reduce((sum, column) => sum + heapSizeOfValues(column), 0);

/** A batch in pieces that are safe to turn into rows, each of at most `size`. It throws at a row that is too large. */
export function* rowPiecesOf(batch: Batch, size: number): Generator<Batch> {
  for (const piece of piecesOf(batch, size)) {
    const bytes = heapSizeOfRows(piece.columns);
    if (piece.length === 1) checkRowBytes(bytes);
    if (piece.length === 1 || bytes <= RUN_BYTES) yield piece;
    else yield* rowPiecesOf(piece, Math.ceil(piece.length / 2));
  }
}

/** The objects of one vector: itself, its typed arrays and their buffers. */
const VECTOR_BYTES = 400;

const POINTER_BYTES = 8;

function overheadOf(vector: ColumnVector): number {
  switch (vector.form) {
    case "list":
      return VECTOR_BYTES + overheadOf(vector.items);
    case "struct":
      return VECTOR_BYTES + heapOverheadOf(vector.fields);
    case "boxed":
      return VECTOR_BYTES + POINTER_BYTES * vector.length;
    default:
      return VECTOR_BYTES;
  }
}

/** What holding the columns takes of the heap. It matters when there are very many short ones. */
export const heapOverheadOf = (columns: readonly ColumnVector[]): number =>
  columns.reduce((sum, column) => sum + overheadOf(column), 0);

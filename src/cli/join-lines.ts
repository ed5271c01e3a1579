/** Lines of CSV or JSON, written from columns: each is printed whole, and a kernel then joins their cells. */

import { isUtf8 } from "node:buffer";
import { isValid } from "../columnar/validity.ts";
import { valuesOf, vectorOf } from "../columnar/values.ts";
import type { Batch, BytesVector, ColumnVector, FixedVector } from "../columnar/vector.ts";
import { textLinesKernels } from "../columnar/wasm/generated/text-lines.ts";
import { addressOf, allocate, copyInto, withKernels } from "../common/memory/scratch.ts";
import { type DataType, STRING } from "../expr/types.ts";
import { printing } from "../runtime/expr/functions/text-casts.ts";
import type { Writer } from "../session/json.ts";

interface LineColumn {
  readonly type: DataType;
  /** The separator or the key that comes before each value. */
  readonly prefix: string;
  /** Writes a cell whole, if no kernel prints its type. */
  readonly write: Writer;
}

export interface LineLayout {
  readonly isJson: boolean;
  readonly columns: readonly LineColumn[];
}

/** The styles of kernels/text-lines.ts. */
const [AS_IT_IS, CSV_STRING, JSON_STRING, JSON_DOUBLE, JSON_TIMESTAMP, JSON_ZONED_TIMESTAMP] = [0, 1, 2, 3, 4, 5];

/** A byte of a string can become `\u0000`. */
const MAX_ESCAPED_BYTES = 6;
/** Quotes and an apostrophe, `null`, or the end of a line. */
const MAX_ADDED_BYTES = 4;

/** Whether a cast prints every value with no exponent, as JSON does. */
function arePlainDoubles({ values, validity, length }: FixedVector): boolean {
  for (let row = 0; row < length; row++) {
    const size = Math.abs(values[row] as number);
    if (!(size >= 1e-3 && size < 1e7) && size !== 0 && isValid(validity, row)) return false;
  }
  return true;
}

function jsonStyleOf(type: DataType): number {
  if (type.kind === "timestamp") return type.zoned ? JSON_ZONED_TIMESTAMP : JSON_TIMESTAMP;
  return type.kind === "date" ? JSON_STRING : type.kind === "double" ? JSON_DOUBLE : AS_IT_IS;
}

function cellsOf(vector: ColumnVector, { type, write }: LineColumn, isJson: boolean): [BytesVector, number] {
  if (type.kind === "string" && vector.form === "bytes") return [vector, isJson ? JSON_STRING : CSV_STRING];
  const isAsCast = vector.form === "fixed" && !(isJson && type.kind === "double" && !arePlainDoubles(vector));
  const printed = isAsCast && printing(type)?.([vector], vector.length);
  if (printed) return [printed as BytesVector, isJson ? jsonStyleOf(type) : AS_IT_IS];
  const cells = valuesOf(vector).map((value) => (value === null ? null : write(value)));
  return [vectorOf(cells, STRING) as BytesVector, AS_IT_IS];
}

/** Undefined if a string is not UTF-8, since decoding it would replace some bytes. */
export function joinLines(
  { length, columns: vectors }: Batch,
  { isJson, columns }: LineLayout,
): Uint8Array | undefined {
  function join(): Uint8Array {
    let most = MAX_ADDED_BYTES * length;
    const table = columns.flatMap((column, i) => {
      const [{ offsets, data, validity }, style] = cellsOf(vectors[i], column, isJson);
      const text = data.subarray(offsets[0], offsets[length]);
      const prefix = Buffer.from(column.prefix);
      const growth = style === JSON_STRING ? MAX_ESCAPED_BYTES : style === CSV_STRING ? 2 : 1;
      most += growth * text.length + (prefix.length + MAX_ADDED_BYTES) * length;
      const prefixAt = addressOf(prefix);
      const dataAt = addressOf(text) - offsets[0];
      return [style, addressOf(offsets), dataAt, addressOf(validity), prefixAt, prefixAt + prefix.length];
    });
    const lines = allocate(Uint8Array, most);
    const tableAt = addressOf(Int32Array.from(table));
    return lines.subarray(0, textLinesKernels().joinLines(tableAt, columns.length, length, +isJson, lines.byteOffset));
  }
  const lines = withKernels(join, (joined) => {
    const copy = Buffer.allocUnsafe(joined.length);
    copyInto(copy, joined);
    return copy;
  });
  return isUtf8(lines) ? lines : undefined;
}

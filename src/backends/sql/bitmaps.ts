/** Sets of addresses as rows of 64-bit words: at most 16 bytes an address, and 2 bits where they are dense. */

import type { NamedType } from "../../columnar/arrow/to.ts";
import { type Batch, fixedVector, listVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { BIGINT, type DataType } from "../../expr/types.ts";
import { FRAGMENT_ROWS, type Offsets } from "../../mask/address-set.ts";
import { isOpenEnded, rowsIn } from "../../mask/offsets.ts";
import type { AddressBitmap } from "./sources.ts";

/** Sends rows to the engine, and returns the SQL that reads them in a `FROM` clause. */
export type Upload = (
  columns: readonly NamedType[],
  batches: Iterable<Batch> | AsyncIterable<Batch>,
) => Promise<string>;

/** Many words go in one row, since Spark's planner visits every row of what it is sent, many times over. */
const WORDS: DataType = { kind: "array", element: BIGINT };
const COLUMNS = [
  { name: "block", type: WORDS },
  { name: "bits", type: WORDS },
];

/** How many row offsets are encoded in one uploaded row. */
const SPAN = 2 ** 24;
/** Spark broadcasts no more than 8 GB, and a word takes some 50 bytes there. */
const MAX_WORDS = 2 ** 25;

function encodeWords(fragment: number, start: number, rows: Uint32Array | null): { count: number; row: Batch } {
  const count = rows?.length ?? SPAN;
  const [blocks, bits] = [0, 1].map(() => new Int32Array(2 * Math.min(count, SPAN / 64)));
  let length = 0;
  for (let i = 0, last = -1; i < count; i++) {
    const offset = start + (rows ? rows[i] : i);
    if (offset >>> 6 !== last) {
      last = offset >>> 6;
      blocks[2 * length] = (fragment << 26) | last;
      blocks[2 * length++ + 1] = fragment >>> 6;
    }
    bits[2 * length - 2 + ((offset >>> 5) & 1)] |= 1 << offset;
  }
  const columns = [blocks, bits].map(({ buffer }) =>
    listVector(WORDS, Int32Array.of(0, length), fixedVector(BIGINT, new BigInt64Array(buffer, 0, length), null), null),
  );
  return { count: length, row: { length: 1, columns } };
}

/** `unnested` is the select list that turns the lists `block` and `bits` into a row for each word. */
export async function uploadBitmap(
  set: Iterable<readonly [number, Offsets]>,
  upload: Upload,
  unnested: string,
): Promise<AddressBitmap> {
  const inverted: number[] = [];
  const batches: Batch[] = [];
  let words = 0;
  for (const [fragment, offsets] of set) {
    const isInverted = isOpenEnded(offsets);
    if (isInverted) inverted.push(fragment);
    const listed = { bitmap: offsets.bitmap, inverted: offsets.inverted !== isInverted };
    const end = listed.inverted ? FRAGMENT_ROWS : listed.bitmap.isEmpty ? 0 : listed.bitmap.maximum() + 1;
    for (let start = 0; start < end; start += SPAN) {
      const { count, row } = encodeWords(fragment, start, rowsIn(listed, start, start + SPAN));
      if (count > 0) batches.push(row);
      words += count;
      if (words > MAX_WORDS)
        throw new RowlessError("limit", "the mask is over the limit of 512 MB that is sent to an engine");
    }
  }
  return {
    relation: words === 0 ? null : `(SELECT ${unnested} FROM ${await upload(COLUMNS, batches)})`,
    inverted,
  };
}

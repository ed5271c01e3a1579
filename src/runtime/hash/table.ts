/** Numbers the distinct rows of some key columns, for grouping, DISTINCT, joins and IN. */

import { gatherFixed } from "../../columnar/copy.ts";
import { codedOf } from "../../columnar/encoded.ts";
import { gather } from "../../columnar/gather.ts";
import { isValid, type Validity } from "../../columnar/validity.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import { Dictionary, MISSING } from "./dictionary.ts";
import { keysOf } from "./keys.ts";

/** Ids count from 0 in order of first appearance. NULL is a key, and with no columns every row has the same key. */
export class KeyTable {
  readonly #columns: Dictionary[];
  readonly #combined = new Dictionary();

  constructor(columnCount: number) {
    this.#columns = Array.from({ length: columnCount }, () => new Dictionary());
  }

  get size(): number {
    return this.#columns.length === 0 ? 1 : (this.#columns.length === 1 ? this.#columns[0] : this.#combined).size;
  }

  get bytes(): number {
    return this.#columns.reduce((sum, { bytes }) => sum + bytes, this.#combined.bytes);
  }

  add(keys: Batch): Int32Array {
    return this.#idsOf(keys, true);
  }

  /** `MISSING` for a row that was never added. */
  find(keys: Batch): Int32Array {
    return this.#idsOf(keys, false);
  }

  /** The key of several columns is the ids that they have alone. */
  #idsOf({ length, columns }: Batch, adding: boolean): Int32Array {
    const parts = columns.map((column, i) => idsIn(this.#columns[i], column, adding));
    const width = parts.length;
    if (width <= 1) return parts[0] ?? new Int32Array(length);
    const words = new Int32Array(width * length);
    if (width === 2) pack(parts[0], parts[1], words);
    else for (let i = 0; i < width; i++) interleave(parts[i], words, i, width);
    return this.#combined.idsOf({ form: "words", width, words, validity: null }, length, adding);
  }
}

/** Dictionary codes are looked up once for each entry, and not for each row. */
function idsIn(known: Dictionary, column: ColumnVector, adding: boolean): Int32Array {
  const coded = codedOf(column);
  if (!coded || 2 * coded.dictionary.length > column.length) return known.idsOf(keysOf(column), column.length, adding);
  const { codes, dictionary } = coded;
  const ofCode = known.idsOf(keysOf(dictionary), dictionary.length, false);
  const found = gatherFixed(ofCode, 1, codes);
  if (!adding || !found.includes(MISSING)) return found;
  const added: number[] = [];
  const isListed = new Uint8Array(dictionary.length);
  for (let row = 0; row < codes.length; row++) {
    if (ofCode[codes[row]] !== MISSING || isListed[codes[row]]) continue;
    isListed[codes[row]] = 1;
    added.push(codes[row]);
  }
  const ids = known.idsOf(keysOf(gather(dictionary, Uint32Array.from(added))), added.length, true);
  for (const [i, code] of added.entries()) ofCode[code] = ids[i];
  return gatherFixed(ofCode, 1, codes);
}

const PACKED_BITS = 10;

/** Two low ids become one small key. Any other pair has a high word above zero, so no two pairs meet. */
function pack(first: Int32Array, second: Int32Array, words: Int32Array): void {
  for (let row = 0; row < first.length; row++) {
    const isLow = (first[row] | second[row]) >>> PACKED_BITS === 0;
    words[2 * row] = isLow ? first[row] | (second[row] << PACKED_BITS) : first[row];
    words[2 * row + 1] = isLow ? 0 : second[row] + 2;
  }
}

function interleave(ids: Int32Array, words: Int32Array, first: number, width: number): void {
  for (let row = 0; row < ids.length; row++) words[row * width + first] = ids[row];
}

/** The rows at which `add` took a table's size from `before` to `after`. */
export function firstRows(ids: Int32Array, before: number, after: number): Uint32Array {
  const rows = new Uint32Array(after - before);
  for (let row = 0, next = before; next < after; row++) if (ids[row] === next) rows[next++ - before] = row;
  return rows;
}

/** The rows that are not null, or null if that is all of them. */
export function presentRows(validity: Validity, length: number): Uint32Array | null {
  if (validity === null) return null;
  const rows = new Uint32Array(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (isValid(validity, row)) rows[count++] = row;
  return count === length ? null : rows.subarray(0, count);
}

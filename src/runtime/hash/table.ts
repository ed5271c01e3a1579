/** Numbers the distinct rows of some key columns, for grouping, DISTINCT, joins and IN. */
import { isValid, type Validity } from "../../columnar/validity.ts";
import type { Batch } from "../../columnar/vector.ts";
import { Dictionary } from "./dictionary.ts";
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
    const parts = columns.map((column, i) => this.#columns[i].idsOf(keysOf(column), length, adding));
    const width = parts.length;
    if (width <= 1) return parts[0] ?? new Int32Array(length);
    const words = new Int32Array(width * length);
    for (let i = 0; i < width; i++) interleave(parts[i], words, i, width);
    return this.#combined.idsOf({ form: "words", width, words, validity: null }, length, adding);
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

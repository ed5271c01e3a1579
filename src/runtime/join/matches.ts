/** The right input's rows by key, and the pairs that a batch of the left makes with them. */
import { bothValid, isValid, type Validity } from "../../columnar/validity.ts";
import type { Batch } from "../../columnar/vector.ts";
import { MISSING } from "../hash/dictionary.ts";
import { KeyTable } from "../hash/table.ts";
import type { JoinKey } from "./condition.ts";

/** Positions in the left batch and in the right input, ordered by the first and then by the second. */
export interface Pairs {
  readonly left: Uint32Array;
  readonly right: Uint32Array;
  /** The left rows before this one have no more pairs to come. */
  readonly settled: number;
}

interface Cursor {
  row: number;
  /** The pairs of that row that earlier lots had. */
  given: number;
}

function fillUnique(ids: Int32Array, cursor: Cursor, left: Uint32Array, right: Uint32Array): number {
  let count = 0;
  let { row } = cursor;
  for (; row < ids.length && count < left.length; row++) {
    if (ids[row] === MISSING) continue;
    left[count] = row;
    right[count++] = ids[row];
  }
  cursor.row = row;
  return count;
}

export class Matches {
  readonly #keys: readonly JoinKey[];
  readonly #table: KeyTable;
  /** Until `seal`, each right row's key id. */
  #ids: Int32Array;
  #added = 0;
  /** The rows of key `id` are `#rows` from `#starts[id + 1]` to `#starts[id + 2]`, which is none for `MISSING`. */
  #starts = new Int32Array(0);
  #rows = new Uint32Array(0);
  /** Whether every right row has a key of its own, whose id is then the row's position. */
  #isUnique = false;

  constructor(keys: readonly JoinKey[], length: number) {
    this.#keys = keys;
    this.#table = new KeyTable(keys.length);
    this.#ids = new Int32Array(length);
  }

  get bytes(): number {
    return this.#table.bytes + this.#ids.byteLength + this.#starts.byteLength + this.#rows.byteLength;
  }

  /** The keys of the next right rows. A row with a null under `=` is listed nowhere, so a null finds nothing. */
  add(keys: Batch): void {
    const ids = this.#table.add(keys);
    const present = keys.columns.reduce<Validity>(
      (both, { validity }, i) => (this.#keys[i].matchesNull ? both : bothValid(both, validity, keys.length)),
      null,
    );
    if (present !== null) for (let row = 0; row < ids.length; row++) if (!isValid(present, row)) ids[row] = MISSING;
    this.#ids.set(ids, this.#added);
    this.#added += ids.length;
  }

  seal(): void {
    const ids = this.#ids;
    const starts = new Int32Array(this.#table.size + 2);
    for (let row = 0; row < ids.length; row++) if (ids[row] !== MISSING) starts[ids[row] + 1]++;
    for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
    const rows = new Uint32Array(starts[starts.length - 1]);
    for (let row = ids.length - 1; row >= 0; row--) if (ids[row] !== MISSING) rows[--starts[ids[row] + 1]] = row;
    this.#isUnique = rows.length === ids.length && this.#table.size === ids.length;
    [this.#starts, this.#rows, this.#ids] = [starts, rows, new Int32Array(0)];
  }

  /** At most `most` pairs at a time, however many one key has. Each lot is overwritten by the next. */
  *pairs(keys: Batch, most: number): Generator<Pairs> {
    const ids = this.#table.find(keys);
    const size = Math.min(most, ids.length * this.#rows.length + 1);
    const [left, right] = [new Uint32Array(size), new Uint32Array(size)];
    const cursor = { row: 0, given: 0 };
    while (cursor.row < ids.length) {
      const count = this.#isUnique ? fillUnique(ids, cursor, left, right) : this.#fill(ids, cursor, left, right);
      yield { left: left.subarray(0, count), right: right.subarray(0, count), settled: cursor.row };
    }
  }

  #fill(ids: Int32Array, cursor: Cursor, left: Uint32Array, right: Uint32Array): number {
    const starts = this.#starts;
    const rows = this.#rows;
    let count = 0;
    for (let { row, given } = cursor; row < ids.length; row++, given = 0) {
      const start = starts[ids[row] + 1];
      const end = starts[ids[row] + 2];
      for (let at = start + given; at < end; at++) {
        if (count === left.length) {
          cursor.row = row;
          cursor.given = at - start;
          return count;
        }
        left[count] = row;
        right[count++] = rows[at];
      }
    }
    cursor.row = ids.length;
    return count;
  }
}

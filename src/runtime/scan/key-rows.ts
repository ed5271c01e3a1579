/** The build side's rows by key, and the pairs that a batch of the probe side makes with them. */
import { bothValid, isValid, type Validity } from "../../columnar/validity.ts";
import type { Batch } from "../../columnar/vector.ts";
import { MISSING } from "../hash/dictionary.ts";
import { KeyTable } from "../hash/table.ts";
import type { JoinKey } from "../join/condition.ts";

/** Positions in the probe batch and in the build side, ordered by the first and then by the second. */
export interface Pairs {
  readonly probe: Uint32Array;
  readonly build: Uint32Array;
  /** The probe rows before this one have no more pairs to come. */
  readonly finished: number;
}

/** Which of each key's rows to pair, counted from 0. */
export interface Ranks {
  readonly from: number;
  readonly to: number;
}

export const ALL_RANKS: Ranks = { from: 0, to: 2 ** 30 };

interface Cursor {
  row: number;
  /** The rank of that row's next pair. */
  rank: number;
}

function fillUnique(ids: Int32Array, cursor: Cursor, probe: Uint32Array, build: Uint32Array): number {
  let count = 0;
  let { row } = cursor;
  for (; row < ids.length && count < probe.length; row++) {
    if (ids[row] === MISSING) continue;
    probe[count] = row;
    build[count++] = ids[row];
  }
  cursor.row = row;
  return count;
}

export class Matches {
  readonly #keys: readonly JoinKey[];
  readonly #table: KeyTable;
  /** Until `seal`, each build row's key id. */
  #ids: Int32Array;
  #added = 0;
  /** The rows of key `id` are `#rows` from `#starts[id + 1]` to `#starts[id + 2]`, which is none for `MISSING`. */
  #starts = new Int32Array(0);
  #rows = new Uint32Array(0);
  /** Whether every build row has a key of its own, whose id is then the row's position. */
  #isUnique = false;

  constructor(keys: readonly JoinKey[], length: number) {
    this.#keys = keys;
    this.#table = new KeyTable(keys.length);
    this.#ids = new Int32Array(length);
  }

  get bytes(): number {
    return this.#table.bytes + this.#ids.byteLength + this.#starts.byteLength + this.#rows.byteLength;
  }

  /** The keys of the next build rows. A row with a null under `=` is listed nowhere, so a null finds nothing. */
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
    this.#starts = starts;
    this.#rows = rows;
    this.#ids = new Int32Array(0);
  }

  /** The id of each probe row's key, or `MISSING`. */
  find(keys: Batch): Int32Array {
    return this.#table.find(keys);
  }

  /** The number of build rows with a key. */
  count(id: number): number {
    return this.#starts[id + 2] - this.#starts[id + 1];
  }

  /** Sets the flag of each build row that has one of the keys. A key's rows are all flagged at once, and only once. */
  flagRows(ids: Int32Array, flags: Uint8Array): void {
    const starts = this.#starts;
    const rows = this.#rows;
    for (const id of ids) {
      const end = starts[id + 2];
      if (end === starts[id + 1] || flags[rows[end - 1]]) continue;
      for (let at = starts[id + 1]; at < end; at++) flags[rows[at]] = 1;
    }
  }

  /** At most `limit` pairs at a time, however many one key has. Each lot is overwritten by the next. */
  *pairs(ids: Int32Array, limit: number, ranks = ALL_RANKS): Generator<Pairs> {
    const size = Math.min(limit, ids.length * this.#rows.length + 1);
    const probe = new Uint32Array(size);
    const build = new Uint32Array(size);
    const cursor = { row: 0, rank: ranks.from };
    const isUnique = this.#isUnique && ranks.from === 0;
    while (cursor.row < ids.length) {
      const count = isUnique ? fillUnique(ids, cursor, probe, build) : this.#fill(ids, cursor, ranks, probe, build);
      yield { probe: probe.subarray(0, count), build: build.subarray(0, count), finished: cursor.row };
    }
  }

  #fill(ids: Int32Array, cursor: Cursor, { from, to }: Ranks, probe: Uint32Array, build: Uint32Array): number {
    const starts = this.#starts;
    const rows = this.#rows;
    let count = 0;
    for (let { row, rank } = cursor; row < ids.length; row++, rank = from) {
      const start = starts[ids[row] + 1];
      const end = start + Math.min(starts[ids[row] + 2] - start, to);
      for (let at = start + rank; at < end; at++) {
        if (count === probe.length) {
          cursor.row = row;
          cursor.rank = at - start;
          return count;
        }
        probe[count] = row;
        build[count++] = rows[at];
      }
    }
    cursor.row = ids.length;
    return count;
  }
}

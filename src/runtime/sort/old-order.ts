/** A stable radix sort: by the first digit, then each run of ties by the next. */

import { allRows } from "../../columnar/gather.ts";
import { BATCH_ROWS } from "../../columnar/vector.ts";
import type { Owner } from "../../common/threads/pool.ts";
import { type Digits, LONG_TIE } from "./digits.ts";

/** Up to this many rows, insertion beats counting. */
const FEW = 40;

const MAX_BITS = 11;

/** What sorting takes beyond the rows themselves. */
export const SORT_BYTES_PER_ROW = 16;

class Sorter {
  readonly rows: Uint32Array;
  readonly digits: Int32Array;
  readonly #spareRows: Uint32Array;
  readonly #spareDigits: Int32Array;
  readonly #counts = new Int32Array(1 << MAX_BITS);

  constructor(length: number) {
    this.rows = allRows(length);
    this.digits = new Int32Array(length);
    this.#spareRows = new Uint32Array(length);
    this.#spareDigits = new Int32Array(length);
  }

  /** Sorts a range of the rows, and their digits with them. */
  sort(start: number, end: number): void {
    if (end - start <= FEW) this.#byInsertion(start, end);
    else this.#byCounting(start, end);
  }

  #byInsertion(start: number, end: number): void {
    const { rows, digits } = this;
    for (let next = start + 1; next < end; next++) {
      const row = rows[next];
      const digit = digits[next];
      let at = next;
      for (; at > start && digits[at - 1] > digit; at--) {
        rows[at] = rows[at - 1];
        digits[at] = digits[at - 1];
      }
      rows[at] = row;
      digits[at] = digit;
    }
  }

  /** Only the bits in which the digits differ from the least of them cost a pass. */
  #byCounting(start: number, end: number): void {
    let { rows, digits } = this;
    let least = digits[start];
    let most = least;
    let isSorted = true;
    for (let i = start + 1; i < end; i++) {
      if (digits[i] >= most) most = digits[i];
      else {
        isSorted = false;
        if (digits[i] < least) least = digits[i];
      }
    }
    if (isSorted) return;
    const span = 32 - Math.clz32(most - least);
    const bits = Math.ceil(span / Math.ceil(span / Math.min(MAX_BITS, 32 - Math.clz32(end - start))));
    const mask = (1 << bits) - 1;
    const counts = this.#counts;
    let toRows = this.#spareRows;
    let toDigits = this.#spareDigits;
    for (let shift = 0; shift < span; shift += bits) {
      counts.fill(0, 0, mask + 1);
      for (let i = start; i < end; i++) counts[((digits[i] - least) >>> shift) & mask]++;
      for (let bucket = 0, at = start; bucket <= mask; bucket++) {
        at += counts[bucket];
        counts[bucket] = at - counts[bucket];
      }
      for (let i = start; i < end; i++) {
        const at = counts[((digits[i] - least) >>> shift) & mask]++;
        toRows[at] = rows[i];
        toDigits[at] = digits[i];
      }
      [rows, toRows, digits, toDigits] = [toRows, rows, toDigits, digits];
    }
    if (rows === this.rows) return;
    this.rows.set(rows.subarray(start, end), start);
    this.digits.set(digits.subarray(start, end), start);
  }
}

/** The positions of the first `wanted` of `length` rows, in order. */
export async function sortedRows(
  keys: readonly Digits[],
  length: number,
  wanted: number,
  owner: Owner,
): Promise<Uint32Array> {
  const sorter = new Sorter(length);
  const { rows, digits } = sorter;
  // Ranges still to sort, four numbers each: start, end, key and depth.
  const pending = keys.length > 0 && length > 1 ? [0, length, 0, 0] : [];

  const sortNext = (): number => {
    let depth = pending.pop() as number;
    const key = pending.pop() as number;
    const end = pending.pop() as number;
    const start = pending.pop() as number;
    if (depth > 0 && depth % LONG_TIE === 0) depth = keys[key].skipTies(rows.subarray(start, end), depth);
    keys[key].read(rows, start, end, depth, digits);
    sorter.sort(start, end);
    for (let from = start, to = start; from < end && from < wanted; from = to) {
      while (to < end && digits[to] === digits[from]) to++;
      if (to - from === 1) continue;
      if (!keys[key].isLast(depth, digits[from])) pending.push(from, to, key, depth + 1);
      else if (key + 1 < keys.length) pending.push(from, to, key + 1, 0);
    }
    return end - start;
  };

  while (pending.length > 0) {
    for (let work = 0; work < BATCH_ROWS && pending.length > 0; ) work += sortNext();
    await owner.pause();
  }
  return rows.subarray(0, Math.min(wanted, length));
}

/** The rows that come strictly before one row of other vectors, or tie with it for long, in their own order. */
export function rowsBefore(
  keys: readonly Digits[],
  length: number,
  bound: readonly Digits[],
  row: number,
): Uint32Array {
  const tied = allRows(length);
  const digits = new Int32Array(length);
  const isBefore = new Uint8Array(length);
  const boundRow = Uint32Array.of(row);
  const boundDigit = new Int32Array(1);
  let count = length;
  for (let key = 0, depth = 0; key < keys.length && count > 0; depth++) {
    if (depth === LONG_TIE) {
      for (let i = 0; i < count; i++) isBefore[tied[i]] = 1;
      break;
    }
    bound[key].read(boundRow, 0, 1, depth, boundDigit);
    keys[key].read(tied, 0, count, depth, digits);
    count = keepTies(tied, count, digits, boundDigit[0], isBefore);
    if (bound[key].isLast(depth, boundDigit[0])) [key, depth] = [key + 1, -1];
  }
  let found = 0;
  for (let at = isBefore.indexOf(1); at >= 0; at = isBefore.indexOf(1, at + 1)) tied[found++] = at;
  return tied.subarray(0, found);
}

function keepTies(rows: Uint32Array, count: number, digits: Int32Array, bound: number, isBefore: Uint8Array): number {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    if (digits[i] === bound) rows[kept++] = rows[i];
    else if (digits[i] < bound) isBefore[rows[i]] = 1;
  }
  return kept;
}

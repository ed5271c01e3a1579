/** Which rows of a column are not null. */
import { isInSharedMemory } from "../common/memory/pages.ts";
import { addressOf, allocate, allocateZeroed, currentRegion } from "../common/memory/scratch.ts";
import { gatherKernels } from "./wasm/generated/gather.ts";

/**
 * Bit i is set if row i is not null. Null means that no row is. The bits past the last row are arbitrary. It is held as
 * 32-bit words, which on a little-endian machine are Arrow's bytes.
 */
export type Validity = Int32Array | null;

export const wordsFor = (length: number): number => (length + 31) >>> 5;

export const isValid = (validity: Validity, row: number): boolean =>
  validity === null || ((validity[row >>> 5] >>> row) & 1) === 1;

/** A bitmap to fill in with `setValid`. */
export const allNull = (length: number): Int32Array => allocateZeroed(Int32Array, wordsFor(length));

/** A bitmap to fill in with `setNull`. */
export const allValid = (length: number): Int32Array => allocate(Int32Array, wordsFor(length)).fill(-1);

export function setValid(validity: Int32Array, row: number): void {
  validity[row >>> 5] |= 1 << row;
}

export function setNull(validity: Int32Array, row: number): void {
  validity[row >>> 5] &= ~(1 << row);
}

/** The position of the lowest bit that is set in a 32-bit word. */
export const lowestBit = (word: number): number => 31 - Math.clz32(word & -word);

/** The first null row, or -1. It reads a word at a time. */
export function firstNull(validity: Validity, length: number): number {
  if (validity === null) return -1;
  for (let word = 0, words = wordsFor(length); word < words; word++) {
    const nulls = ~validity[word];
    if (nulls === 0) continue;
    const row = 32 * word + lowestBit(nulls);
    return row < length ? row : -1;
  }
  return -1;
}

/** How many bits of a 32-bit word are set. */
export function bitCount(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x5555_5555)) | 0;
  const nibbles = (pairs & 0x3333_3333) + ((pairs >>> 2) & 0x3333_3333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f_0f0f, 0x0101_0101) >>> 24;
}

export function countNulls(validity: Validity, length: number): number {
  if (validity === null) return 0;
  let count = 0;
  for (let word = 0, words = wordsFor(length); word < words; word++) {
    const rest = length - 32 * word;
    count += bitCount(rest < 32 ? ~validity[word] & ((1 << rest) - 1) : ~validity[word]);
  }
  return count;
}

export function bothValid(a: Validity, b: Validity, length: number): Validity {
  if (a === null || b === null || a === b) return a ?? b;
  const both = allNull(length);
  for (let word = 0; word < both.length; word++) both[word] = a[word] & b[word];
  return both;
}

export function sliceValidity(validity: Validity, start: number, end: number): Validity {
  if (validity === null) return null;
  const first = start >>> 5;
  const shift = start & 31;
  if (shift === 0) return validity.subarray(first, wordsFor(end));
  const sliced = allNull(end - start);
  for (let word = 0; word < sliced.length; word++) {
    const next = first + word + 1 < validity.length ? validity[first + word + 1] : 0;
    sliced[word] = (validity[first + word] >>> shift) | (next << (32 - shift));
  }
  return sliced;
}

export function gatherValidity(validity: Validity, rows: Uint32Array): Validity {
  if (validity === null) return null;
  if (currentRegion() && (isInSharedMemory(validity) || validity.length <= rows.length)) {
    const bits = allocate(Int32Array, wordsFor(rows.length));
    gatherKernels().gatherBits(addressOf(validity), addressOf(rows), rows.length, bits.byteOffset);
    return bits;
  }
  const gathered = allNull(rows.length);
  for (let i = 0; i < rows.length; i++) gathered[i >>> 5] |= ((validity[rows[i] >>> 5] >>> rows[i]) & 1) << i;
  return gathered;
}

export function concatValidity(parts: readonly { validity: Validity; length: number }[], total: number): Validity {
  if (parts.every(({ validity }) => validity === null)) return null;
  const joined = allValid(total);
  let start = 0;
  for (const { validity, length } of parts) {
    const whole = validity && (start & 31) === 0 ? length >>> 5 : 0;
    if (validity && whole > 0) joined.set(validity.subarray(0, whole), start >>> 5);
    for (let word = whole, words = validity ? wordsFor(length) : 0; word < words; word++) {
      const rest = length - 32 * word;
      const nulls = ~(validity as Int32Array)[word] & (rest < 32 ? (1 << rest) - 1 : -1);
      const at = (start >>> 5) + word;
      const shift = start & 31;
      joined[at] &= ~(nulls << shift);
      if (shift > 0 && nulls >>> (32 - shift)) joined[at + 1] &= ~(nulls >>> (32 - shift));
    }
    start += length;
  }
  return joined;
}

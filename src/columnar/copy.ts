/** The loops that copy chosen values from one buffer to another. */
import { isInSharedMemory } from "../common/memory/pages.ts";
import type { ArrayType } from "../common/memory/region.ts";
import { addressOf, allocate, currentRegion, dataViewOf } from "../common/memory/scratch.ts";
import { checkedOffset } from "./values.ts";
import { type FixedValues, wordsOf } from "./vector.ts";
import { gatherKernels } from "./wasm/generated/gather.ts";

/** Past this many words, one bulk copy beats a loop. */
const BULK_WORDS = 32;
const BULK_BYTES = 4 * BULK_WORDS;

// Each width has a loop of its own, so that each sees one kind of array and compiles to plain moves.

function copySingles(from: Int32Array, rows: Uint32Array, base: number, to: Int32Array): void {
  for (let i = 0, length = rows.length; i < length; i++) to[i] = from[rows[i] - base];
}

function copyPairs(from: Int32Array, rows: Uint32Array, base: number, to: Int32Array): void {
  for (let i = 0, length = rows.length; i < length; i++) {
    const word = (rows[i] - base) << 1;
    to[i << 1] = from[word];
    to[(i << 1) | 1] = from[word | 1];
  }
}

function copyDoubles(from: Float64Array, rows: Uint32Array, to: Float64Array): void {
  for (let i = 0, length = rows.length; i < length; i++) to[i] = from[rows[i]];
}

/** Copies values of `width` words. The first value of `from` is that of row `base`. */
export function copyWords(from: Int32Array, width: number, rows: Uint32Array, base: number, to: Int32Array): void {
  if (width === 1) copySingles(from, rows, base, to);
  else if (width === 2) copyPairs(from, rows, base, to);
  else {
    for (let i = 0, at = 0; i < rows.length; i++, at += width) {
      const start = width * (rows[i] - base);
      if (width >= BULK_WORDS) to.set(from.subarray(start, start + width), at);
      else for (let word = 0; word < width; word++) to[at + word] = from[start + word];
    }
  }
}

/** An array of up to this many bytes for each row that is wanted is worth copying to where a kernel can read it. */
const MAX_COPIED_BYTES = 32;

/** Whether a kernel should copy those rows of an array to where new arrays go. */
const suitsKernel = (array: ArrayBufferView, rows: Uint32Array): boolean =>
  currentRegion() !== undefined && (isInSharedMemory(array) || array.byteLength <= MAX_COPIED_BYTES * rows.length);

export function gatherFixed<Values extends FixedValues | Uint32Array>(
  values: Values,
  stride: number,
  rows: Uint32Array,
): Values {
  const gathered = allocate(values.constructor as ArrayType<Values>, stride * rows.length);
  if (suitsKernel(values, rows)) {
    gatherKernels().gatherFixed(
      addressOf(values),
      stride * values.BYTES_PER_ELEMENT,
      addressOf(rows),
      rows.length,
      gathered.byteOffset,
    );
    return gathered;
  }
  const width = (stride * values.BYTES_PER_ELEMENT) / 4;
  if (width === 2 && values instanceof Float64Array) copyDoubles(values, rows, gathered as Float64Array);
  else if (width >= 1) copyWords(wordsOf(values), width, rows, 0, wordsOf(gathered));
  else for (let i = 0; i < rows.length; i++) gathered[i] = values[rows[i]];
  return gathered;
}

export function gatherOffsets(offsets: Int32Array, rows: Uint32Array): Int32Array {
  const gathered = allocate(Int32Array, rows.length + 1);
  if (suitsKernel(offsets, rows)) {
    checkedOffset(gatherKernels().gatherOffsets(addressOf(offsets), addressOf(rows), rows.length, gathered.byteOffset));
    return gathered;
  }
  let end = 0;
  gathered[0] = 0;
  for (let i = 0; i < rows.length; i++) {
    end += offsets[rows[i] + 1] - offsets[rows[i]];
    gathered[i + 1] = end;
  }
  checkedOffset(end);
  return gathered;
}

/**
 * Copies the string at `starts[rows[i] - base]` of `data` to its place in `to`, from `offsets[i]` to `offsets[i + 1]`.
 * Short strings move 16 bytes at a time, so the bytes of `to` after the last string may be overwritten.
 */
export function copyStrings(
  data: Uint8Array,
  starts: Int32Array,
  rows: Uint32Array,
  base: number,
  offsets: Int32Array,
  to: Uint8Array,
): void {
  const source = dataViewOf(data);
  const target = dataViewOf(to);
  const lastSafeSource = data.length - 16;
  const lastSafeTarget = to.length - 16;
  for (let i = 0; i < rows.length; i++) {
    let from = starts[rows[i] - base];
    let at = offsets[i];
    const end = offsets[i + 1];
    if (end - at >= BULK_BYTES) to.set(data.subarray(from, from + end - at), at);
    else if (end > lastSafeTarget || from + end - at > lastSafeSource) while (at < end) to[at++] = data[from++];
    else {
      for (; at < end; at += 16, from += 16) {
        target.setInt32(at, source.getInt32(from, true), true);
        target.setInt32(at + 4, source.getInt32(from + 4, true), true);
        target.setInt32(at + 8, source.getInt32(from + 8, true), true);
        target.setInt32(at + 12, source.getInt32(from + 12, true), true);
      }
    }
  }
}

export interface Strings {
  readonly offsets: Int32Array;
  readonly data: Uint8Array;
}

export function gatherStrings(strings: Strings, rows: Uint32Array): Strings {
  const offsets = gatherOffsets(strings.offsets, rows);
  const data = allocate(Uint8Array, offsets[rows.length]);
  if (suitsKernel(strings.offsets, rows) && suitsKernel(strings.data, rows))
    gatherKernels().gatherBytes(
      addressOf(strings.offsets),
      addressOf(strings.data),
      addressOf(rows),
      rows.length,
      data.byteOffset,
    );
  else copyStrings(strings.data, strings.offsets, rows, 0, offsets, data);
  return { offsets, data };
}

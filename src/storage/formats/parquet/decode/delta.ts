/** The three delta encodings. Each value depends on all before it, so a page is decoded from its start. */

import { check } from "../../../../columnar/arrow/data.ts";
import type { Strings } from "../../../../columnar/copy.ts";
import { checkedOffset } from "../../../../columnar/values.ts";
import type { ByteReader } from "./byte-reader.ts";
import { maskOf, paddedView, wordAt } from "./hybrid.ts";

/** A run of differences that have one width. Each is stored less the least of its block. */
interface Miniblock {
  readonly view: DataView;
  readonly firstBit: number;
  readonly width: number;
  /** The least difference, as its low and high words. */
  readonly least: Int32Array;
}

function addInt32s({ view, firstBit, width, least }: Miniblock, out: Int32Array, from: number, to: number): void {
  const mask = maskOf(width);
  const step = least[0];
  let value = out[from - 1];
  for (let i = from, bit = firstBit; i < to; i++, bit += width) {
    value = (value + step + (wordAt(view, bit) & mask)) | 0;
    out[i] = value;
  }
}

const carryOf = (a: number, b: number, sum: number): number => ((a & b) | ((a | b) & ~sum)) >>> 31;

function addInt64s({ view, firstBit, width, least }: Miniblock, out: Int32Array, from: number, to: number): void {
  const lowMask = maskOf(width);
  const highMask = maskOf(Math.max(0, width - 32));
  const leastLow = least[0];
  const leastHigh = least[1];
  let low = out[2 * from - 2];
  let high = out[2 * from - 1];
  for (let i = from, bit = firstBit; i < to; i++, bit += width) {
    const stored = wordAt(view, bit) & lowMask;
    const step = (stored + leastLow) | 0;
    const sum = (low + step) | 0;
    const storedHigh = width > 32 ? wordAt(view, bit + 32) & highMask : 0;
    high = (high + leastHigh + storedHigh + carryOf(stored, leastLow, step) + carryOf(low, step, sum)) | 0;
    low = sum;
    out[2 * i] = low;
    out[2 * i + 1] = high;
  }
}

/** DELTA_BINARY_PACKED, as `count` integers of one or two words. It leaves the reader after them. */
export function deltaIntegers(reader: ByteReader, count: number, words: number): Int32Array {
  const blockSize = reader.varint();
  const miniblocks = reader.varint();
  const perMiniblock = blockSize / miniblocks;
  check(perMiniblock > 0 && perMiniblock % 8 === 0, "a block of differences has an impossible size");
  check(reader.varint() === count, "a page has the wrong number of values");
  const view = paddedView(reader.bytes);
  const long = BigInt64Array.of(reader.zigzag());
  const least = new Int32Array(long.buffer);
  const out = new Int32Array(words * count);
  if (count > 0) out.set(least.subarray(0, words));
  for (let next = 1; next < count; ) {
    long[0] = reader.zigzag();
    const widths = reader.take(miniblocks);
    for (let i = 0; i < miniblocks && next < count; i++) {
      const width = widths[i];
      const end = Math.min(count, next + perMiniblock);
      check(width <= 64 && (end - next) * width <= 8 * reader.remaining, "a page ends early");
      (words === 1 ? addInt32s : addInt64s)({ view, firstBit: 8 * reader.position, width, least }, out, next, end);
      reader.position += Math.min((perMiniblock * width) / 8, reader.remaining);
      next = end;
    }
  }
  return out;
}

/** DELTA_LENGTH_BYTE_ARRAY: all the lengths, and then all the bytes. */
export function deltaLengthStrings(reader: ByteReader, count: number): Strings {
  const lengths = deltaIntegers(reader, count, 1);
  const data = reader.rest();
  const offsets = new Int32Array(count + 1);
  for (let i = 0; i < count; i++) {
    check(lengths[i] >= 0 && offsets[i] + lengths[i] <= data.length, "a page ends early");
    offsets[i + 1] = offsets[i] + lengths[i];
  }
  return { offsets, data };
}

/** Past this many bytes, one bulk copy beats a loop. */
const BULK = 32;

function copyBytes(from: Uint8Array, start: number, length: number, to: Uint8Array, at: number): void {
  if (length > BULK) to.set(from.subarray(start, start + length), at);
  else for (let i = 0; i < length; i++) to[at + i] = from[start + i];
}

/** DELTA_BYTE_ARRAY: each string is a prefix of the one before, and a suffix of its own. */
export function deltaStrings(reader: ByteReader, count: number): Strings {
  const prefixes = deltaIntegers(reader, count, 1);
  const suffixes = deltaLengthStrings(reader, count);
  const offsets = new Int32Array(count + 1);
  for (let i = 0, length = 0; i < count; i++) {
    check(prefixes[i] >= 0 && prefixes[i] <= length, "a prefix is longer than its string");
    length = prefixes[i] + suffixes.offsets[i + 1] - suffixes.offsets[i];
    offsets[i + 1] = checkedOffset(offsets[i] + length);
  }
  const data = new Uint8Array(offsets[count]);
  for (let i = 0; i < count; i++) {
    if (prefixes[i] > 0) copyBytes(data, offsets[i - 1], prefixes[i], data, offsets[i]);
    const start = suffixes.offsets[i];
    copyBytes(suffixes.data, start, suffixes.offsets[i + 1] - start, data, offsets[i] + prefixes[i]);
  }
  return { offsets, data };
}

/** A range of a mask as a plain bitmap, which needs no library to read. */
import type { Offsets } from "./address-set.ts";
import { hasOffset, offsetsBetween } from "./offsets.ts";
import { BITSET_BYTES, containersOf } from "./portable.ts";

/** Bit i stands for the row `base + i`. The words are an even number. */
export interface RowBits {
  readonly count: number;
  readonly base: number;
  readonly words: Int32Array;
}

export function setRange(words: Int32Array, first: number, last: number): void {
  const [low, high] = [-1 << first, -1 >>> (31 - (last & 31))];
  if (first >>> 5 === last >>> 5) words[first >>> 5] |= low & high;
  else {
    words[first >>> 5] |= low;
    words.fill(-1, (first >>> 5) + 1, last >>> 5);
    words[last >>> 5] |= high;
  }
}

/** The chosen rows from `start` up to `end`, counted from `start`. Dense parts of the mask are copied, not listed. */
export function bitsIn(offsets: Offsets, start: number, end: number): RowBits {
  const chosen = offsetsBetween(offsets, start, end);
  const [count, bytes] = [chosen.size, chosen.serialize(true)];
  chosen.clear();
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const origin = start - (start % 64);
  const words = new Int32Array(2 * Math.ceil((end - origin) / 64));
  for (const { key, kind, from, to } of containersOf(view)) {
    const shift = key * 2 ** 16 - origin;
    if (kind === "bitset") {
      const skipped = Math.max(0, -shift / 8);
      const wanted = Math.min(BITSET_BYTES, words.byteLength - shift / 8);
      new Uint8Array(words.buffer).set(bytes.subarray(from + skipped, from + wanted), shift / 8 + skipped);
    } else if (kind === "array") {
      for (let at = from; at < to; at += 2) {
        const bit = shift + view.getUint16(at, true);
        words[bit >>> 5] |= 1 << bit;
      }
    } else {
      for (let at = from + 2; at < to; at += 4) {
        const first = shift + view.getUint16(at, true);
        setRange(words, first, first + view.getUint16(at + 2, true));
      }
    }
  }
  return { count, base: origin - start, words };
}

/** A bitmap of 65,536 offsets costs about as much to make as this many look-ups in the mask. */
const LOOKUPS_BEFORE_BITS = 128;

/** As `hasOffset`, for many offsets. */
export function offsetTest(offsets: Offsets): (offset: number) => boolean {
  const blocks: (Int32Array | number | undefined)[] = [];
  return (offset) => {
    const key = offset >>> 16;
    const block = blocks[key] ?? 0;
    if (typeof block !== "number") return ((block[(offset & 0xffff) >>> 5] >>> offset) & 1) === 1;
    blocks[key] = block < LOOKUPS_BEFORE_BITS ? block + 1 : bitsIn(offsets, key * 2 ** 16, (key + 1) * 2 ** 16).words;
    return hasOffset(offsets, offset);
  };
}

/** Parquet's hybrid of run lengths and bit packing, which holds levels, dictionary codes and booleans. */

import { check } from "../../../../columnar/arrow/data.ts";
import { lengthOf, rowAt, type Span } from "../../../../columnar/span.ts";
import { ByteReader } from "./byte-reader.ts";

/** Bit positions must fit in 31 bits. */
const MAX_PACKED_BYTES = 2 ** 28 - 16;

/** A copy with room after it, so that the last bits too can be read as part of a whole word. */
export function paddedView(bytes: Uint8Array): DataView {
  check(bytes.length <= MAX_PACKED_BYTES, "a page is too long");
  const padded = new Uint8Array(bytes.length + 12);
  padded.set(bytes);
  return new DataView(padded.buffer);
}

/** The 32 bits that start at that bit. */
export const wordAt = (view: DataView, bit: number): number =>
  (view.getInt32(bit >>> 3, true) >>> (bit & 7)) | ((view.getUint8((bit >>> 3) + 4) << 24) << (8 - (bit & 7)));

export const maskOf = (width: number): number => (width >= 32 ? -1 : ~(-1 << width));

/** A value of up to this many bits lies within the four bytes that start at its first. */
const NARROW = 25;

type Integers = Uint8Array | Uint32Array;

function unpack(view: DataView, firstBit: number, width: number, out: Integers, from: number, to: number): void {
  const mask = maskOf(width);
  let bit = firstBit;
  let i = from;
  if (4 * width <= NARROW) {
    for (; i + 4 <= to; i += 4, bit += 4 * width) {
      const word = view.getInt32(bit >>> 3, true) >> (bit & 7);
      out[i] = word & mask;
      out[i + 1] = (word >> width) & mask;
      out[i + 2] = (word >> (2 * width)) & mask;
      out[i + 3] = (word >> (3 * width)) & mask;
    }
  }
  if (width > NARROW) for (; i < to; i++, bit += width) out[i] = wordAt(view, bit) & mask;
  else for (; i < to; i++, bit += width) out[i] = (view.getInt32(bit >>> 3, true) >> (bit & 7)) & mask;
}

/** Reads values by ascending position. It passes over a run that is not wanted by its header alone. */
export class HybridDecoder {
  readonly #reader: ByteReader;
  readonly #view: DataView;
  readonly #width: number;
  /** The positions of the current run. */
  #start = 0;
  #end = 0;
  /** Where the run's bits start, or -1 if it repeats `#value`. */
  #firstBit = -1;
  #value = 0;

  constructor(bytes: Uint8Array, width: number) {
    check(width <= 32, "packed values are too wide");
    this.#reader = new ByteReader(bytes);
    this.#view = paddedView(bytes);
    this.#width = width;
  }

  /** Moves on to the run that holds the position. */
  #seek(position: number): void {
    const reader = this.#reader;
    const width = this.#width;
    while (this.#end <= position) {
      const header = reader.varint();
      let length = Math.floor(header / 2);
      if (header % 2 === 0 || width === 0) {
        if (header % 2 === 1) length *= 8;
        this.#firstBit = -1;
        this.#value = 0;
        for (let shift = 0; shift < width; shift += 8) this.#value |= reader.byte() << shift;
      } else {
        // Some writers do not fill out the last group of eight.
        const size = Math.min(length * width, reader.remaining);
        length = Math.floor((8 * size) / width);
        this.#firstBit = 8 * reader.position;
        reader.position += size;
      }
      this.#start = this.#end;
      this.#end = Math.min(this.#end + length, 2 ** 30);
    }
  }

  /** Whether the first `count` values are runs of `value`. It uses the decoder up. */
  repeats(value: number, count: number): boolean {
    while (this.#end < count) {
      this.#seek(this.#end);
      if (this.#firstBit >= 0 || this.#value !== value) return false;
    }
    return true;
  }

  /** Fills `out` with the values at `positions`, which count from `base`. */
  read(positions: Span, base: number, out: Integers): void {
    const count = lengthOf(positions);
    for (let i = 0; i < count; ) {
      const position = rowAt(positions, i) - base;
      this.#seek(position);
      if (positions instanceof Uint32Array) i = this.#pickFromRun(positions, base, out, i);
      else {
        const to = Math.min(count, i + this.#end - position);
        if (this.#firstBit < 0) out.fill(this.#value, i, to);
        else unpack(this.#view, this.#firstBit + (position - this.#start) * this.#width, this.#width, out, i, to);
        i = to;
      }
    }
  }

  /** Gives the first of `positions` that lies past the run. */
  #pickFromRun(positions: Uint32Array, base: number, out: Integers, from: number): number {
    const view = this.#view;
    const width = this.#width;
    const mask = maskOf(width);
    const firstBit = this.#firstBit;
    const start = base + this.#start;
    const end = base + this.#end;
    const { length } = positions;
    let i = from;
    if (firstBit < 0) for (; i < length && positions[i] < end; i++) out[i] = this.#value;
    else {
      for (; i < length && positions[i] < end; i++) {
        const bit = firstBit + Math.imul(positions[i] - start, width);
        out[i] = (width > NARROW ? wordAt(view, bit) : view.getInt32(bit >>> 3, true) >> (bit & 7)) & mask;
      }
    }
    return i;
  }
}

/** A page's values, whatever their encoding, in one of three forms from which any of them can be picked. */

import { check } from "../../../../columnar/arrow/data.ts";
import { copyStrings, copyWords, dataViewOf, type Strings } from "../../../../columnar/copy.ts";
import { joinSpans, lengthOf, rowAt, type Span } from "../../../../columnar/span.ts";
import type { Element } from "../elements.ts";
import { ENCODING, PHYSICAL } from "../footer.ts";
import { INT96_BYTES } from "../int96.ts";
import { ByteReader } from "./byte-reader.ts";
import { deltaIntegers, deltaLengthStrings, deltaStrings } from "./delta.ts";
import { HybridDecoder } from "./hybrid.ts";

/** In each form, `positions` count from `base`. */
export type PageValues = FixedPage | StringPage | CodedPage;

export interface FixedPage {
  readonly form: "fixed";
  /** Copies values to the start of `out`. */
  read(positions: Span, base: number, out: Uint8Array): void;
  /** The values side by side, if they are held so. */
  readonly plain?: Uint8Array;
}

export interface CodedPage {
  readonly form: "coded";
  readonly codes: HybridDecoder;
}

const WIDTHS: Readonly<Record<number, number>> = {
  [PHYSICAL.boolean]: 1,
  [PHYSICAL.int32]: 4,
  [PHYSICAL.int64]: 8,
  [PHYSICAL.int96]: INT96_BYTES,
  [PHYSICAL.float]: 4,
  [PHYSICAL.double]: 8,
};

/** The bytes of each decoded value, or undefined for a BYTE_ARRAY. A boolean takes one. */
export const widthOf = ({ physical, bytes = 0 }: Element): number | undefined =>
  physical === PHYSICAL.fixed ? bytes : WIDTHS[physical as number];

const listOf = (span: Span): Uint32Array => (span instanceof Uint32Array ? span : joinSpans([span]));

const wordsIn = ({ buffer, byteOffset, length }: Uint8Array): Int32Array =>
  new Int32Array(buffer, byteOffset, length >>> 2);

/** For a width that is no multiple of four. The last word of a value overlaps the one before. */
function copyUnaligned(from: Uint8Array, width: number, rows: Uint32Array, base: number, to: Uint8Array): void {
  const source = dataViewOf(from);
  const target = dataViewOf(to);
  const last = width - 4;
  for (let i = 0, at = 0; i < rows.length; i++, at += width) {
    const start = width * (rows[i] - base);
    if (last < 0) for (let byte = 0; byte < width; byte++) to[at + byte] = from[start + byte];
    else {
      for (let byte = 0; byte < last; byte += 4) target.setInt32(at + byte, source.getInt32(start + byte, true), true);
      target.setInt32(at + last, source.getInt32(start + last, true), true);
    }
  }
}

/** It moves the bytes down within their buffer, over the levels that have been decoded, to where words can be read. */
function plainFixed({ buffer, byteOffset, length }: Uint8Array, width: number, count: number): FixedPage {
  const size = width * count;
  check(width >= 0 && size <= length, "a page ends early");
  const shift = byteOffset % 8;
  if (shift > 0) new Uint8Array(buffer).copyWithin(byteOffset - shift, byteOffset, byteOffset + size);
  const plain = new Uint8Array(buffer, byteOffset - shift, size);
  const read: FixedPage["read"] = (positions, base, out) => {
    if (!(positions instanceof Uint32Array))
      out.set(plain.subarray(width * (positions.start - base), width * (positions.end - base)));
    else if (width % 4 === 0) copyWords(wordsIn(plain), width / 4, positions, base, wordsIn(out));
    else copyUnaligned(plain, width, positions, base, out);
  };
  return { form: "fixed", read, plain };
}

function plainBooleans(bits: Uint8Array, count: number): FixedPage {
  check(count <= 8 * bits.length, "a page ends early");
  const read: FixedPage["read"] = (positions, base, out) => {
    for (let i = 0, length = lengthOf(positions); i < length; i++) {
      const bit = rowAt(positions, i) - base;
      out[i] = (bits[bit >>> 3] >>> (bit & 7)) & 1;
    }
  };
  return { form: "fixed", read };
}

function runsOfBooleans(bytes: Uint8Array): FixedPage {
  const decoder = new HybridDecoder(new ByteReader(bytes).counted(), 1);
  return { form: "fixed", read: (positions, base, out) => decoder.read(positions, base, out) };
}

/** The first byte of every value, then the second of every value, and so on. */
function byteStreams(bytes: Uint8Array, width: number, count: number): FixedPage {
  check(bytes.length === width * count, "a page has the wrong number of values");
  const read: FixedPage["read"] = (positions, base, out) => {
    const rows = listOf(positions);
    for (let byte = 0; byte < width; byte++) {
      const stream = byte * count - base;
      for (let i = 0, at = byte; i < rows.length; i++, at += width) out[at] = bytes[stream + rows[i]];
    }
  };
  return { form: "fixed", read };
}

/** PLAIN puts this many bytes, which hold its length, ahead of each string. */
const LENGTH_BYTES = 4;

export class StringPage {
  readonly form = "strings";
  readonly #data: Uint8Array;
  /** Where each string starts. It ends `#gap` bytes before the next one starts. */
  readonly #starts: Int32Array;
  readonly #gap: number;
  /** How many strings have been found so far. */
  #known: number;

  private constructor(data: Uint8Array, starts: Int32Array, gap: number, known: number) {
    this.#data = data;
    this.#starts = starts;
    this.#gap = gap;
    this.#known = known;
  }

  static plain(bytes: Uint8Array, count: number): StringPage {
    check(LENGTH_BYTES * count <= bytes.length, "a page ends early");
    return new StringPage(bytes, new Int32Array(count + 1).fill(LENGTH_BYTES, 0, 1), LENGTH_BYTES, 0);
  }

  static of({ offsets, data }: Strings): StringPage {
    return new StringPage(data, offsets, 0, offsets.length - 1);
  }

  get byteLength(): number {
    return this.#data.length;
  }

  /** Follows the lengths as far as the first `count` strings. */
  find(count: number): void {
    const view = dataViewOf(this.#data);
    const starts = this.#starts;
    const size = this.#data.length;
    for (let i = this.#known, start = starts[i]; i < count; i++) {
      const length = view.getInt32(start - LENGTH_BYTES, true);
      check(length >= 0 && length <= size - start, "a page ends early");
      start += length + LENGTH_BYTES;
      starts[i + 1] = start;
    }
    this.#known = Math.max(this.#known, count);
  }

  /** The length of the longest string that has been found. */
  longest(): number {
    let longest = 0;
    for (let i = 0; i < this.#known; i++)
      longest = Math.max(longest, this.#starts[i + 1] - this.#starts[i] - this.#gap);
    return longest;
  }

  /** Continues `offsets` from its first with the lengths of strings that have been found, and gives the last. */
  measure(positions: Uint32Array, base: number, offsets: Int32Array): number {
    const starts = this.#starts;
    const gap = this.#gap;
    let end = offsets[0];
    for (let i = 0; i < positions.length; i++) {
      const position = positions[i] - base;
      end += starts[position + 1] - starts[position] - gap;
      offsets[i + 1] = end;
    }
    return end;
  }

  copy(positions: Uint32Array, base: number, offsets: Int32Array, out: Uint8Array): void {
    copyStrings(this.#data, this.#starts, positions, base, offsets, out);
  }
}

function fixedFromStrings({ offsets, data }: Strings, width: number): FixedPage {
  check(
    offsets.every((offset, i) => offset === i * width),
    "a value has the wrong length",
  );
  return plainFixed(data, width, offsets.length - 1);
}

/** `bytes` lie in a buffer that nothing else uses, and hold `count` values. */
export function pageValues(bytes: Uint8Array, encoding: number, leaf: Element, count: number): PageValues {
  const width = widthOf(leaf);
  const reader = new ByteReader(bytes);
  // A page of nothing but nulls may leave out even the header of its encoding.
  switch (count === 0 ? ENCODING.plain : encoding) {
    case ENCODING.plain:
      if (leaf.physical === PHYSICAL.boolean) return plainBooleans(bytes, count);
      return width === undefined ? StringPage.plain(bytes, count) : plainFixed(bytes, width, count);
    case ENCODING.plainDictionary:
    case ENCODING.rleDictionary: {
      const bitWidth = reader.byte();
      return { form: "coded", codes: new HybridDecoder(reader.rest(), bitWidth) };
    }
    case ENCODING.rle:
      check(leaf.physical === PHYSICAL.boolean, "an encoding does not fit its type");
      return runsOfBooleans(bytes);
    case ENCODING.deltaBinaryPacked: {
      check(leaf.physical === PHYSICAL.int32 || leaf.physical === PHYSICAL.int64, "an encoding does not fit its type");
      const size = width as number;
      return plainFixed(new Uint8Array(deltaIntegers(reader, count, size / 4).buffer), size, count);
    }
    case ENCODING.deltaLengthByteArray:
      check(width === undefined, "an encoding does not fit its type");
      return StringPage.of(deltaLengthStrings(reader, count));
    case ENCODING.deltaByteArray: {
      const strings = deltaStrings(reader, count);
      return width === undefined ? StringPage.of(strings) : fixedFromStrings(strings, width);
    }
    case ENCODING.byteStreamSplit:
      check(width !== undefined, "an encoding does not fit its type");
      return byteStreams(bytes, width, count);
    default:
      throw new RangeError("a page has an encoding that its column does not list");
  }
}

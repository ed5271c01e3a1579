/** The bytes of pages in the shared memory. */
import { check } from "../../../../columnar/arrow/data.ts";
import type { Decompression } from "../../../../columnar/codecs/codec.ts";
import { type Region, viewAt } from "../../../../common/memory/region.ts";

/** Space that each page of a chunk uses in turn. */
export class ReusedSpace {
  readonly #region: Region;
  #address = 0;
  #capacity = -1;

  constructor(region: Region) {
    this.#region = region;
  }

  /** The address of that many bytes. What the space held is lost. */
  take(bytes: number): number {
    if (bytes > this.#capacity) {
      // A region cannot take back the space that is outgrown, so growth must be rare.
      this.#capacity = this.#capacity < 0 ? bytes : Math.ceil(1.5 * bytes);
      this.#address = this.#region.take(this.#capacity);
    }
    return this.#address;
  }

  bytes(length: number): Uint8Array {
    return viewAt(Uint8Array, this.take(length), length);
  }
}

/** A kernel is compiled for speed only between calls, and a step's bytes are still in the cache when they are read. */
const MAX_STEP_BYTES = 2 ** 16;

/** What is left of a page's bytes. They are decompressed only when they are needed. */
export class PageBytes {
  readonly #all: Uint8Array;
  readonly #decompression: Decompression | undefined;
  #start = 0;
  #filled: number;

  constructor(bytes: Uint8Array, decompression?: Decompression) {
    this.#all = bytes;
    this.#decompression = decompression;
    this.#filled = decompression ? 0 : bytes.length;
  }

  get address(): number {
    return this.#all.byteOffset + this.#start;
  }

  get size(): number {
    return this.#all.length - this.#start;
  }

  /** Makes the first `length` bytes ready to read, and gives how many are. */
  need(length: number): number {
    const end = this.#start + length;
    check(end <= this.#all.length, "a page ends early");
    while (this.#filled < end)
      this.#filled = (this.#decompression as Decompression).fill(Math.min(end, this.#filled + MAX_STEP_BYTES));
    return this.#filled - this.#start;
  }

  /** Tells it that the first `length` bytes will not be read any more. */
  skip(length: number): void {
    const start = this.#start + length;
    if (start <= this.#filled || !this.#decompression?.skipTo) return;
    this.#decompression.skipTo(start);
    this.#filled = this.#decompression.fill(this.#filled);
  }

  /** Takes bytes off the front. */
  take(length: number): Uint8Array {
    check(length >= 0, "a page is malformed");
    this.need(length);
    this.#start += length;
    return this.#all.subarray(this.#start - length, this.#start);
  }

  /** Takes bytes that follow their count, which takes four. */
  takeCounted(): Uint8Array {
    const count = this.take(4);
    return this.take(count[0] | (count[1] << 8) | (count[2] << 16) | (count[3] << 24));
  }
}

/** The strings of a data page or of a dictionary. */
import { check } from "../../../../columnar/arrow/data.ts";
import type { Strings } from "../../../../columnar/copy.ts";
import { checkedOffset } from "../../../../columnar/values.ts";
import { parquetValuesKernels } from "../../../../columnar/wasm/generated/parquet-values.ts";
import { viewAt } from "../../../../common/memory/region.ts";
import { allocate } from "../../../../common/memory/scratch.ts";
import type { DecodedStrings } from "./delta.ts";
import type { PageBytes, ReusedSpace } from "./page-bytes.ts";
import type { Positions } from "./positions.ts";

/** PLAIN puts this many bytes, which hold its length, ahead of each string. */
const LENGTH_BYTES = 4;

const MIN_STEP_BYTES = 2 ** 10;
const MAX_STEP_BYTES = 2 ** 15;

export class StringPage {
  readonly form = "strings";
  readonly #kernels = parquetValuesKernels();
  readonly #bytes: PageBytes;
  readonly #count: number;
  /** The address of the offsets in the page at which strings start, each with `#gap` bytes that are not its own. */
  readonly #starts: number;
  readonly #gap: number;
  /** How many strings have been found so far, and how many bytes have been looked through. */
  #known: number;
  #searched = 0;

  private constructor(bytes: PageBytes, count: number, starts: number, gap: number) {
    this.#bytes = bytes;
    this.#count = count;
    this.#starts = starts;
    this.#gap = gap;
    this.#known = gap === 0 ? count : 0;
  }

  static plain(bytes: PageBytes, count: number, space: ReusedSpace): StringPage {
    check(LENGTH_BYTES * count <= bytes.size, "a page ends early");
    const starts = space.take(4 * (count + 1));
    viewAt(Int32Array, starts, 1)[0] = 0;
    return new StringPage(bytes, count, starts, LENGTH_BYTES);
  }

  static of({ offsets, data }: DecodedStrings, count: number): StringPage {
    return new StringPage(data, count, offsets, 0);
  }

  get byteLength(): number {
    return this.#bytes.size;
  }

  /** Decompresses the page, and follows its lengths, as far as the first `count` strings. */
  #find(count: number): void {
    const { address, size } = this.#bytes;
    while (this.#known < count) {
      this.#known = this.#kernels.findStrings(address, this.#searched, this.#starts, this.#known, count);
      if (this.#known === count) return;
      check(this.#searched < size, "a page ends early");
      const likely = Math.ceil(((count - this.#known) * size) / this.#count);
      const step = Math.min(MAX_STEP_BYTES, Math.max(MIN_STEP_BYTES, likely));
      this.#searched = this.#bytes.need(Math.min(size, this.#searched + step));
    }
  }

  longest(): number {
    this.#find(this.#count);
    return this.#kernels.longestString(this.#starts, this.#gap, this.#count);
  }

  read({ listed, base, count, end }: Positions): Strings {
    this.#find(end);
    const size = this.#kernels.measureStrings(this.#starts, this.#gap, listed, base, count);
    const offsets = allocate(Int32Array, count + 1);
    const data = allocate(Uint8Array, checkedOffset(size));
    const { address } = this.#bytes;
    this.#kernels.copyStrings(
      address,
      this.#starts,
      this.#gap,
      listed,
      base,
      count,
      offsets.byteOffset,
      data.byteOffset,
    );
    return { offsets, data };
  }
}

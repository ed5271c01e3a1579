/** Parquet's hybrid of run lengths and bit packing, which holds levels, dictionary codes and booleans. */

import { check } from "../../../../columnar/arrow/data.ts";
import { gatherKernels } from "../../../../columnar/wasm/generated/gather.ts";
import { parquetHybridKernels } from "../../../../columnar/wasm/generated/parquet-hybrid.ts";
import { viewAt } from "../../../../common/memory/region.ts";
import { allocate } from "../../../../common/memory/scratch.ts";
import type { ReusedSpace } from "./page-bytes.ts";
import { type Positions, rangeOf } from "./positions.ts";

const STATE_BYTES = 32;

/** Where positions lie closer than this, it is quicker to unpack all the values between them too. */
const DENSE_SPACING = 6;

/** Reads values by ascending position. It passes over a run that is not wanted by its header alone. */
export class HybridDecoder {
  readonly #kernels = parquetHybridKernels();
  readonly #state: number;

  constructor(bytes: Uint8Array, width: number, space: ReusedSpace) {
    check(width <= 32, "packed values are too wide");
    this.#state = space.take(STATE_BYTES);
    this.#kernels.begin(this.#state, bytes.byteOffset, bytes.length, width);
  }

  /** Whether the first `count` values are runs of `value`. It uses the decoder up. */
  repeats(value: number, count: number): boolean {
    return this.#kernels.repeats(this.#state, value, count) !== 0;
  }

  readBytes({ listed, base, count }: Positions, out: number): void {
    check(this.#kernels.readBytes(this.#state, listed, base, count, out) !== 0, "a page ends early");
  }

  /** Writes the first `count` values, which are codes of a dictionary of that many entries. */
  readAllBelow(entries: number, count: number, out: number): void {
    check(this.#kernels.readWords(this.#state, 0, 0, count, out) !== 0, "a page ends early");
    check(this.#kernels.greatestWord(out, count) < entries, "a code is not in its dictionary");
  }

  readWords({ listed, base, count, end }: Positions): Uint32Array {
    const words = allocate(Uint32Array, count);
    const first = listed === 0 ? 0 : viewAt(Uint32Array, listed, 1)[0] - base;
    if (listed !== 0 && end - first < DENSE_SPACING * count) {
      const all = this.readWords(rangeOf(first, end));
      gatherKernels().gatherFixed(all.byteOffset - 4 * (base + first), 4, listed, count, words.byteOffset);
      return words;
    }
    check(this.#kernels.readWords(this.#state, listed, base, count, words.byteOffset) !== 0, "a page ends early");
    return words;
  }
}

import { allValid, setNull, type Validity } from "../../columnar/validity.ts";
import { type ColumnVector, fixedVector, wordsOf } from "../../columnar/vector.ts";
import { BIGINT } from "../../plan/types.ts";
import { ensureCapacity } from "../hash/capacity.ts";

/** One aggregation's state for every group. */
export interface Accumulator {
  readonly bytes: number;
  /** Makes room for this many groups in all. */
  reserve(groupCount: number): void;
  /** Row i belongs to group `groups[i]`. There are at most `BATCH_ROWS`, and none is null. */
  add(groups: Int32Array, values: ColumnVector): void;
  /** The results of a range of groups. */
  finish(start: number, end: number): ColumnVector;
}

export const WORD = 2 ** 32;

/** A group that met no value gives NULL. */
export function validWhereCounted(counts: Float64Array | Uint8Array): Validity {
  if (!counts.includes(0)) return null;
  const validity = allValid(counts.length);
  for (let i = 0; i < counts.length; i++) if (counts[i] === 0) setNull(validity, i);
  return validity;
}

export class Count implements Accumulator {
  #counts = new Float64Array(0);

  get bytes(): number {
    return this.#counts.byteLength;
  }

  reserve(groupCount: number): void {
    this.#counts = ensureCapacity(this.#counts, groupCount);
  }

  add(groups: Int32Array): void {
    const counts = this.#counts;
    if (counts.length === 1) counts[0] += groups.length;
    else for (let row = 0; row < groups.length; row++) counts[groups[row]]++;
  }

  finish(start: number, end: number): ColumnVector {
    const values = new BigInt64Array(end - start);
    const words = wordsOf(values);
    for (let i = 0; i < values.length; i++) {
      words[2 * i] = this.#counts[start + i];
      words[2 * i + 1] = this.#counts[start + i] / WORD;
    }
    return fixedVector(BIGINT, values, null);
  }
}

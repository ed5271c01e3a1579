import { allValid, setNull, type Validity } from "../../columnar/validity.ts";
import { type ColumnVector, type FixedVector, fixedVector, strideOf, wordsOf } from "../../columnar/vector.ts";
import { BIGINT } from "../../expr/types.ts";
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
  /** The state of a range of groups, for `merge`. Absent where the results themselves can be added, as of `min`. */
  state?(start: number, end: number): ColumnVector;
  /** Takes in the states that another accumulator reached on later rows. */
  merge?(groups: Int32Array, states: FixedVector): void;
}

export const WORD = 2 ** 32;

/** A group that met no value gives NULL. */
export function validWhereCounted(counts: Float64Array | Uint8Array): Validity {
  if (!counts.includes(0)) return null;
  const validity = allValid(counts.length);
  for (let i = 0; i < counts.length; i++) if (counts[i] === 0) setNull(validity, i);
  return validity;
}

/** Cells of state as a column, `stride` to a group. */
export const stateOf = (cells: Float64Array, stride: number, start: number, end: number): ColumnVector =>
  fixedVector(
    { kind: "vector", element: "double", dimension: stride },
    cells.slice(stride * start, stride * end),
    null,
  );

export function addStates(cells: Float64Array, groups: Int32Array, { values, type }: FixedVector): void {
  const stride = strideOf(type);
  for (let row = 0; row < groups.length; row++)
    for (let i = 0; i < stride; i++) cells[groups[row] * stride + i] += values[row * stride + i] as number;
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

  state(start: number, end: number): ColumnVector {
    return stateOf(this.#counts, 1, start, end);
  }

  merge(groups: Int32Array, states: FixedVector): void {
    addStates(this.#counts, groups, states);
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

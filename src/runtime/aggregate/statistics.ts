/** Variance, standard deviation and the median, all of doubles. */

import { vectorOf } from "../../columnar/values.ts";
import type { ColumnVector, FixedVector } from "../../columnar/vector.ts";
import { DOUBLE } from "../../expr/types.ts";
import { ensureCapacity } from "../hash/capacity.ts";
import type { Accumulator } from "./accumulator.ts";

export type VarianceName = "stddev_samp" | "stddev_pop" | "var_samp" | "var_pop";

/** `squares` is the sum of the squared distances from the mean. A sample of one value has no variance. */
export function varianceOf(name: VarianceName, count: number, squares: number): number | null {
  const divisor = name.endsWith("samp") ? count - 1 : count;
  if (divisor <= 0) return null;
  return name.startsWith("stddev") ? Math.sqrt(squares / divisor) : squares / divisor;
}

/** Welford's method, which loses no precision to a large mean. */
export class Variance implements Accumulator {
  readonly #name: VarianceName;
  /** A count, a mean and the squares for each group. */
  #cells = new Float64Array(0);

  constructor(name: VarianceName) {
    this.#name = name;
  }

  get bytes(): number {
    return this.#cells.byteLength;
  }

  reserve(groupCount: number): void {
    this.#cells = ensureCapacity(this.#cells, 3 * groupCount);
  }

  add(groups: Int32Array, vector: FixedVector): void {
    const cells = this.#cells;
    const values = vector.values as Float64Array;
    for (let row = 0; row < groups.length; row++) {
      const at = 3 * groups[row];
      const distance = values[row] - cells[at + 1];
      const step = distance / ++cells[at];
      cells[at + 1] += step;
      cells[at + 2] += distance * (distance - step);
    }
  }

  finish(start: number, end: number): ColumnVector {
    const cells = this.#cells.subarray(3 * start);
    const results = Array.from({ length: end - start }, (_, i) =>
      varianceOf(this.#name, cells[3 * i], cells[3 * i + 2]),
    );
    return vectorOf(results, DOUBLE);
  }
}

/** `at` gives the value of a rank, from 0. */
export function medianOf(count: number, at: (rank: number) => number): number | null {
  if (count === 0) return null;
  const low = at((count - 1) >>> 1);
  const high = at(count >>> 1);
  return low === high ? low : low / 2 + high / 2;
}

/** Holds every value. */
export class Median implements Accumulator {
  #values = new Float64Array(0);
  #groups = new Int32Array(0);
  #length = 0;
  #groupCount = 0;
  /** Once the values are in the order of their groups, where each group starts. */
  #starts: Uint32Array | undefined;

  get bytes(): number {
    return 2 * this.#values.byteLength + this.#groups.byteLength;
  }

  reserve(groupCount: number): void {
    this.#groupCount = groupCount;
  }

  add(groups: Int32Array, { values }: FixedVector): void {
    this.#values = ensureCapacity(this.#values, this.#length + groups.length);
    this.#groups = ensureCapacity(this.#groups, this.#length + groups.length);
    this.#values.set(values as Float64Array, this.#length);
    this.#groups.set(groups, this.#length);
    this.#length += groups.length;
  }

  #arrange(): Uint32Array {
    const starts = new Uint32Array(this.#groupCount + 1);
    for (let i = 0; i < this.#length; i++) starts[this.#groups[i]]++;
    for (let group = 1; group < starts.length; group++) starts[group] += starts[group - 1];
    const arranged = new Float64Array(this.#length);
    for (let i = 0; i < this.#length; i++) arranged[--starts[this.#groups[i]]] = this.#values[i];
    this.#values = arranged;
    return starts;
  }

  finish(start: number, end: number): ColumnVector {
    this.#starts ??= this.#arrange();
    const starts = this.#starts.subarray(start);
    const results = Array.from({ length: end - start }, (_, i) => {
      const sorted = this.#values.subarray(starts[i], starts[i + 1]).sort();
      return medianOf(sorted.length, (rank) => sorted[rank]);
    });
    return vectorOf(results, DOUBLE);
  }
}

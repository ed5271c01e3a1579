/** The median of each row's frame. A Fenwick tree counts the frame's values by their rank in the partition. */

import { isValid } from "../../columnar/validity.ts";
import type { FixedVector } from "../../columnar/vector.ts";
import type { Value } from "../../expr/types.ts";
import { medianOf } from "../aggregate/statistics.ts";
import type { Partitions, Spans } from "./partitions.ts";

export function movingMedians(
  { values, validity }: FixedVector,
  { rows, starts }: Partitions,
  { from, to }: Spans,
): Value[] {
  const medians = new Array<Value>(rows.length).fill(null);
  for (let i = 1; i < starts.length; i++) {
    const start = starts[i - 1];
    const present = rows.subarray(start, starts[i]).filter((row) => isValid(validity, row));
    const sorted = Float64Array.from(present, (row) => values[row] as number).sort();
    const counts = new RankCounts(sorted);
    const change = (position: number, by: 1 | -1): void => {
      if (isValid(validity, rows[position])) counts.add(values[rows[position]] as number, by);
    };
    for (let position = start, low = start, high = start; position < starts[i]; position++) {
      while (high < to[position]) change(high++, 1);
      while (low > from[position]) change(--low, 1);
      while (high > to[position]) change(--high, -1);
      while (low < from[position]) change(low++, -1);
      medians[rows[position]] = medianOf(counts.total, (rank) => counts.valueAt(rank));
    }
  }
  return medians;
}

class RankCounts {
  total = 0;
  readonly #sorted: Float64Array;
  readonly #tree: Int32Array;

  constructor(sorted: Float64Array) {
    this.#sorted = sorted;
    this.#tree = new Int32Array(sorted.length + 1);
  }

  add(value: number, by: 1 | -1): void {
    const sorted = this.#sorted;
    let low = 0;
    for (let high = sorted.length - 1; low < high; ) {
      const middle = (low + high) >>> 1;
      if (sorted[middle] < value || Number.isNaN(value)) low = middle + 1;
      else high = middle;
    }
    for (let node = low + 1; node <= sorted.length; node += node & -node) this.#tree[node] += by;
    this.total += by;
  }

  valueAt(rank: number): number {
    let node = 0;
    let remaining = rank;
    for (let step = 2 ** (31 - Math.clz32(this.#sorted.length)); step >= 1; step /= 2) {
      if (node + step >= this.#tree.length || this.#tree[node + step] > remaining) continue;
      node += step;
      remaining -= this.#tree[node];
    }
    return this.#sorted[node];
  }
}

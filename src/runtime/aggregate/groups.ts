/** The hash table of one aggregation. Groups come out in order of first appearance. */

import { concatBatches } from "../../columnar/concat.ts";
import { gatherBatch } from "../../columnar/gather.ts";
import { heapOverheadOf } from "../../columnar/heap.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import { BATCH_ROWS, type FixedVector, sizeOfBatch } from "../../columnar/vector.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { firstRows, KeyTable } from "../hash/table.ts";
import { Feed } from "./feed.ts";

/** Groups that came with large values stay in the short batches that they came in. */
const MAX_COALESCED_BYTES = 64 * 1024 * 1024;

/** Joins neighbours while they fit in a batch, since a batch of input may have brought only one new group. */
function* coalesced(parts: readonly Batch[], maxRows: number): Generator<Batch> {
  for (let start = 0, end = 0; start < parts.length; start = end) {
    let rows = parts[end++].length;
    while (end < parts.length && rows + parts[end].length <= maxRows) rows += parts[end++].length;
    yield concatBatches(parts.slice(start, end), parts[start].columns);
  }
}

export class Groups {
  /** What the keys hold of the heap. */
  heapBytes = 0;
  readonly #table: KeyTable;
  readonly #feeds: readonly Feed[];
  readonly #keys: Batch[];
  #keyBytes = 0;

  constructor(keyCount: number, aggregations: readonly Aggregation[]) {
    this.#table = new KeyTable(keyCount);
    this.#feeds = aggregations.map((aggregation) => new Feed(aggregation, keyCount > 0));
    this.#keys = keyCount > 0 ? [] : [{ length: 1, columns: [] }];
    this.#reserve();
  }

  get bytes(): number {
    return this.#feeds.reduce((sum, { bytes }) => sum + bytes, this.#table.bytes + this.#keyBytes);
  }

  #reserve(): void {
    for (const { accumulator } of this.#feeds) accumulator.reserve(this.#table.size);
  }

  /** `args` has the argument of each aggregation, or nothing for `count(*)`. */
  add(keys: Batch, args: readonly (ColumnVector | undefined)[]): void {
    const ids = this.#idsOf(keys);
    for (const [i, feed] of this.#feeds.entries()) feed.add(ids, args[i]);
  }

  /** Takes in the partial results of another table. */
  merge({ length, columns }: Batch): void {
    const keyCount = columns.length - this.#feeds.length;
    const ids = this.#idsOf({ length, columns: columns.slice(0, keyCount) });
    for (const [i, feed] of this.#feeds.entries()) {
      if (feed.accumulator.merge) feed.accumulator.merge(ids, columns[keyCount + i] as FixedVector);
      else feed.add(ids, columns[keyCount + i]);
    }
  }

  #idsOf(keys: Batch): Int32Array {
    const before = this.#table.size;
    const ids = this.#table.add(keys);
    if (this.#table.size > before) {
      const added = gatherBatch(keys, firstRows(ids, before, this.#table.size));
      this.#keys.push(added);
      this.#keyBytes += sizeOfBatch(added);
      this.heapBytes += heapOverheadOf(added.columns);
      this.#reserve();
    }
    return ids;
  }

  /** The keys, and then the aggregations. It can be read once. */
  *results(isPartial = false): Generator<Batch> {
    const maxRows = Math.min(BATCH_ROWS, (this.#table.size * MAX_COALESCED_BYTES) / (this.bytes || 1));
    let start = 0;
    for (const { length, columns } of coalesced(this.#keys.splice(0), maxRows)) {
      const finished = this.#feeds.map(({ accumulator }) =>
        isPartial && accumulator.state
          ? accumulator.state(start, start + length)
          : accumulator.finish(start, start + length),
      );
      yield { length, columns: columns.concat(finished) };
      start += length;
    }
  }
}

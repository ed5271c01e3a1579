/** `Sort` and `TopK`. */

import { concatBatches } from "../../columnar/concat.ts";
import { gatherBatch, piecesOf } from "../../columnar/gather.ts";
import { heapOverheadOf } from "../../columnar/heap.ts";
import { BATCH_ROWS, type Batch, sizeOfBatch } from "../../columnar/vector.ts";
import type { Expr } from "../../expr/expr.ts";
import type { Search, Sort, SortKey, TopK } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches, Execution } from "../execution.ts";
import { compileProjection } from "../expr/index.ts";
import type { Digits } from "./digits.ts";
import { digitsIn, MIN_LARGE_SORT, sortedRanges } from "./large.ts";
import { rowsBefore, SORT_BYTES_PER_ROW, sortedRows } from "./order.ts";

/** Fewer rows than this are not worth sorting just to drop some. */
const MIN_SURPLUS = 1024;

/** Unless they take this much. */
const MIN_SURPLUS_BYTES = 8 * 1024 * 1024;

/**
 * The first `k` rows in order. Whenever it holds twice that many it keeps the best `k`, and from then on lets in only
 * rows that beat the last of them. A row that ties with it came later, and so loses.
 */
export async function* firstInOrder(
  node: Sort | TopK | Search,
  keys: readonly SortKey[],
  k: number,
  source: Batches | readonly Batch[],
  execution: Execution,
): AsyncGenerator<Batch> {
  if (k === 0) return;
  const input = outputOf(node.input);
  // A computed key is carried as one more column.
  const carried: Expr[] = [...input];
  const places = keys.map(({ expr, ...order }) => {
    const place = expr.kind === "Column" ? input.findIndex(({ id }) => id === expr.id) : -1;
    return { ...order, place: place >= 0 ? place : carried.push(expr) - 1 };
  });
  const project = compileProjection(carried, input, execution);
  function* withKeys(whole: Batch): Generator<Batch> {
    for (const piece of piecesOf(whole)) for (const { output } of project(piece)) yield output;
  }
  const keysIn = (batch: Batch): Digits[] => digitsIn(batch, places);

  let parts: Batch[] = [];
  let rows = 0;
  let bytes = 0;
  let heapBytes = 0;
  let bound: Digits[] | undefined;
  const hold = (batch: Batch): void => {
    parts.push(batch);
    rows += batch.length;
    bytes += sizeOfBatch(batch) + SORT_BYTES_PER_ROW * batch.length;
    heapBytes += heapOverheadOf(batch.columns);
    execution.memory.hold(node, bytes, heapBytes);
  };
  const sortHeld = async (): Promise<[Batch, Uint32Array]> => {
    const all = concatBatches(parts, carried);
    [parts, rows, bytes, heapBytes] = [[], 0, 0, 0];
    return [all, await sortedRows(keysIn(all), all.length, k, execution)];
  };

  try {
    for await (const whole of source) {
      for (const batch of withKeys(whole)) {
        const entering = bound ? rowsBefore(keysIn(batch), batch.length, bound, k - 1) : null;
        if (entering?.length === 0) continue;
        hold(gatherBatch(batch, entering));
        if (rows < 2 * k || (rows < k + MIN_SURPLUS && bytes < MIN_SURPLUS_BYTES)) continue;
        const best = gatherBatch(...(await sortHeld()));
        hold(best);
        bound = keysIn(best);
      }
    }
    if (rows === 0) return;
    const isLarge = rows >= MIN_LARGE_SORT && rows <= k;
    const ranges = isLarge ? sortedRanges(parts, places, execution.owner) : [await sortHeld()];
    for await (const [{ length, columns }, order] of ranges) {
      const output = { length, columns: columns.slice(0, input.length) };
      for (let start = 0; start < order.length; start += BATCH_ROWS)
        yield gatherBatch(output, order.subarray(start, start + BATCH_ROWS));
    }
  } finally {
    execution.memory.hold(node, 0);
  }
}

export const sortBatches = (node: Sort, execution: Execution): Batches =>
  firstInOrder(node, node.keys, Number.POSITIVE_INFINITY, execution.batches(node.input), execution);

export const topKBatches = (node: TopK, execution: Execution): Batches =>
  firstInOrder(node, node.keys, node.k, execution.batches(node.input), execution);

/** How much memory a statement may hold. */

import { totalmem } from "node:os";
import { heapOverheadOf } from "../columnar/heap.ts";
import { type Batch, sizeOfBatch } from "../columnar/vector.ts";
import { describe, RowlessError } from "../common/errors.ts";
import { grouped } from "../common/source.ts";
import type { Batches } from "../runtime/execution.ts";
import { checkHeapHeld } from "../runtime/memory.ts";
import { MaskCache } from "../runtime/reuse/cache.ts";

const MB = 1024 * 1024;

/** Half, since tables in memory and garbage not yet collected are outside the budget. A container's limit counts. */
const DEFAULT = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2;

export function budgetInBytes(): number {
  const typed = process.env.ROWLESS_MEMORY_MB;
  if (!typed) return DEFAULT;
  if (Number(typed) > 0) return Number(typed) * MB;
  throw new RowlessError("usage", `ROWLESS_MEMORY_MB must be a number of megabytes, not ${describe(typed)}`);
}

/** All of a stream at once. `instead` is what to do if that is too much. */
export async function collect(batches: Batches, instead: string): Promise<Batch[]> {
  const all: Batch[] = [];
  const budget = budgetInBytes();
  let size = 0;
  let heapBytes = 0;
  for await (const batch of batches) {
    all.push(batch);
    size += sizeOfBatch(batch);
    heapBytes += heapOverheadOf(batch.columns);
    checkHeapHeld("the result", heapBytes);
    if (size <= budget) continue;
    const message = `the result outgrew the memory budget of ${grouped(Math.round(budget / MB))} MB`;
    throw new RowlessError("limit", message, { hint: `${instead}, or raise ROWLESS_MEMORY_MB` });
  }
  return all;
}

/** An index is searched in memory, so one that the budget cannot hold is of no use. */
export function reserveForIndex(bytes: number): void {
  if (bytes <= budgetInBytes()) return;
  const megabytes = grouped(Math.ceil(bytes / MB));
  throw new RowlessError("limit", `the index needs ${megabytes} MB, which is over the memory budget`, {
    hint: "raise ROWLESS_MEMORY_MB",
  });
}

const MAX_KEPT_MASKS = 256 * MB;

export const newMaskCache = (): MaskCache => new MaskCache(() => Math.min(MAX_KEPT_MASKS, budgetInBytes() / 8));

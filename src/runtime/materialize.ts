import { concatBatches } from "../columnar/concat.ts";
import { heapOverheadOf } from "../columnar/heap.ts";
import { type Batch, sizeOfBatch } from "../columnar/vector.ts";
import type { Plan } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Execution } from "./execution.ts";

/** All the batches of a plan. They count toward the budget in the name of `holder`, which must let go of them. */
export async function collectBatches(plan: Plan, holder: Plan, execution: Execution): Promise<Batch[]> {
  const parts: Batch[] = [];
  let bytes = 0;
  let heapBytes = 0;
  for await (const batch of execution.batches(plan)) {
    parts.push(batch);
    bytes += sizeOfBatch(batch);
    heapBytes += heapOverheadOf(batch.columns);
    execution.memory.hold(holder, bytes, heapBytes);
  }
  return parts;
}

/** As `collectBatches`, joined into one batch. */
export const materialize = async (plan: Plan, holder: Plan, execution: Execution): Promise<Batch> =>
  concatBatches(await collectBatches(plan, holder, execution), outputOf(plan));

import { gather, gatherBatch } from "../columnar/gather.ts";
import { isValid } from "../columnar/validity.ts";
import { BATCH_ROWS, type Batch, type ListVector, sizeOfBatch } from "../columnar/vector.ts";
import type { Explode } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Batches, Execution } from "./execution.ts";
import { compileVector } from "./expr/index.ts";

/** Each row that is given repeats all of its input row, so long rows make short batches. */
const MAX_BATCH_BYTES = 2 ** 24;

function* explodedBatches(batch: Batch, { offsets, items, validity }: ListVector): Generator<Batch> {
  const bytesPerElement = sizeOfBatch(batch) / (batch.length + offsets[batch.length] - offsets[0]);
  let rows: number[] = [];
  let elements: number[] = [];
  let bytes = 0;
  const flush = (): Batch => {
    const { length, columns } = gatherBatch(batch, Uint32Array.from(rows));
    const column = gather(items, Uint32Array.from(elements));
    [rows, elements, bytes] = [[], [], 0];
    return { length, columns: [...columns, column] };
  };
  for (let row = 0; row < batch.length; row++) {
    if (!isValid(validity, row)) continue;
    for (let at = offsets[row]; at < offsets[row + 1]; at++) {
      rows.push(row);
      elements.push(at);
      bytes += bytesPerElement * (1 + offsets[row + 1] - offsets[row]);
      if (rows.length === BATCH_ROWS || bytes > MAX_BATCH_BYTES) yield flush();
    }
  }
  if (rows.length > 0) yield flush();
}

export async function* explodeBatches(node: Explode, execution: Execution): Batches {
  const arraysOf = compileVector(node.array, outputOf(node.input), execution);
  for await (const batch of execution.batches(node.input))
    for (const part of explodedBatches(batch, arraysOf(batch) as ListVector)) {
      yield part;
      await execution.pause();
    }
}

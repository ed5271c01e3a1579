import { gatherBatch } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import { type Batch, type FixedVector, wordsOf } from "../../columnar/vector.ts";
import type { MaskFilter } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Execution } from "../execution.ts";

/** A null address is dropped whatever the mask's mode, as `IN` and `NOT IN` drop it. */
export async function* maskFilterBatches(node: MaskFilter, execution: Execution): AsyncGenerator<Batch> {
  const position = outputOf(node.input).findIndex(({ id }) => id === node.address.id);
  const selects = execution.masks.testHalves(node.mask);
  for await (const batch of execution.batches(node.input)) {
    const { values, validity, length } = batch.columns[position] as FixedVector;
    const words = wordsOf(values);
    const rows = new Uint32Array(length);
    let count = 0;
    for (let i = 0; i < length; i++)
      if (isValid(validity, i) && selects(words[2 * i + 1] >>> 0, words[2 * i] >>> 0)) rows[count++] = i;
    if (count > 0) yield count === length ? batch : gatherBatch(batch, rows.subarray(0, count));
  }
}

/** Parts that streaming operators share. */
import { sliceBatch } from "../batch/gather.ts";
import type { Row } from "../batch/values.ts";
import type { Batch } from "../batch/vector.ts";
import { RowlessError } from "../errors.ts";

export interface Attempt<T> {
  /** For the rows ahead of the first that fails, or for all. Undefined if the first row fails. */
  readonly result: T | undefined;
  readonly failure: RowlessError | undefined;
}

function attempt<T>(work: (count: number) => T, count: number): Attempt<T> {
  try {
    return { result: work(count), failure: undefined };
  } catch (error) {
    if (error instanceof RowlessError) return { result: undefined, failure: error };
    throw error;
  }
}

/** Does `work` on the first `count` rows for the greatest count that succeeds, found by halving. It must be pure. */
export function longestSuccess<T>(length: number, work: (count: number) => T): Attempt<T> {
  let { result, failure } = attempt(work, length);
  for (let good = 0, bad = length; failure && bad - good > 1; ) {
    const middle = (good + bad) >>> 1;
    const tried = attempt(work, middle);
    if (tried.failure) [bad, failure] = [middle, tried.failure];
    else [good, result] = [middle, tried.result];
  }
  return { result, failure };
}

/** Changes each batch of a stream, under the contract of `Batches`. */
export async function* mapBatches(input: AsyncIterable<Batch>, change: (batch: Batch) => Batch): AsyncGenerator<Batch> {
  for await (const batch of input) {
    const { result, failure } = longestSuccess(batch.length, (count) => change(sliceBatch(batch, 0, count)));
    if (result && result.length > 0) yield result;
    if (failure) throw failure;
  }
}

/** Changes each row, or drops it where `change` gives undefined, under the same contract. No row is tried twice. */
export async function* mapRows<Given>(
  input: AsyncIterable<readonly Given[]> | Iterable<readonly Given[]>,
  change: (row: Given) => Row | undefined,
): AsyncGenerator<readonly Row[]> {
  for await (const run of input) {
    const rows: Row[] = [];
    const { failure } = attempt((count) => {
      for (let i = 0; i < count; i++) {
        const row = change(run[i]);
        if (row !== undefined) rows.push(row);
      }
    }, run.length);
    if (rows.length > 0) yield rows;
    if (failure) throw failure;
  }
}

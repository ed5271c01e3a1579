/** The sink of `TopK`, which keeps the best rows of each piece. */
import { copyOfBatches } from "../../columnar/concat.ts";
import type { Frame } from "../../columnar/frame.ts";
import { gatherBatch } from "../../columnar/gather.ts";
import { type Batch, batchOfColumn, type ColumnVector, exactSizeOfBatch } from "../../columnar/vector.ts";
import { sortKernels } from "../../columnar/wasm/generated/sort.ts";
import type { Region } from "../../common/memory/region.ts";
import { allocate, inRegion, withKernels } from "../../common/memory/scratch.ts";
import type { Context, Sink, StepKind } from "../execution.ts";
import { type Chunk, ChunkSink, type Holder } from "./chunks.ts";
import { describeKeys, type KeyColumn, prefixesOf } from "./keys.ts";
import { sortedRows } from "./order.ts";
import { joined } from "./ranges.ts";

/**
 * What all threads know of the k-th best row so far: one word that summarizes its first key. A row whose word is greater
 * has k rows strictly ahead of it, wherever they lie, so dropping it never changes the result. It is plain data.
 */
export interface Threshold {
  readonly key: KeyColumn;
  readonly word: BigUint64Array;
}

const NO_THRESHOLD = 2n ** 64n - 1n;

export const newThreshold = (key: KeyColumn): Threshold => ({
  key: { ...key, place: 0 },
  word: new BigUint64Array(new SharedArrayBuffer(8)).fill(NO_THRESHOLD),
});

export const isTightened = ({ word }: Threshold): boolean => Atomics.load(word, 0) < NO_THRESHOLD;

/** Lowers the threshold to `row` of the first key's `values`, which has k - 1 rows ahead of it or tied with it. */
export function tightenThreshold({ key, word }: Threshold, values: ColumnVector, row: number): void {
  const batch = gatherBatch(batchOfColumn(values), Uint32Array.of(row));
  const prefix = withKernels(() => sortKernels().keyPrefix(describeKeys(batch, [key]), 0));
  const wanted = BigInt.asUintN(64, prefix);
  for (let seen = Atomics.load(word, 0); wanted < seen; seen = Atomics.load(word, 0))
    Atomics.compareExchange(word, 0, seen, wanted);
}

/** A row that later rows must come strictly before. */
interface Bound {
  readonly keys: number;
  readonly row: number;
}

function rowsEntering(batch: Batch, keys: readonly KeyColumn[], { word }: Threshold, bound?: Bound): Uint32Array {
  const rows = allocate(Uint32Array, batch.length);
  const described = describeKeys(batch, keys);
  const count = sortKernels().rowsBefore(
    described,
    keys.length,
    prefixesOf(described, batch.length),
    batch.length,
    Atomics.load(word, 0),
    bound?.keys ?? 0,
    bound?.row ?? 0,
    rows.byteOffset,
  );
  return rows.subarray(0, count);
}

interface TopKSpec {
  readonly keys: readonly KeyColumn[];
  readonly k: number;
  readonly threshold: Threshold;
  readonly holder: Holder;
}

/** Fewer rows than this are not worth sorting just to drop some. */
export const MIN_SURPLUS = 1024;

/** Whenever it holds twice `k` rows it keeps the best `k`. A row that ties with the last of them came later, and loses. */
class TopKSink extends ChunkSink {
  readonly #spec: TopKSpec;
  #spare: Region;
  #bound: Bound | undefined;

  constructor(spec: TopKSpec, context: Context) {
    super(spec.holder, context.scratch(), context.execution);
    this.#spec = spec;
    this.#spare = context.scratch();
  }

  override add(frame: Frame): void {
    const { keys, k, threshold } = this.#spec;
    const columns: ColumnVector[] = [];
    const { length } = frame;
    for (const { place } of keys) [columns[place]] = joined([{ length, columns: [frame.column(place)] }]).columns;
    const batch = { length, columns };
    const rows = rowsEntering(batch, keys, threshold, this.#bound);
    // Of many rows that enter at once, only the frame's own best are worth copying.
    const isCrowd = rows.length > 2 * k && 4 * rows.length > frame.length;
    if (isCrowd) super.add(frame.pick(sortedRows(batch, { keys, wanted: k })));
    else if (rows.length > 0) super.add(frame.narrow(rows));
    if (isCrowd && !this.#bound && frame.length >= MIN_SURPLUS) this.#keepBest();
    if (this.rows >= Math.max(2 * k, k + MIN_SURPLUS) || (this.rows >= 2 * k && this.isFull)) this.#keepBest();
  }

  override take(): Chunk | undefined {
    if (this.rows > this.#spec.k) this.#keepBest();
    this.#bound = undefined;
    return super.take();
  }

  #keepBest(): void {
    const { keys, k, threshold } = this.#spec;
    inRegion(this.#spare, () => {
      const all = copyOfBatches(this.held);
      const best = gatherBatch(all, sortedRows(all, { keys, wanted: k }));
      [this.held, this.rows, this.bytes] = [[best], k, exactSizeOfBatch(best)];
      this.#bound = { keys: describeKeys(best, keys), row: k - 1 };
      tightenThreshold(threshold, best.columns[keys[0].place], k - 1);
    });
    this.region.rewind();
    [this.region, this.#spare] = [this.#spare, this.region];
  }
}

export const TOP_K: StepKind<TopKSpec, Sink<Chunk>> = {
  name: "top-k",
  start: (spec, context) => new TopKSink(spec, context),
};

/** Drops, without sorting, the rows of a `GroupTopK` that `k` others of their partition beat on the first sort key. */

import { FRAME_ROWS } from "../../columnar/frame.ts";
import { gatherBatch, piecesOf } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { groupTopKKernels } from "../../columnar/wasm/generated/group-top-k.ts";
import { totalLength } from "../../common/lists.ts";
import type { Region } from "../../common/memory/region.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import { containsType } from "../../expr/types.ts";
import type { GroupTopK } from "../../plan/operators.ts";
import { GrowingBuffer } from "../hash/buffers.ts";
import { KeyHashTable } from "../hash/key-hash-table.ts";
import { batchesIn, type Chunk, type ChunkStore, chunkOf } from "../sort/chunks.ts";
import { describeKeys, type KeyColumn, prefixesOf } from "../sort/keys.ts";
import { columnsAt } from "../sort/ranges.ts";

/** A row is inserted into a list of `k`, which is quick only if that is short. */
const MAX_K = 32;

/** Fewer rows are sorted as quickly as they are sifted. */
const MIN_ROWS = 2 ** 12;
/** Past either of these, sorting on all threads does better, and the table could not grow within one turn. */
const MAX_PARTITIONS = 2 ** 19;
const MAX_TABLE_BYTES = 2 ** 25;
/** The most of the budget that the table may take. */
const SHARE_OF_BUDGET = 1 / 16;

/** Where the held rows have their keys. */
export interface RankedColumns {
  readonly partitionBy: readonly number[];
  readonly firstKey: KeyColumn | undefined;
}

class BestOfPartitions {
  readonly #node: GroupTopK;
  readonly #partitionBy: readonly number[];
  readonly #key: KeyColumn;
  readonly #table: KeyHashTable;
  readonly #lists: GrowingBuffer;

  constructor(node: GroupTopK, partitionBy: readonly number[], key: KeyColumn, { execution }: ChunkStore) {
    const account = execution.memory.account(node.kind);
    const types = node.partitionBy.map(({ type }) => type);
    this.#node = node;
    this.#partitionBy = partitionBy;
    this.#key = key;
    this.#table = new KeyHashTable(types, account);
    this.#lists = new GrowingBuffer(account);
  }

  get size(): number {
    return this.#table.size;
  }

  get bytes(): number {
    return this.#table.bytes + this.#lists.bytes;
  }

  add(batch: Batch): void {
    const { k, ranking } = this.#node;
    const ids = this.#table.add(columnsAt(batch, this.#partitionBy));
    this.#lists.reserveZeroed(8 * k * this.size);
    groupTopKKernels().noteBest(...this.#operands(batch, ids), Number(ranking === "dense_rank"));
  }

  /** The rows of an added batch that may be among the first `k` of their partitions. */
  contenders(batch: Batch): Batch {
    const ids = this.#table.find(columnsAt(batch, this.#partitionBy));
    const rows = allocate(Uint32Array, batch.length);
    const count = groupTopKKernels().listContenders(...this.#operands(batch, ids), rows.byteOffset);
    return gatherBatch(batch, rows.subarray(0, count));
  }

  free(): void {
    this.#table.free();
    this.#lists.free();
  }

  #operands(batch: Batch, ids: Int32Array): [prefixes: number, ids: number, count: number, lists: number, k: number] {
    const prefixes = prefixesOf(describeKeys(batch, [this.#key]), batch.length);
    return [prefixes, ids.byteOffset, batch.length, this.#lists.address, this.#node.k];
  }
}

/** Adds all the rows, unless there turn out to be too many partitions. */
async function addAll(
  best: BestOfPartitions,
  chunks: readonly Chunk[],
  scratch: Region,
  { execution }: ChunkStore,
): Promise<boolean> {
  const maxBytes = Math.min(MAX_TABLE_BYTES, SHARE_OF_BUDGET * execution.memory.limit);
  for (const { batch } of chunks)
    for (const piece of piecesOf(batch, FRAME_ROWS)) {
      inRegion(scratch, () => best.add(piece));
      scratch.rewind();
      if (best.size > MAX_PARTITIONS || best.bytes > maxBytes) return false;
      await execution.pause();
    }
  return true;
}

/** Chunks that have every row of the result, in the same order. Those that they replace are freed. */
export async function contendersOf(
  chunks: readonly Chunk[],
  node: GroupTopK,
  { partitionBy, firstKey }: RankedColumns,
  store: ChunkStore,
): Promise<readonly Chunk[]> {
  const { holder, execution } = store;
  const rows = totalLength(batchesIn(chunks));
  const isOpaque = node.partitionBy.some(({ type }) => containsType(type, ({ kind }) => kind === "opaque"));
  if (!firstKey || isOpaque || node.k < 1 || node.k > MAX_K || rows < MIN_ROWS) return chunks;
  const best = new BestOfPartitions(node, partitionBy, firstKey, store);
  const scratch = execution.memory.scratch();
  try {
    if (!(await addAll(best, chunks, scratch, store)) || 2 * node.k * best.size > rows) return chunks;
    const kept: Chunk[] = [];
    for (const chunk of chunks) {
      const batch = inRegion(scratch, () => best.contenders(chunk.batch));
      if (batch.length > 0) kept.push(store.add(chunkOf([batch], holder, execution)));
      scratch.rewind();
      store.free([chunk]);
      await execution.pause();
    }
    return kept;
  } finally {
    best.free();
    scratch.free();
  }
}

/** The second phase of an aggregation: what the pieces made is merged, in their order. */
import { sliceBatch } from "../../columnar/gather.ts";
import { type Account, freeBlocks } from "../../common/memory/account.ts";
import type { Region } from "../../common/memory/region.ts";
import { type Execution, type Piece, step } from "../execution.ts";
import { runPieces } from "../pipeline/computing.ts";
import { GroupTable, type Layout, runInScratch } from "./group-table.ts";
import {
  CHUNK_ROWS,
  type Chunk,
  MERGE_PARTITION,
  PARTITIONS,
  type PartitionWork,
  partitionTable,
  rowsIn,
} from "./partitions.ts";
import type { Grouped } from "./sink.ts";

/** Chunks are merged whenever they take this much, or this share of the budget, so that memory stays level. */
const MAX_WAVE_BYTES = 2 ** 26;
const WAVE_SHARE = 1 / 8;

/** Merging a row is as much work as reading this many. */
const ROW_WEIGHT = 4;

/** Neither a median nor the growth of a hash table can pause, so a worker does them for a table that is larger. */
const MAX_BYTES_ON_MAIN_THREAD = 2 ** 23;

/** Tables are merged on the main thread, and chunks by partition on all threads. */
export class Merger {
  readonly layout: Layout;
  readonly #account: Account;
  readonly #scratch: Region;
  readonly #execution: Execution;
  /** The tables that came since the last chunk. */
  #recent: GroupTable | undefined;
  #chunks: Chunk[] = [];
  readonly #partitions: GroupTable[] = [];

  constructor(layout: Layout, account: Account, scratch: Region, execution: Execution) {
    this.layout = layout;
    this.#account = account;
    this.#scratch = scratch;
    this.#execution = execution;
  }

  async add(grouped: Grouped): Promise<void> {
    if (grouped instanceof GroupTable) {
      if (this.#recent && this.#recent.size >= CHUNK_ROWS && grouped.size > 0) {
        if (this.#recent.staysDirectWith(grouped)) await this.#run(this.#recent.makeRoomFor(grouped));
        else await this.#partitionRecent();
      }
      if (this.#recent) await this.#run(this.#recent.merge(grouped));
      else this.#recent = grouped;
      if (this.#recent.size >= CHUNK_ROWS && !this.#recent.isDirect) await this.#partitionRecent();
    } else if (grouped.length > 0) {
      await this.#partitionRecent();
      this.#chunks.push(...grouped);
    }
    const bytes = this.#chunks.flatMap(({ blocks }) => blocks).reduce((sum, block) => sum + block.bytes, 0);
    if (bytes >= Math.min(MAX_WAVE_BYTES, WAVE_SHARE * this.#account.limit)) await this.#mergeChunks();
  }

  /** Whether it has that many groups. The number must be too small for a sink to partition its groups. */
  hasAtLeast(groups: number): boolean {
    return this.#chunks.length > 0 || this.#partitions.length > 0 || (this.#recent?.size ?? 0) >= groups;
  }

  /** The sealed tables, which have each group once. Nothing can be added afterwards. */
  async tables(): Promise<readonly GroupTable[]> {
    if (this.#chunks.length > 0 || this.#partitions.length > 0) {
      await this.#partitionRecent();
      await this.#mergeChunks();
    } else this.#recent ??= new GroupTable(this.layout, this.#account);
    const tables = this.#recent ? [this.#recent] : this.#partitions;
    for (const table of tables) await this.#run(table.seal());
    return tables;
  }

  /** The tables, ready to give their results. Call it after `tables`, whose return value it invalidates. */
  async finished(): Promise<readonly GroupTable[]> {
    const tables = this.#recent ? [this.#recent] : this.#partitions;
    const hasMedian = this.layout.accumulators.some(({ kind }) => kind === "median");
    if (hasMedian && tables.some(({ bytes }) => bytes > MAX_BYTES_ON_MAIN_THREAD)) {
      const work = tables.map((table) => ({ table, slices: [], finishes: true }));
      await this.#replaceTables(work);
      return this.#partitions;
    }
    for (const table of tables) await this.#run(table.finish());
    return tables;
  }

  free(): void {
    freeBlocks(this.#chunks.splice(0).flatMap(({ blocks }) => blocks));
    this.#recent?.free();
    for (const table of this.#partitions.splice(0)) table.free();
    this.#recent = undefined;
  }

  #run(work: Iterator<void>): Promise<void> {
    return runInScratch(work, this.#scratch, this.#execution);
  }

  async #partitionRecent(): Promise<void> {
    if (this.#recent) await this.#run(partitionTable(this.#recent, this.#account, this.#chunks));
    this.#recent = undefined;
  }

  async #mergeChunks(): Promise<void> {
    const chunks = this.#chunks;
    if (chunks.length === 0) return;
    const work = Array.from({ length: PARTITIONS }, (_, i) => ({
      table: this.#partitions.at(i),
      slices: chunks.map(({ rows, starts, feed }) => ({ rows: sliceBatch(rows, starts[i], starts[i + 1]), feed })),
    }));
    await this.#replaceTables(work);
    freeBlocks(chunks.splice(0).flatMap(({ blocks }) => blocks));
  }

  /** Runs the work of every partition on the thread pool, and keeps the tables that come back. */
  async #replaceTables(work: readonly Omit<PartitionWork, "started">[]): Promise<void> {
    // These copies go stale once other threads change the tables. If that fails, the statement's end frees them.
    this.#partitions.length = 0;
    this.#recent = undefined;
    const started = new Int32Array(new SharedArrayBuffer(4 * work.length));
    const pieces = work.map((each, i): Piece<PartitionWork, GroupTable> => {
      const input = { ...each, started: started.subarray(i, i + 1) };
      return {
        input,
        rows: ROW_WEIGHT * rowsIn(input),
        mustLeaveMainThread: each.finishes || (each.table?.bytes ?? 0) > MAX_BYTES_ON_MAIN_THREAD,
        forWorker: () => input,
        finish: (table) => {
          this.#partitions[i] = table;
        },
      };
    });
    await runPieces(step(MERGE_PARTITION, { layout: this.layout, account: this.#account }, this.#execution), pieces);
  }
}

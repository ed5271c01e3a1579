/** The pieces of a scan. Where one ends depends neither on the number of threads nor on what is cached. */
import type { Region } from "../../common/memory/region.ts";
import { threadCount } from "../../common/threads/pool.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { FetchedRange } from "../../storage/table.ts";
import type { Execution, Piece } from "../execution.ts";
import { ColumnLease, type ColumnPlan, type DecodedColumn } from "../reuse/columns.ts";
import type { ScannedGroup } from "./joined-group.ts";
import type { CachedRowGroupTask } from "./kept-masks.ts";
import { countOfRows, isClustered } from "./packed-rows.ts";
import type { MayMatch } from "./prune.ts";
import { fieldOf, fieldsOfScan, storedAmong } from "./reader.ts";
import { rowGroupTasksOf } from "./scan.ts";
import type { RowGroupTask, RowsToCache } from "./scanner.ts";
import { isInLocalFile, type SerializedGroup, serializedGroup, serializedLocalGroup } from "./serialized-group.ts";

export interface SerializedTask extends Omit<RowGroupTask, "group"> {
  readonly group: RowGroupTask["group"] | SerializedGroup | Promise<SerializedGroup>;
  readonly plan: ColumnPlan;
}

export interface RowGroupResult {
  /** How many rows it gave. */
  readonly count: number;
  readonly rows: RowsToCache;
  readonly decoded: readonly DecodedColumn[];
}

/** A task as the main thread has it. */
interface Task extends RowGroupTask {
  readonly plan: ColumnPlan;
  readonly fetched?: Promise<FetchedRange[]> | undefined;
}

type ScanPiece = Piece<readonly SerializedTask[], readonly RowGroupResult[]>;

/** A piece takes row groups until it has this many rows, or groups. */
const PIECE_ROWS = 2 ** 16;
const PIECE_GROUPS = 64;
/** What a row counts for at the least, though a mask leaves it out: its page may have to be decompressed. */
const MASKED_ROW_COST = 1 / 4;

/** How many pieces of a remote table are fetched beyond those that have been asked for. */
const PIECES_AHEAD = 3;
/** The most that is fetched ahead of one row group, in bytes and as a share of the budget. */
const MAX_FETCHED_BYTES = 2 ** 26;
const MAX_FETCHED_SHARE = 1 / 64;
/** With a smaller share of its rows wanted, many of a row group's pages may not be. */
const SPARSE_SHARE = 1 / 128;

/** To copy fewer rows for another thread takes longer than to work on them. */
const MIN_COPIED_ROWS = 2 ** 12;

const MANY_FILES = 8;
/** Another thread must decode the footer of a file of small groups again. That repays only in a scan that lasts longer. */
const SHORT_SCAN_MS = 50;

/** The first pieces are smaller, so that a scan that stops early has opened few files. */
async function* inPieces(works: AsyncIterable<CachedRowGroupTask>): AsyncGenerator<CachedRowGroupTask[]> {
  const piece: CachedRowGroupTask[] = [];
  let rows = 0;
  let rowsBefore = 0;
  try {
    for await (const work of works) {
      piece.push(work);
      rows += Math.max(work.eligible, MASKED_ROW_COST * work.group.length);
      if (rows < Math.min(PIECE_ROWS, rowsBefore) && piece.length < PIECE_GROUPS && !work.group.members) continue;
      yield piece.splice(0);
      rowsBefore += rows;
      rows = 0;
    }
  } catch (error) {
    if (piece.length > 0) yield piece;
    throw error;
  }
  if (piece.length > 0) yield piece;
}

/** A scan's pieces. `return` must be called, even after the last piece, once no thread reads any of them. */
export class ScanPieces implements AsyncIterableIterator<ScanPiece> {
  readonly #execution: Execution;
  readonly #works: AsyncGenerator<CachedRowGroupTask[]>;
  readonly #lease: ColumnLease;
  /** The stored fields that are read with the refine, and without it. */
  readonly #allFields: readonly number[];
  readonly #unrefinedFields: readonly number[];
  readonly #isFiltered: boolean;
  readonly #filteredFields: readonly number[];
  /** A failure to make a piece waits for its turn among them. */
  readonly #ahead: Promise<ScanPiece | undefined>[] = [];
  /** Whether the last piece that was read gave enough of its rows to make fetching whole columns worth it. */
  #shouldFetchAhead = false;
  #isFetching = false;
  #hasEnded = false;
  #isClosed = false;
  readonly #start = performance.now();
  readonly #copies = new Set<Region>();
  /** Columns are read for other threads in order, as a compressed text needs. */
  #lastCopy: Promise<unknown> | undefined;

  constructor(scan: Scan, execution: Execution, isWanted?: MayMatch) {
    const runtimeFilters = execution.runtimeFilters.get(scan) ?? [];
    const { all, unfiltered, filtered } = fieldsOfScan(scan);
    const keys = runtimeFilters.flatMap(({ operand }) => columnsIn(operand).map((key) => fieldOf(scan.table, key)));
    const withKeys = (fields: readonly number[]): readonly number[] =>
      keys.length > 0 ? storedAmong([...fields, ...keys]) : fields;
    this.#allFields = withKeys(all);
    this.#unrefinedFields = withKeys(unfiltered);
    this.#filteredFields = withKeys(filtered);
    this.#execution = execution;
    this.#isFiltered = scan.refine !== null || runtimeFilters.length > 0;
    const joinBy = { read: this.#allFields, filtered: this.#filteredFields };
    const works = rowGroupTasksOf(scan, execution, { cutBy: this.#allFields[0], joinBy, isWanted });
    this.#works = inPieces(works);
    this.#lease = new ColumnLease(scan, scan.table, execution);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<ScanPiece>> {
    const value = await (this.#ahead.shift() ?? this.#nextPiece());
    while (value && this.#isFetching && this.#ahead.length < PIECES_AHEAD) {
      const piece = this.#nextPiece();
      piece.catch(() => {});
      this.#ahead.push(piece);
    }
    return value ? { value } : { done: true, value };
  }

  async return(): Promise<IteratorResult<ScanPiece>> {
    this.#isClosed = true;
    if (this.#lastCopy) await this.#lastCopy;
    this.#lease.release();
    for (const region of this.#copies) region.free();
    if (!this.#hasEnded) await this.#works.return(undefined);
    return { done: true, value: undefined };
  }

  async #nextPiece(): Promise<ScanPiece | undefined> {
    const next = await this.#works.next();
    this.#hasEnded = next.done === true;
    return next.done || this.#isClosed ? undefined : this.#pieceOf(next.value);
  }

  #pieceOf(works: readonly CachedRowGroupTask[]): ScanPiece {
    const loans = works.map((work) => this.#lease.borrow(work.group, this.#fieldsOf(work)));
    const tasks = works.map(({ fragment, group, rows, tested, shouldCache }, i): Task => {
      const task: Task = { fragment, group, rows, tested, shouldCache, plan: loans[i].plan };
      const fetched = this.#fetchAhead(task);
      return fetched ? { ...task, fetched } : task;
    });
    this.#isFetching = tasks.some(({ fetched }) => fetched);
    let copies: Region | undefined;
    const forWorker = (): Promise<SerializedTask[]> => {
      copies = this.#execution.memory.scratch();
      this.#copies.add(copies);
      const serialized = (this.#lastCopy ?? Promise.resolve()).then(() => this.#serialized(tasks, copies as Region));
      this.#lastCopy = serialized.catch(() => {});
      return serialized;
    };
    return {
      input: tasks.map((task) =>
        task.fetched ? { ...task, group: serializedGroup(task.group, [], task.fetched, undefined) } : task,
      ),
      rows: tasks.reduce((sum, task) => sum + this.#costOf(task), 0),
      isInMainMemory: !this.#isFiltered && tasks.every(({ group }) => group.resident),
      isReadForWorker: !tasks.every(
        (task) => task.group.resident || isInLocalFile(task.group) || this.#needsOnlyCache(task),
      ),
      forWorker: tasks.every((task) => this.#canRunOnWorker(task)) ? forWorker : undefined,
      finish: (findings) => {
        for (const [i, { rows, decoded }] of findings.entries()) {
          works[i].keep(rows);
          loans[i].finish(decoded);
        }
        const eligible = tasks.reduce((sum, { rows, group }) => sum + countOfRows(rows, group.length), 0);
        this.#shouldFetchAhead = findings.reduce((sum, { count }) => sum + count, 0) >= SPARSE_SHARE * eligible;
        if (copies && this.#copies.delete(copies)) copies.free();
      },
    };
  }

  /** The first piece is never fetched ahead, since a limit may end the scan there. */
  #fetchAhead(task: Task): Promise<FetchedRange[]> | undefined {
    const { group, rows, plan } = task;
    if (!this.#shouldFetchAhead || !group.origin || isInLocalFile(group) || this.#needsOnlyCache(task))
      return undefined;
    const leavesPages =
      countOfRows(rows, group.length) < SPARSE_SHARE * group.length || isClustered(rows, group.length);
    return group.paged?.fetchAhead?.({
      read: this.#uncached(task),
      filtered: this.#filteredFields,
      isSparse: plan.toCache.length === 0 && leavesPages,
      maxBytes: Math.min(MAX_FETCHED_BYTES, MAX_FETCHED_SHARE * this.#execution.memory.limit),
    });
  }

  #fieldsOf({ tested }: Pick<RowGroupTask, "tested">): readonly number[] {
    return tested === "all" ? this.#unrefinedFields : this.#allFields;
  }

  #uncached(task: Task): number[] {
    return this.#fieldsOf(task).filter((field) => !task.plan.cached.has(field));
  }

  /** Columns that need no decoding cost only the rows that are read. */
  #costOf(task: Task): number {
    const { group, rows } = task;
    return group.resident || this.#uncached(task).length === 0 ? countOfRows(rows, group.length) : group.length;
  }

  /** A filter needs the bounds of pages too, which decide the rows that it meets, and so the errors. */
  #needsOnlyCache(task: Task): boolean {
    return !(task.group.paged && this.#isFiltered) && this.#uncached(task).length === 0;
  }

  /** Columns that only this thread can read are copied for another if most of their rows are wanted. */
  #canRunOnWorker(task: Task): boolean {
    const { group, rows } = task;
    if (task.fetched || this.#needsOnlyCache(task)) return true;
    if (isInLocalFile(group)) return !this.#isTooFineForThreads(group);
    if (!group.resident && group.length < MIN_COPIED_ROWS) return false;
    return !group.paged && !this.#isFiltered && 2 * countOfRows(rows, group.length) >= group.length;
  }

  /** Another thread must open each small file again, which is half of the work. Two cores have no time to spare for that. */
  #isTooFineForThreads({ places }: ScannedGroup): boolean {
    if (!places || threadCount() > 2) return false;
    const files = new Set(places.map(({ fragment }) => fragment));
    return files.size >= MANY_FILES || performance.now() - this.#start < SHORT_SCAN_MS;
  }

  async #serialized(tasks: readonly Task[], copies: Region): Promise<SerializedTask[]> {
    const serialized: SerializedTask[] = [];
    for (const task of tasks) {
      const { fragment, rows, tested, shouldCache, plan } = task;
      let group: SerializedGroup;
      if (this.#needsOnlyCache(task))
        group = { offset: task.group.offset, length: task.group.length, places: task.group.places, columns: new Map() };
      else if (isInLocalFile(task.group)) group = serializedLocalGroup(task.group);
      else {
        group = await serializedGroup(task.group, this.#uncached(task), task.fetched, copies);
        await this.#execution.pause();
      }
      serialized.push({ fragment, group, rows, tested, shouldCache, plan });
    }
    return serialized;
  }
}

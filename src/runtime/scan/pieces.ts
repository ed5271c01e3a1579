/** The pieces of a scan. Where one ends depends neither on the number of threads nor on what is cached. */
import { copyOf } from "../../columnar/concat.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { asRowlessError, type RowlessError } from "../../common/errors.ts";
import type { Region } from "../../common/memory/region.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { columnsIn } from "../../expr/tree.ts";
import type { Scan } from "../../plan/operators.ts";
import type { GroupOrigin } from "../../storage/table.ts";
import type { Execution, Piece } from "../execution.ts";
import { ColumnLease, type ColumnPlan, type DecodedColumn } from "../reuse/columns.ts";
import { originKeyOf } from "../reuse/keys.ts";
import type { RecalledWork } from "./kept-masks.ts";
import { countOfRows } from "./packed-rows.ts";
import { fieldOf, storedAmong } from "./reader.ts";
import { workOf } from "./scan.ts";
import type { Findings, Work } from "./scanner.ts";

/** A row group as another thread finds it: in its file or, if it has no origin, in columns that come with it. */
export interface SerializedGroup {
  readonly offset: number;
  readonly length: number;
  readonly origin?: GroupOrigin & { readonly key: string };
  readonly columns?: ReadonlyMap<number, ColumnVector>;
  /** Why those columns could not be read. It is thrown in its turn. */
  readonly failure?: Pick<RowlessError, "code" | "message" | "hint">;
}

export interface GroupTask extends Omit<Work, "group"> {
  readonly group: Work["group"] | SerializedGroup;
  readonly plan: ColumnPlan;
}

export interface GroupFindings {
  readonly rows: Findings;
  readonly decoded: readonly DecodedColumn[];
}

/** A task as the main thread has it. */
type Task = Work & Pick<GroupTask, "plan">;

type ScanPiece = Piece<readonly GroupTask[], readonly GroupFindings[]>;

/** Small row groups are joined until a piece has this many rows, or groups. */
const PIECE_ROWS = 2 ** 16;
const PIECE_GROUPS = 64;

/** The first pieces are smaller, so that a scan that stops early has opened few files. */
async function* inPieces(works: AsyncIterable<RecalledWork>): AsyncGenerator<RecalledWork[]> {
  const piece: RecalledWork[] = [];
  let [rows, rowsBefore] = [0, 0];
  try {
    for await (const work of works) {
      piece.push(work);
      rows += work.group.length;
      if (rows < Math.min(PIECE_ROWS, rowsBefore) && piece.length < PIECE_GROUPS) continue;
      yield piece.splice(0);
      [rows, rowsBefore] = [0, rowsBefore + rows];
    }
  } catch (error) {
    if (piece.length > 0) yield piece;
    throw error;
  }
  if (piece.length > 0) yield piece;
}

/** Its `return` must be called, even after the last piece, once no thread reads any of them. */
export class ScanPieces implements AsyncIterableIterator<ScanPiece> {
  readonly #execution: Execution;
  readonly #works: AsyncGenerator<RecalledWork[]>;
  readonly #lease: ColumnLease;
  /** The stored fields that are read with the refine, and without it. */
  readonly #allFields: readonly number[];
  readonly #unrefinedFields: readonly number[];
  readonly #isFiltered: boolean;
  readonly #copies = new Set<Region>();
  /** Columns are read for other threads in order, as a compressed text needs. */
  #lastCopy: Promise<unknown> = Promise.resolve();

  constructor(scan: Scan, execution: Execution) {
    const keyMasks = execution.keyMasks.get(scan) ?? [];
    const unrefined = [...scan.columns, ...keyMasks.flatMap(({ operand }) => columnsIn(operand))];
    [this.#unrefinedFields, this.#allFields] = [
      unrefined,
      unrefined.concat(scan.refine ? columnsIn(scan.refine) : []),
    ].map((columns) => storedAmong(columns.map((column) => fieldOf(scan.table, column))));
    this.#execution = execution;
    this.#isFiltered = scan.refine !== null || keyMasks.length > 0;
    this.#works = inPieces(workOf(scan, execution, this.#allFields[0]));
    this.#lease = new ColumnLease(scan, scan.table, execution);
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  async next(): Promise<IteratorResult<ScanPiece>> {
    const next = await this.#works.next();
    return next.done ? next : { value: this.#pieceOf(next.value) };
  }

  async return(): Promise<IteratorResult<ScanPiece>> {
    await this.#lastCopy;
    this.#lease.release();
    for (const region of this.#copies) region.free();
    await this.#works.return(undefined);
    return { done: true, value: undefined };
  }

  #pieceOf(works: readonly RecalledWork[]): ScanPiece {
    const loans = works.map((work) => this.#lease.borrow(work.group, this.#fieldsOf(work)));
    const tasks = works.map(({ fragment, group, rows, tested, shouldCache }, i) => ({
      fragment,
      group,
      rows,
      tested,
      shouldCache,
      plan: loans[i].plan,
    }));
    let copies: Region | undefined;
    const forWorker = (): Promise<GroupTask[]> => {
      copies = this.#execution.memory.scratch();
      this.#copies.add(copies);
      const serialized = this.#lastCopy.then(() => this.#serialized(tasks, copies as Region));
      this.#lastCopy = serialized.catch(() => {});
      return serialized;
    };
    return {
      input: tasks,
      rows: tasks.reduce((sum, task) => sum + this.#costOf(task), 0),
      forWorker: tasks.every((task) => this.#canRunOnWorker(task)) ? forWorker : undefined,
      finish: (findings) => {
        for (const [i, { rows, decoded }] of findings.entries()) {
          works[i].keep(rows);
          loans[i].finish(decoded);
        }
        if (copies && this.#copies.delete(copies)) copies.free();
      },
    };
  }

  #fieldsOf({ tested }: Pick<Work, "tested">): readonly number[] {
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

  /** Columns that only this thread can read are copied for another if most of their rows are wanted. */
  #canRunOnWorker(task: Task): boolean {
    const { group, rows } = task;
    if (group.origin) return true;
    const isCached = this.#uncached(task).length === 0;
    // The bounds of pages decide which rows a filter meets, and so which errors.
    if (group.paged) return isCached && !this.#isFiltered;
    return isCached || (!this.#isFiltered && 2 * countOfRows(rows, group.length) >= group.length);
  }

  async #serialized(tasks: readonly Task[], copies: Region): Promise<GroupTask[]> {
    const serialized: GroupTask[] = [];
    for (const task of tasks) {
      const { offset, length, origin } = task.group;
      if (origin) {
        serialized.push({ ...task, group: { offset, length, origin: { ...origin, key: originKeyOf(origin) } } });
        continue;
      }
      const fields = this.#uncached(task);
      try {
        const vectors = fields.length > 0 ? await task.group.read(fields) : [];
        const columns = new Map(fields.map((field, i) => [field, inRegion(copies, () => copyOf([vectors[i]]))]));
        serialized.push({ ...task, group: { offset, length, columns } });
      } catch (error) {
        const { code, message, hint } = asRowlessError(error);
        return [...serialized, { ...task, group: { offset, length, failure: { code, message, hint } } }];
      }
      await this.#execution.pause();
    }
    return serialized;
  }
}

/** The inputs of a join: which of their columns it holds, and what it does when the held one proves far the larger. */
import { Frame } from "../../columnar/frame.ts";
import { vectorOf } from "../../columnar/values.ts";
import type { Batch } from "../../columnar/vector.ts";
import { allocateZeroed } from "../../common/memory/scratch.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { distinctColumnsIn, idsOf } from "../../expr/tree.ts";
import type { Plan } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import { mostRowsIn } from "../../storage/table.ts";
import { type Execution, type Operator, type Pipeline, type Segment, type StepKind, step } from "../execution.ts";
import { residentSegment } from "../pipeline/batches.ts";
import { batchesIn, type Chunk, type ChunkStore } from "../sort/chunks.ts";
import { JOIN_LIMITS } from "./limits.ts";

export interface Input {
  readonly columns: readonly Column[];
  pipeline(execution: Execution): Pipeline;
}

export const nullsFor = (columns: readonly Column[]): Batch => ({
  length: 1,
  columns: columns.map(({ type }) => vectorOf([null], type)),
});

interface RearrangeSpec {
  readonly nulls: Batch;
  /** Positions among the frame's columns and then those of `nulls`. */
  readonly positions: readonly number[];
}

export const REARRANGE: StepKind<RearrangeSpec, Operator> = {
  name: "rearrange",
  start: ({ nulls, positions }) => ({
    process(frame) {
      const rows = nulls.columns.length > 0 && allocateZeroed(Uint32Array, frame.length);
      return [(rows ? frame.beside(Frame.of(nulls, rows)) : frame).withColumns(positions)];
    },
  }),
};

/** Gives the columns `to` of rows that have the columns `from`, and nulls for those that they lack. One list is part of the other. */
export function rearranged(
  segment: Segment,
  from: readonly Column[],
  to: readonly Column[],
  execution: Execution,
): Segment {
  if (from.length === to.length) return segment;
  const present = idsOf(from);
  const lacking = to.filter(({ id }) => !present.has(id));
  const ids = [...from, ...lacking].map(({ id }) => id);
  const spec = { nulls: nullsFor(lacking), positions: to.map(({ id }) => ids.indexOf(id)) };
  const rearranging = step(REARRANGE, spec, execution, { exprs: to, onlyCopies: true });
  return { ...segment, operators: [...segment.operators, rearranging] };
}

/** A plan with all of its columns, of which those that `readers` do not name may be nulls. */
export const wholeInput = (plan: Plan, readers: readonly Expr[] | undefined): Input => ({
  columns: outputOf(plan),
  pipeline: (execution) => execution.pipeline(plan, readers),
});

/** An input without the columns that `readers` do not name, such as the keys of the joins beneath it. */
export function narrowed(input: Input, readers: readonly Expr[] | undefined): Input {
  if (!readers) return input;
  const named = idsOf(distinctColumnsIn(readers));
  const columns = input.columns.filter(({ id }) => named.has(id));
  if (columns.length === input.columns.length) return input;
  return {
    columns,
    async *pipeline(execution) {
      for await (const segment of input.pipeline(execution))
        yield rearranged(segment, input.columns, columns, execution);
    },
  };
}

/** Counting a table's rows may open each of its files. */
const MAX_COUNTED_FILES = 64;

/** The most rows that a plan can give, as far as the size of one table tells. */
export async function mostRowsOf(plan: Plan, execution: Execution): Promise<number> {
  if (plan.kind === "Filter" || plan.kind === "Project" || plan.kind === "Limit")
    return mostRowsOf(plan.input, execution);
  if (plan.kind !== "Scan") return Number.POSITIVE_INFINITY;
  const snapshot = execution.snapshot(plan.table);
  const uncounted = snapshot.fragments.filter((fragment) => fragment.rowCount?.() === undefined);
  if (uncounted.length > MAX_COUNTED_FILES) return Number.POSITIVE_INFINITY;
  // The scan reports a damaged file, unless it has no need of that one.
  return mostRowsIn(snapshot).catch(() => Number.POSITIVE_INFINITY);
}

/** The rows of a build side as they arrive. If they prove too many to hold, they can still be streamed, from the first. */
export class ArrivingRows {
  readonly #columns: readonly Column[];
  readonly #store: ChunkStore;
  readonly #rest: AsyncGenerator<Chunk>;
  readonly #chunks: Chunk[] = [];
  #rows = 0;

  constructor({ columns, pipeline }: Input, store: ChunkStore) {
    this.#columns = columns;
    this.#store = store;
    this.#rest = store.chunksOf(pipeline(store.execution), columns);
  }

  /** Undefined if there are more rows than `mostRows` gives. It is asked only once they are many. */
  async all(mostRows: () => Promise<number>): Promise<Chunk[] | undefined> {
    const isOver = (await this.#passes(JOIN_LIMITS.rows)) && (await this.#passes(await mostRows()));
    return isOver ? undefined : this.#chunks;
  }

  /** Undefined if there are more rows than that. */
  async upTo(rows: number): Promise<Chunk[] | undefined> {
    return (await this.#passes(rows)) ? undefined : this.#chunks;
  }

  /** The rows that are held, and then the rest. Each segment's are freed after it. */
  async *segments(): AsyncGenerator<Segment> {
    for (let hasMore = true; hasMore; ) {
      let failure: { readonly error: unknown } | undefined;
      hasMore = await this.#passes(JOIN_LIMITS.rows).catch((error) => {
        failure = { error };
        return false;
      });
      yield residentSegment(batchesIn(this.#chunks), this.#columns, this.#store.execution);
      if (failure) throw failure.error;
      this.#store.free(this.#chunks.splice(0));
      this.#rows = 0;
    }
  }

  /** It settles once no thread works on the input any more. */
  async close(): Promise<void> {
    await this.#rest.return(undefined);
  }

  /** Reads on until more than that many rows are held. False if the input ends first. */
  async #passes(rows: number): Promise<boolean> {
    while (this.#rows <= rows) {
      const { done, value } = await this.#rest.next();
      if (done) return false;
      this.#chunks.push(this.#store.add(value));
      this.#rows += value.batch.length;
    }
    return true;
  }
}

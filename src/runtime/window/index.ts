/** `Window` and `GroupTopK`. Both give their rows in the order in which they came. */

import { concatBatches } from "../../columnar/concat.ts";
import { allRows, gatherBatch, piecesOf } from "../../columnar/gather.ts";
import { heapOverheadOf } from "../../columnar/heap.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import { BATCH_ROWS, fixedVector, sizeOfBatch } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { sameExpr } from "../../expr/tree.ts";
import { DOUBLE, INT } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import type { GroupTopK, Window } from "../../plan/operators.ts";
import { exprsOf, outputOf } from "../../plan/tree.ts";
import type { WindowCall } from "../../plan/windows.ts";
import { isWholePartition } from "../../plan/windows.ts";
import type { Execution } from "../execution.ts";
import { compileProjection } from "../expr/index.ts";
import { checkHeapHeld } from "../memory.ts";
import { overFrames, overPartitions } from "./aggregates.ts";
import { framesOf } from "./frames.ts";
import type { Counted } from "./neighbours.ts";
import { countedRows, nthInFrame, shifted } from "./neighbours.ts";
import type { Partitions, Spans } from "./partitions.ts";
import { partitionsOf } from "./partitions.ts";
import { ranksOf, sharesOf, tilesOf } from "./ranks.ts";

/** What arranging the rows and finding their frames takes, beyond the rows. */
const BYTES_PER_ROW = 48;

/** What a call that works on JavaScript values takes of the heap. */
const HEAP_BYTES_PER_ROW = 64;

/** An operator's input, with a column after its own for each of the operator's expressions. */
class HeldRows {
  rows = 0;
  bytes = 0;
  readonly #node: Window | GroupTopK;
  readonly #execution: Execution;
  readonly #exprs: readonly Expr[];
  readonly #width: number;
  #parts: Batch[] = [];
  #heapBytes = 0;

  constructor(node: Window | GroupTopK, execution: Execution) {
    const input = outputOf(node.input);
    this.#node = node;
    this.#execution = execution;
    this.#width = input.length;
    this.#exprs = [...input, ...exprsOf(node).filter((expr) => !this.#isInput(expr, input))];
  }

  #isInput(expr: Expr, input: readonly Column[]): boolean {
    return expr.kind === "Column" && input.some(({ id }) => id === expr.id);
  }

  async *incoming(): AsyncGenerator<Batch> {
    const { input } = this.#node;
    const project = compileProjection(this.#exprs, outputOf(input), this.#execution);
    for await (const batch of this.#execution.batches(input))
      for (const piece of piecesOf(batch)) for (const { output } of project(piece)) yield output;
  }

  add(batch: Batch): void {
    this.#parts.push(batch);
    this.rows += batch.length;
    this.bytes += sizeOfBatch(batch) + BYTES_PER_ROW * batch.length;
    this.#heapBytes += heapOverheadOf(batch.columns);
    this.#execution.memory.hold(this.#node, this.bytes, this.#heapBytes);
  }

  /** Gives all the rows as one batch, and holds them no longer. */
  take(): Batch {
    const all = concatBatches(this.#parts, this.#exprs);
    this.#parts = [];
    this.rows = 0;
    this.bytes = 0;
    this.#heapBytes = 0;
    return all;
  }

  valuesOf(expr: Expr, { columns }: Batch): ColumnVector {
    return columns[this.#exprs.findIndex((other) => sameExpr(other, expr))];
  }

  partitionsIn(all: Batch): Promise<Partitions> {
    const { partitionBy, orderBy } = this.#node;
    const columns = partitionBy.map((expr) => this.valuesOf(expr, all));
    const keys = orderBy.map(({ expr }) => this.valuesOf(expr, all));
    return partitionsOf({ length: all.length, columns }, keys, orderBy, this.#execution);
  }

  inputIn({ length, columns }: Batch): Batch {
    return { length, columns: columns.slice(0, this.#width) };
  }
}

function resultsOf(
  call: WindowCall,
  node: Window,
  args: readonly ColumnVector[],
  partitions: Partitions,
  account: Account,
): ColumnVector {
  const { name, column, distinct, frame } = call;
  const [values] = args;
  const count = (position: number): number => (literalValue(call.args[position]) as number | undefined) ?? 1;
  const counted = (): Counted => countedRows(partitions, call.ignoresNulls ? values.validity : null);
  const frames = (): Spans => framesOf(partitions, frame, node.orderBy);
  switch (name) {
    case "row_number":
    case "rank":
    case "dense_rank":
      return fixedVector(INT, ranksOf(name, partitions), null);
    case "percent_rank":
    case "cume_dist":
      return fixedVector(DOUBLE, sharesOf(name, partitions), null);
    case "ntile":
      return fixedVector(INT, tilesOf(count(0), partitions), null);
    case "lag":
    case "lead":
      return shifted(values, args[2], name === "lag" ? -count(1) : count(1), partitions, counted());
    case "first_value":
    case "last_value":
    case "nth_value":
      return nthInFrame(values, name === "last_value" ? -1 : count(1), partitions, frames(), counted());
    default: {
      const aggregation = { column, name, distinct, argument: call.args[0] ?? null };
      if (isWholePartition(frame, node)) return overPartitions(aggregation, values, partitions, account);
      checkHeapHeld(node.kind, HEAP_BYTES_PER_ROW * partitions.rows.length);
      return overFrames(aggregation, values, partitions, frames());
    }
  }
}

export async function* windowBatches(node: Window, execution: Execution): AsyncGenerator<Batch> {
  const held = new HeldRows(node, execution);
  try {
    for await (const batch of held.incoming()) held.add(batch);
    if (held.rows === 0) return;
    const all = held.take();
    const partitions = await held.partitionsIn(all);
    const columns = held.inputIn(all).columns.slice();
    for (const call of node.calls) {
      columns.push(
        resultsOf(
          call,
          node,
          call.args.map((arg) => held.valuesOf(arg, all)),
          partitions,
          execution.memory.account(node.kind),
        ),
      );
      await execution.pause();
    }
    yield* piecesOf({ length: all.length, columns });
  } finally {
    execution.memory.hold(node, 0);
  }
}

/** Fewer rows than this are not worth ranking just to drop some. */
const MIN_SURPLUS = 4 * BATCH_ROWS;

/** A row's rank can only grow as more rows come, so whenever the rows held have doubled, those past `k` are dropped. */
export async function* groupTopKBatches(node: GroupTopK, execution: Execution): AsyncGenerator<Batch> {
  const held = new HeldRows(node, execution);
  const best = async (): Promise<Batch> => {
    const all = held.take();
    const ranks = ranksOf(node.ranking, await held.partitionsIn(all));
    return gatherBatch(
      all,
      allRows(all.length).filter((row) => ranks[row] <= node.k),
    );
  };
  try {
    let kept = 0;
    for await (const batch of held.incoming()) {
      held.add(batch);
      if (held.rows < 2 * kept + MIN_SURPLUS) continue;
      held.add(await best());
      kept = held.rows;
    }
    if (held.rows > 0) yield* piecesOf(held.inputIn(await best()));
  } finally {
    execution.memory.hold(node, 0);
  }
}

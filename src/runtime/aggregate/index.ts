/** Hash aggregation. Groups come out in order of first appearance. */
import { concatBatches } from "../../columnar/concat.ts";
import { gather, gatherBatch, piecesOf } from "../../columnar/gather.ts";
import { heapOverheadOf } from "../../columnar/heap.ts";
import {
  BATCH_ROWS,
  type Batch,
  type ColumnVector,
  type FixedVector,
  fixedVector,
  type Selection,
  sizeOfBatch,
} from "../../columnar/vector.ts";
import type { Column } from "../../plan/expr.ts";
import type { Aggregate, Aggregation } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import { type DataType, INT, isFloating } from "../../plan/types.ts";
import type { Execution } from "../execution.ts";
import { compileProjection } from "../expr/index.ts";
import { firstRows, KeyTable, presentRows } from "../hash/table.ts";
import { type Accumulator, Count } from "./accumulator.ts";
import { extreme } from "./extremes.ts";
import { ExactSum, FloatSum } from "./sums.ts";

function accumulatorOf(aggregation: Aggregation, argument: DataType): Accumulator {
  switch (aggregation.name) {
    case "count":
      return new Count();
    case "min":
    case "max":
      return extreme(argument, aggregation.name === "max");
    case "sum":
    case "avg":
      return isFloating(argument) ? new FloatSum(aggregation) : new ExactSum(aggregation, argument);
  }
}

/** Gives an accumulator the rows that count: not nulls and, under DISTINCT, not a value that its group has had. */
class Feed {
  readonly accumulator: Accumulator;
  readonly #seen: KeyTable | null;
  readonly #isGrouped: boolean;

  constructor(aggregation: Aggregation, isGrouped: boolean) {
    const { name, argument, distinct } = aggregation;
    this.accumulator = argument ? accumulatorOf(aggregation, argument.type) : new Count();
    this.#seen = distinct && name !== "min" && name !== "max" ? new KeyTable(isGrouped ? 2 : 1) : null;
    this.#isGrouped = isGrouped;
  }

  get bytes(): number {
    return this.accumulator.bytes + (this.#seen?.bytes ?? 0);
  }

  add(ids: Int32Array, argument: ColumnVector | undefined): void {
    let groups: ColumnVector = fixedVector(INT, ids, null);
    let values = argument ?? groups;
    const keep = (rows: Selection): void => {
      groups = gather(groups, rows);
      values = gather({ ...values, validity: null }, rows);
    };
    if (values.validity !== null) keep(presentRows(values.validity, ids.length));
    if (this.#seen) {
      const before = this.#seen.size;
      const pairs = this.#seen.add({ length: values.length, columns: this.#isGrouped ? [groups, values] : [values] });
      keep(firstRows(pairs, before, this.#seen.size));
    }
    this.accumulator.add((groups as FixedVector).values as Int32Array, values);
  }
}

/** Groups that came with large values stay in the short batches that they came in. */
const MAX_COALESCED_BYTES = 64 * 1024 * 1024;

/** Joins neighbours while they fit in a batch, since a batch of input may have brought only one new group. */
function* coalesced(parts: readonly Batch[], columns: readonly Column[], maxRows: number): Generator<Batch> {
  for (let start = 0, end = 0; start < parts.length; start = end) {
    let rows = parts[end++].length;
    while (end < parts.length && rows + parts[end].length <= maxRows) rows += parts[end++].length;
    yield concatBatches(parts.slice(start, end), columns);
  }
}

export async function* aggregateBatches(node: Aggregate, execution: Execution): AsyncGenerator<Batch> {
  const isGrouped = node.groups.length > 0;
  const keys = node.groups.map(({ expr }) => expr);
  const exprs = [...keys];
  const places = node.aggregations.map(({ argument }) => (argument ? exprs.push(argument) - 1 : -1));
  const project = compileProjection(exprs, outputOf(node.input), execution);
  const feeds = node.aggregations.map((aggregation) => new Feed(aggregation, isGrouped));
  const table = new KeyTable(keys.length);
  const groups: Batch[] = isGrouped ? [] : [{ length: 1, columns: [] }];
  let groupBytes = 0;
  let heapBytes = 0;
  let held = 0;
  for (const { accumulator } of feeds) accumulator.reserve(table.size);

  const add = ({ length, columns }: Batch): void => {
    const rows = { length, columns: columns.slice(0, keys.length) };
    const before = table.size;
    const ids = table.add(rows);
    if (table.size > before) {
      const added = gatherBatch(rows, firstRows(ids, before, table.size));
      groups.push(added);
      groupBytes += sizeOfBatch(added);
      heapBytes += heapOverheadOf(added.columns);
      for (const { accumulator } of feeds) accumulator.reserve(table.size);
    }
    for (const [i, feed] of feeds.entries()) feed.add(ids, columns[places[i]]);
    held = feeds.reduce((sum, { bytes }) => sum + bytes, table.bytes + groupBytes);
    execution.memory.hold(node, held, heapBytes);
  };

  try {
    for await (const batch of execution.batches(node.input)) {
      for (const piece of piecesOf(batch)) {
        for (const { output } of project(piece)) {
          add(output);
          await execution.pause();
        }
      }
    }
    // Every group is finished before any is given, or a LIMIT would meet an overflow or not by the order of the groups.
    const results: Batch[] = [];
    const maxRows = Math.min(BATCH_ROWS, (table.size * MAX_COALESCED_BYTES) / (held || 1));
    let start = 0;
    for (const { length, columns } of coalesced(groups, outputOf(node).slice(0, keys.length), maxRows)) {
      const finished = feeds.map(({ accumulator }) => accumulator.finish(start, start + length));
      results.push({ length, columns: columns.concat(finished) });
      start += length;
      await execution.pause();
    }
    groups.length = 0;
    yield* results;
  } finally {
    execution.memory.hold(node, 0);
  }
}

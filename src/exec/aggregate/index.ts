/** Hash aggregation. Groups come out in order of first appearance. */
import { concatBatches } from "../../batch/concat.ts";
import { gather, gatherBatch, piecesOf } from "../../batch/gather.ts";
import {
  BATCH_ROWS,
  type Batch,
  type FixedVector,
  fixedVector,
  type Selection,
  sizeOfBatch,
  type Vector,
} from "../../batch/vector.ts";
import type { Column } from "../../plan/expr.ts";
import type { Aggregate, Aggregation } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import { type DataType, INT, isFloating } from "../../plan/types.ts";
import type { Execution } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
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
  readonly #argument: ((batch: Batch) => Vector) | null;
  readonly #seen: KeyTable | null;
  readonly #isGrouped: boolean;

  constructor(aggregation: Aggregation, isGrouped: boolean, columns: readonly Column[], execution: Execution) {
    const { name, argument, distinct } = aggregation;
    this.accumulator = argument ? accumulatorOf(aggregation, argument.type) : new Count();
    this.#argument = argument && compileVector(argument, columns, execution);
    this.#seen = distinct && name !== "min" && name !== "max" ? new KeyTable(isGrouped ? 2 : 1) : null;
    this.#isGrouped = isGrouped;
  }

  get bytes(): number {
    return this.accumulator.bytes + (this.#seen?.bytes ?? 0);
  }

  add(batch: Batch, ids: Int32Array): void {
    let groups: Vector = fixedVector(INT, ids, null);
    let values = this.#argument?.(batch) ?? groups;
    const keep = (rows: Selection): void => {
      groups = gather(groups, rows);
      values = gather({ ...values, validity: null }, rows);
    };
    if (values.validity !== null) keep(presentRows(values.validity, batch.length));
    if (this.#seen) {
      const before = this.#seen.size;
      const pairs = this.#seen.add({ length: values.length, columns: this.#isGrouped ? [groups, values] : [values] });
      keep(firstRows(pairs, before, this.#seen.size));
    }
    this.accumulator.add((groups as FixedVector).values as Int32Array, values);
  }
}

/** Joins neighbours while they fit in a batch, since a batch of input may have brought only one new group. */
function* coalesced(parts: readonly Batch[], columns: readonly Column[]): Generator<Batch> {
  for (let start = 0, end = 0; start < parts.length; start = end) {
    let rows = 0;
    while (end < parts.length && rows + parts[end].length <= BATCH_ROWS) rows += parts[end++].length;
    yield concatBatches(parts.slice(start, end), columns);
  }
}

export async function* aggregateBatches(node: Aggregate, execution: Execution): AsyncGenerator<Batch> {
  const input = outputOf(node.input);
  const isGrouped = node.groups.length > 0;
  const keys = node.groups.map(({ expr }) => compileVector(expr, input, execution));
  const feeds = node.aggregations.map((aggregation) => new Feed(aggregation, isGrouped, input, execution));
  const table = new KeyTable(keys.length);
  const groups: Batch[] = isGrouped ? [] : [{ length: 1, columns: [] }];
  let groupBytes = 0;
  for (const { accumulator } of feeds) accumulator.reserve(table.size);

  const add = (batch: Batch): void => {
    const rows = { length: batch.length, columns: keys.map((key) => key(batch)) };
    const before = table.size;
    const ids = table.add(rows);
    if (table.size > before) {
      const added = gatherBatch(rows, firstRows(ids, before, table.size));
      groups.push(added);
      groupBytes += sizeOfBatch(added);
      for (const { accumulator } of feeds) accumulator.reserve(table.size);
    }
    for (const feed of feeds) feed.add(batch, ids);
    const held = feeds.reduce((sum, { bytes }) => sum + bytes, table.bytes + groupBytes);
    execution.memory.hold(node, held);
  };

  try {
    for await (const batch of execution.batches(node.input)) {
      for (const piece of piecesOf(batch)) {
        add(piece);
        await execution.pause();
      }
    }
    // Every group is finished before any is given, or a LIMIT would meet an overflow or not by the order of the groups.
    const results: Batch[] = [];
    let start = 0;
    for (const { length, columns } of coalesced(groups, outputOf(node).slice(0, keys.length))) {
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

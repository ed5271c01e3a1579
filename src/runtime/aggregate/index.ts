/** `Aggregate` and `GroupingSets`, by hashing. The input is read once, however many sets there are. */

import { piecesOf } from "../../columnar/gather.ts";
import { repeatValue } from "../../columnar/values.ts";
import type { Batch } from "../../columnar/vector.ts";
import { INT } from "../../expr/types.ts";
import type { Aggregate, GroupingSets } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches, Execution } from "../execution.ts";
import { compileProjection } from "../expr/index.ts";
import { Groups } from "./groups.ts";

/** Puts NULL in the place of each key that the set lacks, and adds the set's position. */
function padded({ groups, sets }: GroupingSets, position: number, { length, columns }: Batch): Batch {
  const set = sets[position];
  const keys = groups.map(({ column }, i) => columns[set.indexOf(i)] ?? repeatValue(null, column.type, length));
  return { length, columns: [...keys, ...columns.slice(set.length), repeatValue(position, INT, length)] };
}

/** Every group is finished before any is given, or a LIMIT would meet an overflow or not by the order of the groups. */
async function finished(table: Groups, isPartial: boolean, execution: Execution): Promise<Batch[]> {
  const results: Batch[] = [];
  for (const batch of table.results(isPartial)) {
    results.push(batch);
    await execution.pause();
  }
  return results;
}

/** The aggregate of a whole input, from the partial ones of its pieces, in order. */
export async function* mergedBatches(node: Aggregate, partials: Batches, execution: Execution): AsyncGenerator<Batch> {
  const table = new Groups(node.groups.length, node.aggregations);
  try {
    for await (const batch of partials) {
      table.merge(batch);
      execution.memory.hold(node, table.bytes, table.heapBytes);
      await execution.pause();
    }
    yield* await finished(table, false, execution);
  } finally {
    execution.memory.hold(node, 0);
  }
}

/** A partial aggregate gives each group's state in place of its result. */
export async function* aggregateBatches(
  node: Aggregate | GroupingSets,
  execution: Execution,
  isPartial = false,
): AsyncGenerator<Batch> {
  const exprs = node.groups.map(({ expr }) => expr);
  const sets = node.kind === "Aggregate" ? [exprs.map((_, position) => position)] : node.sets;
  const places = node.aggregations.map(({ argument }) => (argument ? exprs.push(argument) - 1 : -1));
  const project = compileProjection(exprs, outputOf(node.input), execution);
  const tables = sets.map((set) => new Groups(set.length, node.aggregations));

  const add = async ({ length, columns }: Batch): Promise<void> => {
    const args = places.map((place) => columns[place]);
    let bytes = 0;
    let heapBytes = 0;
    for (const [i, table] of tables.entries()) {
      table.add({ length, columns: sets[i].map((position) => columns[position]) }, args);
      bytes += table.bytes;
      heapBytes += table.heapBytes;
      await execution.pause();
    }
    execution.memory.hold(node, bytes, heapBytes);
  };

  try {
    for await (const batch of execution.batches(node.input))
      for (const piece of piecesOf(batch)) for (const { output } of project(piece)) await add(output);
    const results: Batch[] = [];
    for (const [position, table] of tables.splice(0).entries())
      for (const batch of await finished(table, isPartial, execution))
        results.push(node.kind === "Aggregate" ? batch : padded(node, position, batch));
    yield* results;
  } finally {
    execution.memory.hold(node, 0);
  }
}

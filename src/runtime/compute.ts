/** Values, Filter and Project on batches. */
import { gatherBatch } from "../columnar/gather.ts";
import { batchOf, type Row } from "../columnar/values.ts";
import { BATCH_ROWS } from "../columnar/vector.ts";
import type { Expr } from "../expr/expr.ts";
import { compileExprs } from "../functions/evaluate.ts";
import type { Filter, Project, Values } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Batches, Execution } from "./execution.ts";
import { compilePredicate, compileProjection } from "./expr/index.ts";
import { mapBatches, mapRows } from "./streams.ts";

export async function* valuesBatches({ columns, rows }: Values, { environment }: Execution): Batches {
  const evaluate = (row: readonly Expr[]): Row =>
    row.every((expr) => expr.kind === "Literal") ? row.map(({ value }) => value) : compileExprs(row, environment)([]);
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    const written = rows.slice(start, start + BATCH_ROWS);
    for await (const run of mapRows([written], evaluate)) yield batchOf(run, columns);
  }
}

export function filterBatches({ input, predicate }: Filter, execution: Execution): Batches {
  const passing = compilePredicate(predicate, outputOf(input), execution);
  return mapBatches(execution.batches(input), (batch) => gatherBatch(batch, passing(batch)));
}

export async function* projectBatches({ input, items }: Project, execution: Execution): Batches {
  const exprs = items.map(({ expr }) => expr);
  const project = compileProjection(exprs, outputOf(input), execution);
  for await (const batch of execution.batches(input)) for (const { output } of project(batch)) yield output;
}

/** Values, Filter and Project on batches. */
import { gatherBatch } from "../batch/gather.ts";
import { batchOf } from "../batch/values.ts";
import { BATCH_ROWS } from "../batch/vector.ts";
import type { Expr } from "../plan/expr.ts";
import type { Filter, Project, Values } from "../plan/operators.ts";
import { compileExpr } from "../plan/scalar/evaluate.ts";
import { outputOf } from "../plan/tree.ts";
import type { Value } from "../plan/types.ts";
import type { Batches, Execution } from "./execution.ts";
import { compilePredicate, compileVector } from "./expr/index.ts";
import { mapBatches, mapRows } from "./streams.ts";

export async function* valuesBatches({ columns, rows }: Values, { environment }: Execution): Batches {
  const evaluate = (expr: Expr): Value => (expr.kind === "Literal" ? expr.value : compileExpr(expr, environment)([]));
  for (let start = 0; start < rows.length; start += BATCH_ROWS) {
    const written = rows.slice(start, start + BATCH_ROWS);
    for await (const run of mapRows([written], (row) => row.map(evaluate))) yield batchOf(run, columns);
  }
}

export function filterBatches({ input, predicate }: Filter, execution: Execution): Batches {
  const passing = compilePredicate(predicate, outputOf(input), execution);
  return mapBatches(execution.batches(input), (batch) => gatherBatch(batch, passing(batch)));
}

export function projectBatches({ input, items }: Project, execution: Execution): Batches {
  const columns = outputOf(input);
  const computed = items.map(({ expr }) => compileVector(expr, columns, execution));
  return mapBatches(execution.batches(input), (batch) => ({
    length: batch.length,
    columns: computed.map((compute) => compute(batch)),
  }));
}

/** The two transitions, and Filter and Project on rows. */
import { rowPiecesOf } from "../columnar/heap.ts";
import { batchOf, rowsOf } from "../columnar/values.ts";
import { conjunctsOf } from "../expr/expr.ts";
import type { ColumnarToRow, Filter, Project, RowToColumnar } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Batches, Execution, Rows } from "./execution.ts";
import { compileRow, compileRowProjection } from "./expr/row.ts";
import { mapRows } from "./streams.ts";

/** Few enough that the rows die young, which is when they are cheap to collect. */
const RUN_ROWS = 1024;

export async function* toRows({ input }: ColumnarToRow, execution: Execution): Rows {
  for await (const batch of execution.batches(input))
    for (const piece of rowPiecesOf(batch, RUN_ROWS)) yield rowsOf(piece);
}

/** A batch for each run: waiting for more would call a user's function on rows that a LIMIT above never wants. */
export async function* toBatches({ input }: RowToColumnar, execution: Execution): Batches {
  const columns = outputOf(input);
  for await (const rows of execution.rows(input)) yield batchOf(rows, columns);
}

export function filterRows({ input, predicate }: Filter, execution: Execution): Rows {
  const columns = outputOf(input);
  const terms = conjunctsOf(predicate).map((term) => compileRow(term, columns, execution));
  return mapRows(execution.rows(input), (row) => {
    for (let i = 0; i < terms.length; i++) if (terms[i](row) !== true) return undefined;
    return row;
  });
}

export function projectRows({ input, items }: Project, execution: Execution): Rows {
  const exprs = items.map(({ expr }) => expr);
  return mapRows(execution.rows(input), compileRowProjection(exprs, outputOf(input), execution));
}

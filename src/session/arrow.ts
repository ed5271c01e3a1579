/** Results as the library gives them. */

import type { ResultBatch, ResultTable } from "../columnar/arrow/results.ts";
import { arrowSchemaOf, toArrowTable, toRecordBatch } from "../columnar/arrow/to.ts";
import { batchOf } from "../columnar/values.ts";
import { collect } from "./budget.ts";
import type { Result } from "./session.ts";

export const arrowTableOf = async ({ columns, batches }: Result): Promise<ResultTable> =>
  toArrowTable(await collect(batches, "read it with stream"), arrowSchemaOf(columns));

/** A query with no rows gives one empty batch, which carries its schema. */
export async function* toRecordBatches({ columns, batches }: Result): AsyncGenerator<ResultBatch> {
  const schema = arrowSchemaOf(columns);
  let isEmpty = true;
  for await (const batch of batches) {
    isEmpty = false;
    yield toRecordBatch(batch, schema);
  }
  if (isEmpty && columns.length > 0) yield toRecordBatch(batchOf([], columns), schema);
}

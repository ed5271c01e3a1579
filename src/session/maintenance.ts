/** Running `OPTIMIZE` and `VACUUM`. */

import { batchOf, type Row } from "../columnar/values.ts";
import type { Batch } from "../columnar/vector.ts";
import { BIGINT, type DataType, STRING } from "../expr/types.ts";
import type { Optimize, Vacuum } from "../plan/statements.ts";
import { isMaintainable } from "../storage/table.ts";
import { refreshIndexes } from "./indexes.ts";
import type { Job } from "./job.ts";

export interface Outcome {
  readonly columns: readonly { readonly name: string; readonly type: DataType }[];
  readonly batches: readonly Batch[];
}

const outcomeOf = (columns: Outcome["columns"], rows: readonly Row[]): Outcome => ({
  columns,
  batches: rows.length > 0 ? [batchOf(rows, columns)] : [],
});

export async function maintain(step: Optimize | Vacuum, job: Job): Promise<Outcome> {
  const table = job.table(step.table);
  if (step.kind === "Vacuum") {
    const paths = isMaintainable(table) ? await table.vacuum(step.hours, step.isDryRun) : [];
    return outcomeOf(
      [{ name: "path", type: STRING }],
      paths.map((path) => [path]),
    );
  }
  const { removed, added } = isMaintainable(table)
    ? await table.optimize(() => job.stopIfAborted())
    : { removed: 0, added: 0 };
  await refreshIndexes(step.table, job);
  const columns = ["files_removed", "files_added"].map((name) => ({ name, type: BIGINT }));
  return outcomeOf(columns, [[BigInt(removed), BigInt(added)]]);
}

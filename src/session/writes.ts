/** Runs the plan of an insert, a delete, an update or a merge, and commits its rows. */

import type { Inputs } from "../backends/backend.ts";
import type { Batch } from "../columnar/vector.ts";
import { RowlessError } from "../common/errors.ts";
import { clip } from "../common/source.ts";
import type { Write } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";
import type { Batches } from "../runtime/execution.ts";
import {
  type Change,
  isVersioned,
  isWritable,
  type ReadSet,
  type Snapshot,
  type Table,
  type WritableTable,
} from "../storage/table.ts";
import { acceptsFiles } from "../storage/tables/delta/file-writer.ts";
import type { Counts } from "./changes.ts";
import { fileReadPredicate, RowChanges, reportedCounts } from "./changes.ts";
import type { Job } from "./job.ts";

const readSet = (plan: Write, { snapshots, parameter }: Inputs): ReadSet => ({
  snapshots: [...snapshots.values()],
  fileTest: () => fileReadPredicate(plan, parameter),
});

export function writable(table: Table, { format, name }: TableDefinition): WritableTable {
  if (isWritable(table)) return table;
  throw new RowlessError("unsupported", `the ${format} table ${clip(name)} cannot be written`);
}

/** Gives the numbers of rows that were deleted, updated and inserted, as far as they apply. */
export async function runWrite(job: Job, plan: Write, target = job.table(plan.table)): Promise<Counts> {
  const { txn } = job.options;
  const table = txn && isVersioned(target) ? await target.withTransactionId(txn) : target;
  if (!table) return reportedCounts(plan, { deleted: 0, updated: 0, inserted: 0 });
  if (!plan.change) return { inserted: await insertRows(job, plan, table) };
  const { batches, snapshots, parameter } = await job.start(plan);
  return applyChanges(
    job,
    plan,
    batches,
    snapshots.get(plan.table) as Snapshot,
    table,
    await fileReadPredicate(plan, parameter),
  );
}

/** Applies the rows that the plan of a delete, an update or a merge gave. */
export async function applyChanges(
  job: Job,
  plan: Write,
  batches: Batches,
  target: Snapshot,
  table = job.table(plan.table),
  mayRead: Change["mayRead"] = () => true,
): Promise<Counts> {
  const changes = new RowChanges(plan, batches, target, mayRead);
  await writable(table, plan.table).change(changes, target, () => job.stopIfAborted());
  return changes.counts;
}

async function insertRows(job: Job, plan: Write, table: Table): Promise<number> {
  const { engine, signal } = job.options;
  const beforeCommit = (): void => job.stopIfAborted();
  if (engine?.connection.write && acceptsFiles(table)) {
    const inputs = await job.inputsOf(plan);
    const read = readSet(plan, inputs);
    return engine.connection.write(plan, inputs, (writer) => table.appendFiles(writer, beforeCommit, read), signal);
  }
  const target = writable(table, plan.table);
  const { batches, ...inputs } = await job.start(plan);
  let count = 0;
  async function* countRows(): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      count += batch.length;
      yield batch;
    }
    beforeCommit();
  }
  await target.append(countRows(), beforeCommit, readSet(plan, inputs));
  return count;
}

/** Committing an append. */

import { messageOf, RowlessError } from "../../common/errors.ts";
import { storeOf } from "../stores/index.ts";
import type { FileAction } from "./actions.ts";
import { checkpointIfDue } from "./checkpoints.ts";
import { commitInfo, putCommit } from "./commit.ts";
import { checkFilesPresent, checkNoConflict, checkSameFolder, type ReadSnapshot, txnActions } from "./conflicts.ts";
import type { NewFile } from "./file-writer.ts";
import type { DeltaLog } from "./log.ts";
import { commitPath, logFolder } from "./paths.ts";

/** Commits the files at the first free version. If it throws, they are not in the table. */
export async function commitFiles(log: DeltaLog, snapshot: ReadSnapshot, files: readonly NewFile[]): Promise<number> {
  const { table } = log;
  const beforePut = async (): Promise<void> => {
    await checkSameFolder(table, snapshot);
    await checkFilesPresent(table, files);
  };
  for (;;) {
    const state = await log.existing();
    const { version, metadata, latestTime } = state;
    const txn = txnActions(table, snapshot, state);
    await checkNoConflict(table, snapshot, state);
    // Later than any other file's, whatever the clocks say, so that the fragments that are there keep their ids.
    const modificationTime = Math.max(Date.now(), latestTime + 1);
    const adds = files.map((file) => ({ add: { ...file, modificationTime, dataChange: true } }));
    const info = commitInfo("WRITE", { mode: "Append", partitionBy: JSON.stringify(metadata.partitionColumns ?? []) });
    if (await putCommit(table, version + 1, [info, ...txn, ...adds], beforePut)) return version + 1;
  }
}

/**
 * A version's name can be free because the log was cleaned just before the commit. A checkpoint then hides the commit
 * from every reader. This takes such a commit out of the log, and says whether it did. `file` is one that it adds.
 */
export async function withdrawIfHidden(log: DeltaLog, version: number, file: FileAction): Promise<boolean> {
  try {
    if (!(await log.isCheckpointed(version))) return false;
    log.forget();
    if ((await log.existing()).hasRecordOf(file)) return false;
    await storeOf(log.table).delete(commitPath(log.table, version));
    log.forget();
    return true;
  } catch (cause) {
    const message = `the commit was written, but the log could not be read to confirm it: ${messageOf(cause)}`;
    throw new RowlessError("io", message, { cause });
  }
}

/** What follows a commit. The rows are in the table by now, so a checkpoint that fails is no failure of the write. */
export async function afterCommit(log: DeltaLog, version: number): Promise<void> {
  await storeOf(log.table)
    .sync(logFolder(log.table))
    .catch((cause: RowlessError) => {
      throw new RowlessError("io", `the rows were committed, but may not outlast a crash: ${cause.message}`, { cause });
    });
  await Promise.allSettled([checkpointIfDue(log, version)]);
}

/** A write from its first file to its commit. One that fails leaves no file behind. */

import { RowlessError } from "../../../common/errors.ts";
import { storeOf } from "../../stores/index.ts";
import { UnconfirmedWrite } from "../../stores/store.ts";
import type { Add } from "./actions.ts";
import { checkpointIfDue } from "./checkpoints.ts";
import { type Commit, headOf, putCommit } from "./commit.ts";
import {
  checkFilesPresent,
  checkSameFolder,
  conflict,
  type ReadSnapshot,
  txnActions,
  vacuumCutoffOf,
} from "./conflicts.ts";
import { withdrawIfHidden } from "./hidden-commit.ts";
import type { DeltaLog } from "./log.ts";
import { logFolder } from "./paths.ts";
import type { State } from "./replay.ts";

export interface PendingWrite {
  /** Writes the new files. Undefined if there is nothing to commit. */
  prepare(): Promise<Commit | undefined>;
  /** Throws if what other writers have committed conflicts. It must read the state before it first waits. */
  check(state: State): Promise<void> | void;
  /** Files besides the added ones that the commit names, once it is prepared. */
  others?(): readonly Pick<Add, "path" | "size">[];
  /** Removes what was written. It never throws. */
  discard(): Promise<unknown>;
}

/** Commits at the first free version. */
async function commitAtEnd(
  log: DeltaLog,
  snapshot: ReadSnapshot,
  write: PendingWrite,
  commit: Commit,
): Promise<number> {
  const { table } = log;
  const files = [...(commit.added ?? []), ...(write.others?.() ?? [])];
  /**
   * The VACUUM cutoff at which the files were last checked. Checking on every try would lose each race to a busy
   * writer.
   */
  let checkedCutoff: number | undefined;
  const checkFiles = async (cutoff: number): Promise<void> => {
    if (cutoff === checkedCutoff) return;
    const wasVacuumed = cutoff !== snapshot.vacuumCutoff && files.length > 0;
    // A file that was still growing may be newer now than when VACUUM chose it.
    if (wasVacuumed && snapshot.startedAt < cutoff) throw conflict(table, "vacuumed the new files from");
    await checkFilesPresent(table, files, wasVacuumed ? cutoff : undefined);
    checkedCutoff = cutoff;
  };
  for (;;) {
    const state = await log.existing();
    const head = headOf(state);
    const cutoff = vacuumCutoffOf(state);
    const actions = [...txnActions(table, snapshot, state), ...(commit.actions ?? [])];
    await write.check(state);
    const beforePut = async (): Promise<void> => {
      await checkSameFolder(table, snapshot);
      await checkFiles(cutoff);
    };
    if (await putCommit(table, head, { ...commit, actions }, beforePut)) return head.version + 1;
  }
}

export const notDurable = (cause: RowlessError): RowlessError =>
  new RowlessError("io", `the rows were committed, but may not outlast a crash: ${cause.message}`, { cause });

/** What follows a commit. The rows are in the table by now, so a checkpoint that fails is no failure of the write. */
export async function afterCommit(log: DeltaLog, version: number): Promise<void> {
  await storeOf(log.table)
    .sync(logFolder(log.table))
    .catch((cause: RowlessError) => Promise.reject(notDurable(cause)));
  await Promise.allSettled([checkpointIfDue(log, version)]);
}

/** Prepares a write and commits it. `beforeCommit` may throw to cancel it. */
export async function transact(
  log: DeltaLog,
  snapshot: ReadSnapshot,
  write: PendingWrite,
  beforeCommit?: () => void,
): Promise<void> {
  let commit: Commit | undefined;
  let version: number;
  try {
    // A job that changed nothing has still run, and must not change rows that come later if it is run again.
    commit = (await write.prepare()) ?? (snapshot.txn && { operation: "WRITE" });
    if (!commit) return void (await write.discard());
    beforeCommit?.();
    version = await commitAtEnd(log, snapshot, write, commit);
  } catch (error) {
    if (error instanceof UnconfirmedWrite) throw error;
    await write.discard();
    if (error instanceof RowlessError && error.code === "io") await checkSameFolder(log.table, snapshot);
    throw error;
  }
  if (await withdrawIfHidden(log, version, commit, snapshot.startedAt)) {
    await write.discard();
    throw conflict(log.table, "committed to and cleaned the log of");
  }
  await afterCommit(log, version);
}

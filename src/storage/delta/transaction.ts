/** A write from its first file to its commit. One that fails leaves no file behind. */

import { messageOf, RowlessError } from "../../common/errors.ts";
import { storeOf } from "../stores/index.ts";
import { UnconfirmedWrite } from "../stores/store.ts";
import type { Action, Add } from "./actions.ts";
import { checkpointIfDue } from "./checkpoints.ts";
import { type Commit, headOf, putCommit } from "./commit.ts";
import { checkFilesPresent, checkSameFolder, conflict, type ReadSnapshot, txnActions } from "./conflicts.ts";
import type { DeltaLog } from "./log.ts";
import { commitPath, logFolder } from "./paths.ts";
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
  const beforePut = async (): Promise<void> => {
    await checkSameFolder(table, snapshot);
    await checkFilesPresent(table, [...(commit.added ?? []), ...(write.others?.() ?? [])]);
  };
  for (;;) {
    const state = await log.existing();
    const head = headOf(state);
    const actions = [...txnActions(table, snapshot, state), ...(commit.actions ?? [])];
    await write.check(state);
    if (await putCommit(table, head, { ...commit, actions }, beforePut)) return head.version + 1;
  }
}

/**
 * A version's name can be free because the log was cleaned just before the commit. A checkpoint then hides the commit
 * from every reader. This takes such a commit out of the log, and says whether it did.
 */
async function withdrawIfHidden(log: DeltaLog, version: number, { added, actions = [] }: Commit): Promise<boolean> {
  const given: readonly Action[] = actions;
  const file = added?.[0] ?? given.find(({ add }) => add)?.add;
  try {
    if (!(await log.isCheckpointed(version))) return false;
    log.forget();
    const state = await log.existing();
    const tookEffect = file ? state.hasRecordOf(file) : !given.some(({ remove }) => remove && state.isLive(remove));
    if (tookEffect) return false;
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

/** `beforeCommit` may throw to stop it. */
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
  if (await withdrawIfHidden(log, version, commit)) {
    await write.discard();
    throw conflict(log.table, "committed to and cleaned the log of");
  }
  await afterCommit(log, version);
}

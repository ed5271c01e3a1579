/** When a checkpoint is written, and what expires with it. */

import { join } from "../../../common/paths.ts";
import { entryAt, storeOf } from "../../stores/index.ts";
import type { Action, Metadata } from "./actions.ts";
import { checkpointsIn, type DeltaLog } from "./log.ts";
import { logFolder } from "./paths.ts";
import { whyUnwritable } from "./protocol.ts";
import type { State } from "./replay.ts";
import { isOn, propertyOf, retentionOf } from "./settings.ts";

/** A checkpoint lists every file, so a table of thousands gets one at every tenth interval. */
const MANY_FILES = 2000;

function isCheckpointDue(version: number, { metadata, fileCount }: State): boolean {
  const interval = Number(propertyOf(metadata, "delta.checkpointInterval")) || 10;
  return version % (fileCount > MANY_FILES ? 10 * interval : interval) === 0;
}

function unexpiredActions(state: State): Action[] {
  const tombstonesFrom = Date.now() - retentionOf(state.metadata, "delta.deletedFileRetentionDuration");
  const transactionsFrom = Date.now() - retentionOf(state.metadata, "delta.setTransactionRetentionDuration");
  return state
    .actions()
    .filter(
      ({ remove, txn }) =>
        (remove?.deletionTimestamp ?? Infinity) >= tombstonesFrom && (txn?.lastUpdated ?? Infinity) >= transactionsFrom,
    );
}

const LOG_ENTRY = /^\d{20}\.(?:json|crc|checkpoint\..+|\d{20}\.compacted\.json)$/;

/** Removes the log before the newest checkpoint that is older than the retention. */
async function cleanLog(table: string, metadata: Metadata): Promise<void> {
  if (!isOn(metadata, "delta.enableExpiredLogCleanup", true)) return;
  const cutoff = Date.now() - retentionOf(metadata, "delta.logRetentionDuration");
  const [store, folder] = [storeOf(table), logFolder(table)];
  const names = (await store.list(folder))
    .map(({ name }) => name)
    .filter((name) => LOG_ENTRY.test(name))
    .sort();
  let expired = -1;
  for (const name of names.filter((each) => /^\d+\.json$/.test(each))) {
    if (((await entryAt(join(folder, name)))?.modifiedMs ?? Infinity) >= cutoff) break;
    expired = Number.parseInt(name, 10);
  }
  const kept = checkpointsIn(folder, names).find(({ version }) => version <= expired);
  const doomed = names.filter((name) => kept && Number.parseInt(name, 10) < kept.version);
  if (!kept || doomed.length === 0) return;
  // The checkpoint is about to be the only record of those versions, so it must be readable.
  const { readCheckpoint } = await import("./read-checkpoint.ts");
  for (const part of kept.parts) await readCheckpoint(part, folder);
  for (const name of doomed) await store.delete(join(folder, name));
}

/** Writes a checkpoint, if one is due after the commit of `version`. */
export async function checkpointIfDue(log: DeltaLog, version: number): Promise<void> {
  const state = await log.existing();
  const { version: latest, protocol, metadata } = state;
  // A newer protocol may have actions that a checkpoint from here would drop.
  if (!isCheckpointDue(version, state) || whyUnwritable(protocol)) return;
  const actions = unexpiredActions(state);
  await (await import("./write-checkpoint.ts")).writeCheckpoint(log.table, latest, { protocol, metadata }, actions);
  await cleanLog(log.table, metadata);
}

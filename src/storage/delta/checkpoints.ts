/** When a checkpoint is written. */
import type { DeltaLog } from "./log.ts";
import { propertyOf, whyUnwritable } from "./protocol.ts";
import type { State } from "./replay.ts";

/** A checkpoint lists every file, so a table of thousands gets one at every tenth interval. */
const MANY_FILES = 2000;

function isCheckpointDue(version: number, { metadata, fileCount }: State): boolean {
  const setting = (name: string): string | undefined => propertyOf(metadata, `delta.${name}`)?.toLowerCase();
  // A table that asks for another form of checkpoint is left to the writers that have it.
  if (setting("checkpoint.writeStatsAsJson") === "false" || setting("checkpoint.writeStatsAsStruct") === "true")
    return false;
  const interval = Number(setting("checkpointInterval")) || 10;
  return version % (fileCount > MANY_FILES ? 10 * interval : interval) === 0;
}

/** Writes a checkpoint, if one is due after the commit of `version`. */
export async function checkpointIfDue(log: DeltaLog, version: number): Promise<void> {
  const state = await log.existing();
  // A newer protocol may have actions that a checkpoint from here would drop.
  if (!isCheckpointDue(version, state) || whyUnwritable(state.protocol)) return;
  const latest = state.version;
  const actions = state.actions();
  await (await import("./write-checkpoint.ts")).writeCheckpoint(log.table, latest, actions);
}

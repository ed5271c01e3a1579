/** `VACUUM`: removing the files that no version within the retention needs. */

import { sep } from "node:path";
import { RowlessError } from "../../../common/errors.ts";
import { join, relative } from "../../../common/paths.ts";
import { clip, printable } from "../../../common/source.ts";
import { entryAt, storeOf } from "../../stores/index.ts";
import { isHidden } from "../files/folder.ts";
import { headOf, putCommit } from "./commit.ts";
import { txnAction, VACUUM_APP, vacuumCutoffOf } from "./conflicts.ts";
import { vectorFileOf } from "./deletion-vector.ts";
import type { DeltaLog } from "./log.ts";
import { whyUnwritable } from "./protocol.ts";
import type { State } from "./replay.ts";
import { HOUR_MS, propertyOf, retentionOf } from "./settings.ts";
import { afterCommit } from "./transaction.ts";

const RETENTION = "delta.deletedFileRetentionDuration";
function retainedHours({ metadata }: State, asked: number | null): number {
  const hours = retentionOf(metadata, RETENTION) / HOUR_MS;
  if (hours === Infinity)
    throw new RowlessError(
      "unsupported",
      printable(`the ${RETENTION} '${clip(propertyOf(metadata, RETENTION) ?? "")}' is not supported`),
    );
  if (asked === null || asked >= hours) return asked ?? hours;
  throw new RowlessError(
    "bad-argument",
    `the table retains files for ${hours} hours, so that readers and writers can finish`,
    {
      hint: `to keep less, first set its ${RETENTION}`,
    },
  );
}

/** Some file systems ignore case and Unicode composition. Comparing names without them can only keep more files. */
const foldName = (name: string): string => name.replaceAll(sep, "/").normalize().toLowerCase();

/** The files that are live, or were removed at the cutoff or later. */
function neededNames(table: string, state: State, cutoff: number): Set<string> {
  const names = new Set<string>();
  for (const { add, remove } of state.actions()) {
    const file = add ?? ((remove?.deletionTimestamp ?? Infinity) >= cutoff ? remove : undefined);
    if (!file) continue;
    names.add(foldName(state.nameOf(file.path)));
    const vector = file.deletionVector && vectorFileOf(table, file.deletionVector);
    if (vector) names.add(foldName(relative(table, vector)));
  }
  return names;
}

/** Only what a Delta writer makes is ever removed, so no link is followed and a user's own notes stay. */
const WRITTEN_BY_DELTA = /\.parquet$|^deletion_vector_.*\.bin$/;

async function* listRemovableFiles(table: string, folder: string): AsyncGenerator<string> {
  const entries = await storeOf(table).list(join(table, folder));
  // Another table may lie inside this one's folder.
  if (folder !== "" && entries.some(({ name }) => name === "_delta_log")) return;
  for (const { name, isFolder, isLink } of entries) {
    const path = folder === "" ? name : `${folder}/${name}`;
    const isDeltas = isFolder && (path === "_change_data" || name.includes("="));
    if (isLink || (isHidden(name) && !isDeltas) || path === "metadata") continue;
    if (isFolder) yield* listRemovableFiles(table, path);
    else if (WRITTEN_BY_DELTA.test(name)) yield path;
  }
}

function checkWritable(table: string, { protocol }: State): void {
  const unwritable = whyUnwritable(protocol);
  if (unwritable) throw new RowlessError("unsupported", printable(`cannot vacuum ${table}: ${unwritable}`));
}

function unneededAmong(names: readonly string[], table: string, state: State, cutoff: number): string[] {
  const needed = neededNames(table, state, cutoff);
  // A path that the log spells from outside the table may lead back into it through a link.
  const neededElsewhere = new Set(
    [...needed].filter((name) => /^\/|^\.\.\/|:\//.test(name)).map((name) => name.split("/").at(-1)),
  );
  return names.filter((name) => !needed.has(foldName(name)) && !neededElsewhere.has(foldName(name).split("/").at(-1)));
}

/**
 * A file that the log does not name may be one that a write is about to commit. So the cutoff is committed before any
 * such file goes: a write that commits earlier keeps its files, and one that commits later sees the cutoff and fails.
 * Gives those of `names` that may then be removed.
 */
async function claimForRemoval(log: DeltaLog, names: readonly string[], cutoff: number): Promise<readonly string[]> {
  const { table } = log;
  let unneeded = names;
  let recorded = Infinity;
  for (;;) {
    const state = await log.existing();
    checkWritable(table, state);
    unneeded = unneededAmong(unneeded, table, state, cutoff);
    const hasUnnamed = unneededAmong(unneeded, table, state, -Infinity).length > 0;
    if (!hasUnnamed || vacuumCutoffOf(state) >= recorded) return unneeded;
    const head = headOf(state);
    const version = Math.max(Math.ceil(cutoff), vacuumCutoffOf(state) + 1);
    const actions = [txnAction({ app: VACUUM_APP, version })];
    if (!(await putCommit(table, head, { operation: "VACUUM START", actions }))) continue;
    recorded = version;
    // A checkpoint may hide the commit, and only a fresh reading shows that.
    if (await log.isCheckpointed(head.version + 1)) log.forget();
    await afterCommit(log, head.version + 1);
  }
}

/** A file must also be older than the retention itself, so that a write which is quicker than that never fails. */
export async function vacuum(log: DeltaLog, hours: number | null, isDryRun: boolean): Promise<string[]> {
  const { table } = log;
  const startedAt = Date.now();
  const found: string[] = [];
  for await (const name of listRemovableFiles(table, "")) found.push(name);
  // The log is read after the listing, so that a file which was committed meanwhile is known.
  const state = await log.existing();
  checkWritable(table, state);
  const cutoff = startedAt - retainedHours(state, hours) * HOUR_MS;
  const expired: string[] = [];
  for (const name of unneededAmong(found.sort(), table, state, cutoff))
    if (((await entryAt(join(table, name)))?.modifiedMs ?? Infinity) < cutoff) expired.push(name);
  if (isDryRun || expired.length === 0) return expired.map((name) => join(table, name));
  const paths = (await claimForRemoval(log, expired, cutoff)).map((name) => join(table, name));
  for (const path of paths) await storeOf(table).delete(path);
  return paths;
}

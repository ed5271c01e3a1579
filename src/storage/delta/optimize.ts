/** `OPTIMIZE`: the same live rows in fewer files. It changes no data, so appends never conflict with it. */
import { isDeepStrictEqual } from "node:util";
import type { Batch } from "../../columnar/vector.ts";
import { noOffsets } from "../../mask/offsets.ts";
import { survivorsOf } from "../deletions.ts";
import { UnconfirmedWrite } from "../stores/store.ts";
import type { Snapshot } from "../table.ts";
import type { Add } from "./actions.ts";
import { afterCommit, withdrawIfHidden } from "./append.ts";
import { removalOf } from "./change.ts";
import { commitInfo, putCommit } from "./commit.ts";
import { checkFilesPresent, checkSameFolder, conflict, type ReadSnapshot } from "./conflicts.ts";
import { DataFiles } from "./data-files.ts";
import type { NewFile } from "./file-writer.ts";
import type { DeltaLog } from "./log.ts";

/** The positions of the files that are worth rewriting: those with deleted rows, and small ones that have company. */
function chosenAmong(files: readonly Add[], fileBytes: number): number[] {
  const partitions = new Map<string, number[]>();
  for (const [id, { size, deletionVector, partitionValues }] of files.entries()) {
    if (size >= fileBytes / 2 && !deletionVector) continue;
    const key = JSON.stringify(Object.entries(partitionValues ?? {}).sort());
    if (!partitions.has(key)) partitions.set(key, []);
    partitions.get(key)?.push(id);
  }
  return [...partitions.values()].filter((ids) => ids.length > 1 || files[ids[0]].deletionVector).flat();
}

async function commit(
  log: DeltaLog,
  rules: ReadSnapshot,
  removed: readonly Add[],
  written: readonly NewFile[],
): Promise<number> {
  const { table } = log;
  const beforePut = async (): Promise<void> => {
    await checkSameFolder(table, rules);
    await checkFilesPresent(table, written);
  };
  for (;;) {
    const state = await log.existing();
    if (!isDeepStrictEqual([state.metadata, state.protocol], [rules.metadata, rules.protocol]))
      throw conflict(table, "changed the definition of");
    if (!removed.every((file) => state.isLive(file))) throw conflict(table, "deleted or rewrote rows of");
    const modificationTime = Math.max(Date.now(), state.latestTime + 1);
    const version = state.version + 1;
    const actions = [
      commitInfo("OPTIMIZE", {}),
      ...removed.map((file) => removalOf(file, false)),
      ...written.map((file) => ({ add: { ...file, modificationTime, dataChange: false } })),
    ];
    if (await putCommit(table, version, actions, beforePut)) return version;
  }
}

export async function compact(
  log: DeltaLog,
  rules: ReadSnapshot,
  { fragments, delta }: Snapshot,
  fileBytes: number,
  beforeCommit: () => void,
): Promise<{ removed: number; added: number }> {
  const live = delta?.files ?? [];
  const chosen = chosenAmong(live, fileBytes);
  if (chosen.length === 0) return { removed: 0, added: 0 };
  async function* rows(): AsyncGenerator<Batch> {
    for (const id of chosen) {
      const deleted = (await fragments[id].deleted()) ?? noOffsets();
      for await (const batch of survivorsOf(fragments[id], deleted, rules.description.fields.length)) {
        beforeCommit();
        yield batch;
      }
    }
  }
  const files = new DataFiles(log.table, rules.description, fileBytes);
  let written: NewFile[];
  let version: number;
  try {
    written = await files.write(rows());
    beforeCommit();
    version = await commit(
      log,
      rules,
      chosen.map((id) => live[id]),
      written,
    );
  } catch (error) {
    if (!(error instanceof UnconfirmedWrite)) await files.discard();
    throw error;
  }
  if (written.length > 0 && (await withdrawIfHidden(log, version, written[0]))) {
    await files.discard();
    throw conflict(log.table, "committed to and cleaned the log of");
  }
  await afterCommit(log, version);
  return { removed: chosen.length, added: written.length };
}

/** Committing a delete, an update or a merge: by deletion vectors where the table enables them, and else by new files. */

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "lossless-json";
import type { Batch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import type { Offsets } from "../../mask/address-set.ts";
import { allDeleted, survivorsOf } from "../deletions.ts";
import { storeOf } from "../stores/index.ts";
import { UnconfirmedWrite } from "../stores/store.ts";
import type { Change, Fragment, Snapshot } from "../table.ts";
import type { Add, DeletionVector, FileAction } from "./actions.ts";
import { afterCommit, withdrawIfHidden } from "./append.ts";
import { putCommit } from "./commit.ts";
import { checkFilesPresent, checkSameFolder, conflict, type ReadSnapshot, txnActions } from "./conflicts.ts";
import { DataFiles } from "./data-files.ts";
import { writeDeletions } from "./deletion-vector.ts";
import type { DeltaLog } from "./log.ts";
import { propertyOf } from "./protocol.ts";

interface Touched {
  readonly fragment: Fragment;
  readonly file: Add;
  /** Its rows that were deleted before, and those that go now. */
  readonly deleted: Offsets;
}

const isOn = ({ metadata }: ReadSnapshot, key: string): boolean => propertyOf(metadata, key)?.toLowerCase() === "true";

function checkMayRemove(table: string, rules: ReadSnapshot): void {
  if (isOn(rules, "delta.appendOnly"))
    throw new RowlessError(
      "unsupported",
      printable(`${table} has delta.appendOnly, so its rows cannot be deleted or updated`),
    );
  if (isOn(rules, "delta.enableChangeDataFeed"))
    throw new RowlessError(
      "unsupported",
      printable(`changing rows of ${table}, which has a change data feed, is not supported`),
    );
}

/** The bounds still hold, but the rows that reached them may be gone. */
async function withVector({ file, fragment }: Touched, deletionVector: DeletionVector): Promise<Add> {
  const last = (await fragment.rowGroups()).at(-1);
  const known = /"numRecords"/.test(file.stats ?? "")
    ? (parse(file.stats ?? "") as object)
    : { numRecords: last ? last.offset + last.length : 0 };
  return { ...file, deletionVector, stats: stringify({ ...known, tightBounds: false }), dataChange: true };
}

export const removalOf = ({ path, deletionVector, partitionValues, size }: Add, dataChange = true): object => ({
  remove: {
    path,
    deletionTimestamp: Date.now(),
    dataChange,
    extendedFileMetadata: true,
    partitionValues: partitionValues ?? {},
    size,
    ...(deletionVector && { deletionVector }),
  },
});

/** It is serializable because it commits only onto the very files that it read: any other writer's rows are a conflict. */
async function commit(
  log: DeltaLog,
  rules: ReadSnapshot,
  read: readonly Add[],
  actionsAt: (time: number) => object[],
  beforePut: () => Promise<void>,
): Promise<number> {
  for (;;) {
    const state = await log.existing();
    if (!isDeepStrictEqual([state.metadata, state.protocol], [rules.metadata, rules.protocol]))
      throw conflict(log.table, "changed the definition of");
    if (state.fileCount !== read.length || !read.every((file) => state.isLive(file)))
      throw conflict(log.table, "changed the rows of");
    const version = state.version + 1;
    const actions = [...actionsAt(Math.max(Date.now(), state.latestTime + 1)), ...txnActions(log.table, rules, state)];
    if (await putCommit(log.table, version, actions, beforePut)) return version;
  }
}

export async function changeRows(
  log: DeltaLog,
  rules: ReadSnapshot,
  { operation, added, removed }: Change,
  target: Snapshot,
  { fileBytes, beforeCommit }: { readonly fileBytes: number; readonly beforeCommit: () => void },
): Promise<void> {
  const { table } = log;
  const read = target.delta?.files ?? [];
  const usesVectors =
    isOn(rules, "delta.enableDeletionVectors") && (rules.protocol.writerFeatures ?? []).includes("deletionVectors");
  const touched: Touched[] = [];
  async function* newRows(): AsyncGenerator<Batch> {
    yield* added;
    if (removed.size > 0) checkMayRemove(table, rules);
    for (const [id, offsets] of [...removed].sort(([a], [b]) => a - b)) {
      const fragment = target.fragments[id];
      const deleted = await allDeleted(fragment, offsets);
      touched.push({ fragment, file: read[id], deleted });
      if (usesVectors) continue;
      for await (const batch of survivorsOf(fragment, deleted, rules.description.fields.length)) {
        beforeCommit();
        yield batch;
      }
    }
  }

  const files = new DataFiles(table, rules.description, fileBytes);
  let vectorFile: string | undefined;
  const discard = (): Promise<unknown> =>
    Promise.allSettled([files.discard(), vectorFile && storeOf(table).delete(vectorFile)]);
  let version: number;
  let witness: FileAction | undefined;
  try {
    const written = await files.write(newRows());
    if (written.length === 0 && touched.length === 0) return;
    // A file that has no row left stays too, so that the masks and the index that name it are still valid.
    let kept: Add[] = [];
    if (usesVectors && touched.length > 0) {
      const { path, vectors } = await writeDeletions(
        table,
        touched.map(({ deleted }) => deleted),
      );
      vectorFile = path;
      kept = await Promise.all(touched.map((each, i) => withVector(each, vectors[i])));
    }
    beforeCommit();
    const info = {
      timestamp: Date.now(),
      operation,
      operationParameters: {},
      isBlindAppend: false,
      engineInfo: "rowless",
      txnId: randomUUID(),
    };
    const actionsAt = (modificationTime: number): object[] => [
      { commitInfo: info },
      ...touched.map(({ file }) => removalOf(file)),
      ...kept.map((add) => ({ add })),
      ...written.map((file) => ({ add: { ...file, modificationTime, dataChange: true } })),
    ];
    version = await commit(log, rules, read, actionsAt, async () => {
      await checkSameFolder(table, rules);
      await checkFilesPresent(table, written);
    });
    witness = written[0] ?? kept[0];
  } catch (error) {
    if (!(error instanceof UnconfirmedWrite)) await discard();
    throw error;
  }
  if (witness && (await withdrawIfHidden(log, version, witness))) {
    await discard();
    throw conflict(table, "committed to and cleaned the log of");
  }
  await afterCommit(log, version);
}

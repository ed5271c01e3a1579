/** Writes a commit to the log atomically and durably, and never over another commit. */

import { randomUUID } from "node:crypto";
import { storeOf } from "../../stores/index.ts";
import type { Add } from "./actions.ts";
import type { NewFile } from "./file-writer.ts";
import { inCommitTimestampOf } from "./history.ts";
import { commitPath } from "./paths.ts";
import type { State } from "./replay.ts";
import { addActions, keepsRowIds, ROW_TRACKING } from "./row-tracking.ts";
import { type Configured, hasCommitTimestamps } from "./settings.ts";

export interface Commit {
  readonly operation: string;
  readonly parameters?: Readonly<Record<string, string>>;
  /** Whether it only adds rows, and read nothing of the table. */
  readonly isBlindAppend?: boolean;
  /** False if the table's rows stay the same. */
  readonly dataChange?: boolean;
  readonly added?: readonly NewFile[];
  /** The actions that do not depend on the version at which the commit lands. */
  readonly actions?: readonly object[];
}

/** An immutable copy of what the next commit needs from a `State`, which itself advances with its log. */
export interface Head extends Configured {
  readonly version: number;
  readonly latestTime: number;
  readonly rowTracking: string | undefined;
}

export function headOf(state: State): Head {
  const { version, protocol, metadata, latestTime } = state;
  return { version, protocol, metadata, latestTime, rowTracking: state.domain(ROW_TRACKING) };
}

export const removeActionOf = (file: Add, dataChange = true): object => ({
  remove: {
    path: file.path,
    deletionTimestamp: Date.now(),
    dataChange,
    extendedFileMetadata: true,
    partitionValues: file.partitionValues ?? {},
    size: file.size,
    deletionVector: file.deletionVector ?? undefined,
    baseRowId: file.baseRowId ?? undefined,
    defaultRowCommitVersion: file.defaultRowCommitVersion ?? undefined,
  },
});

async function commitInfoOf(
  table: string,
  head: Head,
  { operation, parameters, isBlindAppend }: Commit,
): Promise<object> {
  const timestamp = Date.now();
  return {
    inCommitTimestamp: hasCommitTimestamps(head)
      ? Math.max(timestamp, (await inCommitTimestampOf(table, head.version)) + 1)
      : undefined,
    timestamp,
    operation,
    operationParameters: parameters ?? {},
    isBlindAppend,
    engineInfo: "rowless",
    txnId: randomUUID(),
    tags: keepsRowIds(head) ? { "delta.rowTracking.preserved": "true" } : undefined,
  };
}

/**
 * Commits the version after `head`, and gives false if another writer has taken it. If it throws anything but an
 * `UnconfirmedWrite`, nothing was committed. `beforePut` is called at the last moment, and may throw to stop the commit.
 */
export async function putCommit(
  table: string,
  head: Head,
  commit: Commit,
  beforePut?: () => Promise<void>,
): Promise<boolean> {
  const { added = [], actions = [], dataChange = true } = commit;
  // New files get a later time than any other, whatever the clocks say, so that existing fragments keep their ids.
  const modificationTime = Math.max(Date.now(), head.latestTime + 1);
  const adds = added.map((file) => ({ ...file, modificationTime, dataChange }));
  const all = [
    { commitInfo: await commitInfoOf(table, head, commit) },
    ...actions,
    ...addActions(table, head, head.version + 1, adds),
  ];
  const text = all.map((action) => `${JSON.stringify(action)}\n`).join("");
  return storeOf(table).putIfAbsent(commitPath(table, head.version + 1), Buffer.from(text), beforePut);
}

/** What other writers can do that keeps a write from committing. */

import { isDeepStrictEqual } from "node:util";
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { entryAt } from "../stores/index.ts";
import type { Txn } from "../table.ts";
import type { Add, Metadata, Protocol } from "./actions.ts";
import { type Description, describe } from "./describe.ts";
import { localPath } from "./paths.ts";
import type { State } from "./replay.ts";

/** A table's rules at one version. */
export interface TableSchema {
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  readonly description: Description;
}

/** The table as a write found it. */
export interface ReadSnapshot extends TableSchema {
  /** From `folderIdOf`. */
  readonly folderId: string | undefined;
  /** The files of this table that the new rows may have been computed from. */
  readonly readFiles: readonly Add[];
  /** What the commit is to record. */
  readonly txn: Txn | undefined;
}

/** The action that records the write's `txn`, if it has one. It throws if another run of the job has got there first. */
export function txnActions(table: string, { txn }: ReadSnapshot, state: State): object[] {
  if (txn && state.hasCommitted(txn)) throw conflict(table, `committed this version of ${clip(txn.app)} to`);
  return txn ? [{ txn: { appId: txn.app, version: txn.version, lastUpdated: Date.now() } }] : [];
}

export const conflict = (table: string, change: string): RowlessError =>
  new RowlessError("conflict", printable(`another writer ${change} ${table}; no row was written`), {
    hint: "run the statement again, so that its rows are checked against the table as it is now",
  });

const comparable = ({ minReaderVersion, minWriterVersion, readerFeatures, writerFeatures }: Protocol): unknown => [
  [minReaderVersion, readerFeatures?.toSorted() ?? []],
  [minWriterVersion, writerFeatures?.toSorted() ?? []],
];

async function changeOfSchema(
  snapshot: ReadSnapshot,
  table: string,
  protocol: Protocol,
  metadata: Metadata,
): Promise<string | false> {
  if (protocol === snapshot.protocol && metadata === snapshot.metadata) return false;
  if (metadata.id !== snapshot.metadata.id) return "replaced";
  const now = await describe(table, snapshot.protocol, metadata).catch(() => undefined);
  if (now && now.revision !== snapshot.description.revision) {
    const columns = ({ fields }: Description): string[] => fields.map(({ name }) => name);
    return `changed the ${isDeepStrictEqual(columns(now), columns(snapshot.description)) ? "constraints or types" : "columns"} of`;
  }
  return (!now || !isDeepStrictEqual(comparable(protocol), comparable(snapshot.protocol))) && "changed the protocol of";
}

/** The same for every path that leads to a folder, and another for a copy of it. */
export const folderIdOf = async (table: string): Promise<string | undefined> => (await entryAt(table))?.id;

export async function checkSameFolder(table: string, snapshot: ReadSnapshot): Promise<void> {
  if ((await folderIdOf(table)) !== snapshot.folderId) throw conflict(table, "replaced the folder of");
}

export async function checkFilesPresent(table: string, files: readonly Pick<Add, "path" | "size">[]): Promise<void> {
  for (const { path, size } of files)
    if ((await entryAt(localPath(table, path)))?.size !== size) throw conflict(table, "removed the new files from");
}

/** A write that removes files also depends on the table's properties, so it allows no change of them. */
export function checkSameDefinition(table: string, snapshot: ReadSnapshot, state: State): void {
  if (!isDeepStrictEqual([state.metadata, state.protocol], [snapshot.metadata, snapshot.protocol]))
    throw conflict(table, "changed the definition of");
}

/** Throws unless rows that were made and checked on that snapshot may be added to the table in that state. */
export async function checkNoConflict(table: string, snapshot: ReadSnapshot, state: State): Promise<void> {
  // The state can advance during the wait below, so the files are looked up first.
  const hasLostFiles = snapshot.readFiles.some((file) => !state.isLive(file));
  const change = await changeOfSchema(snapshot, table, state.protocol, state.metadata);
  if (change) throw conflict(table, change);
  if (hasLostFiles) throw conflict(table, "deleted or rewrote rows that the insert read from");
}

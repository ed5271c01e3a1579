/** Committing an append. It removes no file, so the only commit that it clashes with is a change of the rules. */
import { isDeepStrictEqual } from "node:util";
import { RowlessError } from "../../errors.ts";
import { printable } from "../../source.ts";
import type { Add, Metadata, Protocol } from "./actions.ts";
import { checkpointIfDue } from "./checkpoints.ts";
import { commitInfo, putCommit, syncFolder } from "./commit.ts";
import { type Description, describe } from "./describe.ts";
import type { DeltaLog } from "./log.ts";
import { logFolder } from "./paths.ts";

export type NewFile = Omit<Add, "modificationTime">;

/** What makes the files of an append. */
export interface FileWriter {
  /** Gives the files once they, and their names, are on disk. */
  write(description: Description, fileBytes: number): Promise<NewFile[]>;
  /** Removes what was written. It never throws. */
  discard(): Promise<void>;
}

/** The table as a write found it. */
export interface Basis {
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  readonly description: Description;
}

export const conflict = (table: string, change: string): RowlessError =>
  new RowlessError("conflict", printable(`another writer ${change} ${table}; no row was written`), {
    hint: "run the statement again, so that its rows are checked against the table as it is now",
  });

const essenceOf = ({ minReaderVersion, minWriterVersion, readerFeatures, writerFeatures }: Protocol): unknown => [
  [minReaderVersion, readerFeatures?.toSorted() ?? []],
  [minWriterVersion, writerFeatures?.toSorted() ?? []],
];

async function changeSince(
  basis: Basis,
  table: string,
  protocol: Protocol,
  metadata: Metadata,
): Promise<string | false> {
  if (protocol === basis.protocol && metadata === basis.metadata) return false;
  if (metadata.id !== basis.metadata.id) return "replaced";
  const now = await describe(table, basis.protocol, metadata).catch(() => undefined);
  if (now && now.revision !== basis.description.revision) {
    const columns = ({ fields }: Description): string[] => fields.map(({ name }) => name);
    return `changed the ${isDeepStrictEqual(columns(now), columns(basis.description)) ? "constraints or types" : "columns"} of`;
  }
  return (!now || !isDeepStrictEqual(essenceOf(protocol), essenceOf(basis.protocol))) && "changed the protocol of";
}

/** Commits the files at the first free version. If it throws, they are not in the table. */
export async function commitFiles(log: DeltaLog, basis: Basis, files: readonly NewFile[]): Promise<number> {
  for (;;) {
    const { version, protocol, metadata, latestTime } = await log.existing();
    const change = await changeSince(basis, log.table, protocol, metadata);
    if (change) throw conflict(log.table, change);
    // Later than any other file's, whatever the clocks say, so that the fragments that are there keep their ids.
    const modificationTime = Math.max(Date.now(), latestTime + 1);
    const adds = files.map((file) => ({ add: { ...file, modificationTime, dataChange: true } }));
    const info = commitInfo("WRITE", { mode: "Append", partitionBy: JSON.stringify(metadata.partitionColumns ?? []) });
    if (await putCommit(log.table, version + 1, [info, ...adds])) return version + 1;
  }
}

/** What follows a commit. The rows are in the table by now, so a checkpoint that fails is no failure of the write. */
export async function settle(log: DeltaLog, version: number): Promise<void> {
  await syncFolder(logFolder(log.table)).catch((cause: RowlessError) => {
    throw new RowlessError("io", `the rows were committed, but may not outlast a crash: ${cause.message}`, { cause });
  });
  await Promise.allSettled([checkpointIfDue(log, version)]);
}

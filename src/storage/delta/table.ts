/** A Delta table. */

import type { Batch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import type { StoredSchema, TableDefinition } from "../../plan/tables.ts";
import { UnconfirmedWrite } from "../stores/store.ts";
import type { Change, Fragment, Snapshot, Table, Txn } from "../table.ts";
import type { Add, Metadata, Protocol } from "./actions.ts";
import { afterCommit, commitFiles, withdrawIfHidden } from "./append.ts";
import { checkSameFolder, conflict, folderIdOf, type ReadSnapshot, type TableSchema } from "./conflicts.ts";
import { createTable, newTableOf } from "./create.ts";
import { type Description, describe } from "./describe.ts";
import type { FileWriter, NewFile } from "./file-writer.ts";
import { fieldMappingOf, fragmentMaker } from "./fragments.ts";
import { guarded } from "./guards.ts";
import { DeltaLog } from "./log.ts";
import { propertyOf } from "./protocol.ts";
import type { State } from "./replay.ts";

const FILE_BYTES = 2 ** 27;

function fileBytesOf(metadata: Metadata): number {
  const size = Number(propertyOf(metadata, "delta.targetFileSize"));
  return size > 0 ? size : FILE_BYTES;
}

const described = new WeakMap<Metadata, { readonly protocol: Protocol; readonly description: Description }>();

async function tableSchemaOf(table: string, { protocol, metadata }: State): Promise<TableSchema> {
  const known = described.get(metadata);
  const description = known?.protocol === protocol ? known.description : await describe(table, protocol, metadata);
  described.set(metadata, { protocol, description });
  return { protocol, metadata, description };
}

async function schemaOf(table: string, state: State): Promise<StoredSchema> {
  const { hasDeletions } = state;
  return { ...(await tableSchemaOf(table, state)).description, hasDeletions };
}

export const deltaSchema = async (table: string): Promise<StoredSchema> =>
  schemaOf(table, await DeltaLog.of(table).existing());

export async function deltaSchemaIfAny(table: string): Promise<StoredSchema | undefined> {
  const state = await DeltaLog.of(table).latest();
  return state && { ...(await schemaOf(table, state)), isEmpty: state.files.length === 0 };
}

export class DeltaTable implements Table {
  readonly #definition: TableDefinition;
  readonly #log: DeltaLog;
  #reader: { readonly description: Description; make(files: readonly Add[]): Fragment[] } | undefined;
  #last: Snapshot | undefined;

  readonly #txn: Txn | undefined;

  constructor(definition: TableDefinition, location: string, txn?: Txn) {
    this.#txn = txn;
    this.#definition = definition;
    this.#log = DeltaLog.of(location);
  }

  async under(txn: Txn): Promise<Table | undefined> {
    const isDone = (await this.#log.existing()).hasCommitted(txn);
    return isDone ? undefined : new DeltaTable(this.#definition, this.#log.table, txn);
  }

  async create(): Promise<void> {
    const { table } = this.#log;
    if (this.#definition.revision === undefined && !(await this.#log.latest()))
      await createTable(table, await newTableOf(this.#definition, table));
    fieldMappingOf(this.#definition, table, (await tableSchemaOf(table, await this.#log.existing())).description);
  }

  async snapshot(): Promise<Snapshot> {
    const { table } = this.#log;
    const state = await this.#log.existing();
    const { files } = state;
    const { description } = await tableSchemaOf(table, state);
    if (this.#reader?.description !== description) {
      this.#reader = {
        description,
        make: fragmentMaker(fieldMappingOf(this.#definition, table, description), state.nameOf),
      };
      this.#last = undefined;
    }
    if (this.#last?.delta?.files !== files)
      this.#last = { fragments: this.#reader.make(files), delta: { table, files } };
    return this.#last;
  }

  async append(batches: AsyncIterable<Batch>, beforeCommit?: () => void, read?: readonly Snapshot[]): Promise<void> {
    const { DataFiles } = await import("./data-files.ts");
    let files: InstanceType<typeof DataFiles> | undefined;
    const write: FileWriter["write"] = (description, fileBytes) => {
      files = new DataFiles(this.#log.table, description, fileBytes);
      return files.write(guarded(batches, this.#definition, description.deltaFields));
    };
    await this.appendFiles({ write, discard: async () => files?.discard() }, beforeCommit, read);
  }

  async change(change: Change, target: Snapshot, beforeCommit: () => void): Promise<void> {
    const { changeRows } = await import("./change.ts");
    const rules = await this.#readSnapshot([]);
    const added = guarded(change.added, this.#definition, rules.description.deltaFields);
    await changeRows(this.#log, rules, { ...change, added }, target, {
      fileBytes: fileBytesOf(rules.metadata),
      beforeCommit,
    });
  }

  async optimize(beforeCommit: () => void): Promise<{ removed: number; added: number }> {
    const { compact } = await import("./optimize.ts");
    if (this.#definition.unwritable)
      throw new RowlessError(
        "unsupported",
        printable(`cannot write to ${clip(this.#definition.name)}: ${this.#definition.unwritable}`),
      );
    const rules = await this.#readSnapshot([]);
    return compact(this.#log, rules, await this.snapshot(), fileBytesOf(rules.metadata), beforeCommit);
  }

  async vacuum(hours: number | null, isDryRun: boolean): Promise<string[]> {
    return (await import("./vacuum.ts")).vacuum(this.#log, hours, isDryRun);
  }

  async setProperties(properties: ReadonlyMap<string, string>): Promise<void> {
    await (await import("./properties.ts")).commitProperties(this.#log, properties);
  }

  async appendFiles(files: FileWriter, beforeCommit?: () => void, read: readonly Snapshot[] = []): Promise<void> {
    const { table } = this.#log;
    const snapshot = await this.#readSnapshot(read);
    let written: NewFile[];
    let version: number;
    try {
      written = await files.write(snapshot.description, fileBytesOf(snapshot.metadata));
      if (written.length === 0) return await files.discard();
      beforeCommit?.();
      version = await commitFiles(this.#log, snapshot, written);
    } catch (error) {
      if (error instanceof UnconfirmedWrite) throw error;
      await files.discard();
      if (error instanceof RowlessError && error.code === "io") await checkSameFolder(table, snapshot);
      throw error;
    }
    if (await withdrawIfHidden(this.#log, version, written[0])) {
      await files.discard();
      throw conflict(table, "committed to and cleaned the log of");
    }
    await afterCommit(this.#log, version);
  }

  /** The plan checks the definition's constraints, so those must still be the table's. */
  async #readSnapshot(read: readonly Snapshot[]): Promise<ReadSnapshot> {
    const definition = this.#definition;
    const { table } = this.#log;
    const folderId = await folderIdOf(table);
    const rules = await tableSchemaOf(table, await this.#log.existing());
    const { unwritable, revision } = rules.description;
    if (unwritable)
      throw new RowlessError("unsupported", printable(`cannot write to ${clip(definition.name)}: ${unwritable}`));
    const expected = definition.revision ?? (await newTableOf(definition, table)).description.revision;
    if (revision !== expected) throw conflict(table, "changed the columns or constraints of");
    // The table may have been read under another name, or by another path.
    let readFiles: readonly Add[] = [];
    for (const { delta } of read)
      if (delta && (await folderIdOf(delta.table)) === folderId) readFiles = readFiles.concat(delta.files);
    return { ...rules, folderId, readFiles, txn: this.#txn };
  }
}

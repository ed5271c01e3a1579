/** A Delta table on a local file system. */
import type { Batch } from "../../batch/vector.ts";
import { RowlessError } from "../../errors.ts";
import type { StoredSchema, TableDefinition } from "../../plan/tables.ts";
import { clip, printable } from "../../source.ts";
import type { Fragment, Snapshot, Table } from "../table.ts";
import type { Add, Metadata, Protocol } from "./actions.ts";
import { type Basis, commitFiles, conflict, type FileWriter, settle } from "./append.ts";
import { blueprintOf, createTable } from "./create.ts";
import { type Description, describe } from "./describe.ts";
import { fragmentMaker, readingOf } from "./fragments.ts";
import { guarded } from "./guards.ts";
import { DeltaLog } from "./log.ts";
import { propertyOf } from "./protocol.ts";
import type { State } from "./replay.ts";

const FILE_BYTES = 2 ** 27;

const described = new WeakMap<Metadata, { readonly protocol: Protocol; readonly description: Description }>();

async function basisOf(table: string, { protocol, metadata }: State): Promise<Basis> {
  const known = described.get(metadata);
  const description = known?.protocol === protocol ? known.description : await describe(table, protocol, metadata);
  described.set(metadata, { protocol, description });
  return { protocol, metadata, description };
}

async function schemaOf(table: string, state: State): Promise<StoredSchema> {
  const { hasDeletions } = state;
  return { ...(await basisOf(table, state)).description, hasDeletions };
}

export const deltaSchema = async (table: string): Promise<StoredSchema> =>
  schemaOf(table, await DeltaLog.of(table).existing());

export async function deltaSchemaIfAny(table: string): Promise<StoredSchema | undefined> {
  const state = await DeltaLog.of(table).latest();
  return state && schemaOf(table, state);
}

export class DeltaTable implements Table {
  readonly #definition: TableDefinition;
  readonly #log: DeltaLog;
  #reader: { readonly description: Description; make(files: readonly Add[]): Fragment[] } | undefined;
  #last: { readonly files: readonly Add[]; readonly snapshot: Snapshot } | undefined;

  constructor(definition: TableDefinition, location: string) {
    this.#definition = definition;
    this.#log = DeltaLog.of(location);
  }

  async create(): Promise<void> {
    const { table } = this.#log;
    if (this.#definition.revision === undefined && !(await this.#log.latest()))
      await createTable(table, await blueprintOf(this.#definition, table));
    readingOf(this.#definition, table, (await basisOf(table, await this.#log.existing())).description);
  }

  async snapshot(): Promise<Snapshot> {
    const { table } = this.#log;
    const state = await this.#log.existing();
    const { files } = state;
    const { description } = await basisOf(table, state);
    if (this.#reader?.description !== description) {
      this.#reader = { description, make: fragmentMaker(readingOf(this.#definition, table, description)) };
      this.#last = undefined;
    }
    if (this.#last?.files !== files) this.#last = { files, snapshot: { fragments: this.#reader.make(files) } };
    return this.#last.snapshot;
  }

  async append(batches: AsyncIterable<Batch>, lastChance?: () => void): Promise<void> {
    const { DataFiles } = await import("./data-files.ts");
    let files: InstanceType<typeof DataFiles> | undefined;
    const write: FileWriter["write"] = (description, fileBytes) => {
      files = new DataFiles(this.#log.table, description, fileBytes);
      return files.write(guarded(batches, this.#definition, description.deltaFields));
    };
    await this.appendFiles({ write, discard: async () => files?.discard() }, lastChance);
  }

  async appendFiles(files: FileWriter, lastChance?: () => void): Promise<void> {
    const basis = await this.#basisForWrite();
    const size = Number(propertyOf(basis.metadata, "delta.targetFileSize"));
    let version: number;
    try {
      const written = await files.write(basis.description, size > 0 ? size : FILE_BYTES);
      if (written.length === 0) return await files.discard();
      lastChance?.();
      version = await commitFiles(this.#log, basis, written);
    } catch (error) {
      await files.discard();
      throw error;
    }
    await settle(this.#log, version);
  }

  /** The plan checks the definition's constraints, so those must still be the table's. */
  async #basisForWrite(): Promise<Basis> {
    const [definition, { table }] = [this.#definition, this.#log];
    const basis = await basisOf(table, await this.#log.existing());
    const { unwritable, revision } = basis.description;
    if (unwritable)
      throw new RowlessError("unsupported", printable(`cannot write to ${clip(definition.name)}: ${unwritable}`));
    const expected = definition.revision ?? (await blueprintOf(definition, table)).description.revision;
    if (revision !== expected) throw conflict(table, "changed the columns or constraints of");
    return basis;
  }
}

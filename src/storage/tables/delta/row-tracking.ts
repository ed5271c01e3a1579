/** Row tracking: a range of fresh ids for each new file, and the old ids of rows that are written again. */
import { concat } from "../../../columnar/concat.ts";
import { readerOf, repeatValue, vectorOf } from "../../../columnar/values.ts";
import type { ColumnVector } from "../../../columnar/vector.ts";
import { BIGINT, type Field, type Value } from "../../../expr/types.ts";
import { openDataFile, rowGroupsOf } from "../../formats/data-file.ts";
import { openFile } from "../../stores/index.ts";
import { type Action, type Add, damaged } from "./actions.ts";
import { localPath, logFolder } from "./paths.ts";
import { parseStats } from "./read-stats.ts";
import { type Configured, isActive, isOn, propertyOf, supports } from "./settings.ts";

export const ROW_TRACKING = "delta.rowTracking";

function highWaterMarkIn(table: string, configuration: string | undefined): number {
  const mark = configuration === undefined ? -1 : Number(parseStats(configuration).rowIdHighWaterMark);
  if (Number.isSafeInteger(mark)) return mark;
  throw damaged(logFolder(table), `has a malformed ${ROW_TRACKING} domain`);
}

/** Whether each file that is committed must have a range of row ids. */
export const assignsRowIds = ({ protocol, metadata }: Configured): boolean =>
  supports(protocol, "rowTracking") && !isOn(metadata, "delta.rowTrackingSuspended");

/** The actions that add new files at a version. `rowTracking` is the configuration of that domain before it. */
export function addActions(
  table: string,
  { protocol, metadata, rowTracking }: Configured & { readonly rowTracking: string | undefined },
  version: number,
  files: readonly Add[],
): Action[] {
  if (files.length === 0 || !assignsRowIds({ protocol, metadata })) return files.map((add) => ({ add }));
  let mark = highWaterMarkIn(table, rowTracking);
  const adds = files.map((file) => {
    const baseRowId = mark + 1;
    mark += Number(parseStats(file.stats).numRecords);
    return { add: { ...file, baseRowId, defaultRowCommitVersion: version } };
  });
  const configuration = JSON.stringify({ rowIdHighWaterMark: mark });
  return [...adds, { domainMetadata: { domain: ROW_TRACKING, configuration, removed: false } }];
}

/** The hidden columns in which a rewritten file keeps each row's id and version. None unless the table asks for them. */
function rowIdFieldsOf(table: Configured): Field[] {
  const names = ["RowId", "RowCommitVersion"].flatMap(
    (what) => propertyOf(table.metadata, `${ROW_TRACKING}.materialized${what}ColumnName`) ?? [],
  );
  if (!isActive(table, "rowTracking", "delta.enableRowTracking") || names.length < 2) return [];
  return names.map((name) => ({ name, type: BIGINT, notNull: false }));
}

export const keepsRowIds = (table: Configured): boolean => rowIdFieldsOf(table).length > 0;

/** The ids and versions of the rows of a snapshot, as the columns of `fields`. */
export class RowIds {
  readonly fields: readonly Field[];
  readonly #table: string;
  readonly #files: readonly Add[];
  readonly #stored = new Map<number, readonly ((offset: number) => Value)[]>();

  constructor(table: string, configured: Configured, files: readonly Add[]) {
    this.fields = rowIdFieldsOf(configured);
    this.#table = table;
    this.#files = files;
  }

  /** A copied row keeps its id and its version. */
  async ofCopies(fragment: number, offsets: Uint32Array): Promise<ColumnVector[]> {
    if (this.fields.length === 0) return [];
    const readers = await this.#readersOf(fragment);
    return readers.map((read) => vectorOf(Array.from(offsets, read), BIGINT));
  }

  /** An updated row keeps the id of the row that it replaces. NULL stands for what the new file's `add` says. */
  async ofNewRows(replaced: readonly (bigint | null)[]): Promise<ColumnVector[]> {
    if (this.fields.length === 0) return [];
    const ids: Value[] = [];
    for (const address of replaced) {
      const [idAt] = address === null ? [] : await this.#readersOf(Number(address >> 32n));
      ids.push(address === null ? null : idAt(Number(address & 0xffff_ffffn)));
    }
    return [vectorOf(ids, BIGINT), repeatValue(null, BIGINT, ids.length)];
  }

  /** Frees what was read of a fragment. */
  forget(fragment: number): void {
    this.#stored.delete(fragment);
  }

  async #readersOf(fragment: number): Promise<readonly ((offset: number) => Value)[]> {
    const known = this.#stored.get(fragment);
    if (known) return known;
    const { path, baseRowId, defaultRowCommitVersion } = this.#files[fragment];
    const file = await openDataFile(await openFile(localPath(this.#table, path)), "parquet");
    const pieces: ColumnVector[][] = [];
    for (const group of rowGroupsOf(file, this.fields, new Map())) pieces.push(await group.read([0, 1]));
    const [idAt, versionAt] = [0, 1].map((i) =>
      readerOf(
        concat(
          pieces.map((columns) => columns[i]),
          BIGINT,
        ),
      ),
    );
    const readers = [
      (offset: number) => idAt(offset) ?? (baseRowId == null ? null : BigInt(baseRowId) + BigInt(offset)),
      (offset: number) =>
        versionAt(offset) ?? (defaultRowCommitVersion == null ? null : BigInt(defaultRowCommitVersion)),
    ];
    this.#stored.set(fragment, readers);
    return readers;
  }
}

/** What a table format implements. Every table can be read, and each further ability is an interface of its own. */

import type { Span } from "../columnar/span.ts";
import type { Batch, ColumnVector, Selection } from "../columnar/vector.ts";
import { RowlessError } from "../common/errors.ts";
import { totalLength } from "../common/lists.ts";
import { memoized } from "../common/memoized.ts";
import type { Region } from "../common/memory/region.ts";
import type { Field, Value } from "../expr/types.ts";
import type { Offsets } from "../mask/address-set.ts";
import type { FragmentIdentity } from "../mask/identity.ts";
import type { FormatWith } from "../plan/formats.ts";
import type { TableDefinition } from "../plan/tables.ts";

export interface Table {
  /**
   * The table as it is now. Later writes do not show in it. With `since`, a time by `performance.now()`, it may be the
   * table as it was at any later moment.
   */
  snapshot(since?: number): Promise<Snapshot>;
}

/**
 * A write is atomic. It fails with `conflict` if rows of this table that it may have read have changed since.
 * `beforeCommit` may throw to cancel it.
 */
export interface WritableTable extends Table {
  /** Adds all of the batches or, if the stream throws, none. */
  append(batches: AsyncIterable<Batch>, beforeCommit?: () => void, read?: ReadSet): Promise<void>;
  /** Removes some rows of `target` and adds others. */
  change(change: Change, target: Snapshot, beforeCommit: () => void): Promise<void>;
}

export interface AlterableTable extends Table {
  /** Stores the fields that `altered` has after the table's own, and gives the table of that definition. */
  addColumns(altered: TableDefinition): Promise<Table>;
}

/** A table whose log records each commit as a version. */
export interface VersionedTable extends WritableTable {
  /** Stores an empty table with these properties if none is there, and checks the definition against one that is. */
  create(properties?: ReadonlyMap<string, string>): Promise<void>;
  /**
   * The same table, whose next append also stores it, with these properties, in one commit. That append fails with
   * `duplicate-name` if a table with rows is there, or if another writer makes one meanwhile.
   */
  createdByAppend(properties?: ReadonlyMap<string, string>): VersionedTable;
  /** The same table, whose next commit records `txn`. Undefined if the log has `txn`, or a later one of its application. */
  withTransactionId(txn: Txn): Promise<VersionedTable | undefined>;
  setProperties(properties: ReadonlyMap<string, string>): Promise<void>;
}

export interface MaintainableTable extends Table {
  /** Compacts small files, and rewrites those with deleted rows. Returns the numbers of files removed and added. */
  optimize(beforeCommit: () => void): Promise<{ removed: number; added: number }>;
  /** Returns the files that no retained version needs, and removes them unless it is a dry run. */
  vacuum(hours: number | null, isDryRun: boolean): Promise<string[]>;
}

export const isWritable = (table: Table): table is WritableTable => "append" in table;
export const isAlterable = (table: Table): table is AlterableTable => "addColumns" in table;
export const isVersioned = (table: Table): table is VersionedTable => "withTransactionId" in table;
export const isMaintainable = (table: Table): table is MaintainableTable => "vacuum" in table;

/** What the rows of an insert are computed from. */
export interface ReadSet {
  readonly snapshots: readonly Snapshot[];
  /** Which files of the target the insert would read. It is asked only if one of the snapshots is the target's. */
  fileTest(): Promise<Change["mayRead"]>;
}

/** A transaction id, which makes a write idempotent: a job that is run again writes once. */
export interface Txn {
  readonly app: string;
  readonly version: number;
}

export interface Change {
  readonly operation: "DELETE" | "UPDATE" | "MERGE";
  readonly added: AsyncIterable<NewRows>;
  /** The offsets of the removed rows, by fragment. The map is complete once `added` has been read to its end. */
  readonly removed: ReadonlyMap<number, Offsets>;
  /** The removed rows that a new row replaces. */
  readonly updated: ReadonlyMap<number, Offsets>;
  /** False only if no row of such a file could have changed what the statement does. */
  readonly mayRead: (file: Bounded) => boolean;
}

export interface NewRows extends Batch {
  /** For each row, the address of the row that it replaces, or null if it is inserted. */
  readonly replaced: readonly (bigint | null)[];
}

export interface Snapshot {
  /** By ascending id. */
  readonly fragments: readonly Fragment[];
  /** A version of the values, present if they can change while their fragment keeps its identity. */
  readonly edition?: string;
  /** Whether Lance knows its rows by stable ids, which are not their addresses. */
  readonly hasStableRowIds?: boolean;
  /** Tells the table that a mask or an index names these fragments, so that it keeps listing those whose rows are all deleted. */
  keepFragments?(): void;
}

/** What is known of a field's values without reading them. Whatever is absent is unknown. */
export interface Bounds {
  /** No value is less. NaN is left out of both bounds, so a float may be NaN whatever they say. */
  readonly min?: Value;
  readonly max?: Value;
  /** Whether some row has each of `min` and `max`. A zero of a float may have either sign. */
  readonly isExact?: boolean;
  readonly hasNoNaN?: boolean;
  /** The number of distinct values as the writer counted them. It is only for estimates. */
  readonly distinct?: number;
  readonly nulls?: number | undefined;
  readonly mayHaveNulls: boolean;
  readonly mayHaveValues: boolean;
  /** A Bloom filter. It is false only of a value that no row has. */
  readonly mayHold?: ((value: Value) => boolean) | undefined;
}

/** Fields are named by their position in the table's definition. */
export interface Bounded {
  bounds(field: number): Bounds | undefined;
}

export interface Fragment extends Bounded {
  /** The high half of its rows' addresses. */
  readonly id: number;
  readonly identity: FragmentIdentity;
  /**
   * Stands in for the identity's version where that is costly. It changes whenever the version does, and may more
   * often.
   */
  readonly cacheKey?: string;
  /**
   * Where another engine can read it, if it is a Parquet file. The constants are the fields that the file does not
   * hold.
   */
  readonly file?: { readonly path: string; constants(): ReadonlyMap<number, Value> } | undefined;
  /** The number of live rows, if the table's log counts them. */
  rowCount?(): number | undefined;
  /** The offsets of the rows that were deleted, if any were. */
  deleted(): Promise<Offsets | null>;
  /** The row groups, in order. This is the first call that touches the data file. */
  rowGroups(): Promise<readonly RowGroup[]>;
}

export const fragmentsById = memoized(
  ({ fragments }: Snapshot): ReadonlyMap<number, Fragment> => new Map(fragments.map((each) => [each.id, each])),
);

/** The unit of reading, and so of skipping. */
export interface RowGroup extends Bounded {
  /** The offset in the fragment of its first row. */
  readonly offset: number;
  readonly length: number;
  /** Whether every `read` gives the same vectors, at no cost, so that what is derived from one is worth keeping. */
  readonly resident: boolean;
  /** A vector of `length` rows for each field asked for, in that order, of the definition's type. */
  read(fields: readonly number[]): Promise<ColumnVector[]>;
  /** Present if the columns are in memory for good. It gives what `read` gives for one field, without waiting. */
  readonly column?: ((field: number) => ColumnVector) | undefined;
  /** Present if it is resident only because what it reads is cached. It gives the same rows, and caches nothing. */
  readonly uncached?: RowGroup;
  /** Present if some rows can be read for less than the cost of all. */
  readonly paged?: PagedColumns<number> | undefined;
  /** Present if another thread can read it, from its file or from bytes that were fetched ahead. */
  readonly origin?: GroupOrigin | undefined;
}

/** A data file, and how its columns become a table's. It is plain data, which all its row groups share. */
export interface GroupOrigin {
  readonly path: string;
  readonly stamp: string;
  readonly format: FormatWith<"listing">;
  /** What the format needs to open it again. */
  readonly saved: unknown;
  readonly fields: readonly Field[];
  readonly constants: ReadonlyMap<number, Value>;
  readonly evolves: boolean;
}

/** The columns of a row group that is stored in pages. Rows count from the start of the group. */
export interface PagedColumns<Column> {
  /**
   * `rows` are all that the cursor may be asked for, which tells it what to fetch. It keeps its pages and its dictionary
   * in `region`, which must not be rewound while the cursor or a vector that it gave is in use.
   */
  cursor(column: Column, rows: Selection, region?: Region): ColumnCursor;
  /** Whether a column may have page bounds or a Bloom filter. Unlike reading those, asking never waits. */
  hasIndexes(column: Column): boolean;
  /** The bounds of each page, in order. Undefined if they are not recorded. */
  pageBounds(column: Column): Promise<readonly PageBounds[] | undefined>;
  bloomFilter(column: Column): Promise<Bounds["mayHold"]>;
  /** All the bytes that such a read can need, the footer first. Undefined if they are better fetched as they are needed. */
  fetchAhead?(request: FetchRequest<Column>): Promise<FetchedRange[]> | undefined;
  /** The size of the group's file, if that is local. The group can then be joined with others. */
  readonly fileBytes?: number | undefined;
  joinable?(column: Column): JoinableColumn;
}

/** A column of a row group, which can be decoded in one go with those of other groups. */
export interface JoinableColumn {
  /** Columns of one kind are stored alike. */
  readonly kind: unknown;
  /** About how much memory it takes to decode. */
  readonly bytes: number;
  /**
   * Columns of this kind and type end to end, in a vector that lies in `region`. Undefined if they are damaged or too
   * large, and so must be left to their cursors.
   */
  readAll(columns: readonly this[], region: Region): ColumnVector | undefined | Promise<ColumnVector | undefined>;
}

export interface FetchRequest<Column> {
  readonly read: readonly Column[];
  /** The columns whose page bounds and Bloom filters may be asked for. */
  readonly filtered: readonly Column[];
  /** Whether so few rows are wanted that many pages may hold none. */
  readonly isSparse: boolean;
  readonly maxBytes: number;
}

export interface FetchedRange {
  readonly start: number;
  readonly bytes: Uint8Array;
}

export interface PageBounds {
  /** The row after the page's last. */
  readonly end: number;
  readonly bounds: Bounds | undefined;
}

/** Reads one column from front to back. */
export interface ColumnCursor {
  /**
   * The values of the first of `rows`: of all if their pages take a few megabytes, and always of one at least. The rows come
   * after those that earlier calls gave. The vector lies in `out` or is a view of the cursor's page, and is valid until
   * the next read. With no regions it is made of ordinary arrays. It is a promise only if bytes or code must be fetched.
   */
  read(rows: Span, out?: Region): ColumnVector | Promise<ColumnVector>;
}

/** The conflict of a write whose rows another writer changed first. Nothing was committed, and it can run again. */
export class StaleRead extends RowlessError {
  constructor(message: string, hint: string) {
    super("conflict", message, { hint });
  }
}

/** How many rows a fragment's file has, deleted ones included. It opens the file. */
export const storedRowsOf = async (fragment: Fragment): Promise<number> => totalLength(await fragment.rowGroups());

/** No fewer than a snapshot's live rows. It opens each file whose rows the table's log does not count. */
export async function mostRowsIn({ fragments }: Snapshot): Promise<number> {
  let count = 0;
  for (const fragment of fragments) count += fragment.rowCount?.() ?? (await storedRowsOf(fragment));
  return count;
}

import type { ArrowField } from "../../columnar/arrow/types.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import type { ByteSource } from "../../common/byte-source.ts";
import type { DataType } from "../../expr/types.ts";
import type { TextOptions } from "../../plan/text-options.ts";
import type { Bounds, PagedColumns } from "../table.ts";

/**
 * A format in which each file is one fragment. Its module is imported only when such a file is read. If the file is
 * damaged, any call may throw anything: the caller names the file.
 */
export interface FileFormat {
  /** Reads no rows. */
  readFields(file: ByteSource, options?: TextOptions): Promise<readonly ArrowField[]>;
  /** Reads no more than it takes to count the rows of each group. The result holds nothing that must be closed. */
  open(file: ByteSource, options?: TextOptions, folder?: readonly ByteSource[]): Promise<DataFile>;
  /** Opens a file on another thread from `DataFile.saved`. A format whose `open` is quick has no need of it. */
  reopen?(file: ByteSource, saved: never): Promise<DataFile>;
}

export interface DataFile {
  readonly fields: readonly ArrowField[];
  /** The names of the fields that have ids, at any depth. */
  readonly namesById?: () => ReadonlyMap<number, string>;
  readonly groups: readonly StoredGroup[];
  /** What `open` found out, as plain data. A format with `reopen` leaves it out if no other thread can read the file. */
  readonly saved?: unknown;
}

/** One of the file's fields, and a type that it can be read as. */
export interface StoredColumn {
  readonly index: number;
  readonly type: DataType;
}

export interface StoredGroup {
  readonly length: number;
  /** Absent if the format keeps no statistics. */
  bounds?(column: StoredColumn): Bounds | undefined;
  /** A vector for each column, in that order. There is at least one, and none is asked for twice. */
  read(columns: readonly StoredColumn[]): Promise<ColumnVector[]>;
  /** It gives the same values as `read`, so a wrapper that changes those must replace it or leave it out. */
  readonly paged?: PagedColumns<StoredColumn> | undefined;
}

/** A reader may drop this mark from a column's name, while a Delta table's schema keeps it. */
export const withoutByteOrderMark = (name: string): string => name.replace(/^\ufeff/, "");

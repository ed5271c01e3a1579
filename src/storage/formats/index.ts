/** The readers of data files, each loaded when it is first needed, and what their failures mean. */

import type { ByteSource } from "../../common/byte-source.ts";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import type { FormatWith } from "../../plan/formats.ts";
import { TABLE_FORMATS } from "../../plan/formats.ts";
import type { StoredFile } from "../stores/store.ts";
import { errorInFile } from "./file-errors.ts";
import type { FileFormat } from "./file-format.ts";

export type FileFormatName = FormatWith<"listing">;

interface FileFormatEntry {
  /** In lower case. */
  readonly extensions: readonly string[];
  /** The ways in which such a file can start, in Latin-1. */
  readonly signatures: readonly string[];
  /** Whether another engine can be given the file itself. */
  readonly isParquet: boolean;
  /** Whether its types are only inferred, so that a column can be read as any type that its text spells. */
  readonly isText: boolean;
  load(): Promise<FileFormat>;
}

export const FILE_FORMATS: Record<FileFormatName, FileFormatEntry> = {
  parquet: {
    extensions: [".parquet", ".parq", ".pq"],
    signatures: ["PAR1"],
    isParquet: true,
    isText: false,
    load: async () => (await import("./parquet/read.ts")).parquet,
  },
  arrow: {
    extensions: [".arrow", ".arrows", ".feather", ".ipc"],
    signatures: ["ARROW1", "\xff\xff\xff\xff"],
    isParquet: false,
    isText: false,
    load: async () => (await import("../../columnar/arrow/ipc/read.ts")).ipc,
  },
  csv: {
    extensions: [".csv", ".tsv", ".csv.gz", ".tsv.gz"],
    signatures: [],
    isParquet: false,
    isText: true,
    load: async () => (await import("./text/csv.ts")).csv,
  },
  json: {
    extensions: [".jsonl", ".ndjson", ".json", ".jsonl.gz", ".ndjson.gz", ".json.gz"],
    signatures: [],
    isParquet: false,
    isText: true,
    load: async () => (await import("./text/json-lines.ts")).jsonLines,
  },
};

export const fileErrorOf = (path: string, format: FileFormatName, cause: unknown): RowlessError =>
  errorInFile(path, TABLE_FORMATS[format].title, cause);

export type NamedSource = ByteSource & Pick<StoredFile, "path" | "stamp">;

const loaded: Partial<Record<FileFormatName, FileFormat>> = {};

export async function withFormat<T>(
  file: NamedSource,
  format: FileFormatName,
  use: (reader: FileFormat) => Promise<T>,
): Promise<T> {
  if (file.size === 0 && !FILE_FORMATS[format].isText)
    throw new RowlessError("bad-table", `${printable(file.path)} is empty`);
  loaded[format] ??= await FILE_FORMATS[format].load();
  try {
    return await use(loaded[format]);
  } catch (cause) {
    throw fileErrorOf(file.path, format, cause);
  }
}

/** The readers of data files, each loaded when it is first needed, and what their failures mean. */
import { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import type { DiskFile } from "./disk-file.ts";
import type { FileFormat } from "./file-format.ts";
import { FORMAT_NAMES } from "./location.ts";

const FILE_FORMATS = {
  parquet: async (): Promise<FileFormat> => (await import("./parquet/read.ts")).parquet,
  arrow: async (): Promise<FileFormat> => (await import("./ipc.ts")).ipc,
};

export type FileFormatName = keyof typeof FILE_FORMATS;

/** What a reader threw, as an error that names the file. */
export function fileErrorOf(path: string, format: FileFormatName, cause: unknown): RowlessError {
  const file = printable(path);
  if (cause instanceof RowlessError) {
    if (cause.message.includes(file)) return cause;
    return new RowlessError(cause.code, `${file}: ${cause.message}`, { hint: cause.hint, cause });
  }
  if (cause instanceof Error && cause.message.startsWith("Unrecognized type: "))
    return new RowlessError("unsupported", `${file} has a column that Arrow for JavaScript cannot read`, {
      hint: cause.message,
    });
  const message = `${file} is cut off or damaged, or is not in ${FORMAT_NAMES[format]} format`;
  return new RowlessError("bad-table", message, { cause });
}

export async function withFormat<T>(
  file: DiskFile,
  format: FileFormatName,
  use: (reader: FileFormat) => Promise<T>,
): Promise<T> {
  if (file.size === 0) throw new RowlessError("bad-table", `${printable(file.path)} is empty`);
  const reader = await FILE_FORMATS[format]();
  return use(reader).catch((cause) => Promise.reject(fileErrorOf(file.path, format, cause)));
}

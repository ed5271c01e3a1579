/** Adds row addresses and partition values to the rows of Parquet files, by a join on the file's path. */
import { basename } from "node:path";
import { batchOf } from "../../columnar/values.ts";
import { BIGINT, STRING, unconstrained } from "../../expr/types.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import type { Fragment } from "../../storage/table.ts";
import type { Upload } from "../sql/bitmaps.ts";
import { raise } from "./sql/text.ts";

export const FILE_POSITION_COLUMNS = ["_metadata.file_path AS _path", "_metadata.row_index AS _offset"];

/** Whether a column of the table has the name of one of Spark's metadata columns, and so hides it. */
export const shadowsMetadata = ({ fields }: TableDefinition): boolean =>
  fields.some(({ name }) => /^(_metadata|_tmp_metadata_row_index)$/i.test(name));

/** Spark silently skips files with names like `_SUCCESS`, and Hadoop reads a colon as the end of a URI scheme. */
export const isReadable = ({ file }: Fragment): boolean =>
  file !== undefined && !/^[_.]|:|\._COPYING_$/.test(basename(file.path));

/** Percent-encodes a path as `java.net.URI` does. */
const javaUri = (path: string): string =>
  `file://${path.replace(/[^\w\-!.~'()*,;:$&+=/@\u0080-\u{10ffff}]|[\p{Cc}\p{Z}]/gu, encodeURIComponent)}`;

/** The URIs that Spark may report for a file. A local one starts with `file:/` or `file:///`, depending on the API. */
export function fileUris({ file, identity }: Fragment): string[] {
  const uri = file ? javaUri(file.path) : identity.name;
  return uri.startsWith("file:/") ? ["file:/", "file:///"].map((start) => uri.replace(/^file:\/+/, start)) : [uri];
}

/** The fields that a table's files do not hold, since each has one value throughout a file. */
export const constantFields = (fields: readonly number[], [first]: readonly Fragment[]): number[] =>
  fields.filter((field) => first.file?.constants().has(field));

/** `read` has `FILE_POSITION_COLUMNS`, and a column for each field that is not among `constants`. */
export async function withAddresses(
  read: string,
  table: TableDefinition,
  fragments: readonly Fragment[],
  constants: readonly number[],
  upload: Upload,
): Promise<string> {
  const columns = [
    { name: "path", type: STRING },
    { name: "first", type: BIGINT },
    ...constants.map((field) => ({ name: `_f${field}`, type: unconstrained(table.fields[field].type) })),
  ];
  const rows = fragments.flatMap((fragment) => {
    const values = constants.map((field) => fragment.file?.constants().get(field) ?? null);
    return fileUris(fragment).map((path) => [path, BigInt(fragment.id) << 32n, ...values]);
  });
  const files = await upload(columns, [batchOf(rows, columns)]);
  const known = (value: string): string =>
    `if(_files.path IS NULL, ${raise("bad-table", "Spark read a file that was not listed: ", "_path")}, ${value})`;
  const items = constants.map((field) => `, ${known(`_files._f${field}`)} AS _f${field}`).join("");
  const from = `${read} AS _read LEFT JOIN ${files} AS _files ON _files.path = _path`;
  return `SELECT /*+ BROADCAST(_files) */ _read.*${items}, ${known("_files.first + _offset")} AS _address FROM ${from}`;
}

/** One Parquet or Arrow file as the row groups of a table. Every fault in it becomes an error that names it. */

import { canReadAs } from "../../columnar/arrow/from.ts";
import { type ArrowField, fieldsOf } from "../../columnar/arrow/types.ts";
import type { ByteSource } from "../../common/byte-source.ts";
import { RowlessError } from "../../common/errors.ts";
import { groupBy } from "../../common/lists.ts";
import { memoized } from "../../common/memoized.ts";
import { printable } from "../../common/source.ts";
import { printType } from "../../expr/print-type.ts";
import { type Field, nameKey, unconstrained, type Value } from "../../expr/types.ts";
import type { TextOptions } from "../../plan/text-options.ts";
import { openLocalFile } from "../stores/local-file.ts";
import type { StoredFile } from "../stores/store.ts";
import type { GroupOrigin, RowGroup } from "../table.ts";
import type { DataFile, StoredColumn, StoredGroup } from "./file-format.ts";
import { type FileColumns, FileGroup } from "./file-group.ts";
import { FILE_FORMATS, type FileFormatName, type NamedSource, withFormat } from "./index.ts";

export interface OpenFile extends Pick<DataFile, "namesById"> {
  readonly path: string;
  readonly stamp: string;
  readonly format: FileFormatName;
  readonly fields: readonly Field[];
  readonly groups: readonly StoredGroup[];
  /** How another thread opens it. A wrapper that changes its fields or values must leave this out. */
  readonly source: Pick<GroupOrigin, "saved"> | undefined;
}

/** The fields, by position in the table, that have one value throughout a file. */
export type Constants = ReadonlyMap<number, Value>;

/** Files of one schema may share their Arrow fields, and then share these too. */
const sharedFieldsOf = memoized<readonly ArrowField[], readonly Field[]>(fieldsOf);

export const openDataFile = (
  file: NamedSource,
  format: FileFormatName,
  options?: TextOptions,
  folder?: readonly StoredFile[],
): Promise<OpenFile> =>
  withFormat(file, format, async (reader) => {
    const { saved, fields, groups, namesById } = await reader.open(file, options, folder);
    const { path, stamp } = file;
    const source = reader.reopen && !saved ? undefined : { saved };
    return { path, stamp, format, fields: sharedFieldsOf(fields), groups, namesById, source };
  });

const positionsByName = memoized((fields: readonly Field[]) =>
  groupBy([...fields.keys()], (i) => nameKey(fields[i].name)),
);

const nameKeysOf = memoized((fields: readonly Field[]) => fields.map(({ name }) => nameKey(name)));

/** For each field, the column that holds it. None does for a constant, or for a field that the file lacks. */
function columnsFor(
  file: OpenFile,
  fields: readonly Field[],
  constants: Constants,
  evolves: boolean,
): (StoredColumn | undefined)[] {
  const [named, keys] = [positionsByName(file.fields), nameKeysOf(fields)];
  return fields.map(({ name, type }, field) => {
    const matches = named.get(keys[field]);
    if (!matches || constants.has(field)) return undefined;
    const [index] = matches;
    if (matches.length > 1)
      throw new RowlessError("bad-table", printable(`${file.path} has more than one column named ${name}`));
    const stored = file.fields[index].type;
    const wanted = unconstrained(type);
    if (FILE_FORMATS[file.format].isText || canReadAs(stored, wanted, evolves)) return { index, type: wanted };
    const message = `column ${name} is ${printType(stored)} in ${file.path}, but ${printType(wanted)} in the table`;
    throw new RowlessError("bad-table", printable(message));
  });
}

/** The columns of the last file. Those of a table mostly have the same fields, and the same constants among them. */
let lastMatch:
  | {
      readonly file: OpenFile["fields"];
      readonly key: string;
      readonly fields: readonly Field[];
      readonly columns: FileColumns["columns"];
    }
  | undefined;

/** Columns are matched by name, and a field that is neither in the file nor a constant is NULL. With `evolves`, so is a nested one. */
export function rowGroupsOf(
  file: OpenFile,
  fields: readonly Field[],
  constants: Constants,
  evolves = false,
): RowGroup[] {
  const { path, stamp, format, source } = file;
  const key = `${format} ${evolves} ${[...constants.keys()]}`;
  if (lastMatch?.file !== file.fields || lastMatch.fields !== fields || lastMatch.key !== key)
    lastMatch = { file: file.fields, key, fields, columns: columnsFor(file, fields, constants, evolves) };
  const stored = { path, format, fields, constants, columns: lastMatch.columns };
  const origin = source && { path, stamp, format, saved: source.saved, fields, constants, evolves };
  let end = 0;
  return file.groups.map((group) => {
    end += group.length;
    if (end > 2 ** 32) throw new RowlessError("limit", `${printable(path)} is over the limit of 2^32 rows`);
    return new FileGroup(stored, group, end - group.length, origin);
  });
}

/** The row groups that another thread found in a file. `fetched` stands for one that is not local. */
export async function rowGroupsFrom(origin: GroupOrigin, fetched?: ByteSource): Promise<RowGroup[]> {
  const { path, stamp, format, saved, fields, constants, evolves } = origin;
  const file = fetched ? Object.assign(fetched, { path, stamp }) : await openLocalFile(path, stamp);
  const opened = await withFormat(file, format, (reader) => reader.reopen?.(file, saved as never) ?? reader.open(file));
  const open = { ...opened, path, stamp, format, fields: sharedFieldsOf(opened.fields), source: undefined };
  return rowGroupsOf(open, fields, constants, evolves);
}

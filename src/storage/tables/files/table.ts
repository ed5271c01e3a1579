/** A table that is one Parquet or Arrow file, or a folder of them. */

import { basename, sep } from "node:path";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { counted, printable } from "../../../common/source.ts";
import { type Field, nameKey } from "../../../expr/types.ts";
import type { FragmentIdentity } from "../../../mask/identity.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import { optionsKey } from "../../../plan/text-options.ts";
import { boundsOfConstant } from "../../formats/constant-column.ts";
import { type Constants, type OpenFile, openDataFile, rowGroupsOf } from "../../formats/data-file.ts";
import { FILE_FORMATS, type FileFormatName } from "../../formats/index.ts";
import type { StoredFile } from "../../stores/store.ts";
import type { Fragment, RowGroup, Snapshot, Table } from "../../table.ts";
import { partitionValues, pathWithin } from "./folder.ts";
import { dataFiles, openListed } from "./location.ts";

/** What is kept of a file for as long as it does not change. */
interface CachedFile {
  readonly file: StoredFile;
  readonly identity: FragmentIdentity;
  opened?: Promise<OpenFile>;
}

/** A file with no header has the table's columns in order, unless the table calls them `_c0` and so on, as the file does. */
function namedByPosition(file: OpenFile, wanted: readonly Field[]): OpenFile {
  if (file.groups.length === 0 || wanted.every(({ name }) => /^_c\d+$/i.test(name))) return file;
  if (file.fields.length !== wanted.length) {
    const message = `${file.path} has ${counted(file.fields.length, "column")}, but the table declares ${wanted.length}`;
    throw new RowlessError("bad-table", printable(message), {
      hint: "declare each column in order, or set the option sep",
    });
  }
  return { ...file, source: undefined, fields: file.fields.map((field, i) => ({ ...field, name: wanted[i].name })) };
}

const MANY_FILES = 64;
const TINY_FILE_BYTES = 2 ** 17;

/**
 * Whether a table is read sooner by this thread alone. Another must open each file again, which for a tiny file is half
 * of the work, and two cores have no time to spare for that.
 */
async function isTooFineForThreads(files: readonly StoredFile[]): Promise<boolean> {
  if (files.length < MANY_FILES || !files[0].readSync) return false;
  const bytes = files.reduce((sum, { size }) => sum + size, 0);
  return (
    bytes <= TINY_FILE_BYTES * files.length && (await import("../../../common/threads/pool.ts")).threadCount() <= 2
  );
}

export function fileTable({ name, fields, options }: TableDefinition, location: string, format: FileFormatName): Table {
  let known = new Map<string, CachedFile>();
  /** How one text file is read can depend on the others, as with a decimal comma. */
  let folder: readonly StoredFile[] = [];

  function open(entry: CachedFile): Promise<OpenFile> {
    entry.opened ??= openDataFile(entry.file, format, options, folder).catch((error) => {
      entry.opened = undefined;
      throw error;
    });
    return entry.opened;
  }

  const groupsOf = new WeakMap<OpenFile, RowGroup[]>();

  /** A field that no file has is a mistake in the declaration, and not a column of nulls. */
  async function checkStored(wanted: readonly Field[], entries: readonly CachedFile[]): Promise<void> {
    let missing = wanted;
    const stored = new Map<string, string>();
    for (const entry of entries) {
      for (const field of (await open(entry)).fields) stored.set(nameKey(field.name), field.name);
      missing = missing.filter((field) => !stored.has(nameKey(field.name)));
      if (missing.length === 0) return;
    }
    const message = `table ${name} has a column ${missing[0].name}, but ${location} does not`;
    const hint = didYouMean(missing[0].name, stored.values());
    throw new RowlessError("bad-table", printable(message), { hint: hint && printable(hint) });
  }

  async function snapshot(since?: number): Promise<Snapshot> {
    const paths = await dataFiles(location, since);
    const isFile = paths[0] === location;
    const files = await openListed(paths);
    const staysOnThisThread = await isTooFineForThreads(files);
    const entries = files.map((file): CachedFile => {
      const before = known.get(file.path);
      if (before?.file.stamp === file.stamp) return before;
      const fileName = isFile ? basename(location) : pathWithin(location, file.path).replaceAll(sep, "/");
      return { file, identity: file.identity(fileName) };
    });
    known = new Map(entries.map((entry) => [entry.file.path, entry]));
    if (
      FILE_FORMATS[format].isText &&
      (entries.length !== folder.length || entries.some(({ file }, i) => file !== folder[i]))
    ) {
      folder = entries.map(({ file }) => file);
      for (const entry of entries) entry.opened = undefined;
    }
    const partitions: Constants[] = isFile ? [new Map()] : partitionValues(location, paths, fields);
    let checked: Promise<void> | undefined;

    const fragments = entries.map((entry, id): Fragment => {
      const constants = partitions[id];
      return {
        id,
        identity: entry.identity,
        cacheKey: options ? `${entry.file.stamp} ${optionsKey(options)}` : entry.file.stamp,
        bounds: (field) => (constants.has(field) ? boundsOfConstant(constants.get(field) ?? null) : undefined),
        file: FILE_FORMATS[format].isParquet ? { path: entry.file.path, constants: () => constants } : undefined,
        deleted: async () => null,
        async rowGroups(): Promise<RowGroup[]> {
          const file = await open(entry);
          const wanted = (): Field[] => fields.filter((_, field) => !constants.has(field));
          const hasHeader = options?.header !== false;
          if (hasHeader) {
            // Starting from this file, which is usually enough, leaves those that a mask rules out unopened.
            checked ??= checkStored(wanted(), [entry, ...entries]);
            await checked;
          }
          const own = staysOnThisThread ? { ...file, source: undefined } : file;
          const groups =
            groupsOf.get(file) ?? rowGroupsOf(hasHeader ? own : namedByPosition(own, wanted()), fields, constants);
          groupsOf.set(file, groups);
          return groups;
        },
      };
    });
    return { fragments };
  }

  return { snapshot };
}

/** Reads the schema of a stored table. */

import { memoryFields } from "../columnar/arrow/memory-types.ts";
import { fieldsWithNullTypesFrom } from "../columnar/arrow/readable.ts";
import { type ArrowTable, fieldsOf, hasNullType } from "../columnar/arrow/types.ts";
import { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import { type Field, nameKey } from "../expr/types.ts";
import { hasSource, TABLE_FORMATS, type TableFormat } from "../plan/formats.ts";
import type { AsOf, StoredSchema } from "../plan/tables.ts";
import { optionsKey, type TextOptions } from "../plan/text-options.ts";
import { FILE_FORMATS, type FileFormatName, withFormat } from "./formats/index.ts";
import type { TextFormat } from "./formats/text/text-file.ts";
import { entryAt, openFile } from "./stores/index.ts";
import { StampedCache } from "./stores/stamped-cache.ts";
import { partitionFields } from "./tables/files/folder.ts";
import { dataFiles, formatOfFiles, openListed } from "./tables/files/location.ts";
import { LOGGED_FORMATS, loggedFormat } from "./tables/logged-formats.ts";

const storedFields = new StampedCache<readonly Field[]>(1024);

async function fieldsIn(path: string, format: FileFormatName): Promise<Field[]> {
  const file = await openFile(path);
  const read = async (): Promise<Field[]> =>
    fieldsOf(await withFormat(file, format, (reader) => reader.readFields(file)));
  return [...(await storedFields.get(path, `${format} ${file.stamp}`, read))];
}

/** pandas and pyarrow give the null type to a column that holds only nulls, so later files say what its type is. */
async function withKnownTypes(first: Field[], later: readonly string[], format: FileFormatName): Promise<Field[]> {
  let fields = first;
  for (const path of later) {
    if (!fields.some(({ type }) => hasNullType(type))) break;
    // A file that cannot be read fails only the queries that reach it.
    fields = fieldsWithNullTypesFrom(fields, await fieldsIn(path, format).catch(() => []));
  }
  return fields;
}

async function textFields(
  location: string,
  paths: readonly string[],
  format: FileFormatName,
  options?: TextOptions,
): Promise<Field[]> {
  const reader = (await FILE_FORMATS[format].load()) as TextFormat;
  const fields = await reader.inferFields(await openListed(paths), options);
  if (fields.length === 0) throw new RowlessError("bad-table", `${printable(location)} is empty, so it has no columns`);
  return fields;
}

const storedSchemas = new StampedCache<StoredSchema>(1024);

/** The schema of the table at a location. For a single file it is cached until the file changes. */
export async function schemaAt(
  location: string,
  declared: TableFormat | null,
  options?: TextOptions,
): Promise<StoredSchema> {
  const entry = await entryAt(location);
  if (!entry || entry.isFolder) return readSchema(location, declared, options);
  const { stamp } = entry;
  const read = async (): Promise<StoredSchema> => ({ stamp, ...(await readSchema(location, declared, options)) });
  return await storedSchemas.get(location, `${declared} ${optionsKey(options)} ${stamp}`, read);
}

/** A folder has the columns of its first file, or of all its files if they are text, and then those of its partition folders. */
async function readSchema(
  location: string,
  declared: TableFormat | null,
  options?: TextOptions,
): Promise<StoredSchema> {
  const logged = hasSource(declared, "log") ? declared : await loggedFormat(location);
  if (logged) return LOGGED_FORMATS[logged].schemaAt(location);
  const files = await dataFiles(location);
  if (files.length === 0) throw new RowlessError("bad-table", `${printable(location)} holds no Parquet or Arrow files`);
  const format = hasSource(declared, "listing") ? declared : await formatOfFiles(location, files);
  if (hasSource(format, "log"))
    throw new RowlessError(
      "bad-table",
      `${printable(location)} is not the folder of a whole ${TABLE_FORMATS[format].title} table`,
    );

  const partitions = files[0] === location ? [] : partitionFields(location, files);
  const fields = FILE_FORMATS[format].isText
    ? await textFields(location, files, format, options)
    : await withKnownTypes(
        fieldsWithNullTypesFrom(await fieldsIn(files[0], format), partitions),
        files.slice(1),
        format,
      );
  const partitionedBy = partitions.map((partition) => {
    const stored = fields.find(({ name }) => nameKey(name) === nameKey(partition.name));
    if (!stored) fields.push(partition);
    return (stored ?? partition).name;
  });
  return { format, fields, partitionedBy, checks: [] };
}

/** The schema of a table whose format has revisions. Undefined if no such table is there yet. */
export async function revisedSchemaAt(location: string): Promise<StoredSchema | undefined> {
  const format = await loggedFormat(location);
  return format && LOGGED_FORMATS[format].schemaIfCreated?.(location);
}

/** The schema of an earlier version. Undefined unless a table whose format has revisions is there. */
export async function schemaAsOf(
  location: string,
  when: AsOf,
): Promise<(StoredSchema & { readonly version: number }) | undefined> {
  const format = await loggedFormat(location);
  return format && LOGGED_FORMATS[format].schemaAsOf?.(location, when);
}

export const toStoredSchema = (table: ArrowTable): StoredSchema => ({
  format: "memory",
  fields: memoryFields(table),
  partitionedBy: [],
  checks: [],
});

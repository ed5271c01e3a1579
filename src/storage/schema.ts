/** What a stored table says of itself. */

import { RowlessError } from "../common/errors.ts";
import { printable } from "../common/source.ts";
import { hasSource, TABLE_FORMATS, type TableFormat } from "../plan/formats.ts";
import type { AsOf, StoredSchema } from "../plan/tables.ts";
import { type Field, nameKey, STRING, sameType } from "../plan/types.ts";
import { memoryFields } from "./arrow/memory-types.ts";
import { fieldsWithNullTypesFrom } from "./arrow/readable.ts";
import { type ArrowTable, fieldsOf, hasNullType } from "./arrow-types.ts";
import { partitionFields } from "./folder.ts";
import { FILE_FORMATS, type FileFormatName, withFormat } from "./formats.ts";
import { dataFiles, formatOfFiles } from "./location.ts";
import { LOGGED_FORMATS, loggedFormat } from "./logged-formats.ts";
import { StampedCache } from "./stamped-cache.ts";
import { entryAt, openFile } from "./stores/index.ts";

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

/** Text files each have types of their own. Where they differ, only a string holds all their values unchanged. */
async function withCommonTypes(first: Field[], later: readonly string[], format: FileFormatName): Promise<Field[]> {
  const fields = new Map(first.map((field) => [nameKey(field.name), field]));
  for (const path of later) {
    for (const field of await fieldsIn(path, format)) {
      const known = fields.get(nameKey(field.name)) ?? field;
      fields.set(nameKey(field.name), sameType(known.type, field.type) ? known : { ...known, type: STRING });
    }
  }
  return later.length === 0 ? first : [...fields.values()];
}

const storedSchemas = new StampedCache<StoredSchema>(1024);

/** That of a table in one file is kept until the file changes. */
export async function schemaAt(location: string, declared: TableFormat | null): Promise<StoredSchema> {
  const entry = await entryAt(location);
  const read = (): Promise<StoredSchema> => readSchema(location, declared);
  return entry && !entry.isFolder ? storedSchemas.get(location, `${declared} ${entry.stamp}`, read) : read();
}

/** A folder has the columns of its first file, and then those of its partition folders. */
async function readSchema(location: string, declared: TableFormat | null): Promise<StoredSchema> {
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

  const first = await fieldsIn(files[0], format);
  const partitions = files[0] === location ? [] : partitionFields(location, files);
  const fields = await (FILE_FORMATS[format].isText ? withCommonTypes : withKnownTypes)(
    fieldsWithNullTypesFrom(first, partitions),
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

export const schemaOf = (table: ArrowTable): StoredSchema => ({
  format: "memory",
  fields: memoryFields(table),
  partitionedBy: [],
  checks: [],
});

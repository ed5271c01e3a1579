/** What a stored table says of itself. */
import { RowlessError } from "../errors.ts";
import type { StoredSchema, TableFormat } from "../plan/tables.ts";
import { nameKey } from "../plan/types.ts";
import { printable } from "../source.ts";
import { type ArrowTable, fieldsOf } from "./arrow-types.ts";
import { diskFile } from "./disk-file.ts";
import { partitionFields } from "./folder.ts";
import { withFormat } from "./formats.ts";
import { dataFiles, FORMAT_NAMES, formatOfFiles, loggedFormat } from "./location.ts";

/** A folder has the columns of its first file, and then those of its partition folders. */
export async function schemaAt(location: string, declared: TableFormat | null): Promise<StoredSchema> {
  const logged = declared === "delta" || declared === "lance" ? declared : loggedFormat(location);
  if (logged === "delta") return (await import("./delta/table.ts")).deltaSchema(location);
  if (logged === "lance") {
    const { lanceSchema } = await import("./lance/table.ts");
    return { format: logged, ...(await lanceSchema(location)), partitionedBy: [], checks: [] };
  }
  const files = await dataFiles(location);
  if (files.length === 0) throw new RowlessError("bad-table", `${printable(location)} holds no Parquet or Arrow files`);
  const format = declared === "parquet" || declared === "arrow" ? declared : await formatOfFiles(location, files);
  if (format === "delta" || format === "lance")
    throw new RowlessError(
      "bad-table",
      `${printable(location)} is not the folder of a whole ${FORMAT_NAMES[format]} table`,
    );

  const first = await diskFile(files[0]);
  const fields = fieldsOf(await withFormat(first, format, (reader) => reader.readFields(first)));
  const partitions = files[0] === location ? [] : partitionFields(location, files);
  const partitionedBy = partitions.map((partition) => {
    const stored = fields.find(({ name }) => nameKey(name) === nameKey(partition.name));
    if (!stored) fields.push(partition);
    return (stored ?? partition).name;
  });
  return { format, fields, partitionedBy, checks: [] };
}

/** Undefined if no Delta table is there yet. */
export const deltaSchemaAt = async (location: string): Promise<StoredSchema | undefined> =>
  loggedFormat(location) === "delta" ? (await import("./delta/table.ts")).deltaSchemaIfAny(location) : undefined;

export const schemaOf = (table: ArrowTable): StoredSchema => ({
  format: "memory",
  fields: fieldsOf(table.schema.fields),
  partitionedBy: [],
  checks: [],
});

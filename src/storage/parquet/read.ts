/** Reading Parquet: a file's fields, and the bounds and columns of each row group. */
import { concat } from "../../columnar/concat.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { printable } from "../../common/source.ts";
import { fromArrow } from "../arrow/from.ts";
import { type ByteSource, bytesOf, type DataFile, type FileFormat, type StoredColumn } from "../file-format.ts";
import type { Bounds } from "../table.ts";
import { arrowFieldsOf } from "./arrow-hints.ts";
import { boundsOf, withoutLegacyRange } from "./bounds.ts";
import { decodeColumns, type ParquetFile } from "./decode.ts";
import { checkReadable, decodeFooter, footerStart, type Group, TAIL } from "./footer.ts";
import { logicalData } from "./logical.ts";
import { schemaOf } from "./schema.ts";

async function openParquet(source: ByteSource): Promise<ParquetFile> {
  const footer = decodeFooter(await bytesOf(source, footerStart(await bytesOf(source, -TAIL), source.size)));
  return { source, footer, schema: schemaOf(footer, await arrowFieldsOf(footer)) };
}

/** Puts the column's name in what `read` refuses. */
function inColumn<T>({ schema }: ParquetFile, index: number, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof RowlessError)) throw cause;
    const message = `in column ${printable(schema[index].field.name)}, ${cause.message}`;
    throw new RowlessError(cause.code, message, { hint: cause.hint, cause });
  }
}

async function readGroup(file: ParquetFile, group: Group, columns: readonly StoredColumn[]): Promise<ColumnVector[]> {
  const indexes = columns.map(({ index }) => index);
  for (const index of indexes)
    for (const leaf of file.footer.columns[index].leaves)
      inColumn(file, index, () => checkReadable(group.chunks[leaf]));
  const pieces = await decodeColumns(file, group, indexes);
  return columns.map(({ index, type }, i) =>
    inColumn(file, index, () => {
      const vectors = pieces[i].map((piece) => fromArrow(logicalData(piece, file.schema[index], type), type));
      return concat(vectors, type);
    }),
  );
}

function groupBounds({ footer, schema }: ParquetFile, group: Group, { index, type }: StoredColumn): Bounds | undefined {
  const { type: stored, calendar } = schema[index];
  const bounds = boundsOf(footer, group, footer.columns[index], stored, type);
  return bounds && calendar ? withoutLegacyRange(bounds, calendar, type) : bounds;
}

export const parquet: FileFormat = {
  readFields: async (source) => (await openParquet(source)).schema.map(({ field }) => field),

  async open(source: ByteSource): Promise<DataFile> {
    const file = await openParquet(source);
    return {
      fields: file.schema.map(({ field }) => field),
      groups: file.footer.groups
        .filter(({ rows }) => rows > 0)
        .map((group) => ({
          length: group.rows,
          bounds: (column) => groupBounds(file, group, column),
          read: (columns) => readGroup(file, group, columns),
        })),
    };
  },
};

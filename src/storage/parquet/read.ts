/**
 * Reading Parquet. The chunks that a read asks for are given a footer of their own, and decoded as one small file. So
 * no other byte is fetched, columns are chosen by position whatever their names, and nothing stays in wasm's memory.
 */
import { DataType as Arrow, type Data, type Field, Message, Schema, TimeUnit, tableFromIPC } from "apache-arrow";
import { concat } from "../../batch/concat.ts";
import type { Vector } from "../../batch/vector.ts";
import { containsType, type DataType } from "../../plan/types.ts";
import { fromArrow } from "../arrow/from.ts";
import { type ByteSource, bytesOf, type DataFile, type FileFormat, type StoredColumn } from "../file-format.ts";
import { ipc } from "../ipc.ts";
import { boundsOf } from "./bounds.ts";
import {
  type Chunk,
  decodeFooter,
  encodeFooter,
  type Footer,
  footerStart,
  type Group,
  laidOut,
  MAGIC,
  TAIL,
} from "./footer.ts";
import { checkFitsNanoseconds, inUnit, isInt96 } from "./int96.ts";
import { withWasm } from "./wasm.ts";

const ARROW_SCHEMA = "ARROW:schema";
const SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";

interface ParquetFile {
  readonly source: ByteSource;
  readonly footer: Footer;
  /** One for each of the footer's columns. */
  readonly fields: readonly Field[];
}

async function openParquet(source: ByteSource): Promise<ParquetFile> {
  const end = await bytesOf(source, footerStart(await bytesOf(source, -TAIL), source.size));
  const footer = decodeFooter(end);
  const schema = withWasm((wasm) => wasm.readSchema(end).intoIPCStream());
  const stored = (await ipc.readFields(new Blob([schema as Uint8Array<ArrayBuffer>]))) as readonly Field[];
  if (stored.length !== footer.columns.length) throw new RangeError("the schema has stray columns");
  const fields = stored.map((field, i) => {
    // Spark's are instants in microseconds, and often in the year 9999.
    if (footer.metadata.has(SPARK_SCHEMA) && isInt96(footer.columns[i]))
      return inUnit(field, TimeUnit.MICROSECOND, "UTC");
    // The executor has no dictionaries, so the reader need not build one.
    return Arrow.isDictionary(field.type) ? field.clone({ type: field.type.dictionary }) : field;
  });
  return { source, footer, fields };
}

/** Neighbours are fetched together. */
async function pagesOf(source: ByteSource, chunks: readonly Chunk[]): Promise<Buffer[]> {
  const ranges: { start: number; end: number }[] = [];
  for (const { start, size } of chunks) {
    if (start + size > source.size) throw new RangeError("a column is not in the file");
    const last = ranges.at(-1);
    if (last?.end === start) last.end += size;
    else ranges.push({ start, end: start + size });
  }
  const pages: Buffer[] = [];
  for (const { start, end } of ranges) pages.push(await bytesOf(source, start, end));
  return pages;
}

/** The pieces of each of the columns at `indexes`, as the Arrow types of `fields`. */
async function decode(file: ParquetFile, group: Group, indexes: readonly number[], fields: Field[]): Promise<Data[][]> {
  const columns = indexes.map((index) => file.footer.columns[index]);
  const chunks = columns.flatMap(({ leaves }) => leaves.map((leaf) => group.chunks[leaf]));
  const metadata = new Map<string, string>();
  if (file.footer.metadata.has(ARROW_SCHEMA) || columns.some(isInt96))
    metadata.set(ARROW_SCHEMA, Buffer.from(Message.encode(Message.from(new Schema(fields)))).toString("base64"));
  const groups = [{ rows: group.rows, chunks: laidOut(chunks, MAGIC.length) }];
  const footer = encodeFooter({ ...file.footer, columns, groups, metadata });
  const bytes = Buffer.concat([MAGIC, ...(await pagesOf(file.source, chunks)), footer]);
  const table = tableFromIPC(withWasm((wasm) => wasm.readParquet(bytes, { batchSize: group.rows }).intoIPCStream()));
  if (table.numRows !== group.rows) throw new RangeError("a row group has the wrong number of rows");
  return columns.map((_, i) => table.batches.map(({ data }) => data.children[i]));
}

const inNanoseconds = (type: DataType): boolean => type.kind === "timestamp" && type.unit === "ns";

async function fieldToRead(file: ParquetFile, group: Group, { index, type }: StoredColumn): Promise<Field> {
  const field = file.fields[index];
  if (!isInt96(file.footer.columns[index]) || type.kind === "opaque") return field;
  const coarse = inUnit(field, TimeUnit.MICROSECOND);
  if (!containsType(type, inNanoseconds)) return coarse;
  const [pieces] = await decode(file, group, [index], [coarse]);
  for (const piece of pieces) checkFitsNanoseconds(piece, field.name);
  return inUnit(field, TimeUnit.NANOSECOND);
}

async function readGroup(file: ParquetFile, group: Group, columns: readonly StoredColumn[]): Promise<Vector[]> {
  const fields: Field[] = [];
  for (const column of columns) fields.push(await fieldToRead(file, group, column));
  const indexes = columns.map(({ index }) => index);
  const pieces = await decode(file, group, indexes, fields);
  return columns.map(({ type }, i) => {
    const vectors = pieces[i].map((piece) => fromArrow(piece, type));
    return concat(vectors, type);
  });
}

export const parquet: FileFormat = {
  readFields: async (source) => (await openParquet(source)).fields,

  async open(source: ByteSource): Promise<DataFile> {
    const file = await openParquet(source);
    const { footer, fields } = file;
    return {
      fields,
      groups: footer.groups
        .filter(({ rows }) => rows > 0)
        .map((group) => ({
          length: group.rows,
          bounds: ({ index, type }) => boundsOf(footer, group, footer.columns[index], fields[index].type, type),
          read: (columns) => readGroup(file, group, columns),
        })),
    };
  },
};

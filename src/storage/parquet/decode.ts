/**
 * Decoding pages with parquet-wasm. The chunks that a read asks for are given a footer of their own, and decoded as one
 * small file. So no other byte is fetched, and nothing stays in wasm's memory. That footer has only standard lists,
 * structs and plain leaves, with the levels of the file's own schema, so parquet-wasm interprets next to nothing.
 */
import { DataType as Arrow, type Data, tableFromIPC } from "apache-arrow";
import { type ByteSource, bytesOf } from "../file-format.ts";
import { type Element, encodeElements } from "./elements.ts";
import {
  type Chunk,
  encodeFooter,
  type Footer,
  type Group,
  laidOut,
  MAGIC,
  PHYSICAL,
  REPETITION,
  withoutStatistics,
} from "./footer.ts";
import { INT96_BYTES } from "./int96.ts";
import type { SchemaNode } from "./schema.ts";
import { withWasm } from "./wasm.ts";

const INTEGER_BYTES: Record<number, number> = { [PHYSICAL.int32]: 4, [PHYSICAL.int64]: 8 };
const DECIMAL128_BYTES = 16;

/** The most digits of a decimal that parquet-wasm takes in that many bytes. */
const digitsIn = (bytes: number): number => Math.floor((8 * bytes - 1) * Math.log10(2));

function plainLeaf({ physical, bytes }: Element, type: Arrow): Pick<Element, "physical" | "bytes" | "annotation"> {
  // The two are encoded alike, and parquet-wasm would let an INT96 wrap around.
  if (physical === PHYSICAL.int96) return { physical: PHYSICAL.fixed, bytes: INT96_BYTES };
  if (Arrow.isUtf8(type)) return { physical, annotation: { kind: "string" } };
  const width = physical === PHYSICAL.fixed ? bytes : INTEGER_BYTES[physical as number];
  if (Arrow.isDecimal(type) && width && width <= DECIMAL128_BYTES) {
    if (type.bitWidth > 8 * DECIMAL128_BYTES) throw new RangeError("a decimal has more digits than its bytes hold");
    return { physical, bytes, annotation: { kind: "decimal", precision: digitsIn(width), scale: 0 } };
  }
  return { physical, bytes };
}

function plainElement({ field, type, children, leaf }: SchemaNode, position: number): Element {
  const repetition = field.nullable ? REPETITION.optional : REPETITION.required;
  const element = { name: `c${position}`, repetition, children: children.map(plainElement) };
  if (leaf) return { ...element, ...plainLeaf(leaf, type) };
  if (Arrow.isStruct(type)) return element;
  const repeated = { ...element, name: "list", repetition: REPETITION.repeated };
  return { ...element, annotation: { kind: "list" }, children: [repeated] };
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

export interface ParquetFile {
  readonly source: ByteSource;
  readonly footer: Footer;
  /** One for each of the footer's columns. */
  readonly schema: readonly SchemaNode[];
}

/** The pieces of each of the columns at `indexes`, in the form that `logicalData` takes. */
export async function decodeColumns(file: ParquetFile, group: Group, indexes: readonly number[]): Promise<Data[][]> {
  const columns = indexes.map((index) => ({
    ...file.footer.columns[index],
    elements: encodeElements(plainElement(file.schema[index], index)),
  }));
  const chunks = columns.flatMap(({ leaves }) => leaves.map((leaf) => group.chunks[leaf]));
  const groups = [{ rows: group.rows, chunks: laidOut(chunks.map(withoutStatistics), MAGIC.length) }];
  const footer = encodeFooter({ ...file.footer, columns, groups, metadata: new Map() });
  const bytes = Buffer.concat([MAGIC, ...(await pagesOf(file.source, chunks)), footer]);
  const table = tableFromIPC(withWasm((wasm) => wasm.readParquet(bytes, { batchSize: group.rows }).intoIPCStream()));
  if (table.numRows !== group.rows) throw new RangeError("a row group has the wrong number of rows");
  return columns.map((_, i) => table.batches.map(({ data }) => data.children[i]));
}

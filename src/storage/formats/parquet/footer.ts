/** A file's footer, from the numbered fields of parquet.thrift. */
import { RowlessError } from "../../../common/errors.ts";
import { type Deferred, decodeStruct, decodeStructs, type Struct } from "./thrift-reader.ts";

export const MAGIC = Buffer.from("PAR1");
/** A file ends with the length of its footer, and the magic. */
export const TAIL = 8;

/** The `created_by` of the files that rowless writes. */
export const WRITER_NAME = "rowless";

export const PHYSICAL = { boolean: 0, int32: 1, int64: 2, int96: 3, float: 4, double: 5, bytes: 6, fixed: 7 } as const;

export const REPETITION = { required: 0, optional: 1, repeated: 2 } as const;

export const PAGE_TYPE = { data: 0, dictionary: 2, dataV2: 3 } as const;
export const CODEC = { none: 0, snappy: 1, gzip: 2, lzo: 3, brotli: 4, lz4: 5, zstd: 6, lz4Raw: 7 } as const;

export const ENCODING = {
  plain: 0,
  plainDictionary: 2,
  rle: 3,
  bitPacked: 4,
  deltaBinaryPacked: 5,
  deltaLengthByteArray: 6,
  deltaByteArray: 7,
  rleDictionary: 8,
  byteStreamSplit: 9,
} as const;

export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

export interface Footer {
  /** The top-level columns. */
  readonly columns: readonly Column[];
  readonly groups: readonly Group[];
  /** Keys and values in Latin-1, which keeps any bytes. */
  readonly metadata: ReadonlyMap<string, string>;
  readonly createdBy: string;
  /** Whether `min` and `max` are said to be in the order of each column's own type. */
  readonly ordered: boolean;
}

export interface Column {
  /** The column's part of the schema, depth first. */
  readonly elements: readonly Struct[];
  /** The position of each of its leaves among a group's chunks. */
  readonly leaves: readonly number[];
  readonly isFlat: boolean;
  readonly isRequired: boolean;
}

export interface Group {
  readonly rows: number;
  readonly chunks: readonly Chunk[];
}

/** What reading pages has no need of: the path, the statistics and their like. It is most of a chunk's metadata. */
const UNREAD: Deferred = {
  3: { 3: "nothing", 8: "nothing", 12: "bytes", 13: "nothing", 16: "nothing", 17: "nothing" },
};

/** The pages of one leaf in one row group. */
export class Chunk {
  readonly start: number;
  readonly size: number;
  readonly uncompressedSize: number;
  /** The number of values, nulls and empty lists together. */
  readonly valueCount: number;
  readonly physical: number;
  readonly codec: number;
  readonly offsetIndex: ByteRange | undefined;
  readonly columnIndex: ByteRange | undefined;
  /** The filter's bytes. The range is empty if the writer did not record their length. */
  readonly bloomFilter: ByteRange | undefined;
  /** Why its pages cannot be read, though the file is sound. */
  readonly obstacle: string | undefined;
  /** For `statisticsOf` to decode. */
  readonly statistics: Uint8Array | undefined;
  readonly #footer: Uint8Array;
  readonly #position: number;

  constructor(footer: Uint8Array, position: number) {
    const chunk = decodeStruct(footer.subarray(position), UNREAD);
    if (textOf(chunk.field_1) !== "")
      throw new RowlessError("unsupported", "it is a summary of other Parquet files, and holds no rows of its own");
    const metadata = chunk.field_3 as Struct;
    // Some writers give 0 for a page that is not there.
    const pages = [metadata.field_9, metadata.field_11].filter(Boolean).map(countOf);
    this.start = pages.length > 0 ? Math.min(...pages) : 0;
    this.size = countOf(metadata.field_7);
    this.uncompressedSize = Number(metadata.field_6);
    this.valueCount = Number(metadata.field_5);
    this.physical = metadata.field_1 as number;
    this.codec = metadata.field_4 as number;
    this.offsetIndex = rangeAt(chunk.field_4, chunk.field_5);
    this.columnIndex = rangeAt(chunk.field_6, chunk.field_7);
    this.bloomFilter = rangeAt(metadata.field_14, metadata.field_15);
    this.obstacle = obstacleOf(chunk);
    this.statistics = metadata.field_12 as Uint8Array | undefined;
    this.#footer = footer;
    this.#position = position;
  }

  /** All of it, decoded anew. */
  get metadata(): Struct {
    return decodeStruct(this.#footer.subarray(this.#position)).field_3 as Struct;
  }
}

export interface Statistics {
  readonly nulls?: bigint;
  readonly distinct?: bigint;
  readonly min?: Uint8Array;
  readonly max?: Uint8Array;
  /** The deprecated pair, which old writers found by signed comparison whatever the type. */
  readonly signedMin?: Uint8Array;
  readonly signedMax?: Uint8Array;
  readonly maxIsCut: boolean;
  readonly minIsCut?: boolean;
  /** Whether the writer says that neither was shortened. */
  readonly isSaidExact?: boolean;
  /** Few writers count them. */
  readonly nans?: bigint;
}

const structs = (list: unknown): readonly Struct[] => (list ?? []) as Struct[];

function textOf(field: unknown): string {
  const bytes = field as Uint8Array | undefined;
  return bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1") : "";
}

function countOf(value: unknown): number {
  const count = Number(value);
  if (Number.isSafeInteger(count) && count >= 0) return count;
  throw new RangeError("the footer has an impossible size");
}

/** The width of an integer is the schema's one i8, which decoding does not tell from an i32. */
function writable(element: Struct): Struct {
  const integer = (element.field_10 as Struct | undefined)?.field_10 as Struct | undefined;
  if (!integer) return element;
  return { ...element, field_10: { field_10: { ...integer, field_1: Int8Array.of(integer.field_1 as number) } } };
}

function columnsOf(schema: readonly Struct[]): Column[] {
  const columns: Column[] = [];
  for (let at = 1, leaf = 0; at < schema.length; ) {
    const start = at;
    const leaves: number[] = [];
    for (let open = 1; open > 0; at++) {
      const children = countOf(schema[at].field_5 ?? 0);
      if (children === 0 && schema[at].field_1 !== undefined) leaves.push(leaf++);
      open += children - 1;
    }
    const elements = schema.slice(start, at).map(writable);
    const repetition = schema[start].field_3;
    const isFlat = elements.length === 1 && repetition !== REPETITION.repeated;
    // A group with nothing in it is no column to Arrow.
    if (leaves.length > 0) columns.push({ elements, leaves, isFlat, isRequired: repetition === REPETITION.required });
  }
  return columns;
}

const LAST_KNOWN_CODEC = CODEC.lz4Raw;
const LAST_KNOWN_ENCODING = ENCODING.byteStreamSplit;

const encodingsOf = (metadata: Struct): readonly number[] => (metadata.field_2 ?? []) as number[];

function obstacleOf(chunk: Struct): string | undefined {
  if (chunk.field_8 !== undefined) return "its pages are encrypted";
  const metadata = chunk.field_3 as Struct;
  const codec = metadata.field_4 as number;
  if (codec === CODEC.lzo) return "its pages are compressed with LZO";
  if (codec > LAST_KNOWN_CODEC) return `its pages are compressed with codec number ${codec}`;
  const encoding = encodingsOf(metadata).find((it) => it > LAST_KNOWN_ENCODING);
  return encoding === undefined ? undefined : `its pages have encoding number ${encoding}`;
}

export function checkReadable({ obstacle }: Chunk): void {
  if (obstacle) throw new RowlessError("unsupported", `${obstacle}, which rowless cannot read`);
}

function rangeAt(offset: unknown, length: unknown = 0): ByteRange | undefined {
  const start = Number(offset);
  return start > 0 && Number(length) >= 0 ? { start, end: start + Number(length) } : undefined;
}

export function statisticsOf({ statistics }: Chunk): Statistics {
  const found: Struct = statistics ? decodeStruct(statistics) : {};
  return {
    signedMax: found.field_1,
    signedMin: found.field_2,
    nulls: found.field_3,
    distinct: found.field_4,
    max: found.field_5,
    min: found.field_6,
    maxIsCut: found.field_7 === false,
    minIsCut: found.field_8 === false,
    isSaidExact: found.field_7 === true && found.field_8 === true,
    nans: found.field_9,
  } as Statistics;
}

/** Where the footer starts in a file of `size` bytes that ends with `end`. */
export function footerStart(end: Uint8Array, size: number): number {
  const tail = Buffer.from(end.subarray(-TAIL));
  const start = size - TAIL - tail.readUInt32LE(0);
  if (tail.toString("latin1", 4) === "PARE")
    throw new RowlessError("unsupported", "it is encrypted, which rowless cannot read");
  if (!MAGIC.equals(tail.subarray(4)) || start < MAGIC.length) throw new RangeError("there is no footer");
  return start;
}

/** A query reads few of a wide file's chunks, so each is decoded when it is first asked for. */
function chunksAt(bytes: Uint8Array, positions: readonly number[]): readonly Chunk[] {
  return new Proxy<(Chunk | number)[]>([...positions], {
    get(chunks, key) {
      const found = Reflect.get(chunks, key);
      if (typeof found !== "number" || key === "length") return found;
      chunks[Number(key)] = new Chunk(bytes, found);
      return chunks[Number(key)];
    },
  }) as Chunk[];
}

type Columns = Pick<Footer, "columns" | "ordered">;

/** The files of a table mostly have one schema, byte for byte. They then share its columns, and all that is made of them. */
let lastColumns: (Columns & { readonly key: string }) | undefined;

function sharedColumns(schema: Uint8Array, orders: Uint8Array | undefined): Columns {
  const key = textOf(schema) + textOf(orders);
  if (lastColumns?.key !== key) {
    const ordered = orders !== undefined && decodeStructs(orders).every((order) => order.field_1 !== undefined);
    // The columns keep views of their bytes, which must not keep a whole footer.
    lastColumns = { key, columns: columnsOf(decodeStructs(new Uint8Array(schema))), ordered };
  }
  return lastColumns;
}

/** The schema, the chunks of each row group, and the columns' orders. */
const DEFERRED: Deferred = { 2: "bytes", 4: { 1: "position" }, 7: "bytes" };

/** The result holds views of `bytes`. */
export function decodeFooter(bytes: Uint8Array): Footer {
  const file = decodeStruct(bytes, DEFERRED);
  const groups = structs(file.field_4).map((group) => ({
    rows: countOf(group.field_3),
    chunks: chunksAt(bytes, (group.field_1 ?? []) as number[]),
  }));
  // A summary file must be refused even by a query that reads no column, and any one chunk shows it to be one.
  groups[0]?.chunks.at(0);
  // A count of rows is answered from these numbers alone, so they must at least agree. Early parquet-rs left the total 0.
  const total = countOf(file.field_3);
  if (total !== 0 && total !== groups.reduce((sum, { rows }) => sum + rows, 0))
    throw new RangeError("the row groups do not add up");
  const { columns, ordered } = sharedColumns(file.field_2 as Uint8Array, file.field_7 as Uint8Array | undefined);
  return {
    columns,
    groups,
    metadata: new Map(structs(file.field_5).map((pair) => [textOf(pair.field_1), textOf(pair.field_2)])),
    createdBy: textOf(file.field_6),
    ordered,
  };
}

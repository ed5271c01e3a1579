/** A file's footer, from the numbered fields of parquet.thrift. */
import { RowlessError } from "../../../common/errors.ts";
import { decodeStruct, listAt, ShallowStruct, type Struct, structEnd } from "./thrift-reader.ts";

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

/** A query reads few of a wide file's chunks, so each is decoded when it is first asked for. */
export class Group {
  readonly rows: number;
  readonly #footer: Uint8Array;
  /** Each chunk, or where it is in the footer. */
  readonly #chunks: (Chunk | number)[];

  constructor(rows: number, footer: Uint8Array, positions: number[]) {
    this.rows = rows;
    this.#footer = footer;
    this.#chunks = positions;
  }

  get leafCount(): number {
    return this.#chunks.length;
  }

  checkHasPages(): void {
    if (typeof this.#chunks[0] === "number") readChunk(this.#footer, this.#chunks[0]);
  }

  chunk(leaf: number): Chunk {
    const known = this.#chunks[leaf];
    if (known instanceof Chunk) return known;
    const chunk = new Chunk(this.#footer, known);
    this.#chunks[leaf] = chunk;
    return chunk;
  }
}

const CHUNK = new ShallowStruct();
const METADATA = new ShallowStruct();

function readChunk(footer: Uint8Array, position: number): void {
  CHUNK.read(footer, position);
  // A string starts with its length, and this one names the file that has the pages.
  if (CHUNK.positionOf(1) > 0 && footer[CHUNK.positionOf(1)] > 0)
    throw new RowlessError("unsupported", "it is a summary of other Parquet files, and holds no rows of its own");
}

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
  readonly #statistics: number;
  readonly #footer: Uint8Array;
  readonly #position: number;

  constructor(footer: Uint8Array, position: number) {
    readChunk(footer, position);
    METADATA.read(footer, CHUNK.positionOf(3));
    const chunk = CHUNK.fields;
    const metadata = METADATA.fields;
    // Some writers give 0 for a page that is not there.
    this.start = countOf(Math.min(metadata[9] || metadata[11] || 0, metadata[11] || metadata[9] || 0));
    this.size = countOf(metadata[7]);
    this.uncompressedSize = metadata[6];
    this.valueCount = metadata[5];
    this.physical = metadata[1];
    this.codec = metadata[4];
    this.offsetIndex = rangeAt(chunk[4], chunk[5]);
    this.columnIndex = rangeAt(chunk[6], chunk[7]);
    this.bloomFilter = rangeAt(metadata[14], metadata[15]);
    const encodings = listAt(footer, METADATA.positionOf(2)) as readonly number[];
    this.obstacle = CHUNK.positionOf(8) > 0 ? "its pages are encrypted" : obstacleOf(this.codec, encodings);
    this.#statistics = METADATA.positionOf(12);
    this.#footer = footer;
    this.#position = position;
  }

  get statistics(): Struct {
    return this.#statistics > 0 ? decodeStruct(this.#footer.subarray(this.#statistics)) : {};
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

function obstacleOf(codec: number, encodings: readonly number[]): string | undefined {
  if (codec === CODEC.lzo) return "its pages are compressed with LZO";
  if (codec > LAST_KNOWN_CODEC) return `its pages are compressed with codec number ${codec}`;
  const encoding = encodings.find((it) => it > LAST_KNOWN_ENCODING);
  return encoding === undefined ? undefined : `its pages have encoding number ${encoding}`;
}

export function checkReadable({ obstacle }: Chunk): void {
  if (obstacle) throw new RowlessError("unsupported", `${obstacle}, which rowless cannot read`);
}

const rangeAt = (start: number, length: number): ByteRange | undefined =>
  start > 0 && !(length < 0) ? { start, end: start + (length || 0) } : undefined;

export function statisticsOf({ statistics: found }: Chunk): Statistics {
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
  const at = end.length - TAIL;
  const start = size - TAIL - (end[at] + 2 ** 8 * end[at + 1] + 2 ** 16 * end[at + 2] + 2 ** 24 * end[at + 3]);
  const magic = String.fromCharCode(end[at + 4], end[at + 5], end[at + 6], end[at + 7]);
  if (magic === "PARE") throw new RowlessError("unsupported", "it is encrypted, which rowless cannot read");
  if (magic !== "PAR1" || !(start >= MAGIC.length)) throw new RangeError("there is no footer");
  return start;
}

type Description = Omit<Footer, "groups">;

/** Where the schema, the metadata, the writer's name and the columns' orders are among the fields of a footer. */
const DESCRIBING_FIELDS = [2, 5, 6, 7];

const FILE = new ShallowStruct();
const GROUP = new ShallowStruct();

/** The files of a table mostly have one schema, byte for byte. They then share its columns, and all that is made of them. */
const knownColumns = new Map<string, readonly Column[]>();
const MAX_KNOWN_COLUMNS = 8;

function sharedColumns(schema: Uint8Array): readonly Column[] {
  const key = textOf(schema);
  // The columns keep views of their bytes, which must not keep a whole footer.
  const columns = knownColumns.get(key) ?? columnsOf(listAt(new Uint8Array(schema), 0) as Struct[]);
  if (knownColumns.size === MAX_KNOWN_COLUMNS && !knownColumns.has(key)) knownColumns.clear();
  knownColumns.set(key, columns);
  return columns;
}

function describe([schema, metadata, createdBy, orders]: readonly Uint8Array[]): Description {
  const listIn = (bytes: Uint8Array): readonly Struct[] => (bytes.length > 0 ? (listAt(bytes, 0) as Struct[]) : []);
  return {
    columns: sharedColumns(schema),
    metadata: new Map(listIn(metadata).map((pair) => [textOf(pair.field_1), textOf(pair.field_2)])),
    // A string starts with its length, whose last byte is below 128.
    createdBy: textOf(createdBy.subarray(createdBy.findIndex((byte) => byte < 128) + 1)),
    ordered: orders.length > 0 && listIn(orders).every((order) => order.field_1 !== undefined),
  };
}

/** The last footer's description, and the bytes that spell it. */
let last: { readonly parts: readonly Uint8Array[]; readonly description: Description } | undefined;

/** It describes the struct that `FILE` holds. */
function sharedDescription(bytes: Uint8Array): Description {
  const parts = DESCRIBING_FIELDS.map((field) => bytes.subarray(FILE.positionOf(field) || 0, FILE.endOf(field) || 0));
  if (!last?.parts.every((part, i) => Buffer.compare(part, parts[i]) === 0))
    last = { parts: parts.map((part) => part.slice()), description: describe(parts) };
  return last.description;
}

/** The result holds views of `bytes`. */
export function decodeFooter(bytes: Uint8Array): Footer {
  const groups: Group[] = [];
  let rows = 0;
  const readGroup = (position: number): number => {
    const chunks: number[] = [];
    const end = GROUP.read(bytes, position, 1, (at) => {
      chunks.push(at);
      return structEnd(bytes, at);
    });
    const group = new Group(countOf(GROUP.fields[3]), bytes, chunks);
    groups.push(group);
    rows += group.rows;
    return end;
  };
  FILE.read(bytes, 0, 4, readGroup);
  // A summary file must be refused even by a query that reads no column, and any one chunk shows it to be one.
  groups[0]?.checkHasPages();
  // A count of rows is answered from these numbers alone, so they must at least agree. Early parquet-rs left the total 0.
  const total = countOf(FILE.fields[3]);
  if (total !== 0 && total !== rows) throw new RangeError("the row groups do not add up");
  const { columns, metadata, createdBy, ordered } = sharedDescription(bytes);
  return { columns, groups, metadata, createdBy, ordered };
}

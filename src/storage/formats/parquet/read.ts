/** Reading Parquet: a file's fields, and the bounds and columns of each row group. */

import { setImmediate } from "node:timers/promises";
import { errorInColumn } from "../../../columnar/arrow/data.ts";
import type { ArrowField } from "../../../columnar/arrow/types.ts";
import { concat } from "../../../columnar/concat.ts";
import { lengthOf } from "../../../columnar/span.ts";
import type { ColumnVector, Selection } from "../../../columnar/vector.ts";
import { type ByteSource, bytesOf } from "../../../common/byte-source.ts";
import { memoized } from "../../../common/memoized.ts";
import type { Region } from "../../../common/memory/region.ts";
import type { Bounds, ColumnCursor, FetchedRange, FetchRequest, PageBounds, PagedColumns } from "../../table.ts";
import type { DataFile, FileFormat, StoredColumn, StoredGroup } from "../file-format.ts";
import { boundsOf, plainEncoderOf, withoutLegacyRange } from "./bounds.ts";
import { ParquetCursor } from "./decode/column-cursor.ts";
import type { ChunkSource } from "./decode/leaf-cursor.ts";
import { RangeReader } from "./decode/ranges.ts";
import { complete } from "./decode/waiting.ts";
import { WholeChunks } from "./decode/whole-chunks.ts";
import { namesById } from "./elements.ts";
import { fetchAhead } from "./fetch-ahead.ts";
import { type Chunk, decodeFooter, type Footer, footerStart, type Group, type Statistics, TAIL } from "./footer.ts";
import { readBloomFilter, readColumnIndex, readOffsetIndex } from "./page-index.ts";
import { type SchemaNode, schemaOf } from "./schema.ts";
import { trustedChunkStatistics, trustedStatistics } from "./writer-quirks.ts";

interface ParquetFile {
  readonly reader: RangeReader;
  readonly footer: Footer;
  readonly footerBytes: Uint8Array;
  /** One for each of the footer's columns. */
  readonly schema: readonly SchemaNode[];
}

/** The last bytes of a file, which are fetched at once in the hope that they hold its whole footer. */
const LIKELY_FOOTER_BYTES = 2 ** 17;

const LAST_BYTES = new Uint8Array(TAIL);

/** A local file is read without waiting, so nothing is gained by a guess. Undefined for any other. */
function localFooter(source: ByteSource): Uint8Array | undefined {
  if (!source.readSync || source.footerBytes !== undefined || source.size < TAIL) return undefined;
  const { size } = source;
  source.readSync(LAST_BYTES, size - TAIL);
  const start = footerStart(LAST_BYTES, size);
  const pooled = Buffer.allocUnsafe(size - start);
  source.readSync(pooled, start);
  return new Uint8Array(pooled.buffer, pooled.byteOffset, pooled.length);
}

async function fetchFooter(source: ByteSource): Promise<Uint8Array> {
  const end = await bytesOf(source, -(source.footerBytes ?? LIKELY_FOOTER_BYTES));
  const length = source.size - footerStart(end, source.size);
  // The footer keeps views of its bytes, so it is given a copy without the pages before it.
  return length <= end.length ? new Uint8Array(end.subarray(-length)) : bytesOf(source, -length);
}

/** A file is mostly opened soon after its fields were read, so their footers are kept until then, by their lengths. */
const unopened = new Map<number, Pick<ParquetFile, "footer" | "footerBytes">>();
const MAX_UNOPENED = 32;
const MAX_UNOPENED_BYTES = 2 ** 23;

async function readFields(source: ByteSource): Promise<readonly ArrowField[]> {
  const footerBytes = localFooter(source) ?? (await fetchFooter(source));
  const footer = decodeFooter(footerBytes);
  const held = [...unopened.keys()].reduce((sum, length) => sum + length, footerBytes.length);
  if (unopened.size === MAX_UNOPENED || held > MAX_UNOPENED_BYTES) unopened.clear();
  if (footerBytes.length <= MAX_UNOPENED_BYTES) unopened.set(footerBytes.length, { footer, footerBytes });
  return arrowFields(schemaOf(footer));
}

function openParquet(source: ByteSource, bytes: Uint8Array): ParquetFile {
  const kept = unopened.get(bytes.length);
  unopened.delete(bytes.length);
  const isSame = kept && Buffer.compare(kept.footerBytes, bytes) === 0;
  const { footer, footerBytes } = isSame ? kept : { footer: decodeFooter(bytes), footerBytes: bytes };
  return { reader: new RangeReader(source), footer, footerBytes, schema: schemaOf(footer) };
}

/** A read of every column of a row group fetches about this much ahead, shared among them. */
const GROUP_READ_AHEAD = 2 ** 26;
const MIN_READ_AHEAD = 2 ** 18;
const MAX_READ_AHEAD = 2 ** 22;

function cursorOf(
  file: ParquetFile,
  group: Group,
  { index, type }: StoredColumn,
  rows: Selection,
  region?: Region,
): ColumnCursor {
  const { reader, footer, schema } = file;
  const share = Math.floor(GROUP_READ_AHEAD / group.leafCount);
  const readAhead = Math.max(MIN_READ_AHEAD, Math.min(MAX_READ_AHEAD, share));
  const sourceOf = (leaf: number): ChunkSource => ({
    reader,
    chunk: group.chunk(leaf),
    rowCount: group.rows,
    readAhead,
  });
  let cursor: ParquetCursor | undefined;
  /** A cursor that has failed may have freed its pages, so every later read fails too. */
  let failure: unknown;
  function fail(cause: unknown): never {
    failure = cause;
    throw errorInColumn(schema[index].field.name, cause);
  }
  return {
    read(span, out) {
      if (failure) fail(failure);
      try {
        cursor ??= new ParquetCursor(schema[index], type, footer.columns[index].leaves.map(sourceOf), rows, region);
        const vector = cursor.read(span, out);
        return vector instanceof Promise ? vector.catch(fail) : vector;
      } catch (cause) {
        return fail(cause);
      }
    },
  };
}

/** A local file is read without waiting, so nothing else lets the event loop turn. Each turn closes the open files. */
const MAX_BUSY_MS = 4;
let lastTurn = 0;

async function readWhole(file: ParquetFile, group: Group, column: StoredColumn): Promise<ColumnVector> {
  const cursor = cursorOf(file, group, column, null);
  const pieces: ColumnVector[] = [];
  for (let start = 0; start < group.rows; start += pieces[pieces.length - 1].length) {
    if (performance.now() - lastTurn > MAX_BUSY_MS) {
      await setImmediate();
      lastTurn = performance.now();
    }
    pieces.push(await cursor.read({ start, end: group.rows }));
  }
  return concat(pieces, column.type);
}

/** A column's one chunk. A nested column has none, since a leaf counts the nulls of every level above it. */
function flatChunk({ footer }: ParquetFile, group: Group, { index }: StoredColumn): Chunk | undefined {
  const { isFlat, leaves } = footer.columns[index];
  return isFlat ? group.chunk(leaves[0]) : undefined;
}

function boundsFrom(
  file: ParquetFile,
  { index, type }: StoredColumn,
  chunk: Chunk,
  statistics: Statistics,
  rows: number,
): Bounds | undefined {
  const { type: stored, calendar } = file.schema[index];
  const known = file.footer.columns[index].isRequired ? { ...statistics, nulls: 0n } : statistics;
  const bounds = boundsOf(file.footer, chunk, known, rows, stored, type);
  return bounds && calendar ? withoutLegacyRange(bounds, calendar, type) : bounds;
}

async function pageBounds(file: ParquetFile, group: Group, column: StoredColumn): Promise<PageBounds[] | undefined> {
  const chunk = flatChunk(file, group, column);
  if (!chunk?.columnIndex || chunk.obstacle) return undefined;
  const [locations, statistics] = await Promise.all([
    complete(readOffsetIndex(file.reader, chunk, group.rows)),
    complete(readColumnIndex(file.reader, chunk)),
  ]);
  if (!locations || locations.length !== statistics?.length) return undefined;
  return locations.map(({ firstRow, endRow }, i) => ({
    end: endRow,
    bounds: boundsFrom(file, column, chunk, trustedStatistics(file.footer, chunk, statistics[i]), endRow - firstRow),
  }));
}

async function bloomFilter(file: ParquetFile, group: Group, column: StoredColumn): Promise<Bounds["mayHold"]> {
  const chunk = flatChunk(file, group, column);
  const { type: stored, calendar } = file.schema[column.index];
  const encode = chunk && !chunk.obstacle && !calendar ? plainEncoderOf(stored, column.type, chunk) : undefined;
  const mayHold = chunk && encode && (await complete(readBloomFilter(file.reader, chunk)));
  return encode && mayHold && ((value) => mayHold(encode(value)));
}

/** A column that is wanted in one read keeps none of its pages, if it is no larger than this. */
const MAX_WHOLE_BYTES = 2 ** 18;

class ParquetGroup implements StoredGroup, PagedColumns<StoredColumn> {
  readonly length: number;
  readonly paged = this;
  readonly fileBytes: number | undefined;
  readonly #file: ParquetFile;
  readonly #group: Group;
  /** The last bounds are kept, since a scan asks for them again beside a Bloom filter or a page index. */
  #boundedColumn: StoredColumn | undefined;
  #bounds: Bounds | undefined;

  constructor(file: ParquetFile, group: Group) {
    this.length = group.rows;
    this.fileBytes = file.reader.isLocal ? file.reader.size : undefined;
    this.#file = file;
    this.#group = group;
  }

  bounds(column: StoredColumn): Bounds | undefined {
    if (column === this.#boundedColumn) return this.#bounds;
    const file = this.#file;
    const chunk = flatChunk(file, this.#group, column);
    const statistics = chunk && trustedChunkStatistics(file.footer, chunk, file.schema[column.index]);
    this.#bounds = statistics && boundsFrom(file, column, chunk, statistics, this.length);
    this.#boundedColumn = column;
    return this.#bounds;
  }

  async read(columns: readonly StoredColumn[]): Promise<ColumnVector[]> {
    const [file, group] = [this.#file, this.#group];
    if (!file.reader.isLocal) return Promise.all(columns.map((column) => readWhole(file, group, column)));
    // One at a time, so that each column reuses the memory of the last.
    const vectors: ColumnVector[] = [];
    for (const column of columns) vectors.push(await readWhole(file, group, column));
    return vectors;
  }

  cursor(column: StoredColumn, rows: Selection, region?: Region): ColumnCursor {
    if (rows || !region || !this.fileBytes) return cursorOf(this.#file, this.#group, column, rows, region);
    let cursor: ColumnCursor | undefined;
    return {
      read: (span, out) => {
        const readPages = (): ColumnVector | Promise<ColumnVector> => {
          cursor ??= cursorOf(this.#file, this.#group, column, null, region);
          return cursor.read(span, out);
        };
        const whole = !cursor && lengthOf(span) === this.length && this.joinable(column);
        const vector = whole && whole.bytes <= MAX_WHOLE_BYTES ? whole.readAll([whole], region) : undefined;
        return vector instanceof Promise ? vector.then((read) => read ?? readPages()) : (vector ?? readPages());
      },
    };
  }

  joinable({ index, type }: StoredColumn): WholeChunks {
    const { reader, footer, schema } = this.#file;
    return new WholeChunks(schema[index], type, reader, this.#group, footer.columns[index].leaves);
  }

  hasIndexes(column: StoredColumn): boolean {
    const chunk = flatChunk(this.#file, this.#group, column);
    return (chunk?.columnIndex ?? chunk?.bloomFilter) !== undefined;
  }

  pageBounds(column: StoredColumn): Promise<PageBounds[] | undefined> {
    return pageBounds(this.#file, this.#group, column);
  }

  bloomFilter(column: StoredColumn): Promise<Bounds["mayHold"]> {
    return bloomFilter(this.#file, this.#group, column);
  }

  fetchAhead(request: FetchRequest<StoredColumn>): Promise<FetchedRange[]> | undefined {
    const { reader, footer, footerBytes } = this.#file;
    return fetchAhead(reader, footer, footerBytes, this.#group, request);
  }
}

const arrowFields = memoized((schema: readonly SchemaNode[]) => schema.map(({ field }) => field));

const dataFileOf = (file: ParquetFile): DataFile => ({
  fields: arrowFields(file.schema),
  namesById: () => namesById(file.footer.columns),
  groups: file.footer.groups.filter(({ rows }) => rows > 0).map((group) => new ParquetGroup(file, group)),
});

export const parquet: FileFormat = {
  readFields,
  open: async (source) => dataFileOf(openParquet(source, localFooter(source) ?? (await fetchFooter(source)))),
};

/**
 * What CSV and JSON lines share. A first pass over the file finds the columns' types and cuts it into row groups. Each
 * group is parsed again when it is read, so that memory does not grow with the file.
 */

import { Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { vectorOf } from "../../columnar/values.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { clip, printable } from "../../common/source.ts";
import { printType } from "../../plan/print/type.ts";
import type { DataType, Value } from "../../plan/types.ts";
import { arrowSchemaOf, type NamedType } from "../arrow/to.ts";
import { type ByteSource, bytesOf, type DataFile, type FileFormat, type StoredColumn } from "../file-format.ts";
import { StampedCache } from "../stamped-cache.ts";
import { converterOf, Misfit } from "./shapes.ts";

export interface Records<Record> {
  readonly records: readonly Record[];
  /** The line of the file on which a record starts. */
  lineOf(position: number): number;
  /** How many characters the whole records take. The rest belong to one that the text cuts off. */
  readonly length: number;
}

/** What the whole records at the start of some bytes take. */
export interface Extent {
  readonly rows: number;
  readonly bytes: number;
  readonly lines: number;
}

/** The reading of one file. `parse` may be called again for the same text, and `observe` is called once for each. */
export interface TextParser<Record> {
  parse(text: string, firstLine: number, isLast: boolean): Records<Record>;
  observe(records: readonly Record[]): void;
  /** A quick way to both parse and observe bytes after the first line. Undefined, with nothing done, if it does not apply. */
  observeRegular?(bytes: Buffer): Extent | undefined;
  /** The quick way to read those same bytes again. */
  regular?(bytes: Buffer): { vector(index: number, type: DataType): ColumnVector } | undefined;
  /** Once all records have been observed. */
  columns(): readonly NamedType[];
  /** Gives a column's value in a record. */
  getter(index: number): (record: Record) => unknown;
}

export const badLine = (line: number, fault: string, hint?: string): RowlessError =>
  new RowlessError("bad-table", printable(`line ${line} ${fault}`), { hint });

const GROUP_BYTES = 2 ** 20;
const MAX_RECORD_BYTES = 2 ** 27;

async function* chunksOf(file: ByteSource): AsyncGenerator<Buffer> {
  for (let at = 0; at < file.size; at += GROUP_BYTES) yield await bytesOf(file, at, at + GROUP_BYTES);
}

/** Gives up to `length` bytes of the text from `start`. Gzip is quick only while each read starts within the one before, or after it. */
type TextReader = (start: number, length: number) => Promise<Buffer>;

function gzipReader(file: ByteSource): TextReader {
  let chunks: AsyncIterator<Buffer> | undefined;
  let held = Buffer.alloc(0);
  let heldFrom = 0;
  let turn: Promise<unknown> = Promise.resolve();
  const read: TextReader = async (start, length) => {
    if (!chunks || start < heldFrom) {
      chunks = Readable.from(chunksOf(file), { highWaterMark: 1 })
        .compose(createGunzip({ chunkSize: GROUP_BYTES }))
        [Symbol.asyncIterator]();
      held = Buffer.alloc(0);
      heldFrom = 0;
    }
    for (;;) {
      const passed = Math.min(held.length, start - heldFrom);
      held = held.subarray(passed);
      heldFrom += passed;
      const next = held.length < length && (await chunks?.next());
      if (!next || next.done) return held.subarray(0, length);
      held = Buffer.concat([held, next.value]);
    }
  };
  return (start, length) => {
    const result = turn.then(() => read(start, length));
    turn = result.catch(() => {});
    return result;
  };
}

const BLOCK_BYTES = 4 * GROUP_BYTES;

/** It fetches the block after the one that is being parsed. */
function plainReader(file: ByteSource): TextReader {
  const blocks = new Map<number, Promise<Buffer>>();
  const blockAt = (number: number): Promise<Buffer> => {
    const block = blocks.get(number) ?? bytesOf(file, number * BLOCK_BYTES, (number + 1) * BLOCK_BYTES);
    block.catch(() => blocks.delete(number));
    blocks.set(number, block);
    return block;
  };
  return async (start, length) => {
    const first = Math.floor(start / BLOCK_BYTES);
    const from = start % BLOCK_BYTES;
    if (length > BLOCK_BYTES || file.size <= BLOCK_BYTES) return bytesOf(file, start, start + length);
    for (const number of blocks.keys()) if (number < first || number > first + 1) blocks.delete(number);
    const [block, next] = [blockAt(first), blockAt(first + 1)];
    const bytes = (await block).subarray(from, from + length);
    return bytes.length === length ? bytes : Buffer.concat([bytes, (await next).subarray(0, length - bytes.length)]);
  };
}

async function textReaderOf(file: ByteSource): Promise<TextReader> {
  const head = await bytesOf(file, 0, 2);
  return head[0] === 0x1f && head[1] === 0x8b ? gzipReader(file) : plainReader(file);
}

function decoded(bytes: Buffer): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch (cause) {
    throw new RowlessError("encoding", "it is not UTF-8 text", { hint: "save it as UTF-8", cause });
  }
}

/** Lines end in LF, or else all in a bare CR. */
export function countLines(text: string): number {
  const end = text.includes("\n") ? "\n" : "\r";
  let count = 0;
  for (let at = text.indexOf(end); at !== -1; at = text.indexOf(end, at + 1)) count++;
  return count;
}

interface Span {
  readonly isRegular: boolean;
  readonly start: number;
  readonly bytes: number;
  readonly firstLine: number;
  readonly rows: number;
}

interface Outline<Record> {
  readonly parser: TextParser<Record>;
  readonly columns: readonly NamedType[];
  readonly spans: readonly Span[];
}

async function outlineOf<Record>(file: ByteSource, parser: TextParser<Record>): Promise<Outline<Record>> {
  const read = await textReaderOf(file);
  const spans: Span[] = [];
  let start = byteOrderMarkIn(await read(0, 3));
  let firstLine = 1;
  for (let wanted = GROUP_BYTES, isLast = false; !isLast; ) {
    const bytes = await read(start, wanted);
    const regular = firstLine > 1 ? parser.observeRegular?.(bytes) : undefined;
    if (regular) {
      spans.push({ isRegular: true, start, bytes: regular.bytes, firstLine, rows: regular.rows });
      start += regular.bytes;
      firstLine += regular.lines;
      continue;
    }
    isLast = bytes.length < wanted;
    const text = decoded(
      isLast ? bytes : bytes.subarray(0, Math.max(bytes.lastIndexOf(10), bytes.lastIndexOf(13, -2)) + 1),
    );
    const { records, length } = parser.parse(text, firstLine, isLast);
    if (length === 0 && wanted >= MAX_RECORD_BYTES)
      throw badLine(firstLine, "starts a record of over 128 MB", "a quote may be left open");
    wanted = length === 0 ? 2 * wanted : GROUP_BYTES;
    parser.observe(records);
    const whole = text.slice(0, length);
    const size = Buffer.byteLength(whole);
    if (records.length > 0) spans.push({ isRegular: false, start, bytes: size, firstLine, rows: records.length });
    start += size;
    firstLine += countLines(whole);
  }
  return { parser, columns: parser.columns(), spans };
}

/** The length of the byte order mark that a text starts with, if any. */
const byteOrderMarkIn = (head: Buffer): number => (head.toString() === "\ufeff" ? 3 : 0);

function vectorIn<Record>(
  { records, lineOf }: Records<Record>,
  { parser, columns }: Outline<Record>,
  { index, type }: StoredColumn,
): ColumnVector {
  const get = parser.getter(index);
  const convert = converterOf(type);
  const values: Value[] = [];
  try {
    for (const record of records) values.push(convert(get(record)));
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const value = clip(String(converterOf({ kind: "string" })(get(records[values.length]))));
    throw badLine(
      lineOf(values.length),
      `has ${value} in column ${clip(columns[index].name)}, which is ${printType(type)}`,
    );
  }
  return vectorOf(values, type);
}

/** Undefined if a value does not fit, so that the general way can name its line. */
function regularVectors<Record>(
  parser: TextParser<Record>,
  bytes: Buffer,
  columns: readonly StoredColumn[],
): ColumnVector[] | undefined {
  const rows = parser.regular?.(bytes);
  try {
    return rows && columns.map(({ index, type }) => rows.vector(index, type));
  } catch (error) {
    if (error instanceof Misfit) return undefined;
    throw error;
  }
}

export function textFormat<Record>(newParser: (path: string) => TextParser<Record>): FileFormat {
  const outlines = new StampedCache<Outline<Record>>(256);
  // A table keeps each of its files open, so what a read leaves behind is kept here, for a few files in all.
  const readers = new StampedCache<TextReader>(8);
  /** A filter's columns and the others are read one after the other, from the same records. */
  let last: { readonly span: Span; readonly records: Records<Record> } | undefined;

  async function open(file: ByteSource & { path?: string; stamp?: string }): Promise<DataFile> {
    const { path = "", stamp } = file;
    const make = (): Promise<Outline<Record>> => outlineOf(file, newParser(path));
    const outline = await (stamp === undefined ? make() : outlines.get(path, stamp, make));
    const read: TextReader = async (start, length) =>
      (await (stamp === undefined ? textReaderOf(file) : readers.get(path, stamp, () => textReaderOf(file))))(
        start,
        length,
      );
    const groups = outline.spans.map((span) => ({
      length: span.rows,
      async read(columns: readonly StoredColumn[]): Promise<ColumnVector[]> {
        const regular = span.isRegular && regularVectors(outline.parser, await read(span.start, span.bytes), columns);
        if (regular) return regular;
        const records =
          last?.span === span
            ? last.records
            : outline.parser.parse(decoded(await read(span.start, span.bytes)), span.firstLine, true);
        last = { span, records };
        return columns.map((column) => vectorIn(records, outline, column));
      },
    }));
    return { fields: arrowSchemaOf(outline.columns).fields, groups };
  }

  return { open, readFields: async (file) => (await open(file)).fields };
}

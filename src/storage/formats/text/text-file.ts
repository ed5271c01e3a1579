/**
 * What CSV and JSON lines share. A first pass over the file finds the columns' types and cuts it into row groups. Each
 * group is parsed again when it is read, so that memory does not grow with the file.
 */

import { plainFieldOf } from "../../../columnar/arrow/plain-types.ts";
import { vectorOf } from "../../../columnar/values.ts";
import type { ColumnVector } from "../../../columnar/vector.ts";
import { type ByteSource, bytesOf } from "../../../common/byte-source.ts";
import { clip } from "../../../common/source.ts";
import { printType } from "../../../expr/print-type.ts";
import { DOUBLE, type Field, type Value } from "../../../expr/types.ts";
import { optionsKey, type TextOptions } from "../../../plan/text-options.ts";
import { StampedCache } from "../../stores/stamped-cache.ts";
import { errorInFile } from "../file-errors.ts";
import type { DataFile, FileFormat, StoredColumn, StoredGroup } from "../file-format.ts";
import { type FileScan, recordsIn, scanFile, type TextFile } from "./first-pass.ts";
import { converterOf, TypeMismatch } from "./shapes.ts";
import { packedSpans, type Span, unpackedSpans } from "./spans.ts";
import { badLine, type Records, type TextColumn, type TextParser } from "./text-parser.ts";
import { type TextReader, textReaderOf } from "./text-reader.ts";
import { readToWorkspace } from "./workspace.ts";

/** The outcome of the first pass, for another thread. */
interface SavedScan {
  readonly options: TextOptions;
  readonly parser: unknown;
  readonly columns: readonly TextColumn[];
  readonly spans: Float64Array;
}

function vectorIn<Record>(
  { records, lineOf }: Records<Record>,
  { parser, columns }: FileScan<Record>,
  { index, type }: StoredColumn,
  folder: TextParser<Record> | undefined,
): ColumnVector {
  const get = parser.getter(index, type, folder);
  const convert = converterOf(type);
  const values: Value[] = [];
  try {
    for (const record of records) values.push(convert(get(record)));
  } catch (error) {
    if (!(error instanceof TypeMismatch)) throw error;
    const value = clip(String(converterOf({ kind: "string" })(get(records[values.length]))));
    throw badLine(
      lineOf(values.length),
      `has ${value} in column ${clip(columns[index].name)}, which is ${printType(type)}`,
      "declare the column as STRING, or say how to read it with OPTIONS (nullValue, decimal, dateFormat or timestampFormat)",
    );
  }
  return vectorOf(values, type);
}

/** Reads columns of regular text. Undefined if a value does not fit, so that the general way can name its line. */
function regularVectors<Record>(
  parser: TextParser<Record>,
  bytes: Buffer,
  span: Span,
  columns: readonly StoredColumn[],
): ColumnVector[] | undefined {
  const split = parser.regular(bytes);
  if (split?.rows !== span.rows) return undefined;
  try {
    const vectors = columns.map(({ index, type }) => split.vector(index, type));
    return vectors.every((vector) => vector !== undefined) ? vectors : undefined;
  } catch (error) {
    if (error instanceof TypeMismatch) return undefined;
    throw error;
  }
}

export interface TextFormat extends FileFormat {
  /** `folder` is all of the table's files. They are read only if this file's cells could mean two things. */
  open(file: TextFile, options?: TextOptions, folder?: readonly TextFile[]): Promise<DataFile>;
  /** The columns that the files' rows would have in one file. */
  inferFields(files: readonly TextFile[], options?: TextOptions): Promise<Field[]>;
}

const MANY_OUTLINES = 1024;

export function textFormat<Record>(newParser: (path: string, options: TextOptions) => TextParser<Record>): TextFormat {
  const outlines = new StampedCache<FileScan<Record>>(MANY_OUTLINES);
  // A table keeps each of its files open, so what a read leaves behind is kept here, for a few files in all.
  const readers = new StampedCache<TextReader>(8);
  const folderColumns = new StampedCache<readonly TextColumn[]>(8);
  const folders = new WeakMap<readonly TextFile[], Promise<TextParser<Record>>>();
  /** A filter's columns and the others are read one after the other, from the same records. */
  let last: { readonly span: Span; readonly records: Records<Record> } | undefined;

  function cachedOutline(file: TextFile, options: TextOptions): Promise<FileScan<Record>> {
    const { path = "", stamp } = file;
    const make = (): Promise<FileScan<Record>> =>
      scanFile(file, () => newParser(path, options)).catch((cause) =>
        Promise.reject(errorInFile(path, "a text", cause)),
      );
    return stamp === undefined ? make() : outlines.get(`${optionsKey(options)}${path}`, stamp, make);
  }

  async function merged(files: readonly TextFile[], options: TextOptions): Promise<TextParser<Record>> {
    // The files are opened next, in the same order, and a smaller cache would by then have lost every one.
    outlines.capacity = MANY_OUTLINES + files.length;
    const whole = newParser("", options);
    for (const file of files) {
      const { parser, columns } = await cachedOutline(file, options);
      if (columns.length > 0) whole.merge(parser);
    }
    return whole;
  }

  function cachedFolderColumns(files: readonly TextFile[], options: TextOptions): Promise<readonly TextColumn[]> {
    const make = async (): Promise<readonly TextColumn[]> => (await merged(files, options)).columns();
    if (files.length === 0 || files.some(({ stamp }) => stamp === undefined)) return make();
    const stamps = files.map(({ path, stamp }) => `${path}\0${stamp}`).join("\0");
    return folderColumns.get(`${optionsKey(options)}${files[0].path}`, stamps, make);
  }

  async function open(file: TextFile, options: TextOptions = {}, files: readonly TextFile[] = []): Promise<DataFile> {
    const { path = "", stamp } = file;
    const outline = await cachedOutline(file, options);
    const { parser } = outline;
    const read: TextReader = async (start, length) =>
      (await (stamp === undefined ? textReaderOf(file) : readers.get(path, stamp, () => textReaderOf(file))))(
        start,
        length,
      );
    function folderFor(columns: readonly StoredColumn[]): Promise<TextParser<Record>> | undefined {
      if (files.length < 2 || !columns.some(({ index, type }) => parser.needsFolder?.(index, type))) return undefined;
      if (!folders.has(files)) folders.set(files, merged(files, options));
      return folders.get(files);
    }
    const needsFolder = files.length > 1 && outline.columns.some((_, index) => parser.needsFolder?.(index, DOUBLE));
    const { columns, spans, isGzipped } = outline;
    const saved: SavedScan | undefined =
      needsFolder || isGzipped ? undefined : { options, parser: parser.saved(), columns, spans: packedSpans(spans) };
    return { fields: columns.map(plainFieldOf), groups: groupsOf(file, outline, read, folderFor), saved };
  }

  async function reopen(file: TextFile, { options, columns, ...saved }: SavedScan): Promise<DataFile> {
    const parser = newParser(file.path ?? "", options);
    parser.restore(saved.parser as never);
    const outline = { parser, columns, spans: unpackedSpans(saved.spans), isGzipped: false };
    const read: TextReader = (start, length) => bytesOf(file, start, start + length);
    return { fields: columns.map(plainFieldOf), groups: groupsOf(file, outline, read, () => undefined) };
  }

  function groupsOf(
    file: ByteSource,
    outline: FileScan<Record>,
    read: TextReader,
    folderFor: (columns: readonly StoredColumn[]) => Promise<TextParser<Record>> | undefined,
  ): StoredGroup[] {
    const { parser, isGzipped } = outline;
    return outline.spans.map((span) => ({
      length: span.rows,
      async read(columns: readonly StoredColumn[]): Promise<ColumnVector[]> {
        const folder = await folderFor(columns);
        if (!folder && last?.span !== span) {
          const { start, bytes } = span;
          const text = (!isGzipped && readToWorkspace(file, start, bytes)) || (await read(start, bytes));
          const regular = regularVectors(parser, text, span, columns);
          if (regular) return regular;
        }
        const records = last?.span === span ? last.records : await recordsIn(span, read, parser);
        last = { span, records };
        return columns.map((column) => vectorIn(records, outline, column, folder));
      },
    }));
  }

  async function inferFields(files: readonly TextFile[], options: TextOptions = {}): Promise<Field[]> {
    const columns = await (files.length === 1
      ? cachedOutline(files[0], options).then((outline) => outline.columns)
      : cachedFolderColumns(files, options));
    return columns.map((column) => ({ ...column, notNull: false }));
  }

  return { open, reopen, inferFields, readFields: async (file, options) => (await open(file, options)).fields };
}

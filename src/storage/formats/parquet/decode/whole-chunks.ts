/** One column of many small row groups as one vector. Their pages take turns in one space, and fill the same arrays. */
import { check } from "../../../../columnar/arrow/data.ts";
import type { ColumnVector } from "../../../../columnar/vector.ts";
import { gatherKernels } from "../../../../columnar/wasm/generated/gather.ts";
import { parquetDictionaryKernels } from "../../../../columnar/wasm/generated/parquet-dictionary.ts";
import { parquetLevelsKernels } from "../../../../columnar/wasm/generated/parquet-levels.ts";
import { parquetValuesKernels } from "../../../../columnar/wasm/generated/parquet-values.ts";
import { rowsKernels } from "../../../../columnar/wasm/generated/rows.ts";
import { memoized } from "../../../../common/memoized.ts";
import { Region } from "../../../../common/memory/region.ts";
import { allocateZeroed, inRegion } from "../../../../common/memory/scratch.ts";
import type { DataType } from "../../../../expr/types.ts";
import type { JoinableColumn } from "../../../table.ts";
import { type Chunk, checkReadable, ENCODING, type Group } from "../footer.ts";
import type { SchemaNode } from "../schema.ts";
import { assemble, leavesOf } from "./assemble.ts";
import { checkLevels, type Leaf, PageSpaces, type Sections, sectionsOf } from "./data-page.ts";
import { type CodedPage, type FixedPage, pageValues, widthOf } from "./encodings.ts";
import { joinStrings, type LeafRows, readPlain, type StringValues } from "./leaf-rows.ts";
import { PageBytes, ReusedSpace } from "./page-bytes.ts";
import { type DataHeader, decodePageHeader } from "./page-header.ts";
import { verified } from "./page-source.ts";
import { rangeOf } from "./positions.ts";
import type { RangeReader } from "./ranges.ts";
import { StringPage } from "./string-page.ts";
import { columnMaker } from "./vectors.ts";
import { complete, type Waiting, waitFor } from "./waiting.ts";

/** A few small pages can stand for gigabytes of strings, which a cursor must then give in parts. */
const MAX_STRING_BYTES = 2 ** 23;
const TOO_LONG = "the strings are too long to be read at once";

/** Collects the values of a leaf. */
interface Values {
  setDictionary(page: FixedPage | StringPage, count: number): void;
  addPlain(page: FixedPage | StringPage, count: number): void;
  addCoded(page: CodedPage, count: number, entries: number): void;
  finish(): LeafRows["values"];
}

class FixedValues implements Values {
  readonly #width: number;
  readonly #bytes: Uint8Array;
  readonly #entries: ReusedSpace;
  readonly #codes: ReusedSpace;
  #count = 0;

  constructor(width: number, capacity: number, region: Region, work: Region) {
    this.#width = width;
    this.#bytes = region.array(Uint8Array, width * capacity);
    this.#entries = new ReusedSpace(work);
    this.#codes = new ReusedSpace(work);
  }

  setDictionary(page: FixedPage, count: number): void {
    page.read(rangeOf(0, count), this.#entries.take(this.#width * count));
  }

  addPlain(page: FixedPage, count: number): void {
    page.read(rangeOf(0, count), this.#bytes.byteOffset + this.#width * this.#count);
    this.#count += count;
  }

  addCoded({ codes }: CodedPage, count: number, entries: number): void {
    const listed = this.#codes.take(4 * count);
    codes.readAllBelow(entries, count, listed);
    const out = this.#bytes.byteOffset + this.#width * this.#count;
    gatherKernels().gatherFixed(this.#entries.take(0), this.#width, listed, count, out);
    this.#count += count;
  }

  finish(): LeafRows["values"] {
    return { form: "fixed", count: this.#count, bytes: this.#bytes.subarray(0, this.#width * this.#count) };
  }
}

interface Entries {
  readonly values: StringPage;
  readonly count: number;
}

const pageOf = ({ offsets, data, count }: StringValues): Entries => ({
  values: StringPage.of({ offsets: offsets.byteOffset, data: new PageBytes(data) }, count),
  count,
});

/** The strings of dictionaries and of plain pages lie end to end, as the entries of one dictionary. */
class CodedStrings implements Values {
  readonly #work: Region;
  readonly #codes: Uint32Array;
  readonly #parts: StringValues[] = [];
  #entries = 0;
  #entryBytes = 0;
  /** Where the current dictionary starts among the entries. Undefined until there is one. */
  #firstCode: number | undefined;
  #count = 0;

  constructor(capacity: number, region: Region, work: Region) {
    this.#work = work;
    this.#codes = region.array(Uint32Array, capacity);
  }

  setDictionary(page: StringPage, count: number): void {
    this.#firstCode = this.#entries;
    this.#addEntries(page, count);
  }

  addPlain(page: StringPage, count: number): void {
    gatherKernels().countFrom(this.#entries, count, this.#codes.byteOffset + 4 * this.#count);
    this.#addEntries(page, count);
    this.#count += count;
  }

  addCoded({ codes }: CodedPage, count: number, entries: number): void {
    const out = this.#codes.byteOffset + 4 * this.#count;
    codes.readAllBelow(entries, count, out);
    rowsKernels().addToEach(out, count, this.#firstCode as number, out);
    this.#count += count;
  }

  finish(): LeafRows["values"] {
    const count = this.#count;
    const all = joinStrings(this.#parts, this.#entries);
    if (this.#firstCode === undefined) return all;
    const { byteOffset: offsets } = all.offsets;
    check(
      parquetValuesKernels().measureStrings(offsets, 0, this.#codes.byteOffset, 0, count) <= MAX_STRING_BYTES,
      TOO_LONG,
    );
    const { values, count: entries } = 2 * all.count <= count ? this.#distinct(all) : pageOf(all);
    const dictionary = { values, count: entries, longest: values.longest() };
    return { form: "coded", count, codes: this.#codes.subarray(0, count), dictionary };
  }

  /** The dictionaries of a column mostly repeat one another, and an operator does work for each entry. */
  #distinct(all: StringValues): Entries {
    const { count } = all;
    const bits = 34 - Math.clz32(count);
    const table = inRegion(this.#work, () => allocateZeroed(Uint32Array, 2 ** bits)).byteOffset;
    const [numbers, firsts] = [this.#work.take(4 * count), this.#work.take(4 * count)];
    const strings = [all.offsets.byteOffset, all.data.byteOffset, count] as const;
    const found = parquetDictionaryKernels().numberValues(0, ...strings, table, bits, count, numbers, firsts);
    const codes = this.#codes.byteOffset;
    gatherKernels().gatherFixed(numbers, 4, codes, this.#count, codes);
    return pageOf(readPlain(pageOf(all).values, { listed: firsts, base: 0, count: found, end: count }) as StringValues);
  }

  #addEntries(page: StringPage, count: number): void {
    this.#entryBytes += page.byteLength;
    check(this.#entryBytes <= MAX_STRING_BYTES, TOO_LONG);
    this.#parts.push(inRegion(this.#work, () => readPlain(page, rangeOf(0, count))) as StringValues);
    this.#entries += count;
  }
}

/** Collects whole chunks of a leaf. The values lie in `region`, and the levels and all else in `work`. */
class LeafCollector {
  readonly #leaf: Leaf;
  readonly #capacity: number;
  readonly #work: Region;
  readonly #stored: ReusedSpace;
  readonly #values: Values;
  /** By codec. */
  readonly #spaces: PageSpaces[] = [];
  #repetitions: Uint8Array | null = null;
  #definitions: Uint8Array | null = null;
  #levelCount = 0;
  #rows = 0;

  constructor(leaf: Leaf, capacity: number, region: Region, work: Region) {
    const width = widthOf(leaf.element);
    this.#leaf = leaf;
    this.#capacity = capacity;
    this.#work = work;
    this.#stored = new ReusedSpace(work);
    this.#values =
      width === undefined ? new CodedStrings(capacity, region, work) : new FixedValues(width, capacity, region, work);
  }

  *addChunk(reader: RangeReader, chunk: Chunk, rows: number): Waiting<void> {
    checkReadable(chunk);
    this.#spaces[chunk.codec] ??= new PageSpaces(chunk.codec, this.#work);
    const spaces = this.#spaces[chunk.codec];
    const bytes = reader.readLocal(chunk.start, chunk.start + chunk.size, this.#stored);
    const rowsBefore = this.#rows;
    let entries = -1;
    for (let at = 0; at < bytes.length; ) {
      const header = decodePageHeader(bytes, at);
      const start = at + header.headerSize;
      at = start + header.storedSize;
      check(at <= bytes.length && header.uncompressedSize <= chunk.uncompressedSize, "a page lies outside its column");
      const body = bytes.subarray(start, at);
      if (header.checksum !== undefined) yield* verified(body, header, undefined);
      if (header.kind === "dictionary") {
        check(entries < 0, "a column has two dictionaries");
        entries = header.count;
        const opened = spaces.buffer.open(body, header.uncompressedSize);
        const plain = opened instanceof Promise ? yield* waitFor(opened) : opened;
        const page = pageValues(plain, ENCODING.plain, this.#leaf.element, entries, spaces);
        this.#values.setDictionary(page as FixedPage | StringPage, entries);
      } else if (header.kind === "data" && header.count > 0) {
        check(this.#levelCount + header.count <= this.#capacity, "a page has too many values");
        const sections = yield* sectionsOf(header, body, this.#leaf, spaces);
        check(this.#rows > rowsBefore || !sections.repetitions?.[0], "a column starts inside a row");
        this.#addPage(header, sections, spaces, entries);
      }
    }
    check(this.#rows - rowsBefore === rows, "a column has the wrong number of rows");
  }

  /** It allocates in the current region. */
  finish(): LeafRows {
    const levelCount = this.#levelCount;
    const repetitions = this.#repetitions?.subarray(0, levelCount) ?? null;
    const definitions = this.#definitions?.subarray(0, levelCount) ?? null;
    return { levelCount, repetitions, definitions, values: this.#values.finish() };
  }

  #addPage(
    header: DataHeader,
    { repetitions, definitions, values }: Sections,
    spaces: PageSpaces,
    entries: number,
  ): void {
    const { element, maxDefinition, maxRepetition } = this.#leaf;
    let present = header.count;
    this.#rows += header.count;
    if (repetitions) {
      this.#repetitions ??= this.#work.array(Uint8Array, this.#capacity).fill(0);
      this.#rows -= this.#addLevels(repetitions, this.#repetitions, maxRepetition, 1);
    }
    if (definitions) {
      this.#definitions ??= this.#work.array(Uint8Array, this.#capacity).fill(maxDefinition);
      present = this.#addLevels(definitions, this.#definitions, maxDefinition, maxDefinition);
    }
    this.#levelCount += header.count;
    const page = pageValues(values, header.encoding, element, present, spaces);
    if (page.form === "coded") this.#values.addCoded(page, present, entries);
    else this.#values.addPlain(page, present);
  }

  /** Gives how many of the levels are `least` or more. */
  #addLevels(levels: Uint8Array, all: Uint8Array, max: number, least: number): number {
    checkLevels(levels, max);
    parquetValuesKernels().copy(all.byteOffset + this.#levelCount, levels.byteOffset, levels.length);
    return parquetLevelsKernels().countFrom(levels.byteOffset, levels.length, least);
  }
}

const leavesOfColumn = memoized((node: SchemaNode) => leavesOf(node));

/** One column of a row group in a local file. */
export class WholeChunks implements JoinableColumn {
  readonly kind: SchemaNode;
  readonly bytes: number;
  readonly #type: DataType;
  readonly #reader: RangeReader;
  readonly #group: Group;
  /** The position of each leaf among the group's chunks. */
  readonly #leaves: readonly number[];

  constructor(node: SchemaNode, type: DataType, reader: RangeReader, group: Group, leaves: readonly number[]) {
    this.kind = node;
    this.bytes = 0;
    for (let i = 0; i < leaves.length; i++) {
      const { size, uncompressedSize, valueCount } = group.chunk(leaves[i]);
      const width = Math.max(8, (node.leaf ?? leavesOfColumn(node)[i].element).bytes ?? 0);
      this.bytes += Math.max(size, uncompressedSize, valueCount * width);
    }
    this.#type = type;
    this.#reader = reader;
    this.#group = group;
    this.#leaves = leaves;
  }

  readAll(columns: readonly this[], region: Region): ColumnVector | undefined | Promise<ColumnVector | undefined> {
    // These pages are free again at once, so the next column finds them in the processor's cache.
    const work = new Region(region.account);
    let vector: ColumnVector | Promise<ColumnVector> | undefined;
    try {
      vector = complete(this.#decode(columns, region, work));
      return vector instanceof Promise ? vector.catch(() => undefined).finally(() => work.free()) : vector;
    } catch {
      return undefined;
    } finally {
      if (!(vector instanceof Promise)) work.free();
    }
  }

  *#decode(columns: readonly this[], region: Region, work: Region): Waiting<ColumnVector> {
    const leaves: LeafRows[] = [];
    for (const [i, leaf] of leavesOfColumn(this.kind).entries()) {
      const chunks = columns.map((column) => column.#group.chunk(column.#leaves[i]));
      const capacity = chunks.reduce((sum, { valueCount }) => sum + valueCount, 0);
      const collector = new LeafCollector(leaf, capacity, region, work);
      for (let at = 0; at < columns.length; at++)
        yield* collector.addChunk(columns[at].#reader, chunks[at], columns[at].#group.rows);
      leaves.push(inRegion(region, () => collector.finish()));
    }
    const rows = inRegion(region, () => assemble(this.kind, leaves));
    const vector = columnMaker(this.kind, this.#type, { region, rowCount: rows.length })(rows, region);
    return vector instanceof Promise ? yield* waitFor(vector) : vector;
  }
}

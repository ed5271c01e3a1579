/** Reads chosen rows of one leaf from front to back. It holds only the pages that the rows at hand lie in. */

import { check } from "../../../../columnar/arrow/data.ts";
import { countBelow, lengthOf, rowAt, type Span, subspan } from "../../../../columnar/span.ts";
import type { Selection } from "../../../../columnar/vector.ts";
import { type Chunk, checkReadable } from "../footer.ts";
import { readOffsetIndex } from "../page-index.ts";
import { type Decompress, decompressorOf } from "./codecs.ts";
import { DataPage, type Leaf, sectionsOf } from "./data-page.ts";
import { type Dictionary, dictionaryOf, type LeafRows, leafRowsOf } from "./leaf-rows.ts";
import { HeaderWalk, IndexedPages, type PageSource, type StoredPage } from "./page-source.ts";
import type { RangeReader } from "./ranges.ts";

/** One read takes no further page once it has this many bytes. */
const MAX_READ_BYTES = 2 ** 23;

/** A page that says it is larger is believed only if the footer agrees, so that one damaged number allocates little. */
const MAX_UNCHECKED_PAGE_BYTES = 2 ** 24;

export interface ChunkSource {
  readonly reader: RangeReader;
  readonly chunk: Chunk;
  readonly rowCount: number;
  /** How many bytes to fetch at a time. */
  readonly readAhead: number;
}

export class LeafCursor {
  readonly #leaf: Leaf;
  readonly #source: ChunkSource;
  readonly #rows: Selection;
  #opened: { readonly pages: PageSource; readonly decompress: Decompress } | undefined;
  #dictionary: Dictionary | undefined;
  #loaded: DataPage[] = [];
  /** The rows that began in the pages that have been met, and those of them that are sure to have ended. */
  #rowsBegun = 0;
  #rowsEnded = 0;

  /** `rows` are all that it may be asked for. */
  constructor(leaf: Leaf, source: ChunkSource, rows: Selection) {
    this.#leaf = leaf;
    this.#source = source;
    this.#rows = rows;
  }

  async #pageSource(): Promise<PageSource> {
    const { reader, chunk, rowCount, readAhead } = this.#source;
    const rows = this.#rows;
    const locations = rows && (await readOffsetIndex(reader, chunk, rowCount));
    return rows && locations
      ? new IndexedPages(reader, chunk, locations, rows, readAhead)
      : new HeaderWalk(reader, chunk, readAhead);
  }

  /** Loads the pages of the first of `rows`, and gives how many of those `take` can now be asked for. */
  async load(rows: Span): Promise<number> {
    if (!this.#opened) {
      checkReadable(this.#source.chunk);
      this.#opened = { decompress: await decompressorOf(this.#source.chunk.codec), pages: await this.#pageSource() };
    }
    const { pages, decompress } = this.#opened;
    this.#loaded = this.#loaded.filter(({ endRow }) => endRow > rowAt(rows, 0));
    let bytes = this.#loaded.reduce((sum, { byteLength }) => sum + byteLength, 0);
    for (;;) {
      const count = countBelow(rows, this.#rowsEnded);
      if (count === lengthOf(rows) || (count > 0 && bytes >= MAX_READ_BYTES))
        return Math.min(count, this.#maxRowsFromDictionary());
      const page = await this.#nextPage(pages, decompress, rowAt(rows, count));
      if (!page) continue;
      if (page.values.form === "coded") this.#dictionary ??= await this.#readDictionary(pages, decompress);
      this.#loaded.push(page);
      bytes += page.byteLength;
    }
  }

  /** The rows have been loaded. */
  take(rows: Span): LeafRows {
    const selections = this.#loaded.flatMap((page) => {
      const inPage = subspan(rows, countBelow(rows, page.firstRow), countBelow(rows, page.endRow));
      return lengthOf(inPage) > 0 ? page.select(inPage) : [];
    });
    return leafRowsOf(selections, this.#leaf, this.#dictionary);
  }

  /** A small page of codes can stand for gigabytes of strings. */
  #maxRowsFromDictionary(): number {
    let maxRowBytes = 0;
    for (const { values, levelCount, firstRow, endRow } of this.#loaded)
      if (values.form === "coded")
        maxRowBytes = Math.max(maxRowBytes, ((this.#dictionary?.longest ?? 0) * levelCount) / (endRow - firstRow));
    return Math.ceil(MAX_READ_BYTES / maxRowBytes);
  }

  #checkSize({ header }: StoredPage): void {
    const max = Math.max(MAX_UNCHECKED_PAGE_BYTES, this.#source.chunk.uncompressedSize);
    check(header.uncompressedSize <= max, "a page is larger than its column");
  }

  async #readDictionary(pages: PageSource, decompress: Decompress): Promise<Dictionary> {
    const page = await pages.first();
    check(page?.header.kind === "dictionary", "a dictionary is missing");
    this.#checkSize(page);
    const { uncompressedSize, count } = page.header;
    return dictionaryOf(await decompress(await page.body(), uncompressedSize), this.#leaf.element, count);
  }

  /** Moves on by a page, and gives it unless it ends before `row`. */
  async #nextPage(pages: PageSource, decompress: Decompress, row: number): Promise<DataPage | undefined> {
    const { rowCount, chunk } = this.#source;
    const stored = await pages.next(row);
    if (!stored) {
      check(this.#rowsEnded < rowCount && this.#rowsBegun === rowCount, "a column has too few rows");
      this.#rowsEnded = rowCount;
      return undefined;
    }
    const { header, location } = stored;
    if (header.kind !== "data" || header.count === 0) return undefined;
    const rowsBefore = location?.firstRow ?? this.#rowsBegun;
    const isFlat = this.#leaf.maxRepetition === 0;
    check(header.count <= (isFlat ? rowCount - rowsBefore : chunk.valueCount), "a page has too many values");
    // Only its levels tell how many rows a page of lists has, and whether its last goes on in the next.
    if (isFlat && rowsBefore + header.count <= row) {
      this.#rowsBegun = rowsBefore + header.count;
      return undefined;
    }
    this.#checkSize(stored);
    const sections = await sectionsOf(header, await stored.body(), this.#leaf, decompress);
    const page = new DataPage(header, sections, this.#leaf, rowsBefore);
    check(page.endRow <= rowCount, "a column has too many rows");
    if (location)
      check(page.firstRow === location.firstRow && page.endRow === location.endRow, "a page disagrees with its index");
    this.#rowsBegun = page.endRow;
    this.#rowsEnded = isFlat || location ? page.endRow : page.endRow - 1;
    return page.endRow > row ? page : undefined;
  }
}

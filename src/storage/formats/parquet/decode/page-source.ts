/** Finding and fetching the pages of one column chunk: by its offset index, or else by walking their headers. */

import { check } from "../../../../columnar/arrow/data.ts";
import { countBelow } from "../../../../columnar/span.ts";
import { RowlessError } from "../../../../common/errors.ts";
import type { Chunk } from "../footer.ts";
import type { PageLocation } from "../page-index.ts";
import { decodePageHeader, type PageHeader } from "./page-header.ts";
import type { RangeReader } from "./ranges.ts";

export interface StoredPage {
  readonly header: PageHeader;
  body(): Promise<Uint8Array>;
  /** Its rows, if an index gives them. */
  readonly location?: PageLocation;
}

export interface PageSource {
  /** The next page, or undefined after the last. It may pass over data pages that end before `row`. */
  next(row: number): Promise<StoredPage | undefined>;
  /** The page that starts the chunk, which is the dictionary if there is one. */
  first(): Promise<StoredPage | undefined>;
}

/** Loaded at the first page that has a checksum, so that other files do not wait for zlib. */
let crc32: ((bytes: Uint8Array) => number) | undefined;

async function verified(body: Uint8Array, { checksum }: PageHeader): Promise<Uint8Array> {
  if (checksum === undefined) return body;
  crc32 ??= (await import("node:zlib")).crc32;
  if (crc32(body) !== checksum)
    throw new RowlessError("bad-table", "a page is damaged: it does not match its checksum");
  return body;
}

/** Most headers take a few dozen bytes, but their statistics may hold long strings. */
const USUAL_HEADER_BYTES = 2 ** 10;
const MAX_HEADER_BYTES = 2 ** 24;

/** Reads the chunk from front to back, `readAhead` bytes at a time. */
export class HeaderWalk implements PageSource {
  readonly #reader: RangeReader;
  readonly #end: number;
  readonly #readAhead: number;
  #position: number;
  #window: Uint8Array = new Uint8Array(0);
  #windowStart = 0;
  #first: StoredPage | undefined;

  constructor(reader: RangeReader, { start, size }: Pick<Chunk, "start" | "size">, readAhead: number) {
    this.#reader = reader;
    this.#position = start;
    this.#end = start + size;
    this.#readAhead = readAhead;
  }

  /** At least `length` bytes from `start`, unless the chunk ends sooner. */
  async #bytesFrom(start: number, length: number): Promise<Uint8Array> {
    if (start < this.#windowStart || Math.min(start + length, this.#end) > this.#windowStart + this.#window.length) {
      this.#window = await this.#reader.read(start, Math.min(this.#end, start + Math.max(length, this.#readAhead)));
      this.#windowStart = start;
    }
    return this.#window.subarray(start - this.#windowStart);
  }

  async #header(): Promise<PageHeader> {
    for (let length = USUAL_HEADER_BYTES; ; ) {
      const bytes = await this.#bytesFrom(this.#position, length);
      try {
        return decodePageHeader(bytes);
      } catch (error) {
        if (bytes.length >= Math.min(MAX_HEADER_BYTES, this.#end - this.#position)) throw error;
        length = 4 * bytes.length;
      }
    }
  }

  async next(): Promise<StoredPage | undefined> {
    if (this.#position >= this.#end) return undefined;
    const header = await this.#header();
    const start = this.#position + header.headerSize;
    this.#position = start + header.storedSize;
    check(this.#position <= this.#end, "a page lies outside its column");
    const body = async (): Promise<Uint8Array> =>
      verified((await this.#bytesFrom(start, header.storedSize)).subarray(0, header.storedSize), header);
    if (header.kind !== "dictionary") return { header, body };
    // The dictionary is wanted later, when the window may have moved on.
    const bytes = await body();
    this.#first ??= { header, body: async () => bytes };
    return this.#first;
  }

  async first(): Promise<StoredPage | undefined> {
    return this.#first;
  }
}

function wholePage(bytes: Uint8Array, location?: PageLocation): StoredPage {
  const header = decodePageHeader(bytes);
  const body = bytes.subarray(header.headerSize, header.headerSize + header.storedSize);
  check(body.length === header.storedSize, "a page is longer than its index says");
  return { header, body: () => verified(body, header), location };
}

/** Fetches only the pages that hold one of `rows`, up to `readAhead` bytes of them at a time. */
export class IndexedPages implements PageSource {
  readonly #reader: RangeReader;
  readonly #dictionary: { readonly start: number; readonly end: number };
  readonly #wanted: readonly PageLocation[];
  readonly #readAhead: number;
  #next = 0;
  #fetched = new Map<PageLocation, Uint8Array>();

  constructor(
    reader: RangeReader,
    chunk: Chunk,
    locations: readonly PageLocation[],
    rows: Uint32Array,
    readAhead: number,
  ) {
    this.#reader = reader;
    this.#dictionary = { start: chunk.start, end: locations[0].start };
    this.#wanted = locations.filter(({ firstRow, endRow }) => countBelow(rows, firstRow) < countBelow(rows, endRow));
    this.#readAhead = readAhead;
  }

  async #fetchAhead(): Promise<void> {
    const pages: PageLocation[] = [];
    for (let bytes = 0, i = this.#next; i < this.#wanted.length && bytes < this.#readAhead; i++) {
      pages.push(this.#wanted[i]);
      bytes += this.#wanted[i].end - this.#wanted[i].start;
    }
    const fetched = await Promise.all(pages.map(({ start, end }) => this.#reader.read(start, end)));
    this.#fetched = new Map(pages.map((page, i) => [page, fetched[i]]));
  }

  async next(row: number): Promise<StoredPage | undefined> {
    while (this.#next < this.#wanted.length && this.#wanted[this.#next].endRow <= row) this.#next++;
    const location = this.#wanted.at(this.#next);
    if (!location) return undefined;
    if (!this.#fetched.has(location)) await this.#fetchAhead();
    this.#next++;
    return wholePage(this.#fetched.get(location) as Uint8Array, location);
  }

  async first(): Promise<StoredPage | undefined> {
    const { start, end } = this.#dictionary;
    return start < end ? wholePage(await this.#reader.read(start, end)) : undefined;
  }
}

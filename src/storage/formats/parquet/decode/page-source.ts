/** Finding and fetching the pages of one column chunk: by its offset index, or else by walking their headers. */

import { check } from "../../../../columnar/arrow/data.ts";
import { countBelow } from "../../../../columnar/span.ts";
import { RowlessError } from "../../../../common/errors.ts";
import { isInSharedMemory } from "../../../../common/memory/pages.ts";
import type { Chunk } from "../footer.ts";
import type { PageLocation } from "../page-index.ts";
import type { ReusedSpace } from "./page-bytes.ts";
import { decodePageHeader, type PageHeader } from "./page-header.ts";
import type { RangeReader } from "./ranges.ts";
import { type Waiting, waitFor } from "./waiting.ts";

export interface StoredPage {
  readonly header: PageHeader;
  /** The page's bytes, if they lie in the shared memory already and have no checksum to meet. */
  readonly bytes?: Uint8Array | undefined;
  /** Reads the page's bytes, into `space` if there is one. */
  body(space?: ReusedSpace): Waiting<Uint8Array>;
  /** The page's rows, if an index gives them. */
  readonly location?: PageLocation;
}

/** A page may be read at once into `space`, which is the one that its body will be asked for in. */
export interface PageSource {
  /** The next page, or undefined after the last. It may pass over data pages that end before `row`. */
  next(row: number, space: ReusedSpace): Waiting<StoredPage | undefined>;
  /** The page that starts the chunk, which is the dictionary if there is one. */
  first(space: ReusedSpace): Waiting<StoredPage | undefined>;
}

/** Loaded at the first page that has a checksum, so that other files do not wait for zlib. */
let crc32: ((bytes: Uint8Array) => number) | undefined;

export function* verified(
  body: Uint8Array,
  { checksum }: PageHeader,
  space: ReusedSpace | undefined,
): Waiting<Uint8Array> {
  if (checksum !== undefined) {
    crc32 ??= (yield* waitFor(import("node:zlib"))).crc32;
    if (crc32(body) !== checksum)
      throw new RowlessError("bad-table", "a page is damaged: it does not match its checksum");
  }
  if (!space || isInSharedMemory(body)) return body;
  // A copy to the shared memory is slow unless both sides are aligned alike.
  const shift = body.byteOffset % 8;
  const copy = space.bytes(shift + body.length).subarray(shift);
  copy.set(body);
  return copy;
}

/** Most headers take a few dozen bytes, but their statistics may hold long strings. */
const USUAL_HEADER_BYTES = 2 ** 10;
const MAX_HEADER_BYTES = 2 ** 24;

/** Copying a local chunk of up to this size takes less time than reading its headers and pages one by one. */
const MAX_WHOLE_BYTES = 2 ** 17;

const NO_BYTES = new Uint8Array(0);

/** Reads the chunk from front to back, `readAhead` bytes at a time. A small local one is read whole, into `space`. */
export class HeaderWalk implements PageSource {
  readonly #reader: RangeReader;
  readonly #end: number;
  readonly #readAhead: number;
  readonly #isWhole: boolean;
  #position: number;
  #window: Uint8Array = NO_BYTES;
  #windowStart = 0;
  #first: StoredPage | undefined;

  constructor(
    reader: RangeReader,
    { start, size }: Pick<Chunk, "start" | "size">,
    readAhead: number,
    space?: ReusedSpace,
  ) {
    this.#reader = reader;
    this.#position = start;
    this.#end = start + size;
    this.#readAhead = reader.isLocal ? 0 : readAhead;
    this.#isWhole = reader.isLocal && space !== undefined && size > 0 && size <= MAX_WHOLE_BYTES;
    if (!this.#isWhole) return;
    this.#window = reader.readLocal(start, this.#end, space);
    this.#windowStart = start;
  }

  #holds(start: number, end: number): boolean {
    return start >= this.#windowStart && end <= this.#windowStart + this.#window.length;
  }

  /** At least `length` bytes from `start`, unless the chunk ends sooner. */
  *#bytesFrom(start: number, length: number): Waiting<Uint8Array> {
    if (!this.#holds(start, Math.min(start + length, this.#end))) {
      const end = Math.min(this.#end, start + Math.max(length, this.#readAhead));
      this.#window = yield* this.#reader.read(start, end);
      this.#windowStart = start;
    }
    return this.#window.subarray(start - this.#windowStart);
  }

  *#header(): Waiting<PageHeader> {
    for (let length = USUAL_HEADER_BYTES; ; ) {
      const bytes = yield* this.#bytesFrom(this.#position, length);
      try {
        return decodePageHeader(bytes);
      } catch (error) {
        if (bytes.length >= Math.min(MAX_HEADER_BYTES, this.#end - this.#position)) throw error;
        length = 4 * bytes.length;
      }
    }
  }

  *next(): Waiting<StoredPage | undefined> {
    if (this.#position >= this.#end) return undefined;
    const whole = this.#isWhole ? this.#window.subarray(this.#position - this.#windowStart) : undefined;
    const header = whole ? decodePageHeader(whole) : yield* this.#header();
    const start = this.#position + header.headerSize;
    this.#position = start + header.storedSize;
    check(this.#position <= this.#end, "a page lies outside its column");
    const end = this.#position;
    const bytes =
      header.checksum === undefined ? whole?.subarray(header.headerSize, header.headerSize + end - start) : undefined;
    const page: StoredPage = { header, bytes, body: (space) => this.#body(start, end, header, space) };
    if (header.kind !== "dictionary") return page;
    // The dictionary is wanted later, when the window may have moved on.
    const kept = this.#reader.isLocal
      ? undefined
      : (yield* this.#bytesFrom(start, end - start)).subarray(0, end - start);
    this.#first ??= kept ? { header, body: (space) => verified(kept, header, space) } : page;
    return this.#first;
  }

  *#body(start: number, end: number, header: PageHeader, space: ReusedSpace | undefined): Waiting<Uint8Array> {
    const isDirect = this.#reader.isLocal && !this.#holds(start, end);
    const bytes = yield* isDirect ? this.#reader.read(start, end, space) : this.#bytesFrom(start, end - start);
    return yield* verified(bytes.subarray(0, end - start), header, space);
  }

  // biome-ignore lint/correctness/useYield: the page was met on the way, so there is nothing to wait for
  *first(): Waiting<StoredPage | undefined> {
    return this.#first;
  }
}

function wholePage(bytes: Uint8Array, location?: PageLocation): StoredPage {
  const header = decodePageHeader(bytes);
  const body = bytes.subarray(header.headerSize, header.headerSize + header.storedSize);
  check(body.length === header.storedSize, "a page is longer than its index says");
  return { header, body: (space) => verified(body, header, space), location };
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
    const fetched = await Promise.all(pages.map(({ start, end }) => this.#reader.fetch(start, end)));
    this.#fetched = new Map(pages.map((page, i) => [page, fetched[i]]));
  }

  *next(row: number, space: ReusedSpace): Waiting<StoredPage | undefined> {
    while (this.#next < this.#wanted.length && this.#wanted[this.#next].endRow <= row) this.#next++;
    const location = this.#wanted.at(this.#next);
    if (!location) return undefined;
    if (!this.#reader.isLocal && !this.#fetched.has(location)) yield this.#fetchAhead();
    this.#next++;
    const bytes = this.#fetched.get(location) ?? (yield* this.#reader.read(location.start, location.end, space));
    return wholePage(bytes, location);
  }

  *first(space: ReusedSpace): Waiting<StoredPage | undefined> {
    const { start, end } = this.#dictionary;
    return start < end ? wholePage(yield* this.#reader.read(start, end, space)) : undefined;
  }
}

/** One data page: its levels, which say where rows start and what is null, and its values. */

import { check } from "../../../../columnar/arrow/data.ts";
import type { Span } from "../../../../columnar/span.ts";
import type { Element } from "../elements.ts";
import { ENCODING } from "../footer.ts";
import { ByteReader } from "./byte-reader.ts";
import type { Decompress } from "./codecs.ts";
import { type PageValues, pageValues } from "./encodings.ts";
import { HybridDecoder } from "./hybrid.ts";
import type { DataHeader } from "./page-header.ts";

/** A leaf of the schema, with the greatest of its levels. */
export interface Leaf {
  readonly element: Element;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

const bitsFor = (max: number): number => 32 - Math.clz32(max);

/** Null if every level is `usual`. */
function hybridLevels(bytes: Uint8Array, max: number, usual: number, count: number): Uint8Array | null {
  if (max === 0 || new HybridDecoder(bytes, bitsFor(max)).repeats(usual, count)) return null;
  const levels = new Uint8Array(count);
  new HybridDecoder(bytes, bitsFor(max)).read({ start: 0, end: count }, 0, levels);
  return levels;
}

/** The deprecated BIT_PACKED, which starts at the most significant bit. */
function packedLevels(reader: ByteReader, width: number, count: number): Uint8Array {
  const bytes = reader.take(Math.ceil((count * width) / 8));
  const levels = new Uint8Array(count);
  for (let i = 0, bit = 0; i < count; i++)
    for (const end = bit + width; bit < end; bit++)
      levels[i] = (levels[i] << 1) | ((bytes[bit >>> 3] >>> (~bit & 7)) & 1);
  return levels;
}

function version1Levels(
  reader: ByteReader,
  encoding: number,
  max: number,
  usual: number,
  count: number,
): Uint8Array | null {
  if (max === 0) return null;
  if (encoding === ENCODING.bitPacked) return packedLevels(reader, bitsFor(max), count);
  check(encoding === ENCODING.rle, "levels have an unknown encoding");
  return hybridLevels(reader.counted(), max, usual, count);
}

export interface Sections {
  /** Null if all are 0. */
  readonly repetitions: Uint8Array | null;
  /** Null if all are the greatest. */
  readonly definitions: Uint8Array | null;
  readonly values: Uint8Array;
}

export async function sectionsOf(
  header: DataHeader,
  body: Uint8Array,
  leaf: Leaf,
  decompress: Decompress,
): Promise<Sections> {
  const { levels, count, uncompressedSize } = header;
  const { maxDefinition, maxRepetition } = leaf;
  if (levels.version === 1) {
    const reader = new ByteReader(await decompress(body, uncompressedSize));
    return {
      repetitions: version1Levels(reader, levels.repetitionEncoding, maxRepetition, 0, count),
      definitions: version1Levels(reader, levels.definitionEncoding, maxDefinition, maxDefinition, count),
      values: reader.rest(),
    };
  }
  const reader = new ByteReader(body);
  const size = uncompressedSize - levels.repetitionSize - levels.definitionSize;
  check(size >= 0, "a page has the wrong size");
  return {
    repetitions: hybridLevels(reader.take(levels.repetitionSize), maxRepetition, 0, count),
    definitions: hybridLevels(reader.take(levels.definitionSize), maxDefinition, maxDefinition, count),
    values: header.isCompressed ? await decompress(reader.rest(), size) : reader.rest().slice(),
  };
}

/** Where the levels of each row start, and then where the last end. The first row may have begun in an earlier page. */
function rowStartsOf(repetitions: Uint8Array): Uint32Array {
  let rows = 1;
  for (let i = 1; i < repetitions.length; i++) rows += +(repetitions[i] === 0);
  const starts = new Uint32Array(rows + 1);
  for (let i = 1, row = 1; i < repetitions.length; i++) if (repetitions[i] === 0) starts[row++] = i;
  starts[rows] = repetitions.length;
  return starts;
}

/** How many values come before each level, and then how many there are. */
function ranksOf(definitions: Uint8Array, max: number): Uint32Array {
  const ranks = new Uint32Array(definitions.length + 1);
  for (let i = 0, rank = 0; i < definitions.length; i++) {
    check(definitions[i] <= max, "a level is too deep");
    rank += +(definitions[i] === max);
    ranks[i + 1] = rank;
  }
  return ranks;
}

/** Positions in a page, which count from `base`. */
export interface Positions {
  readonly span: Span;
  readonly base: number;
}

/** Each position `p` becomes those from `starts[p]` up to `starts[p + 1]`. */
function expanded({ span, base }: Positions, starts: Uint32Array | null): Positions {
  if (!starts) return { span, base };
  if (!(span instanceof Uint32Array))
    return { span: { start: starts[span.start - base], end: starts[span.end - base] }, base: 0 };
  let total = 0;
  for (let i = 0; i < span.length; i++) total += starts[span[i] - base + 1] - starts[span[i] - base];
  const positions = new Uint32Array(total);
  for (let i = 0, at = 0; i < span.length; i++)
    for (let next = starts[span[i] - base], end = starts[span[i] - base + 1]; next < end; next++)
      positions[at++] = next;
  return { span: positions, base: 0 };
}

export class DataPage {
  /** The rows that have a level in this page. */
  readonly firstRow: number;
  readonly endRow: number;
  readonly levelCount: number;
  readonly repetitions: Uint8Array | null;
  readonly definitions: Uint8Array | null;
  readonly #header: DataHeader;
  readonly #leaf: Leaf;
  readonly #sections: Sections;
  readonly #rowStarts: Uint32Array | null;
  #ranks: Uint32Array | null = null;
  #values: PageValues | undefined;

  /** `rowsBefore` rows began in earlier pages. */
  constructor(header: DataHeader, sections: Sections, leaf: Leaf, rowsBefore: number) {
    this.#header = header;
    this.#leaf = leaf;
    this.#sections = sections;
    this.levelCount = header.count;
    this.repetitions = this.#sections.repetitions;
    this.definitions = this.#sections.definitions;
    this.#rowStarts = this.repetitions && rowStartsOf(this.repetitions);
    this.firstRow = this.repetitions && this.repetitions[0] > 0 ? rowsBefore - 1 : rowsBefore;
    this.endRow = this.firstRow + (this.#rowStarts ? this.#rowStarts.length - 1 : header.count);
    check(this.firstRow >= 0, "a column starts inside a row");
  }

  /** A page that is only passed over has no need of them. */
  get values(): PageValues {
    if (!this.#values) {
      const { maxDefinition, element } = this.#leaf;
      this.#ranks = this.definitions && ranksOf(this.definitions, maxDefinition);
      const count = this.#ranks ? this.#ranks[this.levelCount] : this.levelCount;
      this.#values = pageValues(this.#sections.values, this.#header.encoding, element, count);
    }
    return this.#values;
  }

  /** About how much memory the page takes, and would take as a vector, apart from its dictionary. */
  get byteLength(): number {
    const { values } = this;
    return (values.form === "strings" ? values.byteLength : this.#header.uncompressedSize) + 4 * this.levelCount;
  }

  /** What belongs to some of the page's rows. */
  select(rows: Span): PageSelection {
    const { values } = this;
    const levels = expanded({ span: rows, base: this.firstRow }, this.#rowStarts);
    return { page: this, values, levels, positions: expanded(levels, this.#ranks) };
  }
}

export interface PageSelection {
  readonly page: DataPage;
  readonly values: PageValues;
  readonly levels: Positions;
  /** Among the values. */
  readonly positions: Positions;
}

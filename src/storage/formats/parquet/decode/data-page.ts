/** One data page: its levels, which say where rows start and what is null, and its values. */

import { check } from "../../../../columnar/arrow/data.ts";
import type { Span } from "../../../../columnar/span.ts";
import { parquetLevelsKernels } from "../../../../columnar/wasm/generated/parquet-levels.ts";
import { type Region, viewAt } from "../../../../common/memory/region.ts";
import { allocate } from "../../../../common/memory/scratch.ts";
import type { Element } from "../elements.ts";
import { ENCODING } from "../footer.ts";
import { PageBuffer } from "./codecs.ts";
import { copyFixed, type PageValues, pageValues } from "./encodings.ts";
import { HybridDecoder } from "./hybrid.ts";
import { type Dictionary, type LeafRows, readValues } from "./leaf-rows.ts";
import { PageBytes, ReusedSpace } from "./page-bytes.ts";
import type { DataHeader } from "./page-header.ts";
import { type Positions, positionsOf, rangeOf } from "./positions.ts";
import { type Waiting, waitFor } from "./waiting.ts";

/** A leaf of the schema, with the greatest of its levels. */
export interface Leaf {
  readonly element: Element;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
}

/** All the space that one page at a time needs. */
export class PageSpaces {
  readonly buffer: PageBuffer;
  readonly repetitions: ReusedSpace;
  readonly definitions: ReusedSpace;
  readonly rowStarts: ReusedSpace;
  readonly valueIndex: ReusedSpace;
  readonly offsets: ReusedSpace;
  readonly values: ReusedSpace;

  constructor(codec: number, region: Region) {
    this.buffer = new PageBuffer(codec, region);
    this.repetitions = new ReusedSpace(region);
    this.definitions = new ReusedSpace(region);
    this.rowStarts = new ReusedSpace(region);
    this.valueIndex = new ReusedSpace(region);
    this.offsets = new ReusedSpace(region);
    this.values = new ReusedSpace(region);
  }
}

const bitsFor = (max: number): number => 32 - Math.clz32(max);

/** The deprecated BIT_PACKED, which starts at the most significant bit. */
function packedLevels(bytes: Uint8Array, width: number, levels: Uint8Array): Uint8Array {
  levels.fill(0);
  for (let i = 0, bit = 0; i < levels.length; i++)
    for (const end = bit + width; bit < end; bit++)
      levels[i] = (levels[i] << 1) | ((bytes[bit >>> 3] >>> (~bit & 7)) & 1);
  return levels;
}

type LevelKind = "repetitions" | "definitions";

/** Takes levels off the front of the bytes. Null if all repetitions are 0, or all definitions the greatest. */
function takeLevels(
  bytes: PageBytes,
  header: DataHeader,
  kind: LevelKind,
  max: number,
  spaces: PageSpaces,
): Uint8Array | null {
  const { levels: layout, count } = header;
  const isDefinition = kind === "definitions";
  const width = bitsFor(max);
  let stored: Uint8Array;
  if (layout.version === 2) stored = bytes.take(isDefinition ? layout.definitionSize : layout.repetitionSize);
  else if (max === 0) return null;
  else {
    const encoding = isDefinition ? layout.definitionEncoding : layout.repetitionEncoding;
    if (encoding === ENCODING.bitPacked)
      return packedLevels(bytes.take(Math.ceil((count * width) / 8)), width, spaces[kind].bytes(count));
    check(encoding === ENCODING.rle, "levels have an unknown encoding");
    stored = bytes.takeCounted();
  }
  if (max === 0 || new HybridDecoder(stored, width, spaces.offsets).repeats(isDefinition ? max : 0, count)) return null;
  const levels = spaces[kind].bytes(count);
  new HybridDecoder(stored, width, spaces.offsets).readBytes(rangeOf(0, count), levels.byteOffset);
  return levels;
}

export interface Sections {
  /** The repetition levels, or null if all are 0. */
  readonly repetitions: Uint8Array | null;
  /** The definition levels, or null if all are the greatest. */
  readonly definitions: Uint8Array | null;
  readonly values: PageBytes;
}

export function* sectionsOf(header: DataHeader, body: Uint8Array, leaf: Leaf, spaces: PageSpaces): Waiting<Sections> {
  const { levels, uncompressedSize } = header;
  const opened = levels.version === 1 ? spaces.buffer.open(body, uncompressedSize) : new PageBytes(body);
  const bytes = opened instanceof Promise ? yield* waitFor(opened) : opened;
  const repetitions = takeLevels(bytes, header, "repetitions", leaf.maxRepetition, spaces);
  const definitions = takeLevels(bytes, header, "definitions", leaf.maxDefinition, spaces);
  if (levels.version === 1 || !header.isCompressed) return { repetitions, definitions, values: bytes };
  const size = uncompressedSize - levels.repetitionSize - levels.definitionSize;
  check(size >= 0, "a page has the wrong size");
  const values = spaces.buffer.open(bytes.take(bytes.size), size);
  return { repetitions, definitions, values: values instanceof Promise ? yield* waitFor(values) : values };
}

export function checkLevels(levels: Uint8Array, max: number): void {
  check(parquetLevelsKernels().countFrom(levels.byteOffset, levels.length, max + 1) === 0, "a level is too deep");
}

function pickLevels(levels: Uint8Array | null, positions: Positions): Uint8Array | null {
  if (!levels) return null;
  const picked = allocate(Uint8Array, positions.count);
  copyFixed(levels.byteOffset, 1, positions, picked.byteOffset);
  return picked;
}

export class DataPage {
  /** The rows that have a level in this page. */
  readonly firstRow: number;
  readonly endRow: number;
  readonly levelCount: number;
  readonly #header: DataHeader;
  readonly #leaf: Leaf;
  readonly #sections: Sections;
  readonly #spaces: PageSpaces;
  /** Where the levels of each row start, and then where the last end. The first row may have begun in an earlier page. */
  readonly #rowStarts: Uint32Array | undefined;
  /** The address of what tells each level's position among the values, or 0 if every level has a value. */
  #valueIndex = 0;
  #values: PageValues | undefined;

  /** `rowsBefore` rows began in earlier pages. */
  constructor(header: DataHeader, sections: Sections, leaf: Leaf, spaces: PageSpaces, rowsBefore: number) {
    const { repetitions } = sections;
    const { count } = header;
    this.#header = header;
    this.#leaf = leaf;
    this.#sections = sections;
    this.#spaces = spaces;
    this.levelCount = count;
    if (repetitions) {
      checkLevels(repetitions, leaf.maxRepetition);
      const kernels = parquetLevelsKernels();
      const starts = spaces.rowStarts.take(4 * (count - kernels.countFrom(repetitions.byteOffset, count, 1) + 2));
      this.#rowStarts = viewAt(Uint32Array, starts, kernels.findRows(repetitions.byteOffset, count, starts) + 1);
    }
    this.firstRow = repetitions && repetitions[0] > 0 ? rowsBefore - 1 : rowsBefore;
    this.endRow = this.firstRow + (this.#rowStarts ? this.#rowStarts.length - 1 : count);
    check(this.firstRow >= 0, "a column starts inside a row");
  }

  get byteLength(): number {
    return this.#header.uncompressedSize;
  }

  /** The values are opened at first use, since a page that is only passed over does not need them. */
  get values(): PageValues {
    if (this.#values) return this.#values;
    const { maxDefinition, element } = this.#leaf;
    const { definitions, values } = this.#sections;
    let count = this.levelCount;
    if (definitions) {
      checkLevels(definitions, maxDefinition);
      this.#valueIndex = this.#spaces.valueIndex.take(8 * ((count >>> 5) + 1));
      count = parquetLevelsKernels().indexValues(definitions.byteOffset, count, maxDefinition, this.#valueIndex);
    }
    this.#values = pageValues(values, this.#header.encoding, element, count, this.#spaces);
    return this.#values;
  }

  /** About how much memory a row takes once it is read. A small page of codes can stand for gigabytes of strings. */
  rowBytes(dictionary: Dictionary | undefined): number {
    const { values, levelCount } = this;
    const width = values.form === "fixed" ? values.width : (dictionary?.longest ?? 0);
    const bytes = values.form === "strings" ? values.byteLength : width * levelCount;
    return (bytes + 4 * levelCount) / (this.endRow - this.firstRow);
  }

  #levelsOf(rows: Positions): Positions {
    const starts = this.#rowStarts;
    if (!starts) return rows;
    const { listed, base, count, end } = rows;
    if (listed === 0) return rangeOf(starts[end - count], starts[end]);
    const kernels = parquetLevelsKernels();
    const levels = allocate(Uint32Array, kernels.countBetween(starts.byteOffset - 4 * base, listed, count));
    kernels.listBetween(starts.byteOffset - 4 * base, listed, count, levels.byteOffset);
    return positionsOf(levels);
  }

  #valuesOf(levels: Positions): Positions {
    const index = this.#valueIndex;
    if (index === 0) return levels;
    const kernels = parquetLevelsKernels();
    const { listed, base, count, end } = levels;
    if (listed === 0) return rangeOf(kernels.valuesBefore(index, end - count), kernels.valuesBefore(index, end));
    const values = allocate(Uint32Array, count);
    return positionsOf(values.subarray(0, kernels.listValues(index, listed, base, count, values.byteOffset)));
  }

  /** Copies what belongs to some of the page's rows to the current region. */
  read(rows: Span, dictionary: Dictionary | undefined): LeafRows {
    const { values } = this;
    const levels = this.#levelsOf(positionsOf(rows, this.firstRow));
    const positions = this.#valuesOf(levels);
    return {
      levelCount: levels.count,
      repetitions: pickLevels(this.#sections.repetitions, levels),
      definitions: positions.count < levels.count ? pickLevels(this.#sections.definitions, levels) : null,
      values: readValues(values, positions, dictionary),
    };
  }
}

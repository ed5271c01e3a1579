/** Some rows of a row group, in a form that is small to keep or to send. Only the thread that reads them lists them. */
import { countBelow, lengthOf, type Span } from "../../columnar/span.ts";
import { lowestBit } from "../../columnar/validity.ts";
import type { Selection } from "../../columnar/vector.ts";
import { gatherKernels } from "../../columnar/wasm/generated/gather.ts";
import { rowsKernels } from "../../columnar/wasm/generated/rows.ts";
import type { Region } from "../../common/memory/region.ts";
import { addressOf, allocateZeroed, copyInto, inRegion } from "../../common/memory/scratch.ts";
import type { Offsets } from "../../mask/address-set.ts";
import { countIn, rowsIn } from "../../mask/offsets.ts";
import { bitsIn, type RowBits, setRange } from "../../mask/row-bits.ts";

/** Null stands for every row. */
export type PackedRows = Selection | RowBits;

const isBits = (rows: PackedRows): rows is RowBits => rows !== null && !(rows instanceof Uint32Array);

const isSmallerAsList = (count: number, length: number): boolean => count <= Math.max(256, length / 32);

export const countOfRows = (rows: PackedRows, length: number): number =>
  isBits(rows) ? rows.count : (rows?.length ?? length);

export const bytesOfRows = (rows: PackedRows): number => (isBits(rows) ? rows.words : rows)?.byteLength ?? 0;

export function packedRowsIn(offsets: Offsets, start: number, length: number): PackedRows {
  const count = countIn(offsets, start, start + length);
  if (count === length) return null;
  return (isSmallerAsList(count, length) ? rowsIn : bitsIn)(offsets, start, start + length);
}

export function includesRow(rows: PackedRows, row: number): boolean {
  if (!isBits(rows)) return rows === null || rows[countBelow(rows, row)] === row;
  return ((rows.words[(row - rows.base) >>> 5] >>> (row - rows.base)) & 1) === 1;
}

/** The rows of groups that are put end to end. There are `count` of them. */
export function joinedRows(
  parts: readonly { readonly rows: PackedRows; readonly group: { readonly length: number } }[],
  count: number,
): Uint32Array {
  const joined = new Uint32Array(count);
  let [at, start] = [0, 0];
  for (const { rows, group } of parts) {
    if (rows instanceof Uint32Array) for (let i = 0; i < rows.length; i++) joined[at++] = start + rows[i];
    else if (rows === null) for (let row = 0; row < group.length; row++) joined[at++] = start + row;
    else
      for (let word = 0; word < rows.words.length; word++)
        for (let bits = rows.words[word]; bits !== 0; bits &= bits - 1)
          joined[at++] = start + rows.base + 32 * word + lowestBit(bits);
    start += group.length;
  }
  return joined;
}

/** A small page has about this many rows. */
const BLOCK_ROWS = 2 ** 12;

/** Whether most blocks of a row group hold none of the rows, as when they come in a few long runs. */
export function isClustered(rows: PackedRows, length: number): boolean {
  if (rows === null) return false;
  let [blocks, last] = [0, -1];
  const meet = (row: number): void => {
    const block = Math.floor(row / BLOCK_ROWS);
    if (block > last) blocks++;
    last = block;
  };
  if (!isBits(rows)) rows.forEach(meet);
  else for (let i = 0; i < rows.words.length; i++) if (rows.words[i] !== 0) meet(32 * i);
  return 2 * blocks < length / BLOCK_ROWS;
}

export function listed(rows: PackedRows, region: Region): Selection {
  if (rows === null) return null;
  const list = region.array(Uint32Array, countOfRows(rows, 0));
  if (isBits(rows)) {
    const words = inRegion(region, () => addressOf(rows.words));
    rowsKernels().listBits(words, 32 * rows.words.length, rows.base, list.byteOffset);
  } else copyInto(list, rows);
  return list;
}

/** Writes the rows of a span at that position of a list in the shared memory. It may overwrite three more. */
export function writeRows(span: Span, list: Uint32Array, position: number): void {
  if (span instanceof Uint32Array) copyInto(list, span, 4 * position);
  else gatherKernels().countFrom(span.start, lengthOf(span), list.byteOffset + 4 * position);
}

/** Gathers the rows that pass, in order, as a bitmap in a region. */
export class RowRecorder {
  readonly #length: number;
  readonly #words: Int32Array;
  #count = 0;

  constructor(length: number, region: Region) {
    this.#length = length;
    this.#words = inRegion(region, () => allocateZeroed(Int32Array, 2 * Math.ceil(length / 64)));
  }

  /** Records some rows. A list of them must lie in the shared memory. */
  add(rows: Span): void {
    this.#count += lengthOf(rows);
    if (rows instanceof Uint32Array) rowsKernels().setBits(rows.byteOffset, rows.length, this.#words.byteOffset);
    else setRange(this.#words, rows.start, rows.end - 1);
  }

  /** The recorded rows, in ordinary arrays. */
  packed(region: Region): PackedRows {
    if (this.#count === this.#length) return null;
    const bits = { count: this.#count, base: 0, words: this.#words };
    if (isSmallerAsList(this.#count, this.#length)) return (listed(bits, region) as Uint32Array).slice();
    return { ...bits, words: this.#words.slice() };
  }
}

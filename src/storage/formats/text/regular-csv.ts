/**
 * Regular CSV, read as bytes: each row is as wide as the header, and every quote is where RFC 4180 puts it. Papa Parse
 * takes ten times as long, since it makes a string of each field. Whatever is irregular or wrong is left to it.
 */

import { isUtf8 } from "node:buffer";
import { allValid, setNull, type Validity } from "../../../columnar/validity.ts";
import { vectorOf } from "../../../columnar/values.ts";
import { bytesVector, type ColumnVector, fixedVector, wordsOf } from "../../../columnar/vector.ts";
import { type CsvKernels, csvKernels } from "../../../columnar/wasm/generated/csv.ts";
import { newMemory } from "../../../columnar/wasm/kernels.ts";
import type { DataType, Value } from "../../../expr/types.ts";
import { dateOf } from "../../../functions/calendar.ts";
import type { CellTypes } from "./cell-types.ts";
import { converterOf } from "./shapes.ts";

const MAX_BYTES = 2 ** 20;
const TEXT_AT = 32;
const FIELDS_AT = TEXT_AT + MAX_BYTES + 64;
interface Workspace {
  readonly buffer: ArrayBuffer;
  readonly kernels: CsvKernels;
}

function newWorkspace(): Workspace {
  const memory = newMemory(FIELDS_AT + 8 * MAX_BYTES, true);
  return { buffer: memory.buffer, kernels: csvKernels.on(memory) };
}

let workspace: Workspace | undefined;

/** In the order of the bits that `passPlainCells` takes. */
const PLAIN_KINDS = ["integer", "point", "pointOrGroup", "date"] as const;

const [QUOTE, MINUS, POINT, ZERO] = Buffer.from('"-.0');
/** A number of this many characters is exact as a double. */
const MAX_NUMBER_LENGTH = 15;
const POWERS = Float64Array.from({ length: MAX_NUMBER_LENGTH }, (_, power) => Number(`1e${power}`));

/** The digits after the point in what `numberAt` last read. */
let scale = 0;

/** NaN unless the text is a short decimal number with no leading zero, plus or exponent, and is not a minus zero. */
function numberAt(bytes: Uint8Array, start: number, end: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  if (end - start > MAX_NUMBER_LENGTH || first >= end) return Number.NaN;
  let digits = 0;
  let point = end;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = 10 * digits + digit;
    else if (bytes[at] === POINT && point === end && at > first && at < end - 1) point = at;
    else return Number.NaN;
  }
  if ((bytes[first] === ZERO && point > first + 1) || (digits === 0 && first > start)) return Number.NaN;
  scale = point === end ? 0 : end - point - 1;
  return (first > start ? -digits : digits) / POWERS[scale];
}

/** A fixed-size cache of parsed dates, keyed by their eight digits. */
const KNOWN_DAYS = { keys: new Int32Array(2 ** 16).fill(-1), days: new Int32Array(2 ** 16) };

/** Undefined unless the text is a day as `2024-02-29`. */
function dayAt(bytes: Uint8Array, start: number, end: number): number | undefined {
  if (end - start !== 10 || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return undefined;
  let key = 0;
  for (let i = 0; i < 10; i++) {
    const digit = bytes[start + i] - ZERO;
    if (digit >= 0 && digit <= 9) key = 10 * key + digit;
    else if (i !== 4 && i !== 7) return undefined;
  }
  const slot = Math.imul(key, 0x9e3779b1) >>> 16;
  if (KNOWN_DAYS.keys[slot] === key) return KNOWN_DAYS.days[slot];
  const days = dateOf(Math.floor(key / 10_000), Math.floor(key / 100) % 100, key % 100);
  if (days === undefined) return undefined;
  KNOWN_DAYS.keys[slot] = key;
  KNOWN_DAYS.days[slot] = days;
  return days;
}

/** The whole rows at the start of some bytes. It is valid only until the next is made. */
export class RegularRows {
  readonly rows: number;
  readonly bytes: number;
  readonly lines: number;
  readonly #text: Buffer;
  readonly #width: number;
  /** The start and the end of each field. */
  readonly #fields: Int32Array;

  readonly #kernels: CsvKernels;
  readonly #totals: Int32Array;

  private constructor(text: Buffer, width: number, rows: number, { buffer, kernels }: Workspace) {
    this.#kernels = kernels;
    this.#totals = new Int32Array(buffer, 0, 5);
    [this.bytes, this.lines] = this.#totals;
    this.rows = rows;
    this.#text = text;
    this.#width = width;
    this.#fields = new Int32Array(buffer, FIELDS_AT, 2 * rows * width);
  }

  /** Splits bytes into rows. Undefined if the rows are not regular, or if there is none. */
  static of(text: Buffer, delimiter: string, width: number): RegularRows | undefined {
    if (text.length > MAX_BYTES || delimiter.length > 1 || delimiter > "\x7f" || delimiter === '"') return undefined;
    workspace ??= newWorkspace();
    const { buffer, kernels } = workspace;
    new Uint8Array(buffer).set(text, TEXT_AT);
    const rows = kernels.splitCsv(TEXT_AT, text.length, delimiter.charCodeAt(0), width, FIELDS_AT, 0);
    return rows > 0 ? new RegularRows(text, width, rows, workspace) : undefined;
  }

  /** Whether they are UTF-8, and every row has some text. */
  get areRecords(): boolean {
    const fields = this.#fields;
    const step = 2 * this.#width;
    const isPlainlyFilled = (at: number): boolean =>
      fields[at] < 0 || (fields[at] < fields[at + 1] && this.#text[fields[at]] > 32 && this.#text[fields[at]] < 128);
    for (let first = 0; first < fields.length; first += step) {
      let at = first;
      while (at < first + step && !isPlainlyFilled(at) && this.#cell(at).trim() === "") at += 2;
      if (at === first + step) return false;
    }
    return isUtf8(this.#text.subarray(0, this.bytes));
  }

  /** Adds a column's cells to `types`, and returns whether any cell is filled. */
  observe(column: number, types: CellTypes, placeOf: (linesAbove: number) => string): boolean {
    const fields = this.#fields;
    const totals = this.#totals;
    const step = 2 * this.#width;
    let row = 0;
    const place = (): string => placeOf(this.#linesAbove(row));
    for (let kinds = 0, met = 0; row < this.rows && !types.isString; row++) {
      // The first cell of each kind is left to `types`, which remembers where it is.
      if (kinds !== types.kinds)
        met = PLAIN_KINDS.reduce((bits, kind, i) => (types.has(kind) ? bits | (1 << i) : bits), 0);
      kinds = types.kinds;
      const allowed = types.isMostlyText ? met | (1 << PLAIN_KINDS.length) : met;
      const first = FIELDS_AT + 4 * (row * step + 2 * column);
      row += this.#kernels.passPlainCells(TEXT_AT, first, 4 * step, this.rows - row, allowed, 0);
      if (totals[2] > 0) {
        types.addPlain(totals[0], totals[1]);
        types.addMore(PLAIN_KINDS.find((kind) => types.has(kind)) ?? "integer", totals[2]);
      }
      if (totals[3] > 0) types.addMore("date", totals[3]);
      if (totals[4] > 0) types.addMore("text", totals[4]);
      if (row < this.rows) types.add(this.#cell(row * step + 2 * column), place);
    }
    for (let at = 2 * column; at < fields.length; at += step) if (fields[at] !== fields[at + 1]) return true;
    return false;
  }

  /** It throws a `Misfit` for a value that is not of the type. */
  vector(column: number, type: DataType, types: CellTypes): ColumnVector {
    if (type.kind === "string") return this.#strings(column, type);
    const { rows } = this;
    const fields = this.#fields;
    const [spell, parse] = [types.speller(type), converterOf(type)];
    const convert = (cell: string): Value => parse(spell(cell));
    const takesFractions = type.kind !== "bigint" && types.decimalMark !== ",";
    const placeOf = (row: number): number => 2 * (row * this.#width + column);
    if (type.kind !== "double" && type.kind !== "bigint" && type.kind !== "date")
      return vectorOf(
        Array.from({ length: rows }, (_, row) => convert(this.#cell(placeOf(row)))),
        type,
      );
    const values = new { double: Float64Array, bigint: BigInt64Array, date: Int32Array }[type.kind](rows);
    const words = wordsOf(values);
    let validity: Validity = null;
    for (let row = 0; row < rows; row++) {
      const at = placeOf(row);
      const start = fields[at];
      const end = fields[at + 1];
      const quick = start < 0 ? undefined : (type.kind === "date" ? dayAt : numberAt)(this.#text, start, end);
      if (quick === undefined || Number.isNaN(quick) || (!takesFractions && type.kind !== "date" && scale > 0)) {
        const value = start === end ? null : convert(this.#cell(at));
        if (value !== null) values[row] = value as never;
        else {
          validity ??= allValid(rows);
          setNull(validity, row);
        }
      } else if (type.kind !== "bigint") values[row] = quick as never;
      else {
        words[2 * row] = quick;
        words[2 * row + 1] = Math.floor(quick / 2 ** 32);
      }
    }
    return fixedVector(type, values, validity);
  }

  #strings(column: number, type: DataType): ColumnVector {
    const fields = this.#fields;
    const text = this.#text;
    const step = 2 * this.#width;
    let size = 0;
    for (let at = 2 * column; at < fields.length; at += step)
      size += fields[at + 1] - Math.max(fields[at], ~fields[at]);
    const data = new Uint8Array(size);
    const offsets = new Int32Array(this.rows + 1);
    let validity: Validity = null;
    for (let row = 0, at = 2 * column, filled = 0; row < this.rows; row++, at += step) {
      const start = Math.max(fields[at], ~fields[at]);
      const end = fields[at + 1];
      for (let from = start; from < end; from += text[from] === QUOTE ? 2 : 1) data[filled++] = text[from];
      offsets[row + 1] = filled;
      if (start < end) continue;
      validity ??= allValid(this.rows);
      setNull(validity, row);
    }
    return bytesVector(type, offsets, data, validity);
  }

  #linesAbove(row: number): number {
    if (this.lines === this.rows) return row;
    const start = this.#fields[2 * row * this.#width];
    return this.#text.toString("latin1", 0, Math.max(start, ~start)).split("\n").length - 1;
  }

  #cell(at: number): string {
    const start = this.#fields[at];
    const cell = this.#text.toString("utf8", Math.max(start, ~start), this.#fields[at + 1]);
    return start < 0 ? cell.replaceAll('""', '"') : cell;
  }
}

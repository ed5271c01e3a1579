/**
 * Numbers of every type as doubles, and back. A double holds each integer below 2^53 exactly, which is nearly all real
 * data, so one loop does the arithmetic of all types with no bigint. NaN marks an integer or decimal that is beyond it.
 */
import { isValid, type Validity } from "../../columnar/validity.ts";
import {
  arrayTypeOf,
  BATCH_ROWS,
  type ColumnVector,
  type FixedArrayType,
  type FixedVector,
  fixedVector,
  strideOf,
  wordsOf,
} from "../../columnar/vector.ts";
import { type DataType, INT, isFloating } from "../../expr/types.ts";
import { rangeOf } from "../../functions/numbers.ts";

const WORD = 2 ** 32;
const SAFE = Number.MAX_SAFE_INTEGER;

const SCRATCH: Float64Array[] = [];

/** Room for a kernel's work, good until the next kernel runs. Fresh memory would cost more than the arithmetic. */
export function scratch(slot: number, length: number): Float64Array {
  if (length > BATCH_ROWS) return new Float64Array(length);
  SCRATCH[slot] ??= new Float64Array(BATCH_ROWS);
  return SCRATCH[slot].subarray(0, length);
}

function readInt64s(words: Int32Array, least: number, out: Float64Array): void {
  for (let i = 0; i < out.length; i++) {
    const value = words[2 * i + 1] * WORD + (words[2 * i] >>> 0);
    out[i] = value >= least && value <= SAFE ? value : Number.NaN;
  }
}

function readDecimals(words: Int32Array, out: Float64Array): void {
  for (let i = 0; i < out.length; i++) {
    const high = words[4 * i + 1];
    const value = high * WORD + (words[4 * i] >>> 0);
    const isShort = words[4 * i + 2] === high >> 31 && words[4 * i + 3] === high >> 31;
    out[i] = isShort && Math.abs(value) <= SAFE ? value : Number.NaN;
  }
}

/** A decimal is given unscaled, and with `shift` more places. */
export function toDoubles(vector: ColumnVector, slot: number, shift = 0): Float64Array {
  const { values, type, length } = vector as FixedVector;
  if (values instanceof Float64Array) return values;
  const out = scratch(slot, length);
  if (strideOf(type) === 2) readDecimals(wordsOf(values), out);
  else if (values.BYTES_PER_ELEMENT === 8) readInt64s(wordsOf(values), type.kind === "ubigint" ? 0 : -SAFE, out);
  else out.set(values as Int32Array);
  if (shift === 0) return out;
  const factor = powerOfTen(shift);
  for (let i = 0; i < length; i++) out[i] = Math.abs(out[i] * factor) <= SAFE ? out[i] * factor : Number.NaN;
  return out;
}

/** Exact up to 10^22. `10 ** n` is not promised to be. */
export const powerOfTen = (n: number): number => Number(`1e${n}`);

export function allWithin(doubles: Float64Array, validity: Validity, least: number, most: number): boolean {
  for (let i = 0; i < doubles.length; i++) {
    if (!(doubles[i] >= least && doubles[i] <= most) && isValid(validity, i)) return false;
  }
  return true;
}

function writeWords(doubles: Float64Array, words: Int32Array, width: number): void {
  for (let i = 0, at = 0; i < doubles.length; i++, at += width) {
    const high = Math.floor(doubles[i] / WORD);
    words[at] = doubles[i] - high * WORD;
    words[at + 1] = high;
    if (width === 4) words.fill(high >> 31, at + 2, at + 4);
  }
}

/** Makes vectors of a numeric type or of dates. It gives undefined if a value does not fit, or may not be exact. */
export function fromDoubles(type: DataType): (doubles: Float64Array, validity: Validity) => ColumnVector | undefined {
  const ArrayType = arrayTypeOf(type) as FixedArrayType;
  const stride = strideOf(type);
  const range = isFloating(type) ? undefined : rangeOf(type.kind === "date" ? INT : type).map(Number);
  return (doubles, validity) => {
    if (range && !allWithin(doubles, validity, Math.max(range[0], -SAFE), Math.min(range[1], SAFE))) return undefined;
    const values = new ArrayType(stride * doubles.length);
    if (range && values.BYTES_PER_ELEMENT === 8) writeWords(doubles, wordsOf(values), 2 * stride);
    else (values as Int32Array).set(doubles);
    return fixedVector(type, values, validity);
  };
}

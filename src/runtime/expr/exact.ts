/** Checked arithmetic on the types that are held as integers. A decimal is its unscaled value here. */

import { vectorOf } from "../../columnar/values.ts";
import {
  arrayTypeOf,
  type ColumnVector,
  type FixedArrayType,
  type FixedVector,
  fixedVector,
  strideOf,
} from "../../columnar/vector.ts";
import { digitsKernels } from "../../columnar/wasm/generated/digits.ts";
import { exactKernels } from "../../columnar/wasm/generated/exact.ts";
import { integersKernels } from "../../columnar/wasm/generated/integers.ts";
import { smallNumbersKernels } from "../../columnar/wasm/generated/small-numbers.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { BIGINT, type DataType, decimalType, INT, isInteger } from "../../expr/types.ts";
import { fractionDigits } from "../../functions/calendar.ts";
import { MAX_PRECISION, RANGES, type Range, rangeOf, scaleOf, within } from "../../functions/numbers.ts";
import { stepOf, validityOfAll } from "./kernel.ts";

/** In the order of kernels/expr/exact.ts. `abs` ignores its second operand. `floor` and `ceiling` divide by a positive. */
const OPERATIONS = ["+", "-", "*", "abs", "half up", "div", "floor", "ceiling", "%", "pmod"] as const;

export type ExactOperation = (typeof OPERATIONS)[number];

/** The type of a result on the way to another. */
export const WIDE = decimalType(MAX_PRECISION, 0);

export const isExact = (type: DataType): boolean =>
  isInteger(type) || ["decimal", "date", "timestamp", "boolean"].includes(type.kind);

/** The bits of a fixed type's value. A UBIGINT counts one more, for the sign that it lacks. */
export const bitsOf = (type: DataType): number =>
  type.kind === "ubigint" ? 65 : 8 * (arrayTypeOf(type) as FixedArrayType).BYTES_PER_ELEMENT * strideOf(type);

export function exactRangeOf(type: DataType): Range {
  if (type.kind === "boolean") return [0n, 1n];
  return type.kind === "date" ? RANGES.int : type.kind === "timestamp" ? RANGES.bigint : rangeOf(type);
}

/** Copies the ends of a type's range to the current region, as two numbers of 128 bits. */
export const addressOfRange = (type: DataType): number =>
  addressOf((vectorOf(exactRangeOf(type), WIDE) as FixedVector).values);

export const exactConstant = (value: bigint): ColumnVector =>
  vectorOf([value], within(value, RANGES.bigint) ? BIGINT : WIDE);

/** Undefined stands for a result that could not be had, so that steps can be chained without a test after each. */
export type Result = ColumnVector | undefined;

export type UnaryStep = (operand: Result) => Result;

export type BinaryStep = (left: Result, right: Result) => Result;

const fitsWords = (vector: FixedVector, address: number, bits: number): boolean =>
  bits <= 64 ||
  vector.fitsWord === true ||
  exactKernels().fitWords(address, stepOf(vector), bits, addressOf(vector.validity), vector.length) === 1;

const MIN_ROWS_FOR_LANES = 8;

/** Whether the loops of kernels/expr/small-numbers.ts can read or write values that are this many bytes apart. */
const suitsLanes = (step: number): boolean => step % 4 === 0;

/** A column of 1 or 2 bytes as one of 4, which those loops can read. */
function atLeastInt(vector: FixedVector): FixedVector {
  const { values, validity, length } = vector;
  if (values.BYTES_PER_ELEMENT >= 4 || length < MIN_ROWS_FOR_LANES) return vector;
  const widened = allocate(Int32Array, length);
  integersKernels().widen(addressOf(values), values.BYTES_PER_ELEMENT, 0, length, widened.byteOffset, 4);
  return fixedVector(INT, widened, validity);
}

/**
 * An operation whose results must fit `type`. It tries three loops in turn: one for numbers that are far from any
 * limit, one that checks each row in single words, and one in 128 bits.
 */
export function exactStep(operation: ExactOperation, type: DataType): BinaryStep {
  const code = OPERATIONS.indexOf(operation);
  const [Values, stride, width] = [arrayTypeOf(type) as FixedArrayType, strideOf(type), bitsOf(type) >> 3];
  const range = exactRangeOf(type);
  const least = within(range[0], RANGES.bigint) ? range[0] : RANGES.bigint[0];
  const span = (within(range[1], RANGES.bigint) ? range[1] : RANGES.bigint[1]) - least;
  const hasLanes = least < 0n && suitsLanes(width);
  const onLanes = code <= OPERATIONS.indexOf("abs") ? "computeSmall" : "divideSmall";
  const safePower = (least + span).toString(2).length - 1;
  return (first, second) => {
    if (!first || !second) return undefined;
    const left = atLeastInt(first as FixedVector);
    const right = atLeastInt(second as FixedVector);
    const length = Math.max(left.length, right.length);
    const validity = validityOfAll([left, right], length);
    const values = allocate(Values, stride * length);
    const a = addressOf(left.values);
    const b = addressOf(right.values);
    const bitsA = bitsOf(left.type);
    const bitsB = bitsOf(right.type);
    const valid = addressOf(validity);
    const out = values.byteOffset;
    const stepA = stepOf(left);
    const stepB = stepOf(right);
    if (fitsWords(left, a, bitsA) && fitsWords(right, b, bitsB)) {
      const mayBeSmall = hasLanes && length >= MIN_ROWS_FOR_LANES && suitsLanes(stepA) && suitsLanes(stepB);
      if (
        (mayBeSmall &&
          smallNumbersKernels()[onLanes](code, a, stepA, bitsA, b, stepB, bitsB, length, out, width) <= safePower) ||
        exactKernels().computeWords(code, a, stepA, bitsA, b, stepB, bitsB, valid, length, out, width, least, span)
      )
        return stride === 1
          ? fixedVector(type, values, validity)
          : { form: "fixed", type, length, validity, values, fitsWord: true };
    }
    const ends = addressOfRange(type);
    const fits = exactKernels().computeWide(code, a, stepA, bitsA, b, stepB, bitsB, valid, length, out, width, ends);
    return fits ? fixedVector(type, values, validity) : undefined;
  };
}

/** The first operand times the second over the third, rounded half up. The product need not fit in 128 bits. */
export function ratios(operands: readonly ColumnVector[], length: number, type: DataType): Result {
  const validity = validityOfAll(operands, length);
  const values = allocate(BigInt64Array, strideOf(type) * length);
  const [a, b, c] = (operands as FixedVector[]).map(
    (operand) => [addressOf(operand.values), stepOf(operand), bitsOf(operand.type)] as const,
  );
  const out = [values.byteOffset, bitsOf(type) >> 3, addressOfRange(type)] as const;
  const fits = exactKernels().computeRatios(...a, ...b, ...c, addressOf(validity), length, ...out);
  return fits ? fixedVector(type, values, validity) : undefined;
}

/** An operation whose second operand is `constant`, which has at most 127 bits. */
export function withConstant(operation: ExactOperation, constant: bigint, type: DataType): UnaryStep {
  const [step, right] = [exactStep(operation, type), exactConstant(constant)];
  return (operand) => step(operand, right);
}

/** As a number, a timestamp is its seconds since 1970. */
export const placesIn = (type: DataType): number => (type.kind === "timestamp" ? fractionDigits(type) : scaleOf(type));

/** A double holds the powers of ten up to this one exactly. */
const MAX_EXACT_POWER = 22;

/** The doubles nearest to exact numbers that have `scale` places, and so count units of 1 over `unit`. */
export function nearestDoubles(given: FixedVector, scale: number, unit: number): Float64Array {
  const vector = atLeastInt(given);
  const [at, step, bits, { length }] = [addressOf(vector.values), stepOf(vector), bitsOf(vector.type), vector];
  const out = allocate(Float64Array, length);
  const mayBeSmall = length >= MIN_ROWS_FOR_LANES && scale <= MAX_EXACT_POWER && fitsWords(vector, at, bits);
  if (!mayBeSmall || !smallNumbersKernels().smallToDoubles(at, step, unit, length, out.byteOffset))
    digitsKernels().fromExact(at, step, bits, unit, scale, length, out.byteOffset);
  return out;
}

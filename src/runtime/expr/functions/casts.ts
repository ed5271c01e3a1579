/** Casts on batches. */
import { isUtf8 } from "node:buffer";
import { repeatValue } from "../../../columnar/values.ts";
import { type BytesVector, bytesVector, type FixedVector, fixedVector } from "../../../columnar/vector.ts";
import { digitsKernels } from "../../../columnar/wasm/generated/digits.ts";
import { doublesKernels } from "../../../columnar/wasm/generated/doubles.ts";
import { powersOfTen } from "../../../columnar/wasm/powers-of-ten.ts";
import { addressOf, allocate, inRegion } from "../../../common/memory/scratch.ts";
import { and, compare, type Expr, literal, newColumn, onlyIf } from "../../../expr/expr.ts";
import { BIGINT, type DataType, isFloating, sameType, type TimestampType, type Value } from "../../../expr/types.ts";
import { ticksPerDay } from "../../../functions/calendar.ts";
import { castCanFail, conversion } from "../../../functions/cast.ts";
import { pow10, scaleOf, within } from "../../../functions/numbers.ts";
import { asDoubles, floatingVector, powerOfTen } from "../doubles.ts";
import {
  bitsOf,
  exactRangeOf,
  isExact,
  nearestDoubles,
  placesIn,
  type UnaryStep,
  WIDE,
  withConstant,
} from "../exact.ts";
import type { BatchKernel, KernelContext } from "../kernel.ts";
import { nestedCast } from "./nested-casts.ts";
import { parsing, printing } from "./text-casts.ts";

function betweenExact(from: DataType, to: DataType): UnaryStep {
  if (from.kind === "date") return withConstant("*", ticksPerDay(to as TimestampType), to);
  if (to.kind === "date") return withConstant("floor", ticksPerDay(from as TimestampType), to);
  const shift = placesIn(to) - placesIn(from);
  if (shift < 0) {
    const rounding = to.kind === "decimal" ? "half up" : from.kind === "timestamp" ? "floor" : "div";
    return withConstant(rounding, pow10(-shift), to);
  }
  const holdsAll = exactRangeOf(from).every((end) => within(end, exactRangeOf(to)));
  const keepsBits = shift === 0 && holdsAll && bitsOf(from) === bitsOf(to) && from.kind !== "boolean";
  return keepsBits ? (vector) => vector && { ...vector, type: to } : withConstant("*", pow10(shift), to);
}

function exactToFloating(from: DataType, to: DataType): UnaryStep {
  const [scale, unit] = [placesIn(from), powerOfTen(placesIn(from))];
  return (operand) =>
    operand && floatingVector(to, nearestDoubles(operand as FixedVector, scale, unit), operand.validity);
}

function floatingToDecimal(to: DataType): UnaryStep {
  const [finish, up] = [withConstant("*", 1n, to), powerOfTen(scaleOf(to))];
  return (operand) => {
    const { values, validity, length } = asDoubles(operand as FixedVector);
    const words = allocate(BigInt64Array, 2 * length);
    if (digitsKernels().roundSmall(addressOf(values), scaleOf(to), up, length, 1, words.byteOffset))
      return finish(fixedVector(BIGINT, words.subarray(0, length), validity));
    const isDone = digitsKernels().toUnscaled(
      addressOf(values),
      scaleOf(to),
      addressOf(powersOfTen()),
      addressOf(validity),
      length,
      words.byteOffset,
    );
    return isDone ? finish(fixedVector(WIDE, words, validity)) : undefined;
  };
}

function truncation(to: DataType): UnaryStep {
  const [factor, finish] = [powerOfTen(placesIn(to)), betweenExact(to.kind === "timestamp" ? to : BIGINT, to)];
  return (operand) => {
    const { values, validity, length } = asDoubles(operand as FixedVector);
    const words = allocate(BigInt64Array, length);
    const fits = doublesKernels().truncate(addressOf(values), factor, addressOf(validity), length, words.byteOffset);
    return fits ? finish(fixedVector(BIGINT, words, validity)) : undefined;
  };
}

function stepBetween(from: DataType, to: DataType): UnaryStep {
  if (isExact(from)) return isFloating(to) ? exactToFloating(from, to) : betweenExact(from, to);
  if (!isFloating(to)) return to.kind === "decimal" ? floatingToDecimal(to) : truncation(to);
  return (operand) => {
    const { values, validity } = asDoubles(operand as FixedVector);
    return floatingVector(to, values as Float64Array, validity);
  };
}

const isHeldAsNumber = (type: DataType): boolean => isExact(type) || isFloating(type);

/** The farthest whole number from 0 toward `end` that passes a test, which passes for 0 and changes only once. */
function farthest(end: bigint, passes: (value: bigint) => boolean): bigint {
  let [good, bad] = [0n, end + (end < 0n ? -1n : 1n)];
  for (let middle = (good + bad) / 2n; middle !== good; middle = (good + bad) / 2n)
    if (passes(middle)) good = middle;
    else bad = middle;
  return good;
}

/** The least and the greatest value that a cast between numbers or times takes. Floats are searched by their bits. */
function convertibleRange(from: DataType, to: DataType): Value[] {
  const convert = conversion(from, to);
  const size = (bits: bigint): number =>
    from.kind === "float"
      ? new Float32Array(Uint32Array.of(Number(bits)).buffer)[0]
      : new Float64Array(BigInt64Array.of(bits).buffer)[0];
  const valueAt = (n: bigint): Value => {
    if (isFloating(from)) return n < 0n ? -size(-n) : size(n);
    return from.kind === "boolean" ? n === 1n : bitsOf(from) < 64 ? Number(n) : n;
  };
  const infinity = from.kind === "float" ? 0xffn << 23n : 0x7ffn << 52n;
  const ends = isFloating(from) ? [-infinity, infinity] : exactRangeOf(from);
  return ends.map((end) => valueAt(end && farthest(end, (n) => convert(valueAt(n)) !== undefined)));
}

/** Between text and binary. Bytes that are not UTF-8 are left to the scalar definition. */
const relabelKernel =
  (to: DataType): BatchKernel =>
  ([operand], length) => {
    const { offsets, data, validity } = operand as BytesVector;
    if (to.kind === "string") {
      if (!isUtf8(data.subarray(offsets[0], offsets[length]))) return undefined;
      for (let row = 1; row < length; row++)
        if (offsets[row] < offsets[length] && data[offsets[row]] >> 6 === 2) return undefined;
    }
    return bytesVector(to, offsets, data, validity);
  };

/** A kernel gives up on a batch in which a value does not convert. With `isTry`, it makes such values NULL. */
export function castKernelOf(
  operand: Expr,
  to: DataType,
  context: KernelContext,
  isTry = false,
): BatchKernel | undefined {
  const from = operand.type;
  if (sameType(from, to)) return (operands) => operands[0];
  if (from.kind === "null") return (_, length) => repeatValue(null, to, length);
  if (from.kind === "array" || from.kind === "vector" || from.kind === "struct")
    return nestedCast(from, to, (source, target) => castKernelOf(newColumn("", source), target, context));
  if (from.kind === "binary" || to.kind === "binary") return relabelKernel(to);
  if (from.kind === "string") return parsing(to, isTry);
  if (to.kind === "string") return printing(from);
  if (!isHeldAsNumber(from) || !isHeldAsNumber(to)) return undefined;
  if (to.kind === "boolean") {
    const zero = literal(isExact(from) && bitsOf(from) >= 64 ? 0n : 0, from);
    return context.rewritten([operand], ([value]) => compare("<>", value, zero));
  }
  const step = stepBetween(from, to);
  if (!isTry || !castCanFail(from, to)) return ([values]) => step(values);
  let fitting: BatchKernel | undefined;
  const onlyFitting = ([value]: readonly Expr[]): Expr => {
    const [least, most] = convertibleRange(from, to).map((end) => literal(end, from));
    return onlyIf(and([compare(">=", value, least), compare("<=", value, most)]), value);
  };
  return (operands, length) => {
    const converted = fitting ? undefined : step(operands[0]);
    if (converted) return converted;
    fitting ??= inRegion(undefined, () => context.rewritten([newColumn("", from)], onlyFitting));
    return step(fitting(operands, length));
  };
}

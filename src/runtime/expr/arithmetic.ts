/** Arithmetic, and casts between numbers. */
import { isValid, type Validity } from "../../columnar/validity.ts";
import { type FixedVector, fixedVector, wordsOf } from "../../columnar/vector.ts";
import type { Call } from "../../expr/expr.ts";
import { type DataType, isFloating, isNumeric } from "../../expr/types.ts";
import { isHeldAsBigint, scaleOf } from "../../functions/numbers.ts";
import { allWithin, fromDoubles, powerOfTen, scratch, toDoubles } from "./doubles.ts";
import { type BatchKernel, stepOf, validityOfBoth } from "./kernel.ts";
import type { ArithmeticKernel } from "./simd.ts";
import { applyToPairs } from "./simd.ts";

type Loop = (a: Float64Array, b: Float64Array, out: Float64Array) => void;

const inSimd =
  (kernel: ArithmeticKernel): Loop =>
  (a, b, out) =>
    applyToPairs(kernel, Float64Array, [a, b], out);

const add = inSimd("add");
const subtract = inSimd("subtract");
const multiply = inSimd("multiply");
const divide = inSimd("divide");
const quotient = inSimd("quotient");
const remainder = inSimd("remainder");

/** WebAssembly has no exact remainder of doubles. */
const floatingRemainder: Loop = (a, b, out) => {
  const stepA = stepOf(a);
  const stepB = stepOf(b);
  for (let i = 0; i < out.length; i++) out[i] = a[i & stepA] % b[i & stepB];
};

const FLOATING: Partial<Record<string, Loop>> = {
  "+": add,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "%": floatingRemainder,
};

/** A zero divisor gives an infinity or NaN here, which fits no exact type. */
const EXACT: Partial<Record<string, Loop>> = { "+": add, "-": subtract, "*": multiply, div: quotient, "%": remainder };

function hasZero(divisors: Float64Array, validity: Validity, length: number): boolean {
  const step = stepOf(divisors);
  for (let i = 0; i < length; i++) if (divisors[i & step] === 0 && isValid(validity, i)) return true;
  return false;
}

/** By words, over the whole range. To subtract, it adds the complement and one. */
function int64Sums(subtracts: boolean): BatchKernel {
  const flip = subtracts ? -1 : 0;
  return ([left, right], length) => {
    const a = wordsOf((left as FixedVector).values);
    const b = wordsOf((right as FixedVector).values);
    const stepA = stepOf(left);
    const stepB = stepOf(right);
    const validity = validityOfBoth(left, right, length);
    const values = new BigInt64Array(length);
    const out = wordsOf(values);
    for (let i = 0; i < length; i++) {
      const x = a[(i & stepA) << 1];
      const y = b[(i & stepB) << 1] ^ flip;
      const low = (x + y - flip) | 0;
      const highX = a[((i & stepA) << 1) + 1];
      const highY = b[((i & stepB) << 1) + 1] ^ flip;
      const high = (highX + highY + (((x & y) | ((x | y) & ~low)) >>> 31)) | 0;
      if (((highX ^ high) & (highY ^ high)) < 0 && isValid(validity, i)) return undefined;
      out[2 * i] = low;
      out[2 * i + 1] = high;
    }
    return fixedVector(left.type, values, validity);
  };
}

export function arithmeticKernel({ name, args, type }: Call): BatchKernel | undefined {
  const loop = (isFloating(type) ? FLOATING : EXACT)[name];
  if (loop === undefined) return undefined;
  if (type.kind === "bigint" && (loop === add || loop === subtract)) return int64Sums(loop === subtract);
  const scales = args.map((arg) => scaleOf(arg.type));
  const wider = Math.max(scales[0], scales[1]);
  const shifts = scales.map((scale) => (loop === multiply ? 0 : wider - scale));
  const isRounded = scaleOf(type) !== (loop === multiply ? scales[0] + scales[1] : loop === quotient ? 0 : wider);
  if (isRounded) return undefined;
  const finish = fromDoubles(type);
  return ([left, right], length) => {
    const a = toDoubles(left, 0, shifts[0]);
    const b = toDoubles(right, 1, shifts[1]);
    const validity = validityOfBoth(left, right, length);
    if ((loop === divide || loop === floatingRemainder) && hasZero(b, validity, length)) return undefined;
    const out = type.kind === "double" ? new Float64Array(length) : scratch(2, length);
    loop(a, b, out);
    return type.kind === "double" ? fixedVector(type, out, validity) : finish(out, validity);
  };
}

const MAX_EXACT_POWER = 22;

/** The casts that drop no digit, and those to a float or a double. */
export function numberCastKernel(from: DataType, to: DataType): BatchKernel | undefined {
  if (!isNumeric(from) || !isNumeric(to)) return undefined;
  const finish = fromDoubles(to);
  if (!isFloating(to)) {
    const shift = scaleOf(to) - scaleOf(from);
    if (isFloating(from) || shift < 0) return undefined;
    return ([operand]) => finish(toDoubles(operand, 0, shift), operand.validity);
  }
  if (scaleOf(from) > MAX_EXACT_POWER) return undefined;
  const divisor = powerOfTen(scaleOf(from));
  return ([operand]) => {
    const doubles = toDoubles(operand, 0);
    if (isHeldAsBigint(from) && !allWithin(doubles, operand.validity, -Infinity, Infinity)) return undefined;
    // Both sides are exact, so this rounds once, as reading the decimal's text does.
    if (divisor !== 1) for (let i = 0; i < doubles.length; i++) doubles[i] /= divisor;
    return finish(doubles, operand.validity);
  };
}

// Arithmetic on doubles, and conversions to and from them. A kernel that gives 0 has met a row that is beyond it.
import { isValid } from "../lib/operands";

// In the order of OPERATIONS in src/runtime/expr/doubles.ts.
const ADD: i32 = 0;
const SUBTRACT: i32 = 1;
const MULTIPLY: i32 = 2;
const DIVIDE: i32 = 3;
const NEGATIVE: i32 = 4;
const ABS: i32 = 5;
const SQRT: i32 = 6;
const SIGN: i32 = 7;

@inline function resultOf(operation: i32, x: v128, y: v128): v128 {
  if (operation == ADD) return f64x2.add(x, y);
  if (operation == SUBTRACT) return f64x2.sub(x, y);
  if (operation == MULTIPLY) return f64x2.mul(x, y);
  if (operation == DIVIDE) return f64x2.div(x, y);
  if (operation == NEGATIVE) return f64x2.neg(x);
  if (operation == ABS) return f64x2.abs(x);
  if (operation == SQRT) return f64x2.sqrt(x);
  const unit = v128.bitselect(x, f64x2.splat(1), f64x2.splat(-0.0));
  return v128.bitselect(unit, x, f64x2.gt(f64x2.abs(x), f64x2.splat(0)));
}

@inline function each(operation: i32, a: usize, stepA: usize, b: usize, stepB: usize, count: i32, out: usize): void {
  for (const end = out + 8 * count; out < end; out += 32, a += 4 * stepA, b += 4 * stepB) {
    v128.store(out, resultOf(operation, v128.load(a), v128.load(b)));
    v128.store(out, resultOf(operation, v128.load(a, 16), v128.load(b, 16)), 16);
  }
}

/** A constant must be there four times. */
export function compute(operation: i32, a: usize, stepA: usize, b: usize, stepB: usize, count: i32, out: usize): void {
  if (operation == ADD) each(ADD, a, stepA, b, stepB, count, out);
  else if (operation == SUBTRACT) each(SUBTRACT, a, stepA, b, stepB, count, out);
  else if (operation == MULTIPLY) each(MULTIPLY, a, stepA, b, stepB, count, out);
  else if (operation == DIVIDE) each(DIVIDE, a, stepA, b, stepB, count, out);
  else each(operation, a, stepA, b, stepB, count, out);
}

/** The exact remainder. Below 2^52, that by a whole number needs no loop, unless the quotient rounds up. */
@inline function remainderOf(x: f64, y: f64): f64 {
  const multiple = trunc(x / y) * y;
  const isExact = floor(y) == y && max(abs(x), abs(y)) < 4503599627370496.0 && abs(multiple) <= abs(x);
  return isExact ? copysign(x - multiple, x) : x % y;
}

/** With `isPositive`, a negative remainder is moved up by the divisor, as `pmod` does. */
export function remainders(
  isPositive: i32, a: usize, stepA: usize, b: usize, stepB: usize, count: i32, out: usize,
): void {
  for (const end = out + 8 * count; out < end; out += 8, a += stepA, b += stepB) {
    const y = load<f64>(b), rest = remainderOf(load<f64>(a), y);
    store<f64>(out, isPositive && rest < 0 ? remainderOf(rest + y, y) : rest);
  }
}

export function hasZero(a: usize, step: usize, validity: usize, count: i32): i32 {
  if (step == 0 && load<f64>(a) != 0) return 0;
  let row = 0;
  for (const zero = f64x2.splat(0); step == 8 && row + 4 <= count; row += 4, a += 32)
    if (v128.any_true(v128.or(f64x2.eq(v128.load(a), zero), f64x2.eq(v128.load(a, 16), zero)))) break;
  for (; row < count; row++, a += step) if (load<u64>(a) << 1 == 0 && isValid(validity, row)) return 1;
  return 0;
}

/** Gives whether it flagged any. If it did not, the flags are arbitrary. */
export function flagNotPositive(a: usize, count: i32, out: usize): i32 {
  let seen = 0, least = f64x2.splat(1);
  for (let row = 0; row < count; row += 2) least = f64x2.pmin(least, v128.load(a + 8 * max(0, min(row, count - 2))));
  if (i64x2.all_true(f64x2.gt(least, f64x2.splat(0)))) return 0;
  for (const end = out + count; out < end; out++, a += 8) {
    const flag = <i32>(load<f64>(a) <= 0);
    store<u8>(out, flag);
    seen |= flag;
  }
  return seen;
}

export function fromFloats(a: usize, count: i32, out: usize): void {
  for (const end = a + 4 * count; a < end; a += 8, out += 16)
    v128.store(out, f64x2.promote_low_f32x4(v128.load64_zero(a)));
}

export function toFloats(a: usize, count: i32, out: usize): void {
  for (const end = a + 8 * count; a < end; a += 16, out += 8) v128.store(out, f32x4.demote_f64x2_zero(v128.load(a)));
}

/** Multiplies by `factor`, and drops the fraction. */
export function truncate(a: usize, factor: f64, validity: usize, count: i32, out: usize): i32 {
  for (let row = 0; row < count; row++, a += 8, out += 8) {
    const value = load<f64>(a) * factor;
    if (!(abs(value) < 9223372036854775808.0) && isValid(validity, row)) return 0;
    store<i64>(out, <i64>value);
  }
  return 1;
}

/** The floor if `sign` is 1, and the ceiling if it is -1, as the nearest word. NaN gives 0. */
export function toWhole(a: usize, sign: f64, count: i32, out: usize): void {
  for (const end = a + 8 * count; a < end; a += 8, out += 8) store<i64>(out, <i64>(sign * floor(sign * load<f64>(a))));
}

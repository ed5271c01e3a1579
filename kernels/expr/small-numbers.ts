// Arithmetic on exact numbers, several rows at a time and with no check for each row. A loop notes how many bits its
// operands take, which shows afterwards whether any result could have been wrong or out of range.
import { lowAt } from "../lib/operands";

// In the order of OPERATIONS in src/runtime/expr/exact.ts.
const ADD: i32 = 0;
const MULTIPLY: i32 = 2;
const ABS: i32 = 3;
const DIVIDE_HALF_UP: i32 = 4;
const DIVIDE_FLOOR: i32 = 6;
const DIVIDE_CEILING: i32 = 7;
const REMAINDER: i32 = 8;
const PMOD: i32 = 9;

/** The low words of two rows, whose values take `step` bytes. */
@inline function loadTwo(at: usize, step: usize): v128 {
  if (step == 8) return v128.load(at);
  return step == 4 ? v128.load32x2_s(at) : i64x2.shuffle(v128.load(at), v128.load(at, 16), 0, 2);
}

@inline function storeWide(out: usize, words: v128): void {
  const signs = i32x4.shuffle(i32x4.shr_s(words, 31), words, 1, 1, 3, 3);
  v128.store(out, i64x2.shuffle(words, signs, 0, 2));
  v128.store(out, i64x2.shuffle(words, signs, 1, 3), 16);
}

@inline function storeEight(out: usize, width: usize, r0: v128, r1: v128, r2: v128, r3: v128): void {
  if (width == 8) {
    v128.store(out, r0), v128.store(out, r1, 16), v128.store(out, r2, 32), v128.store(out, r3, 48);
  } else if (width == 4) {
    v128.store(out, i32x4.shuffle(r0, r1, 0, 2, 4, 6)), v128.store(out, i32x4.shuffle(r2, r3, 0, 2, 4, 6), 16);
  } else storeWide(out, r0), storeWide(out + 32, r1), storeWide(out + 64, r2), storeWide(out + 96, r3);
}

/** The highest bit of `x ^ 2x` is the place of the sign, if `x` is written in the fewest bits. */
@inline function noteBits(seen: v128, x: v128): v128 {
  return v128.or(seen, v128.xor(x, i64x2.add(x, x)));
}

/** No number that was noted is greater in magnitude than 2 to this power. */
@inline function powerOf(seen: v128): i32 {
  return 63 - <i32>clz(i64x2.extract_lane(seen, 0) | i64x2.extract_lane(seen, 1) | 1);
}

/**
 * For eight rows or more, whose values take 4, 8 or 16 bytes and fit in words. Gives a power of 2 that no result is
 * greater than in magnitude. If that is over 62, the results are arbitrary.
 */
export function computeSmall(
  operation: i32, a: usize, stepA: usize, bitsA: i32, b: usize, stepB: usize, bitsB: i32,
  count: i32, out: usize, width: usize,
): i32 {
  const constantA = i64x2.splat(lowAt(a, bitsA)), constantB = i64x2.splat(lowAt(b, bitsB));
  let seenA = noteBits(i64x2.splat(0), constantA), seenB = noteBits(i64x2.splat(0), constantB);
  // The first pass takes all whole steps but the last, and the second takes the last eight rows.
  const last = out + width * (count - 8), lastA = a + stepA * (count - 8), lastB = b + stepB * (count - 8);
  for (let end = last; end <= last + 1; end++, out = last, a = lastA, b = lastB) {
    for (; out < end; out += 8 * width, a += 8 * stepA, b += 8 * stepB) {
      let x0 = constantA, x1 = x0, x2 = x0, x3 = x0, y0 = constantB, y1 = y0, y2 = y0, y3 = y0;
      if (stepA == 8) x0 = loadTwo(a, 8), x1 = loadTwo(a + 16, 8), x2 = loadTwo(a + 32, 8), x3 = loadTwo(a + 48, 8);
      else if (stepA == 4) x0 = loadTwo(a, 4), x1 = loadTwo(a + 8, 4), x2 = loadTwo(a + 16, 4), x3 = loadTwo(a + 24, 4);
      else if (stepA) x0 = loadTwo(a, 16), x1 = loadTwo(a + 32, 16), x2 = loadTwo(a + 64, 16), x3 = loadTwo(a + 96, 16);
      if (stepB == 8) y0 = loadTwo(b, 8), y1 = loadTwo(b + 16, 8), y2 = loadTwo(b + 32, 8), y3 = loadTwo(b + 48, 8);
      else if (stepB == 4) y0 = loadTwo(b, 4), y1 = loadTwo(b + 8, 4), y2 = loadTwo(b + 16, 4), y3 = loadTwo(b + 24, 4);
      else if (stepB) y0 = loadTwo(b, 16), y1 = loadTwo(b + 32, 16), y2 = loadTwo(b + 64, 16), y3 = loadTwo(b + 96, 16);
      if (stepA) seenA = noteBits(noteBits(noteBits(noteBits(seenA, x0), x1), x2), x3);
      if (stepB) seenB = noteBits(noteBits(noteBits(noteBits(seenB, y0), y1), y2), y3);
      if (operation == MULTIPLY)
        x0 = i64x2.mul(x0, y0), x1 = i64x2.mul(x1, y1), x2 = i64x2.mul(x2, y2), x3 = i64x2.mul(x3, y3);
      else if (operation == ADD)
        x0 = i64x2.add(x0, y0), x1 = i64x2.add(x1, y1), x2 = i64x2.add(x2, y2), x3 = i64x2.add(x3, y3);
      else if (operation == ABS) x0 = i64x2.abs(x0), x1 = i64x2.abs(x1), x2 = i64x2.abs(x2), x3 = i64x2.abs(x3);
      else x0 = i64x2.sub(x0, y0), x1 = i64x2.sub(x1, y1), x2 = i64x2.sub(x2, y2), x3 = i64x2.sub(x3, y3);
      storeEight(out, width, x0, x1, x2, x3);
    }
  }
  return operation == MULTIPLY ? powerOf(seenA) + powerOf(seenB) : max(powerOf(seenA), powerOf(seenB)) + 1;
}

/** 2^52 + 2^51. Added to it, an integer of up to MAX_POWER bits stands in the low bits of the double. */
const BIAS: f64 = 6_755_399_441_055_744.0;
const MAX_POWER: i32 = 51;

@inline function toDoubles(words: v128): v128 {
  return f64x2.sub(i64x2.add(words, f64x2.splat(BIAS)), f64x2.splat(BIAS));
}

/** Divides two rows or more by `unit`. False if one is too large for that, and then the results are arbitrary. */
export function smallToDoubles(a: usize, step: usize, unit: f64, count: i32, out: usize): bool {
  if (step == 4 && unit == 1) {
    for (const end = a + 4 * count; a < end; a += 16, out += 32) {
      v128.store(out, f64x2.convert_low_i32x4_s(v128.load64_zero(a)));
      v128.store(out, f64x2.convert_low_i32x4_s(v128.load64_zero(a, 8)), 16);
    }
    return true;
  }
  let seen = i64x2.splat(0);
  for (let next = 0; next < count; next += 2) {
    const row = min(next, count - 2), words = loadTwo(a + step * row, step);
    seen = noteBits(seen, words);
    v128.store(out + 8 * row, unit == 1 ? toDoubles(words) : f64x2.div(toDoubles(words), f64x2.splat(unit)));
  }
  return powerOf(seen) <= MAX_POWER;
}

/** No quotient of such integers rounds to a whole number that it is not. */
@inline function divided(operation: i32, x: v128, y: v128): v128 {
  const ratio = f64x2.div(x, y);
  if (operation == DIVIDE_FLOOR) return f64x2.floor(ratio);
  if (operation == DIVIDE_CEILING) return f64x2.ceil(ratio);
  const quotient = f64x2.trunc(ratio), rest = f64x2.sub(x, f64x2.mul(quotient, y)), zero = f64x2.splat(0);
  if (operation == REMAINDER) return rest;
  if (operation == PMOD) return f64x2.add(rest, v128.and(y, v128.and(f64x2.lt(rest, zero), f64x2.gt(y, zero))));
  if (operation != DIVIDE_HALF_UP) return quotient;
  const away = v128.bitselect(ratio, f64x2.splat(1), f64x2.splat(-0.0));
  return f64x2.add(quotient, v128.and(away, f64x2.ge(f64x2.abs(f64x2.add(rest, rest)), f64x2.abs(y))));
}

/** As `computeSmall`, for the divisions, which doubles do several times as fast as words. */
export function divideSmall(
  operation: i32, a: usize, stepA: usize, bitsA: i32, b: usize, stepB: usize, bitsB: i32,
  count: i32, out: usize, width: usize,
): i32 {
  const constantA = i64x2.splat(lowAt(a, bitsA)), constantB = i64x2.splat(lowAt(b, bitsB));
  let operands = i64x2.splat(0), results = operands;
  for (let next = 0; next < count; next += 2) {
    const row = min(next, count - 2), to = out + width * row;
    const x = stepA ? loadTwo(a + stepA * row, stepA) : constantA, y = stepB ? loadTwo(b + stepB * row, stepB) : constantB;
    // A division by zero gives an infinity or NaN, whose bits are those of a large integer.
    const biased = f64x2.add(divided(operation, toDoubles(x), toDoubles(y)), f64x2.splat(BIAS));
    const result = i64x2.sub(biased, f64x2.splat(BIAS));
    operands = noteBits(noteBits(operands, x), y), results = noteBits(results, result);
    if (width == 16) storeWide(to, result);
    else v128.store(to, width == 8 ? result : i32x4.shuffle(result, result, 0, 2, 0, 2));
  }
  return max(powerOf(operands), powerOf(results)) > MAX_POWER ? 64 : powerOf(results);
}

// Between doubles and decimal digits. A double stands for the shortest digits that print it, so 1.005 rounds to 1.01.
// A kernel that gives 0 has met a row that is beyond it.
import { highAt, isValid, lowAt } from "../lib/operands";
import { double, findDouble } from "../lib/number-cells";
import { tenTo, usePowers } from "../lib/powers-of-ten";
import { digits, exponent, findShortest } from "../lib/shortest-digits";
import { divide, high, low, multiply, multiplyDivide, restHigh, restLow, set, setSigned } from "../lib/uint128";

/** The greatest power of ten that a double holds exactly. */
const MAX_EXACT_POWER = 22;

@inline function power(base: u64, n: i32): u64 {
  let result: u64 = 1;
  for (; n > 0; n >>= 1, base *= base) if (n & 1) result *= base;
  return result;
}

/** The double nearest to a magnitude that is not 0, over 10 to the power of `scale`, or `2^scale * fives`. */
function nearestQuotient(lowWord: u64, highWord: u64, lowFives: u64, highFives: u64, scale: i32): f64 {
  // The magnitude is moved up to 127 bits, and as many more as leave a quotient of 65 to 127 bits.
  const shift = max(<i64>(highWord ? clz(highWord) : 64 + clz(lowWord)) - 1, 0), more = scale > 26 ? 32 : 0;
  if (shift >= 64) set(0, lowWord << (shift - 64));
  else set(lowWord << shift, (highWord << shift) | ((lowWord >> 1) >> (63 - shift)));
  if (more) multiplyDivide(low, high, 1 << 32, 0, lowFives, highFives);
  else divide(low, high, lowFives, 0);
  // Of the bits past the first 64, rounding needs only whether any is set.
  const free = clz(high);
  const top = free ? (high << free) | (low >> (64 - free)) : high;
  const twos = 64 - <i64>free - shift - more - scale;
  return <f64>(top | <u64>(((low << free) | restLow | restHigh) != 0)) * reinterpret<f64>((1023 + twos) << 52);
}

/** Divides exact numbers by `unit`, which is 10 to the power of `scale`. Each result is rounded once. */
export function fromExact(a: usize, step: usize, bits: i32, unit: f64, scale: i32, count: i32, out: usize): void {
  multiply(power(5, scale >> 1), 0, power(5, scale - (scale >> 1)), 0);
  const lowFives = low, highFives = high, mostExact: u64 = scale <= MAX_EXACT_POWER ? 1 << 53 : 0;
  for (const end = out + 8 * count; out < end; a += step, out += 8) {
    const value = lowAt(a, bits), highWord = bits <= 64 ? value >> 63 : highAt(a, bits);
    if (highWord == value >> 63 && scale == 0) store<f64>(out, <f64>value);
    else if (highWord == value >> 63 && <u64>value + mostExact <= 2 * mostExact) store<f64>(out, <f64>value / unit);
    else {
      setSigned(value, highWord, highWord < 0);
      store<f64>(out, copysign(nearestQuotient(low, high, lowFives, highFives, scale), <f64>highWord));
    }
  }
}

/** Below this many units, a tie has at most 15 digits, and so is what the double nearest to it prints as. */
const MAX_UNITS: f64 = 1e14;

/** A double prints at most 17 digits, so from this many units it has none to round away. */
const MIN_UNROUNDED: f64 = 1e17;

/**
 * How many units of `down / up` the printed digits of a magnitude round to. One of the two is 1, and the other an exact
 * power of ten. Printing keeps the order of doubles, so comparing with the double nearest to the tie decides.
 */
@inline function unitsIn(size: f64, up: f64, down: f64): f64 {
  const whole = floor(down == 1 ? size * up : size / down);
  return whole + <f64>(size >= ((whole + 0.5) * down) / up);
}

/**
 * As `unitsIn` with a `down` of 1, two rows at a time. It writes the units as words, or else the doubles that they
 * stand for. False if some value has too many.
 */
export function roundSmall(a: usize, scale: i32, up: f64, count: i32, givesWords: bool, out: usize): bool {
  if (count < 2 || scale < 0 || scale > MAX_EXACT_POWER) return false;
  // Added to 2^52 + 2^51, a small integer stands in the low bits of the double.
  const ups = f64x2.splat(up), bias = f64x2.splat(6_755_399_441_055_744.0);
  for (let next = 0; next < count; next += 2) {
    const at = 8 * min(next, count - 2), values = v128.load(a + at), sizes = f64x2.abs(values);
    const wholes = f64x2.floor(f64x2.mul(sizes, ups)), ties = f64x2.div(f64x2.add(wholes, f64x2.splat(0.5)), ups);
    const units = f64x2.add(wholes, v128.and(f64x2.ge(sizes, ties), f64x2.splat(1)));
    if (!i64x2.all_true(f64x2.lt(units, f64x2.splat(MAX_UNITS)))) return false;
    const signed = f64x2.add(v128.bitselect(values, units, f64x2.splat(-0.0)), f64x2.splat(0));
    v128.store(out + at, givesWords ? i64x2.sub(f64x2.add(signed, bias), bias) : f64x2.div(signed, ups));
  }
  return true;
}

/** The shortest digits that were found, rounded to `scale` places, which are fewer than they have. */
@inline function digitsAt(scale: i32): u64 {
  const unit = power(10, min(-exponent - scale, 19));
  return (digits + unit / 2) / unit;
}

/** Rounds to `scale` places, which may be negative. `down / up` is the unit of the last. */
export function round(
  a: usize, scale: i32, up: f64, down: f64, powers: usize, validity: usize, count: i32, out: usize,
): i32 {
  if (roundSmall(a, scale, up, count, false, out)) return 1;
  usePowers(powers);
  for (let row = 0; row < count; row++, a += 8, out += 8) {
    const value = load<f64>(a);
    const units = unitsIn(abs(value), up, down);
    let size = abs(value);
    if (units < MAX_UNITS && abs(scale) <= MAX_EXACT_POWER) size = (units * down) / up;
    else if (units < MIN_UNROUNDED && size != 0 && isValid(validity, row)) {
      if (!findShortest(size, false)) return 0;
      if (-exponent > scale) {
        const kept = digitsAt(scale);
        if (kept == 0 || scale == 0) size = <f64>kept;
        else if (findDouble(kept, -scale)) size = double;
        else return 0;
      }
    }
    store<f64>(out, copysign(size, value) + 0.0);
  }
  return 1;
}

/** Writes unscaled decimals of 128 bits. */
export function toUnscaled(a: usize, scale: i32, powers: usize, validity: usize, count: i32, out: usize): i32 {
  usePowers(powers);
  const up = tenTo(scale);
  for (let row = 0; row < count; row++, a += 8, out += 16) {
    const value = load<f64>(a);
    const units = unitsIn(abs(value), up, 1);
    if ((units < MAX_UNITS && scale <= MAX_EXACT_POWER) || !isValid(validity, row)) {
      const word = <i64>copysign(units, value);
      store<i64>(out, word);
      store<i64>(out, word >> 63, 8);
      continue;
    }
    if (!(units < 1.7e38)) return 0;
    if (!findShortest(abs(value), false)) set(0, 0);
    else if (-exponent > scale) set(digitsAt(scale), 0);
    else {
      multiply(digits, 0, power(5, scale + exponent), 0);
      multiply(low, high, power(2, scale + exponent), 0);
    }
    setSigned(low, high, value < 0);
    store<u64>(out, low);
    store<u64>(out, high, 8);
  }
  return 1;
}

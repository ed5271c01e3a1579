// Between doubles and decimal digits. A double stands for the shortest digits that print it, so 1.005 rounds to 1.01.
// A kernel that gives 0 has met a row that is beyond it.
import { highAt, isValid, lowAt } from "../lib/operands";
import { divide, high, low, multiply, restLow, set, setSigned } from "../lib/uint128";

@inline function power(base: u64, exponent: i32): u64 {
  let result: u64 = 1;
  for (; exponent > 0; exponent >>= 1, base *= base) if (exponent & 1) result *= base;
  return result;
}

/** The double nearest to a magnitude that is not 0, over `2^scale * fives`. */
function nearestQuotient(lowWord: u64, highWord: u64, fives: u64, scale: i32): f64 {
  const shift = max(<i64>(highWord ? clz(highWord) : 64 + clz(lowWord)) - 1, 0);
  if (shift >= 64) divide(0, lowWord << (shift - 64), fives, 0);
  else divide(lowWord << shift, (highWord << shift) | ((lowWord >> 1) >> (63 - shift)), fives, 0);
  // The quotient has over 64 bits. Of those past the first 64, rounding needs only whether any is set.
  const free = clz(high);
  const top = free ? (high << free) | (low >> (64 - free)) : high;
  const exponent = 64 - <i64>free - shift - scale;
  return <f64>(top | <u64>(((low << free) | restLow) != 0)) * reinterpret<f64>((1023 + exponent) << 52);
}

/** Divides exact numbers by `unit`, which is 10 to the power of `scale` and exact. Each result is rounded once. */
export function fromExact(a: usize, step: usize, bits: i32, unit: f64, scale: i32, count: i32, out: usize): void {
  const fives = power(5, scale);
  for (const end = out + 8 * count; out < end; a += step, out += 8) {
    const value = lowAt(a, bits), highWord = bits <= 64 ? value >> 63 : highAt(a, bits);
    if (highWord == value >> 63 && scale == 0) store<f64>(out, <f64>value);
    else if (highWord == value >> 63 && <u64>(value + (1 << 53)) <= 1 << 54) store<f64>(out, <f64>value / unit);
    else {
      setSigned(value, highWord, highWord < 0);
      store<f64>(out, copysign(nearestQuotient(low, high, fives, scale), <f64>highWord));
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

/** What `findDigits` found: a double prints as `digits` with `places` of them after the point. */
let digits: u64 = 0;
let places: i32 = 0;

/** Takes the first of 15, 16 and 17 digits that are nearer to this double than to the next. Fewer come with zeros. */
function findDigits(size: f64): bool {
  if (!(size > 1.1e-6 && size < 9007199254740992.0)) return false;
  places = 0;
  for (let scaled = size; scaled < 1e16; scaled *= 10) places++;
  const bits = reinterpret<u64>(size), fives = power(5, places);
  // The product is exactly `size * 10^places`, with `shift` bits of fraction. The next double is `4 * fives` away.
  multiply(4 * ((bits & ((1 << 52) - 1)) | (1 << 52)), 0, fives, 0);
  const shift: u64 = 1077 - (bits >> 52) - places;
  const whole = (high << (64 - shift)) | (low >> shift), fraction = low & ((<u64>1 << shift) - 1);
  for (let unit: u64 = 100; unit > 0; unit /= 10) {
    const count = whole / unit;
    const below = ((whole - count * unit) << shift) + fraction, above = (unit << shift) - below;
    digits = (count + <u64>(below + (count & 1) > above)) * unit;
    if (min(below, above) < 2 * fives) break;
  }
  return true;
}

/** The digits that were found, rounded to `scale` places, which are fewer than they have. */
@inline function digitsAt(scale: i32): u64 {
  const unit = power(10, places - scale);
  return (digits + unit / 2) / unit;
}

/** Rounds to `scale` places, which may be negative. `down / up` is the unit of the last. */
export function round(a: usize, scale: i32, up: f64, down: f64, validity: usize, count: i32, out: usize): i32 {
  for (let row = 0; row < count; row++, a += 8, out += 8) {
    const value = load<f64>(a);
    const units = unitsIn(abs(value), up, down);
    let size = abs(value);
    if (units < MAX_UNITS) size = (units * down) / up;
    else if (units < MIN_UNROUNDED && (scale < 0 || floor(value) != value) && isValid(validity, row)) {
      if (scale < 0 || !findDigits(size)) return 0;
      if (places > scale) size = nearestQuotient(digitsAt(scale), 0, power(5, scale), scale);
    }
    store<f64>(out, copysign(size, value) + 0.0);
  }
  return 1;
}

/** Writes unscaled decimals of 128 bits. `up` is 10 to the power of `scale`. */
export function toUnscaled(a: usize, scale: i32, up: f64, validity: usize, count: i32, out: usize): i32 {
  for (let row = 0; row < count; row++, a += 8, out += 16) {
    const value = load<f64>(a);
    const units = unitsIn(abs(value), up, 1);
    if (units < MAX_UNITS || !isValid(validity, row)) {
      const word = <i64>copysign(units, value);
      store<i64>(out, word);
      store<i64>(out, word >> 63, 8);
      continue;
    }
    if (!findDigits(abs(value))) return 0;
    if (places > scale) set(digitsAt(scale), 0);
    else {
      multiply(digits, 0, power(5, scale - places), 0);
      multiply(low, high, power(2, scale - places), 0);
    }
    setSigned(low, high, value < 0);
    store<u64>(out, low);
    store<u64>(out, high, 8);
  }
  return 1;
}

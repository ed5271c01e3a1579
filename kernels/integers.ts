// Passes over a column of signed integers of 1, 2, 4 or 8 bytes. A `validity` of 0 means that none is null.
import { isPresent } from "./lib/keys";

/** The low 32 bits of four integers. */
@inline function loadFour<T>(values: usize, row: usize): v128 {
  const at = values + row * sizeof<T>();
  if (sizeof<T>() == 8) return i32x4.shuffle(v128.load(at), v128.load(at, 16), 0, 2, 4, 6);
  if (sizeof<T>() == 4) return v128.load(at);
  return sizeof<T>() == 2 ? v128.load16x4_s(at) : i32x4.extend_low_i16x8_s(v128.load8x8_s(at));
}

/** All bits are set in the lane of each of four rows that is null. `row` is a multiple of 4. */
@inline function nullLanes(validity: usize, row: usize): v128 {
  const bits = i32x4.splat(<u32>load<u8>(validity + (row >> 3)) >> <u32>(row & 4));
  return i32x4.eq(v128.and(bits, i32x4(1, 2, 4, 8)), i32x4.splat(0));
}

@inline function widenBoundsOf<T>(values: usize, validity: usize, from: usize, to: usize, bounds: usize): void {
  let least = load<i64>(bounds), most = load<i64>(bounds, 8);
  if (sizeof<T>() <= 4 && (from & 3) == 0) {
    let lows = i32x4.splat(i32.MAX_VALUE), highs = i32x4.splat(i32.MIN_VALUE);
    for (; from + 4 <= to; from += 4) {
      const four = loadFour<T>(values, from), nulls = validity ? nullLanes(validity, from) : i32x4.splat(0);
      lows = i32x4.min_s(lows, v128.bitselect(i32x4.splat(i32.MAX_VALUE), four, nulls));
      highs = i32x4.max_s(highs, v128.bitselect(i32x4.splat(i32.MIN_VALUE), four, nulls));
    }
    lows = i32x4.min_s(lows, i32x4.shuffle(lows, lows, 2, 3, 0, 1));
    highs = i32x4.max_s(highs, i32x4.shuffle(highs, highs, 2, 3, 0, 1));
    const low = min(i32x4.extract_lane(lows, 0), i32x4.extract_lane(lows, 1));
    const high = max(i32x4.extract_lane(highs, 0), i32x4.extract_lane(highs, 1));
    if (low <= high) least = min(least, <i64>low), most = max(most, <i64>high);
  } else if (!validity) {
    for (; from + 4 <= to; from += 4) {
      const at = values + from * sizeof<T>();
      const a = <i64>load<T>(at), b = <i64>load<T>(at, sizeof<T>());
      const c = <i64>load<T>(at, 2 * sizeof<T>()), d = <i64>load<T>(at, 3 * sizeof<T>());
      least = min(least, min(min(a, b), min(c, d))), most = max(most, max(max(a, b), max(c, d)));
    }
  }
  for (; from < to; from++) {
    const value = <i64>load<T>(values + from * sizeof<T>()), nulls = <i64>isPresent(validity, from) - 1;
    least = min(least, (value & ~nulls) | (i64.MAX_VALUE & nulls));
    most = max(most, (value & ~nulls) | (i64.MIN_VALUE & nulls));
  }
  store<i64>(bounds, least);
  store<i64>(bounds, most, 8);
}

/** Widens the least and the greatest value, two 64-bit words at `bounds`, to take in the rows `from` up to `to`. */
export function widenBounds(values: usize, width: usize, validity: usize, from: usize, to: usize, bounds: usize): void {
  if (width == 8) widenBoundsOf<i64>(values, validity, from, to, bounds);
  else if (width == 4) widenBoundsOf<i32>(values, validity, from, to, bounds);
  else if (width == 2) widenBoundsOf<i16>(values, validity, from, to, bounds);
  else widenBoundsOf<i8>(values, validity, from, to, bounds);
}

@inline function codesOf<T>(values: usize, validity: usize, count: usize, first: i32, span: i32, out: usize): void {
  for (let row: usize = 0; row < count; row += 4) {
    const codes = i32x4.sub(loadFour<T>(values, row), i32x4.splat(first));
    v128.store(out + 4 * row, validity ? v128.bitselect(i32x4.splat(span), codes, nullLanes(validity, row)) : codes);
  }
}

/** Writes how far each value is from `first`, which is less than `span`, or else `span` for a null. */
export function codesInRange(
  values: usize, width: usize, validity: usize, count: usize, first: i32, span: i32, out: usize,
): void {
  if (width == 8) codesOf<i64>(values, validity, count, first, span, out);
  else if (width == 4) codesOf<i32>(values, validity, count, first, span, out);
  else if (width == 2) codesOf<i16>(values, validity, count, first, span, out);
  else codesOf<i8>(values, validity, count, first, span, out);
}

@inline function widenEach<T>(values: usize, from: usize, to: usize, out: usize, outWidth: usize): void {
  for (; from < to; from += 4) {
    const four = loadFour<T>(values, from);
    if (outWidth == 4) v128.store(out + 4 * from, four);
    else {
      v128.store(out + 8 * from, i64x2.extend_low_i32x4_s(four));
      v128.store(out + 8 * from, i64x2.extend_high_i32x4_s(four), 16);
    }
  }
}

/** From up to 4 bytes to 4 or 8, for the rows `from` up to `to`. */
export function widen(values: usize, width: usize, from: usize, to: usize, out: usize, outWidth: usize): void {
  if (width == 4) widenEach<i32>(values, from, to, out, outWidth);
  else if (width == 2) widenEach<i16>(values, from, to, out, outWidth);
  else widenEach<i8>(values, from, to, out, outWidth);
}

/** From 4 bytes to 1 or 2, which drops the high ones. */
export function narrow(values: usize, count: usize, out: usize, outWidth: usize): void {
  const kept = outWidth == 2
    ? i8x16(0, 1, 4, 5, 8, 9, 12, 13, 0, 0, 0, 0, 0, 0, 0, 0)
    : i8x16(0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  for (const end = values + 4 * count; values < end; values += 16, out += 4 * outWidth)
    store<i64>(out, i64x2.extract_lane(i8x16.swizzle(v128.load(values), kept), 0));
}

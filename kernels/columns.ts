// Kernels on columns, row by row. They take steps of up to 16 rows or bytes, and may read and write that far past the end.

/** Bits 0, 1 and 2 of `holds` say whether a comparison is true of less, equal and greater. */
@inline function flagsOf(less: v128, greater: v128, holds: i32): v128 {
  const otherwise = v128.bitselect(i8x16.splat(<i8>(holds >> 2)), i8x16.splat(<i8>((holds >> 1) & 1)), greater);
  return v128.bitselect(i8x16.splat(<i8>(holds & 1)), otherwise, less);
}

const INT32: i32 = 0;
const INT64: i32 = 1;
const UINT64: i32 = 2;
const DOUBLE: i32 = 3;

/** NaN is the greatest, and equals itself. */
@inline function lessOfTwo(type: i32, x: v128, y: v128): v128 {
  if (type == DOUBLE) return v128.andnot(f64x2.eq(x, x), f64x2.ge(x, y));
  if (type == INT64) return i64x2.lt_s(x, y);
  const sign = i64x2.splat(i64.MIN_VALUE);
  return i64x2.lt_s(v128.xor(x, sign), v128.xor(y, sign));
}

@inline function lessOfFour(type: i32, a: usize, b: usize): v128 {
  if (type == INT32) return i32x4.lt_s(v128.load(a), v128.load(b));
  return i32x4.shuffle(lessOfTwo(type, v128.load(a), v128.load(b)), lessOfTwo(type, v128.load(a, 16), v128.load(b, 16)), 0, 2, 4, 6);
}

@inline function lessOfSixteen(type: i32, a: usize, b: usize): v128 {
  const four: usize = type == INT32 ? 16 : 32;
  return i8x16.narrow_i16x8_s(
    i16x8.narrow_i32x4_s(lessOfFour(type, a, b), lessOfFour(type, a + four, b + four)),
    i16x8.narrow_i32x4_s(lessOfFour(type, a + 2 * four, b + 2 * four), lessOfFour(type, a + 3 * four, b + 3 * four)),
  );
}

@inline function compare(type: i32, a: usize, b: usize, out: usize, count: i32, holds: i32): void {
  const sixteen: usize = type == INT32 ? 64 : 128;
  for (const end = out + count; out < end; out += 16, a += sixteen, b += sixteen) {
    v128.store(out, flagsOf(lessOfSixteen(type, a, b), lessOfSixteen(type, b, a), holds));
  }
}

export function compareInt32s(a: usize, b: usize, out: usize, count: i32, holds: i32): void {
  compare(INT32, a, b, out, count, holds);
}

export function compareInt64s(a: usize, b: usize, out: usize, count: i32, holds: i32): void {
  compare(INT64, a, b, out, count, holds);
}

export function compareUint64s(a: usize, b: usize, out: usize, count: i32, holds: i32): void {
  compare(UINT64, a, b, out, count, holds);
}

export function compareDoubles(a: usize, b: usize, out: usize, count: i32, holds: i32): void {
  compare(DOUBLE, a, b, out, count, holds);
}

const ADD: i32 = 0;
const SUBTRACT: i32 = 1;
const MULTIPLY: i32 = 2;
const DIVIDE: i32 = 3;
const QUOTIENT: i32 = 4;
const REMAINDER: i32 = 5;

/** The last two are for integers below 2^53, whose quotient is never so near a whole number that it rounds to it. */
@inline function resultOf(operation: i32, x: v128, y: v128): v128 {
  if (operation == ADD) return f64x2.add(x, y);
  if (operation == SUBTRACT) return f64x2.sub(x, y);
  if (operation == MULTIPLY) return f64x2.mul(x, y);
  if (operation == DIVIDE) return f64x2.div(x, y);
  const quotient = f64x2.trunc(f64x2.div(x, y));
  return operation == QUOTIENT ? quotient : f64x2.sub(x, f64x2.mul(quotient, y));
}

@inline function combine(operation: i32, a: usize, b: usize, out: usize, count: i32): void {
  for (let at: usize = 0; at < 8 * <usize>count; at += 16) v128.store(out + at, resultOf(operation, v128.load(a + at), v128.load(b + at)));
}

export function add(a: usize, b: usize, out: usize, count: i32): void {
  combine(ADD, a, b, out, count);
}

export function subtract(a: usize, b: usize, out: usize, count: i32): void {
  combine(SUBTRACT, a, b, out, count);
}

export function multiply(a: usize, b: usize, out: usize, count: i32): void {
  combine(MULTIPLY, a, b, out, count);
}

export function divide(a: usize, b: usize, out: usize, count: i32): void {
  combine(DIVIDE, a, b, out, count);
}

export function quotient(a: usize, b: usize, out: usize, count: i32): void {
  combine(QUOTIENT, a, b, out, count);
}

export function remainder(a: usize, b: usize, out: usize, count: i32): void {
  combine(REMAINDER, a, b, out, count);
}

/**
 * Clears a byte of `open` where that of `values` is `decisive`, and where the bit of `validity` is 0 unless `nullStays`.
 * Gives how many stay open. Past `count`, `open` must be 0.
 */
export function closeRows(open: usize, values: usize, validity: usize, count: i32, decisive: i32, nullStays: i32): i32 {
  const bits = i64x2.splat(0x8040201008040201);
  let stay = 0;
  for (let row: usize = 0; row < <usize>count; row += 16) {
    const pair = v128.load16_splat(validity + (row >> 3));
    const spread = i8x16.shuffle(pair, pair, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1);
    const undecided = v128.xor(v128.load(values + row), i8x16.splat(<i8>decisive));
    const kept = v128.bitselect(undecided, i8x16.splat(<i8>nullStays), i8x16.eq(v128.and(spread, bits), bits));
    const stays = v128.and(v128.load(open + row), kept);
    v128.store(open + row, stays);
    stay += popcnt(i8x16.bitmask(i8x16.neg(stays)));
  }
  return stay;
}

@inline function isAt(text: usize, part: usize, size: i32): bool {
  for (; size > 16; size -= 16, text += 16, part += 16) if (v128.any_true(v128.xor(v128.load(text), v128.load(part)))) return false;
  return ctz(i8x16.bitmask(i8x16.ne(v128.load(text), v128.load(part)))) >= size;
}

const END: i32 = 1;
const WHOLE: i32 = 2;

/** Gives `found` for a string that starts with `part`, ends with it or is it, and else the opposite. Offsets count from `data`. */
export function findAnchored(offsets: usize, data: usize, out: usize, count: i32, part: usize, size: i32, anchor: i32, found: i32): void {
  const most: u32 = anchor == WHOLE ? 0 : i32.MAX_VALUE;
  const atEnd = anchor == END ? -1 : 0;
  for (const end = out + count; out < end; out++, offsets += 4) {
    const start = load<i32>(offsets);
    const spare = load<i32>(offsets, 4) - start - size;
    store<u8>(out, <u32>spare <= most && isAt(data + start + (spare & atEnd), part, size) ? found : found ^ 1);
  }
}

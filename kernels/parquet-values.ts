// The values of Parquet's pages. Positions are those listed less `base` or, with no list, those from `-base` on.
import { copyBytes } from "./lib/copy-bytes";

@inline function positionAt(listed: usize, base: u32, i: u32): u32 {
  return (listed ? load<u32>(listed + 4 * i) : i) - base;
}

export function copy(to: usize, from: usize, size: usize): void {
  memory.copy(to, from, size);
}

export function readBits(bits: usize, listed: usize, base: u32, count: u32, out: usize): void {
  let i: u32 = 0;
  const spread = i8x16(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1), places = i64x2.splat(0x8040201008040201);
  for (; listed == 0 && i + 16 <= count; i += 16) {
    const bit = positionAt(0, base, i), sixteen = i32x4.splat(load<u32>(bits + (bit >> 3)) >> (bit & 7));
    v128.store(out + i, i8x16.min_u(v128.and(i8x16.swizzle(sixteen, spread), places), i8x16.splat(1)));
  }
  for (; i < count; i++) {
    const bit = positionAt(listed, base, i);
    store<u8>(out + i, (load<u8>(bits + (bit >> 3)) >> <u8>(bit & 7)) & 1);
  }
}

/** BYTE_STREAM_SPLIT: the first byte of each of `total` values, then the second of each, and so on. */
export function joinStreams(
  bytes: usize, width: u32, total: u32, listed: usize, base: u32, count: u32, out: usize,
): void {
  for (let byte: u32 = 0; byte < width; byte++, bytes += total)
    for (let i: u32 = 0; i < count; i++)
      store<u8>(out + i * width + byte, load<u8>(bytes + positionAt(listed, base, i)));
}

/**
 * Follows the lengths of PLAIN strings, from string `known` up to `wanted`, as far as they lie whole in `size` bytes.
 * It writes where each next length is, and gives how many strings are then known.
 */
export function findStrings(bytes: usize, size: u32, starts: usize, known: u32, wanted: u32): u32 {
  const end = bytes + size;
  for (let at = bytes + load<u32>(starts + 4 * known); known < wanted; known++) {
    const length = load<u32>(at);
    if (<u64>length + 4 > <u64>(end - at)) break;
    at += length + 4;
    store<u32>(starts + 4 * known, <u32>(at - bytes), 4);
  }
  return known;
}

/** Each string has `gap` bytes ahead of it. */
export function longestString(starts: usize, gap: u32, count: u32): u32 {
  let longest = gap;
  for (const end = starts + 4 * count; starts < end; starts += 4)
    longest = max(longest, load<u32>(starts, 4) - load<u32>(starts));
  return longest - gap;
}

export function measureStrings(starts: usize, gap: u32, listed: usize, base: u32, count: u32): f64 {
  if (!listed) return <f64>(load<u32>(starts + 4 * (count - base)) - load<u32>(starts - 4 * base) - gap * count);
  let total: u64 = 0;
  for (let i: u32 = 0; i < count; i++) {
    const at = starts + 4 * positionAt(listed, base, i);
    total += load<u32>(at, 4) - load<u32>(at) - gap;
  }
  return <f64>total;
}

export function copyStrings(
  bytes: usize, starts: usize, gap: u32, listed: usize, base: u32, count: u32, offsets: usize, out: usize,
): void {
  let end: u32 = 0;
  store<u32>(offsets, 0);
  for (let i: u32 = 0; i < count; i++) {
    const at = starts + 4 * positionAt(listed, base, i);
    const start = load<u32>(at) + gap;
    const size = load<u32>(at, 4) - start;
    // Most strings take one step, so its branch is predicted.
    v128.store(out + end, v128.load(bytes + start));
    v128.store(out + end, v128.load(bytes + start, 16), 16);
    copyBytes(out + end + 32, bytes + start + 32, select<u32>(size - 32, 0, size > 32));
    end += size;
    store<u32>(offsets + 4 * i, end, 4);
  }
}

/** Writes the offsets after the first, each greater by `shift`. */
export function shiftOffsets(offsets: usize, count: u32, shift: u32, out: usize): void {
  for (let i: u32 = 0; i < 4 * count; i += 16)
    v128.store(out + i, i32x4.add(v128.load(offsets + i, 4), i32x4.splat(shift)), 4);
}

/** Whether no string starts inside a character of UTF-8. */
export function startAtCharacters(bytes: usize, offsets: usize, count: u32): bool {
  const size = load<u32>(offsets + 4 * count);
  for (const end = offsets + 4 * count; offsets < end; offsets += 4)
    if ((load<u8>(bytes + load<u32>(offsets)) & 0xc0) == 0x80 && load<u32>(offsets) < size) return false;
  return true;
}

@inline function storeInteger(out: usize, width: usize, value: i64): void {
  store<i64>(out, value);
  if (width == 16) store<i64>(out, value >> 63, 8);
}

/** From signed integers of 4 or 8 bytes to those of 8 or 16. */
export function widen(values: usize, width: usize, count: u32, out: usize, outWidth: usize): void {
  for (const end = values + width * count; values < end; values += width, out += outWidth)
    storeInteger(out, outWidth, width == 4 ? <i64>load<i32>(values) : load<i64>(values));
}

/** From unsigned integers of 4 bytes to those of 8. */
export function widenUnsigned(values: usize, count: u32, out: usize): void {
  for (const end = values + 4 * count; values < end; values += 8, out += 16) v128.store(out, v128.load32x2_u(values));
}

/** From big-endian integers of up to 16 bytes to little-endian ones of 8 or 16. False if one does not fit. */
export function fromBigEndian(values: usize, width: usize, count: u32, out: usize, outWidth: usize): bool {
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const reversal = i8x16.sub(i8x16.splat(<i8>(width - 1)), lanes);
  const above = i8x16.lt_s(reversal, i8x16.splat(0));
  let lost = i8x16.splat(0);
  for (const end = values + width * count; values < end; values += width, out += outWidth) {
    const sign = i8x16.lt_s(v128.load8_splat(values), i8x16.splat(0));
    const value = v128.or(i8x16.swizzle(v128.load(values), reversal), v128.and(sign, above));
    v128.store(out, value);
    lost = v128.or(lost, v128.xor(value, sign));
  }
  return outWidth == 16 || (i64x2.extract_lane(lost, 1) == 0 && i64x2.extract_lane(lost, 0) >= 0);
}

/** False if a product does not fit. */
export function multiply(values: usize, count: u32, factor: i32, out: usize): bool {
  const most = i64.MAX_VALUE / factor;
  for (let at: usize = 0; at < 8 * count; at += 8) {
    const value = load<i64>(values + at);
    if (value > most || value < -most) return false;
    store<i64>(out + at, value * factor);
  }
  return true;
}

const JULIAN_DAY_OF_1970: i64 = 2440588;
const NANOSECONDS_A_DAY: i64 = 86400000000000;

/** INT96 timestamps as microseconds or nanoseconds. False if one is before `firstDay`, or may not fit. */
export function fromInt96(values: usize, count: u32, inMicroseconds: bool, firstDay: i32, out: usize): bool {
  const perDay = inMicroseconds ? NANOSECONDS_A_DAY / 1000 : NANOSECONDS_A_DAY;
  const lastDay = i64.MAX_VALUE / perDay - 1;
  for (const end = out + 8 * count; out < end; values += 12, out += 8) {
    const day = <i64>load<i32>(values, 8) - JULIAN_DAY_OF_1970;
    const time = load<i64>(values);
    if (day < firstDay || abs(day) > lastDay || <u64>time >= <u64>NANOSECONDS_A_DAY) return false;
    store<i64>(out, day * perDay + (inMicroseconds ? time / 1000 : time));
  }
  return true;
}

// `min`, `max` and the median. Row i belongs to the group `ids[i]`, whose state is a cell that starts out as zeros.
import { copyBytes, firstDifference } from "./lib/keys";

/** NaN is above every other float, and the two zeros are equal. */
@inline function isBelow<T>(a: usize, b: usize): bool {
  if (isVector<T>()) {
    return load<i64>(a, 8) == load<i64>(b, 8) ? load<u64>(a) < load<u64>(b) : load<i64>(a, 8) < load<i64>(b, 8);
  } else if (isFloat<T>()) {
    return !(load<T>(a) >= load<T>(b)) && load<T>(a) == load<T>(a);
  } else {
    return load<T>(a) < load<T>(b);
  }
}

/** A cell is a word that is set once it has a value, and then that value. */
@inline function keepEach<T>(cells: usize, ids: usize, values: usize, count: usize, greatest: bool): void {
  for (const end = ids + 4 * count; ids < end; ids += 4, values += sizeof<T>()) {
    const cell = cells + (isVector<T>() ? 24 : 16) * load<u32>(ids);
    if (load<u32>(cell) != 0 && !(greatest ? isBelow<T>(cell + 8, values) : isBelow<T>(values, cell + 8))) continue;
    store<u32>(cell, 1);
    store<T>(cell, load<T>(values), 8);
  }
}

export function keepIntegers(
  cells: usize, ids: usize, values: usize, width: usize, signed: bool, count: usize, greatest: bool,
): void {
  if (!signed) keepEach<u64>(cells, ids, values, count, greatest);
  else if (width == 8) keepEach<i64>(cells, ids, values, count, greatest);
  else if (width == 4) keepEach<i32>(cells, ids, values, count, greatest);
  else if (width == 16) keepEach<v128>(cells, ids, values, count, greatest);
  else if (width == 2) keepEach<i16>(cells, ids, values, count, greatest);
  else keepEach<i8>(cells, ids, values, count, greatest);
}

/** Inverting every bit reverses the order, so one loop finds either extreme. */
@inline function extremeOf<T>(values: usize, count: usize, flip: T, out: usize): void {
  const end = values + count * sizeof<T>();
  let best = load<T>(values) ^ flip;
  for (; values + 4 * sizeof<T>() <= end; values += 4 * sizeof<T>()) {
    const first = max(load<T>(values) ^ flip, load<T>(values, sizeof<T>()) ^ flip);
    const second = max(load<T>(values, 2 * sizeof<T>()) ^ flip, load<T>(values, 3 * sizeof<T>()) ^ flip);
    best = max(best, max(first, second));
  }
  for (; values < end; values += sizeof<T>()) best = max(best, load<T>(values) ^ flip);
  store<T>(out, best ^ flip);
}

/** Writes the greatest or the least of one or more signed integers of 4 or 8 bytes. */
export function findExtreme(values: usize, width: usize, count: usize, greatest: bool, out: usize): void {
  if (width == 8) extremeOf<i64>(values, count, greatest ? 0 : -1, out);
  else extremeOf<i32>(values, count, greatest ? 0 : -1, out);
}

/**
 * Writes the greatest or the least of some doubles. It gives false, and leaves them to `keepFloats`, if one is NaN or
 * if the answer is a zero, whose sign depends on their order.
 */
export function findExtremeDouble(values: usize, count: usize, greatest: bool, out: usize): bool {
  if (count < 4) return false;
  const flip = f64x2.splat(greatest ? 0 : -0.0), last = values + 8 * count - 32;
  let first = f64x2.splat(-Infinity), second = first, nans = f64x2.splat(0);
  // The last step may take some of the values again.
  for (let next = values; next < last + 32; next += 32) {
    const at = min(next, last), a = v128.xor(v128.load(at), flip), b = v128.xor(v128.load(at, 16), flip);
    first = f64x2.pmax(first, a), second = f64x2.pmax(second, b);
    nans = v128.or(nans, v128.or(f64x2.ne(a, a), f64x2.ne(b, b)));
  }
  const both = f64x2.pmax(first, second), best = max(f64x2.extract_lane(both, 0), f64x2.extract_lane(both, 1));
  store<f64>(out, greatest ? best : -best);
  return best != 0 && !v128.any_true(nans);
}

export function keepFloats(cells: usize, ids: usize, values: usize, width: usize, count: usize, greatest: bool): void {
  if (width == 8) keepEach<f64>(cells, ids, values, count, greatest);
  else keepEach<f32>(cells, ids, values, count, greatest);
}

/** Lists the rows at which a group first meets a code. `seen` is a zeroed byte for each pair of the two. */
export function firstMeetings(ids: usize, codes: usize, entries: u32, count: u32, seen: usize, out: usize): u32 {
  let found: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const at = seen + load<u32>(ids + 4 * row) * entries + load<u32>(codes + 4 * row);
    store<u32>(out + 4 * found, row);
    found += 1 - <u32>load<u8>(at);
    store<u8>(at, 1);
  }
  return found;
}

let arena: usize = 0;

/** Where the space that the last call of `keepStrings` took ends. */
export function arenaEnd(): usize {
  return arena;
}

/** The first eight bytes as a number of the same order. */
@inline function prefixOf(at: usize, size: usize): u64 {
  const backwards = i8x16(7, 6, 5, 4, 3, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  const reversed = i64x2.extract_lane(i8x16.swizzle(v128.load64_zero(at), backwards), 0);
  return select<u64>(reversed, reversed & ~(u64.MAX_VALUE >> (<u64>size << 3)), size >= 8);
}

@inline function compare(a: usize, sizeOfA: usize, b: usize, sizeOfB: usize): i32 {
  const shared = min(sizeOfA, sizeOfB);
  const at = firstDifference(a, b, shared);
  return at < shared ? <i32>load<u8>(a + at) - <i32>load<u8>(b + at) : <i32>(sizeOfA - sizeOfB);
}

/**
 * A cell is a string's address and length, its prefix, the room at that address, and the row that it came from, which
 * counts from `firstRow`. New room lies between `free` and `end`. Gives the row for which that ran out, or `count`.
 */
export function keepStrings(
  cells: usize, ids: usize, offsets: usize, data: usize, from: usize, count: usize, greatest: bool,
  firstRow: u32, free: usize, end: usize,
): usize {
  for (; from < count; from++) {
    const cell = cells + 24 * load<u32>(ids + 4 * from);
    const start = load<u32>(offsets + 4 * from);
    const size = load<u32>(offsets + 4 * from, 4) - start;
    const prefix = prefixOf(data + start, size);
    const room = load<u32>(cell, 16);
    if (room != 0) {
      const best = load<u64>(cell, 8);
      if (greatest ? prefix < best : prefix > best) continue;
      if (prefix == best) {
        const order = compare(data + start, size, load<u32>(cell), load<u32>(cell, 4));
        if (greatest ? order <= 0 : order >= 0) continue;
      }
    }
    if (room == 0 || size > room) {
      const wanted = ((room == 0 ? size : size + size / 2) | 15) + 1;
      if (<usize>wanted > end - free) break;
      store<u32>(cell, free);
      store<u32>(cell, wanted, 16);
      free += wanted;
    }
    copyBytes(load<u32>(cell), data + start, size);
    store<u32>(cell, size, 4);
    store<u64>(cell, prefix, 8);
    store<u32>(cell, firstRow + <u32>from, 20);
  }
  arena = free;
  return from;
}

/** Writes each list's id once for each of its items. */
export function repeatIds(ids: usize, offsets: usize, count: usize, out: usize): void {
  for (const end = ids + 4 * count; ids < end; ids += 4, offsets += 4)
    for (let left = load<u32>(offsets, 4) - load<u32>(offsets); left > 0; left--, out += 4)
      store<u32>(out, load<u32>(ids));
}

export function tally(ids: usize, count: usize, tallies: usize): void {
  for (const end = ids + 4 * count; ids < end; ids += 4) {
    const at = tallies + 4 * load<u32>(ids);
    store<u32>(at, load<u32>(at) + 1);
  }
}

/** `ends` has where each group's free places end, and they are filled from there backwards. */
export function scatter(ids: usize, values: usize, count: usize, ends: usize, out: usize): void {
  for (const end = ids + 4 * count; ids < end; ids += 4, values += 8) {
    const at = ends + 4 * load<u32>(ids);
    const place = load<u32>(at) - 1;
    store<u32>(at, place);
    store<u64>(out + 8 * place, load<u64>(values));
  }
}

/** Between a double's bits and an integer of the same order. It is its own inverse. */
@inline function ordered(bits: i64): i64 {
  return bits ^ ((bits >> 63) >>> 1);
}

/** Moves the values up to `most` to the front, with no branch on them, and gives where the others start. */
function partition(from: usize, to: usize, most: i64): usize {
  for (let at = from; at < to; at += 8) {
    const value = load<i64>(at);
    store<i64>(at, load<i64>(from));
    store<i64>(from, value);
    from += <usize>(value <= most) << 3;
  }
  return from;
}

/** Writes the two middle ones of some doubles, by quickselect. The values are overwritten. */
export function selectMiddle(values: usize, count: usize, out: usize): void {
  const end = values + 8 * count;
  for (let at = values; at < end; at += 8)
    store<i64>(at, isNaN(load<f64>(at)) ? i64.MAX_VALUE : ordered(load<i64>(at)));
  const middle = values + 8 * ((count - 1) >> 1);
  for (let from = values, to = end, random: u32 = 1; to - from > 8; ) {
    random = random * 1664525 + 1013904223;
    const pivot = load<i64>(from + 8 * <usize>((<u64>random * ((to - from) >> 3)) >> 32));
    let split = partition(from, to, pivot);
    if (split == to) {
      split = partition(from, to, pivot - 1);
      if (middle >= split) break;
    }
    if (middle < split) to = split;
    else from = split;
  }
  let next = count & 1 ? load<i64>(middle) : i64.MAX_VALUE;
  if (!(count & 1)) for (let at = middle + 8; at < end; at += 8) next = min(next, load<i64>(at));
  store<i64>(out, ordered(load<i64>(middle)));
  store<i64>(out, ordered(next), 8);
}

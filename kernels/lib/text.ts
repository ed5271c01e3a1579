// Searching and counting in UTF-8. Each function may read 16 bytes past an end.
import { afterCharacter, commonBytes } from "./operands";

export const NOT_FOUND: usize = 0;

/** Where `size` bytes, at least one, first occur. It tries only the places that have their first and last bytes. */
@inline export function find(at: usize, end: usize, part: usize, size: usize): usize {
  const first = v128.load8_splat(part), last = v128.load8_splat(part + size - 1);
  for (; at + size <= end; at += 16) {
    let places = i8x16.bitmask(v128.and(i8x16.eq(v128.load(at), first), i8x16.eq(v128.load(at + size - 1), last)));
    for (; places; places &= places - 1) {
      const start = at + ctz(places);
      if (start + size > end) return NOT_FOUND;
      if (size <= 2 || <usize>commonBytes(start, part, <i32>size) >= size) return start;
    }
  }
  return NOT_FOUND;
}

/** A bit for each of 16 bytes, which is set if it starts a character. */
@inline function startsAt(at: usize): i32 {
  return i8x16.bitmask(i8x16.ge_s(v128.load(at), i8x16.splat(-64)));
}

@inline export function countCharacters(at: usize, end: usize): i32 {
  let count = 0;
  for (; at < end; at += 16) count += popcnt(startsAt(at) & ((1 << <i32>min<usize>(end - at, 16)) - 1));
  return count;
}

/** The place that lies `count` characters on, or the end. */
@inline export function afterCharacters(at: usize, end: usize, count: i32): usize {
  for (; count > 16 && at + 16 < end; at += 16) count -= popcnt(startsAt(at + 1));
  for (; count > 0 && at < end; count--) at = afterCharacter(at, end);
  return at;
}

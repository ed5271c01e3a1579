// Writing the values of a Parquet page. A function that gives a number gives the bytes that it wrote.
import { putVarint } from "./lib/varint";

/** A shorter run is packed with its neighbours, since each change between the two forms slows a reader. */
const MIN_RUN: usize = 32;

/** Packs `count` values of `width` bits into whole groups of eight, and gives the address after them. */
@inline function packGroups<T>(values: usize, count: usize, width: usize, out: usize): usize {
  const end = out + ((count + 7) >> 3) * width;
  let word: u64 = 0;
  let bits: usize = 0;
  for (const last = values + count * sizeof<T>(); values < last; values += sizeof<T>()) {
    word |= <u64>load<T>(values) << bits;
    bits += width;
    if (bits < 32) continue;
    store<u32>(out, <u32>word);
    out += 4;
    word >>= 32;
    bits -= 32;
  }
  v128.store(out, i64x2(word, 0));
  v128.store(out, i64x2(0, 0), 16);
  return end;
}

export function packBooleans(values: usize, count: usize, out: usize): i32 {
  return <i32>(packGroups<u8>(values, count, 1, out) - out);
}

export function putRun(value: u32, count: usize, width: usize, out: usize): i32 {
  const at = putVarint(out, <u32>count << 1);
  store<u32>(at, value);
  return <i32>(at + ((width + 7) >> 3) - out);
}

@inline function putPacked(values: usize, end: usize, width: usize, out: usize): usize {
  const count = (end - values) >> 2;
  return count ? packGroups<u32>(values, count, width, putVarint(out, <u32>(((count + 7) >> 3) << 1) | 1)) : out;
}

/** The hybrid of runs and packed groups, from values of 32 bits. */
export function putHybrid(values: usize, count: usize, width: usize, start: usize): i32 {
  const end = values + (count << 2);
  let out = start;
  let pending = values;
  for (let at = values; at < end; ) {
    const value = load<u32>(at);
    let after = at + 4;
    while (after < end && load<u32>(after) == value) after += 4;
    if (after - at < MIN_RUN << 2) {
      at += 32;
      continue;
    }
    out = putPacked(pending, at, width, out);
    out += putRun(value, (after - at) >> 2, width, out);
    pending = at = after;
  }
  return <i32>(putPacked(pending, end, width, out) - start);
}

/** Each string after its length. */
export function putStrings(offsets: usize, data: usize, count: usize, start: usize): i32 {
  let out = start;
  for (const end = offsets + (count << 2); offsets < end; offsets += 4) {
    const from = data + load<u32>(offsets);
    const size = load<u32>(offsets, 4) - load<u32>(offsets);
    store<u32>(out, size);
    v128.store(out, v128.load(from), 4);
    v128.store(out, v128.load(from, 16), 20);
    if (size > 256) memory.copy(out + 4, from, size);
    else for (let i: usize = 32; i < size; i += 16) v128.store(out + i, v128.load(from + i), 4);
    out += 4 + size;
  }
  return <i32>(out - start);
}

export function lowHalves(values: usize, count: usize, out: usize): void {
  for (let i: usize = 0; i < count; i++) store<u32>(out + (i << 2), load<u32>(values + (i << 3)));
}

/** Integers of `width` bytes, a multiple of 16, with their bytes reversed. */
export function toBigEndian(values: usize, count: usize, width: usize, out: usize): void {
  const reversed = i8x16(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  for (const end = values + count * width; values < end; values += width, out += width)
    for (let at: usize = 0; at < width; at += 16)
      v128.store(out + at, v128.swizzle(v128.load(values + width - 16 - at), reversed));
}

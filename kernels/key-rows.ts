// Between columns and rows of fields. `rows` is the address of a field in the first row, and `stride` a row's bytes.
import { copyBytes, hashBytes, isPresent, mix } from "./lib/keys";

// JavaScript fills and copies shared memory an element at a time, which is many times slower than these.

export function clear(at: usize, bytes: usize): void {
  memory.fill(at, 0, bytes);
}

export function copy(from: usize, to: usize, bytes: usize): void {
  memory.copy(to, from, bytes);
}

@inline function copyEach<T>(from: usize, fromStride: usize, to: usize, toStride: usize, count: i32): void {
  for (; count > 0; count--, from += fromStride, to += toStride) store<T>(to, load<T>(from));
}

export function copyFields(from: usize, fromStride: usize, to: usize, toStride: usize, width: usize, count: i32): void {
  if (width == 8) copyEach<u64>(from, fromStride, to, toStride, count);
  else if (width == 4) copyEach<u32>(from, fromStride, to, toStride, count);
  else if (width == 1) copyEach<u8>(from, fromStride, to, toStride, count);
  else if (width == 2) copyEach<u16>(from, fromStride, to, toStride, count);
  else if (width == 16) copyEach<v128>(from, fromStride, to, toStride, count);
  else for (; count > 0; count--, from += fromStride, to += toStride) memory.copy(to, from, width);
}

/** Gives both zeros the same bits, and all NaNs. */
export function canonicalFloats(values: usize, width: usize, count: usize, out: usize): void {
  for (let at: usize = 0; at < count * width; at += width) {
    if (width == 8) {
      const value = load<f64>(values + at);
      store<i64>(out + at, value == 0 ? 0 : value != value ? i64.MAX_VALUE : reinterpret<i64>(value));
    } else {
      const value = load<f32>(values + at);
      store<i32>(out + at, value == 0 ? 0 : value != value ? i32.MAX_VALUE : reinterpret<i32>(value));
    }
  }
}

/** Clears the field of each null row, and sets the byte at `flags` in that row. */
export function markNulls(validity: usize, count: usize, rows: usize, width: usize, flags: usize, stride: usize): void {
  for (let row: usize = 0; row < count; row++) {
    if (isPresent(validity, row)) continue;
    for (let at: usize = 0; at < width; at++) store<u8>(rows + row * stride + at, 0);
    store<u8>(flags + row * stride, 1);
  }
}

/** The validity in which a row is null if its byte at `flags` is set. */
export function validityOfFlags(flags: usize, stride: usize, count: usize, out: usize): void {
  memory.fill(out, 0xff, (count + 7) >> 3);
  for (let row: usize = 0; row < count; row++)
    if (load<u8>(flags + row * stride)) store<u8>(out + (row >> 3), load<u8>(out + (row >> 3)) & ~(1 << <u8>(row & 7)));
}

/** The validity in which a row is null if it has that id. */
export function validUnless(ids: usize, count: usize, nullId: i32, out: usize): void {
  const unwanted = i32x4.splat(nullId);
  for (const end = ids + 4 * count; ids < end; ids += 32, out++) {
    const low = i32x4.bitmask(i32x4.ne(v128.load(ids), unwanted));
    store<u8>(out, low | (i32x4.bitmask(i32x4.ne(v128.load(ids, 16), unwanted)) << 4));
  }
}

/** Writes `high * radix + low` for each row. */
export function combineCodes(high: usize, radix: u32, low: usize, count: usize, out: usize): void {
  for (let at: usize = 0; at < 4 * count; at += 16)
    v128.store(out + at, i32x4.add(i32x4.mul(v128.load(high + at), i32x4.splat(radix)), v128.load(low + at)));
}

// A memo has the id of each code plus BIAS, so that a new one, which is zeros, knows nothing, and a miss is 1.
const BIAS: i32 = 2;

@inline function entryOf(memo: usize, codes: usize, row: usize): usize {
  return memo + 4 * load<u32>(codes + 4 * row);
}

/** Writes each row's id, and gives `to` or else a row at or just before the first whose code the memo lacks. */
export function recall(memo: usize, codes: usize, from: usize, to: usize, ids: usize): usize {
  for (; from + 4 <= to; from += 4) {
    let four = v128.load32_zero(entryOf(memo, codes, from));
    four = v128.load32_lane(entryOf(memo, codes + 4, from), four, 1);
    four = v128.load32_lane(entryOf(memo, codes + 8, from), four, 2);
    four = v128.load32_lane(entryOf(memo, codes + 12, from), four, 3);
    if (!i32x4.all_true(four)) return from;
    v128.store(ids + 4 * from, i32x4.sub(four, i32x4.splat(BIAS)));
  }
  for (; from < to && load<i32>(entryOf(memo, codes, from)) != 0; from++)
    store<i32>(ids + 4 * from, load<i32>(entryOf(memo, codes, from)) - BIAS);
  return from;
}

/** Lists the first row of each code that the memo lacks, and gives how many they are. `learn` must follow. */
export function listUnknown(memo: usize, codes: usize, from: usize, to: usize, rows: usize): usize {
  let count: usize = 0;
  for (; from < to; from++) {
    const entry = entryOf(memo, codes, from);
    if (load<i32>(entry) != 0) continue;
    store<i32>(entry, -1);
    store<u32>(rows + 4 * count++, from);
  }
  return count;
}

export function learn(memo: usize, codes: usize, rows: usize, ids: usize, count: usize): void {
  for (let i: usize = 0; i < count; i++)
    store<i32>(entryOf(memo, codes, load<u32>(rows + 4 * i)), load<i32>(ids + 4 * i) + BIAS);
}

/** Writes the row at which each id from `next` up to `end` first comes. New ids come in their order. */
export function firstRows(ids: usize, next: u32, end: u32, out: usize): void {
  for (let row: u32 = 0; next < end; row++) {
    const isNew = <u32>(load<u32>(ids + 4 * row) == next);
    store<u32>(out, row);
    out += 4 * isNew;
    next += isNew;
  }
}

// A stored string is an address and a length. `ids` chooses among them.

/** Writes `count + 1` offsets from 0, and gives the last, which may be too large for one. */
export function storedOffsets(stored: usize, stride: usize, ids: usize, count: usize, out: usize): f64 {
  let end: u64 = 0;
  store<u32>(out, 0);
  for (let i: usize = 0; i < count; i++) {
    end += load<u32>(stored + stride * load<u32>(ids + 4 * i), 4);
    store<u32>(out + 4 * i, <u32>end, 4);
  }
  return <f64>end;
}

export function storedBytes(stored: usize, stride: usize, ids: usize, count: usize, out: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const at = stored + stride * load<u32>(ids + 4 * i);
    copyBytes(out, load<u32>(at), load<u32>(at, 4));
    out += load<u32>(at, 4);
  }
}

// Partitioning. Each column is mixed into a hash of 64 bits for each row.

/** Writes a word for each string, to be mixed in its place. */
export function hashStrings(data: usize, offsets: usize, count: usize, out: usize): void {
  for (const end = offsets + 4 * count; offsets < end; offsets += 4, out += 8)
    store<u64>(out, hashBytes(data + load<u32>(offsets), load<u32>(offsets, 4) - load<u32>(offsets)));
}

export function mixColumn(values: usize, width: usize, validity: usize, count: usize, hashes: usize): void {
  for (let row: usize = 0; row < count; row++) {
    let word: u64 = 0;
    if (!isPresent(validity, row)) word = 1;
    else if (width == 8) word = load<u64>(values + 8 * row);
    else if (width == 4) word = load<u32>(values + 4 * row);
    else word = hashBytes(values + row * width, width);
    store<u64>(hashes + 8 * row, mix(load<u64>(hashes + 8 * row), word));
  }
}

/** It shares no bits with a table's hash, or the keys of one partition would crowd into a few slots. */
@inline function partitionOf(hash: u64, partitions: u32): usize {
  return <usize>((((hash * 0xa0761d6478bd642f) >> 32) * partitions) >> 32);
}

/** Sorts the rows by partition, stably. `starts` is `partitions + 1` zeros, and gets where each partition starts. */
export function sortByPartition(hashes: usize, count: usize, partitions: u32, starts: usize, rows: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const at = starts + 4 * partitionOf(load<u64>(hashes + 8 * row), partitions);
    store<u32>(at, load<u32>(at) + 1);
  }
  for (let at = starts; at < starts + 4 * partitions; at += 4) store<u32>(at, load<u32>(at, 4) + load<u32>(at), 4);
  for (let row = count; row-- > 0; ) {
    const at = starts + 4 * partitionOf(load<u64>(hashes + 8 * row), partitions);
    store<u32>(at, load<u32>(at) - 1);
    store<u32>(rows + 4 * load<u32>(at), row);
  }
}

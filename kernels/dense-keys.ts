// A set of integers that lie close together. Each 32 integers from `least` on have a cell of two words: a bit for each
// that is in the set, and the number of keys before the cell. A key's rank is so found with one load from memory.
// Keys are 4 or 8 bytes wide. A `validity` of 0 means that none is null.
import { isPresent } from "./lib/keys";

@inline function keyAt<T>(keys: usize, row: usize): i64 {
  return <i64>load<T>(keys + row * sizeof<T>());
}

@inline function insertKey(keys: usize, width: i32, row: usize, least: i64, cells: usize): void {
  const offset = <u32>((width == 4 ? keyAt<i32>(keys, row) : keyAt<i64>(keys, row)) - least);
  const cell = cells + ((offset >> 5) << 3);
  store<u32>(cell, load<u32>(cell) | (1 << offset));
}

export function insert(keys: usize, width: i32, validity: usize, count: usize, least: i64, cells: usize): void {
  if (validity == 0) for (let row: usize = 0; row < count; row++) insertKey(keys, width, row, least, cells);
  else
    for (let start: usize = 0; start < count; start += 64)
      for (let valid = load<u64>(validity + (start >> 3)); valid != 0; valid &= valid - 1)
        if (start + <usize>ctz(valid) < count) insertKey(keys, width, start + <usize>ctz(valid), least, cells);
}

/** Fills in each cell's count once all keys are inserted, and gives the number of keys. */
export function countKeys(cells: usize, count: usize): i32 {
  let keys = 0;
  for (const end = cells + (count << 3); cells < end; cells += 8) {
    store<i32>(cells, keys, 4);
    keys += popcnt(load<i32>(cells));
  }
  return keys;
}

/** A key outside the range is given the offset `span`, whose bit is never set. */
@inline function offsetOf<T>(keys: usize, row: usize, least: i64, span: u32): u32 {
  const offset = <u64>(keyAt<T>(keys, row) - least);
  return select<u32>(<u32>offset, span, offset < <u64>span);
}

@inline function rank<T>(keys: usize, count: usize, least: i64, span: u32, cells: usize, out: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const offset = offsetOf<T>(keys, row, least, span);
    const cell = cells + ((offset >> 5) << 3);
    const upToKey = load<i32>(cell) << (31 - offset);
    store<i32>(out + (row << 2), ((load<i32>(cell, 4) + popcnt(upToKey)) & (upToKey >> 31)) - 1);
  }
}

/** Writes each key's rank in the set, or -1. */
export function findRanks(
  keys: usize, width: i32, count: usize, least: i64, span: u32, cells: usize, out: usize,
): void {
  if (width == 4) rank<i32>(keys, count, least, span, cells, out);
  else rank<i64>(keys, count, least, span, cells, out);
}

@inline function list<T>(keys: usize, count: usize, least: i64, span: u32, cells: usize, flip: u32, out: usize): i32 {
  let next = out;
  for (let row: usize = 0; row < count; row++) {
    const offset = offsetOf<T>(keys, row, least, span);
    store<u32>(next, row);
    next += (((load<u32>(cells + ((offset >> 5) << 3)) >> offset) & 1) ^ flip) << 2;
  }
  return <i32>((next - out) >> 2);
}

/** Lists the rows whose key is in the set or, if `flip` is 1, is not. Gives how many they are. */
export function listMembers(
  keys: usize, width: i32, count: usize, least: i64, span: u32, cells: usize, flip: u32, out: usize,
): i32 {
  if (width == 4) return list<i32>(keys, count, least, span, cells, flip, out);
  return list<i64>(keys, count, least, span, cells, flip, out);
}

/** Takes the rows that are null out of a list, and gives how many are left. */
export function dropNullRows(rows: usize, count: usize, validity: usize): i32 {
  let next = rows;
  for (let at = rows; at < rows + (count << 2); at += 4) {
    const row = load<u32>(at);
    store<u32>(next, row);
    next += <usize>isPresent(validity, row) << 2;
  }
  return <i32>((next - rows) >> 2);
}

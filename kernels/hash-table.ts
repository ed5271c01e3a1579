// Numbering keys. `keys` holds the known keys in the order of their ids, and `ids` gets the id of each row of `input`
// from `from` up to `to`, or -1. A function that may add keys gives their new number. The caller has made room.
import { copyBytes, firstDifference, hashBytes, isPresent, mix } from "./lib/keys";

/** In place of a width. The input is then offsets into `text`, and a known key is an address and a length. */
const STRINGS: usize = 0;

/** The rows whose slots are fetched together, ahead of their use. */
const BLOCK_ROWS: usize = 256;
/** More keys than this, with their slots, are too many for the nearest caches. */
const CACHED_KEYS: u32 = 1 << 13;

let text: usize = 0;
/** Where the next new string goes. */
let arena: usize = 0;
/** WebAssembly has no prefetch, so loads that are made only to fill the cache end here. */
let fetched: u32 = 0;

@inline function hashOf(width: usize, input: usize, row: usize): u32 {
  let hash: u64 = 0;
  if (width == STRINGS) {
    const start = load<u32>(input + 4 * row);
    hash = hashBytes(text + start, load<u32>(input + 4 * row, 4) - start);
  } else {
    const key = input + row * width;
    hash = mix(0, load<u64>(key));
    if (width > 8) hash = mix(hash, load<u64>(key, 8));
    if (width > 16) for (let at: usize = 16; at < width; at += 8) hash = mix(hash, load<u64>(key + at));
  }
  return <u32>((hash * 0xd6e8feb86659fd93) >> 32);
}

@inline function isSame(width: usize, keys: usize, id: usize, input: usize, row: usize): bool {
  if (width == 8) return load<u64>(keys + 8 * id) == load<u64>(input + 8 * row);
  if (width != STRINGS) return firstDifference(keys + id * width, input + row * width, width) >= width;
  const start = load<u32>(input + 4 * row);
  const size = load<u32>(input + 4 * row, 4) - start;
  return size == load<u32>(keys + 8 * id, 4) && firstDifference(load<u32>(keys + 8 * id), text + start, size) >= size;
}

@inline function keep(width: usize, keys: usize, id: usize, input: usize, row: usize): void {
  if (width == 8) store<u64>(keys + 8 * id, load<u64>(input + 8 * row));
  else if (width != STRINGS) copyBytes(keys + id * width, input + row * width, width);
  else {
    const start = load<u32>(input + 4 * row);
    const size = load<u32>(input + 4 * row, 4) - start;
    copyBytes(arena, text + start, size);
    store<u32>(keys + 8 * id, arena);
    store<u32>(keys + 8 * id, size, 4);
    arena += size;
  }
}

/** No branch depends on these loads, so their cache misses overlap. */
function fetch(slots: usize, shift: u32, keys: usize, keyBytes: u32, hashes: usize, end: usize): void {
  let sum: u32 = 0;
  for (let at = hashes; at < end; at += 4) sum += load<u32>(slots + 8 * (load<u32>(at) >> shift));
  for (let at = hashes; at < end; at += 4) {
    const slot = slots + 8 * (load<u32>(at) >> shift);
    const place = load<u32>(slot, 4);
    sum += load<u32>(keys + ((place - <u32>(place != 0)) & -<u32>(load<u32>(slot) == load<u32>(at))) * keyBytes);
  }
  fetched += sum;
}

/** A slot is a hash and its key's id plus one, which is 0 if the slot is free. A hash's top bits choose its slot. */
@inline function probe(
  width: usize, slots: usize, shift: u32, keys: usize, size: u32, nullId: i32,
  input: usize, validity: usize, from: usize, to: usize, ids: usize, adding: bool,
): u32 {
  const mask = u32.MAX_VALUE >> shift;
  for (; from < to; from += BLOCK_ROWS) {
    const end = min(to, from + BLOCK_ROWS);
    for (let row = from; row < end; row++) store<u32>(ids + 4 * row, hashOf(width, input, row));
    if (size > CACHED_KEYS)
      fetch(slots, shift, keys, width == STRINGS ? 8 : <u32>width, ids + 4 * from, ids + 4 * end);
    for (let row = from; row < end; row++) {
      let id = nullId;
      if (isPresent(validity, row)) {
        const hash = load<u32>(ids + 4 * row);
        for (let at = hash >> shift; ; at = (at + 1) & mask) {
          const slot = slots + 8 * at;
          id = load<i32>(slot, 4) - 1;
          if (id >= 0) {
            if (load<u32>(slot) == hash && isSame(width, keys, id, input, row)) break;
            continue;
          }
          if (adding) {
            id = size++;
            store<u32>(slot, hash);
            store<u32>(slot, size, 4);
            keep(width, keys, id, input, row);
          }
          break;
        }
      }
      store<i32>(ids + 4 * row, id);
    }
  }
  return size;
}

/** `width` is the bytes in a key, a multiple of 8. */
export function probeWords(
  width: usize, slots: usize, shift: u32, keys: usize, size: u32, nullId: i32,
  input: usize, validity: usize, from: usize, to: usize, ids: usize, adding: bool,
): u32 {
  if (width == 8) return probe(8, slots, shift, keys, size, nullId, input, validity, from, to, ids, adding);
  if (width == 16) return probe(16, slots, shift, keys, size, nullId, input, validity, from, to, ids, adding);
  return probe(width, slots, shift, keys, size, nullId, input, validity, from, to, ids, adding);
}

/** Says where the next input's offsets count from, and where new strings go. */
export function useStrings(data: usize, free: usize): void {
  text = data;
  arena = free;
}

export function probeStrings(
  slots: usize, shift: u32, keys: usize, size: u32, nullId: i32,
  offsets: usize, validity: usize, from: usize, to: usize, ids: usize, adding: bool,
): u32 {
  return probe(STRINGS, slots, shift, keys, size, nullId, offsets, validity, from, to, ids, adding);
}

/** Where the strings that the last call added end. */
export function arenaEnd(): usize {
  return arena;
}

@inline function place(slots: usize, shift: u32, slot: u64): void {
  let at = <u32>slot >> shift;
  while (load<u32>(slots + 8 * at, 4) != 0) at = (at + 1) & (u32.MAX_VALUE >> shift);
  store<u64>(slots + 8 * at, slot);
}

/**
 * Slots are nearly in the order of their hashes, so both tables are passed through once. The old ones are first moved
 * together, since whether a slot is free cannot be predicted.
 */
export function moveSlots(old: usize, count: usize, slots: usize, shift: u32): void {
  let end = old;
  for (let at = old; at < old + 8 * count; at += 8) {
    const slot = load<u64>(at);
    store<u64>(end, slot);
    end += 8 * <usize>(slot >> 32 != 0);
  }
  for (; old < end; old += 8) place(slots, shift, load<u64>(old));
}

export function fillSlots(width: usize, slots: usize, shift: u32, keys: usize, size: i32, nullId: i32): void {
  for (let id = 0; id < size; id++)
    if (id != nullId) place(slots, shift, (<u64>(id + 1) << 32) | hashOf(width, keys, id));
}

// A table can also be filled on several threads. Every row's key is stored, and an id is the first row with its key.

const PENDING: i32 = -1;

/** Stores and hashes `count` rows. Strings are not copied. A row's id is left pending unless it is null. */
export function storeRows(
  width: usize, input: usize, validity: usize, count: usize, nullId: i32, keys: usize, hashes: usize, ids: usize,
): void {
  if (width != STRINGS) memory.copy(keys, input, width * count);
  for (let row: usize = 0; row < count; row++) {
    store<u32>(hashes + 4 * row, hashOf(width, input, row));
    store<i32>(ids + 4 * row, isPresent(validity, row) ? PENDING : nullId);
    if (width != STRINGS) continue;
    store<u32>(keys + 8 * row, text + load<u32>(input + 4 * row));
    store<u32>(keys + 8 * row, load<u32>(input + 4 * row, 4) - load<u32>(input + 4 * row), 4);
  }
}

@inline function areSameRows(width: usize, keys: usize, a: usize, b: usize): bool {
  if (width != STRINGS) return isSame(width, keys, a, keys, b);
  const size = load<u32>(keys + 8 * a, 4);
  if (size != load<u32>(keys + 8 * b, 4)) return false;
  return firstDifference(load<u32>(keys + 8 * a), load<u32>(keys + 8 * b), size) >= size;
}

/**
 * Gives ids to the pending rows whose hashes choose one of `span` slots from `first`, and touches no other slot. A row
 * that would pass the last of them stays pending, as its later equals then do. Gives whether any did. `work` is 2 KB.
 */
export function insertRows(
  width: usize, slots: usize, shift: u32, keys: usize, first: u32, span: u32,
  hashes: usize, ids: usize, from: usize, to: usize, work: usize,
): bool {
  const mask = u32.MAX_VALUE >> shift;
  let isLeft = false;
  while (from < to) {
    let end = work;
    for (; from < to && end < work + 4 * BLOCK_ROWS; from++) {
      const hash = load<u32>(hashes + 4 * from);
      store<u32>(end, hash);
      store<u32>(end, from, 4 * BLOCK_ROWS);
      end += 4 * (<usize>((hash >> shift) - first < span) & <usize>(load<i32>(ids + 4 * from) == PENDING));
    }
    fetch(slots, shift, keys, width == STRINGS ? 8 : <u32>width, work, end);
    for (let next = work; next < end; next += 4) {
      const hash = load<u32>(next);
      const row = load<u32>(next, 4 * BLOCK_ROWS);
      let id = PENDING;
      for (let at = hash >> shift; id == PENDING && at - first < span; at = (at + 1) & mask) {
        const slot = slots + 8 * at;
        const known = load<i32>(slot, 4) - 1;
        if (known < 0) {
          store<u32>(slot, hash);
          store<u32>(slot, row + 1, 4);
          id = row;
        } else if (load<u32>(slot) == hash && areSameRows(width, keys, known, row)) id = known;
      }
      store<i32>(ids + 4 * row, id);
      if (id == PENDING) isLeft = true;
    }
  }
  return isLeft;
}

// A direct index has the id plus one of each of the `span` integers from `first` on, and then a 0.

export function fillIndex(index: usize, first: f64, keys: usize, from: i32, to: i32, nullId: i32): void {
  const base = <i64>first;
  for (let id = from; id < to; id++)
    if (id != nullId) store<i32>(index + 4 * <usize>(load<i64>(keys + 8 * id) - base), id + 1);
}

/** Every key must lie within the index. No branch depends on whether a key is new, which cannot be predicted. */
export function addDirect(
  index: usize, first: f64, keys: usize, size: u32, nullId: i32,
  input: usize, validity: usize, from: usize, to: usize, ids: usize,
): u32 {
  const base = <i64>first;
  for (let row = from; row < to; row++) {
    let id = nullId;
    if (isPresent(validity, row)) {
      const key = load<i64>(input + 8 * row);
      const at = index + 4 * <usize>(key - base);
      const known = load<i32>(at), isNew = <i32>(known == 0);
      store<i64>(keys + 8 * size, key);
      id = known - 1 + (-isNew & (size + 1));
      store<i32>(at, id + 1);
      size += isNew;
    }
    store<i32>(ids + 4 * row, id);
  }
  return size;
}

@inline function findEach<T>(
  index: usize, base: i64, span: u64, nullId: i32, input: usize, validity: usize, from: usize, to: usize, ids: usize,
  lowest: i32,
): usize {
  if (validity == 0) {
    for (; from < to; from++) {
      const place = <u64>(<i64>load<T>(input + sizeof<T>() * from) - base);
      const id = load<i32>(index + 4 * <usize>min(place, span)) - 1;
      if (id < lowest) break;
      store<i32>(ids + 4 * from, id);
    }
    return from;
  }
  for (; from < to; from++) {
    const place = <u64>(<i64>load<T>(input + sizeof<T>() * from) - base), isNull = <i32>isPresent(validity, from) - 1;
    const id = ((load<i32>(index + 4 * <usize>min(place, span)) - 1) & ~isNull) | (nullId & isNull);
    if (id < lowest) break;
    store<i32>(ids + 4 * from, id);
  }
  return from;
}

/** The input is signed integers of `width` bytes. Gives `to` or, if it `stops`, the first row whose key is absent. */
export function findDirect(
  index: usize, first: f64, span: u32, nullId: i32,
  input: usize, width: usize, validity: usize, from: usize, to: usize, ids: usize, stops: bool,
): usize {
  const base = <i64>first, lowest = stops ? 0 : -1;
  if (width == 8) return findEach<i64>(index, base, span, nullId, input, validity, from, to, ids, lowest);
  if (width == 4) return findEach<i32>(index, base, span, nullId, input, validity, from, to, ids, lowest);
  if (width == 2) return findEach<i16>(index, base, span, nullId, input, validity, from, to, ids, lowest);
  return findEach<i8>(index, base, span, nullId, input, validity, from, to, ids, lowest);
}

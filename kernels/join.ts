// From the ids of keys to pairs of rows. Ids and rows are 32 bits wide, and the id -1 stands for no key.
// The build rows of id `i` are those in `rows` from `starts[i]` to `ends[i]`.
import { get, put } from "./lib/words";

export function dropNulls(ids: usize, validity: usize, count: u32): void {
  for (let first: u32 = 0; first < count; first += 32)
    for (let nulls = ~get(validity, first >> 5); nulls != 0; nulls &= nulls - 1)
      if (first + ctz(nulls) < count) put(ids, first + ctz(nulls), -1);
}

/** Lists the rows that have an id or, if `flip` is 1, have none. Gives how many they are. */
export function listFound(ids: usize, count: u32, flip: u32, out: usize): u32 {
  let listed: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    put(out, listed, row);
    listed += (~get(ids, row) >> 31) ^ flip;
  }
  return listed;
}

export function listFlagged(flags: usize, count: u32, wanted: u32, out: usize): u32 {
  let listed: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    put(out, listed, row);
    listed += <u32>(load<u8>(flags + row) == wanted);
  }
  return listed;
}

/** A flag that is set is not written again, so that threads can share its cache line. */
export function setFlags(rows: usize, count: u32, flags: usize): void {
  for (let i: u32 = 0; i < count; i++) if (!load<u8>(flags + get(rows, i))) store<u8>(flags + get(rows, i), 1);
}

/** Drops each id that has been seen, and notes the others. */
export function dropSeen(ids: usize, count: u32, seen: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const id = get(ids, row);
    if (<i32>id < 0) continue;
    if (load<u8>(seen + id)) put(ids, row, -1);
    else store<u8>(seen + id, 1);
  }
}

/** Whether each row's id is its own position. */
export function isIdentity(ids: usize, count: u32): i32 {
  for (let row: u32 = 0; row < count; row++) if (get(ids, row) != row) return 0;
  return 1;
}

export function countIds(ids: usize, from: u32, to: u32, counts: usize): void {
  for (let row = from; row < to; row++) {
    const id = get(ids, row);
    if (<i32>id >= 0) put(counts, id, get(counts, id) + 1);
  }
}

/** Replaces each count with the sum of those before it, and gives the sum of all. */
export function sumCounts(counts: usize, count: u32): u32 {
  let sum: u32 = 0;
  for (let id: u32 = 0; id < count; id++) {
    const own = get(counts, id);
    put(counts, id, sum);
    sum += own;
  }
  return sum;
}

/** Puts each row at the next place of its id. */
export function placeRows(ids: usize, from: u32, to: u32, places: usize, rows: usize): void {
  for (let row = from; row < to; row++) {
    const id = get(ids, row);
    if (<i32>id < 0) continue;
    const place = get(places, id);
    put(rows, place, row);
    put(places, id, place + 1);
  }
}

/**
 * Writes at most `limit` pairs, of each id's first `most` rows, and gives how many. `cursor` holds
 * the probe row and the rank of the next pair.
 */
export function listPairs(
  ids: usize, count: u32, starts: usize, ends: usize, rows: usize, most: u32,
  cursor: usize, limit: u32, probe: usize, build: usize,
): u32 {
  let listed: u32 = 0;
  for (let row = get(cursor, 0), rank = get(cursor, 1); row < count; row++, rank = 0) {
    const id = get(ids, row);
    if (<i32>id < 0) continue;
    const start = get(starts, id);
    const last = min(get(ends, id) - start, most);
    const taken = min(last - rank, limit - listed);
    for (let i: u32 = 0; i < taken; i += 4) {
      v128.store(probe + (<usize>(listed + i) << 2), i32x4.splat(row));
      v128.store(build + (<usize>(listed + i) << 2), v128.load(rows + (<usize>(start + rank + i) << 2)));
    }
    listed += taken;
    if (rank + taken < last) {
      put(cursor, 0, row);
      put(cursor, 1, rank + taken);
      return listed;
    }
  }
  put(cursor, 0, count);
  return listed;
}

/** Copies pairs, and adds one with the build row `padding` for each probe row from `next` to `end` that has none. */
export function padPairs(
  probe: usize, build: usize, count: u32, next: u32, end: u32, padding: u32, probeOut: usize, buildOut: usize,
): u32 {
  let listed: u32 = 0;
  for (let i: u32 = 0; ; i++, listed++) {
    const row = i < count ? get(probe, i) : end;
    for (; next < row; next++, listed++) {
      put(probeOut, listed, next);
      put(buildOut, listed, padding);
    }
    if (i == count) break;
    put(probeOut, listed, row);
    put(buildOut, listed, get(build, i));
    next = row + 1;
  }
  return listed;
}

/** Writes where each id's run starts and ends, from the `places` at which all the runs start. That of -1 is empty. */
export function findRuns(ids: usize, count: u32, places: usize, starts: usize, ends: usize): void {
  for (let row: u32 = 0; row < count; row++) {
    const id = get(ids, row);
    put(starts, row, <i32>id < 0 ? 0 : get(places, id));
    put(ends, row, <i32>id < 0 ? 0 : get(places, id + 1));
  }
}

/** Gives each run its own position as an id, unless it is empty. */
export function numberRuns(starts: usize, ends: usize, count: u32, ids: usize): void {
  for (let row: u32 = 0; row < count; row++) put(ids, row, select<u32>(row, -1, get(starts, row) < get(ends, row)));
}

/** Writes whether each row has an id, both as a byte and as a bit. */
export function flagFound(ids: usize, count: u32, flags: usize, bits: usize): void {
  for (let row: u32 = 0; row < count; row += 16, ids += 64) {
    const low = i16x8.narrow_i32x4_s(v128.load(ids), v128.load(ids, 16));
    const high = i16x8.narrow_i32x4_s(v128.load(ids, 32), v128.load(ids, 48));
    const found = i8x16.ge_s(i8x16.narrow_i16x8_s(low, high), i8x16.splat(0));
    v128.store(flags + row, i8x16.neg(found));
    store<u16>(bits + (row >> 3), <u16>i8x16.bitmask(found));
  }
}

/** How many pairs `listPairs` would list. */
export function countPairs(ids: usize, count: u32, starts: usize, ends: usize, most: u32): f64 {
  let pairs: u64 = 0;
  for (let row: u32 = 0; row < count; row++) {
    const id = get(ids, row), known = id & ~(<i32>id >> 31);
    pairs += select<u32>(min(get(ends, known) - get(starts, known), most), 0, <i32>id >= 0);
  }
  return <f64>pairs;
}

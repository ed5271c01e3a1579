// A stable radix sort, most significant bits first: by the first digit of the keys, then each run of ties by the next.
import { compareRows, digitOf, isLastDigit, keyAt, prefixOf, writePrefixes } from "./lib/sort-keys";

/** Up to this many rows, insertion beats counting. */
const FEW: u32 = 24;
const MAX_BITS: u32 = 11;

/** A row and its digit. */
const ENTRY: u32 = 12;

/** Rows that tie on all before one digit of one key, and are yet to be sorted. */
@unmanaged class Run {
  start: u32;
  end: u32;
  key: u32;
  depth: u32;
}

@inline function setEntry(at: usize, digit: u64, row: u32): void {
  store<u64>(at, digit);
  store<u32>(at, row, 8);
}

@inline function copyEntries(from: usize, to: usize, end: usize): void {
  for (; to < end; from += ENTRY, to += ENTRY) setEntry(to, load<u64>(from), load<u32>(from, 8));
}

/** Fills the entries from `first` to `end` with those at `from`, in order. The two places may be the same. */
@inline function insertEntries(from: usize, first: usize, end: usize): void {
  for (let next = first; next < end; next += ENTRY, from += ENTRY) {
    const digit = load<u64>(from);
    const row = load<u32>(from, 8);
    let at = next;
    for (; at > first && load<u64>(at - ENTRY) > digit; at -= ENTRY)
      setEntry(at, load<u64>(at - ENTRY), load<u32>(at - ENTRY, 8));
    setEntry(at, digit, row);
  }
}

/** Buckets go by the top bits of the distance from the least digit. Those from `unwanted` on may stay unsorted. */
function sortEntries(first: usize, end: usize, spare: usize, counts: usize, unwanted: usize): void {
  let least = load<u64>(first);
  let most = least;
  let descents = 0;
  for (let at = first + ENTRY; at < end; at += ENTRY) {
    const digit = load<u64>(at);
    descents |= <i32>(digit < most);
    least = min(least, digit);
    most = max(most, digit);
  }
  if (!descents) return;
  const span = <u32>(64 - clz(most - least));
  const shift = <u64>(span - min(span, min(MAX_BITS, 32 - clz<u32>(<u32>(end - first) / ENTRY))));
  const countsEnd = counts + (<usize>((most - least) >> shift) + 1) * 4;
  for (let count = counts; count < countsEnd; count += 16) v128.store(count, i32x4.splat(0));
  for (let at = first; at < end; at += ENTRY) {
    const count = counts + (<usize>((load<u64>(at) - least) >> shift) << 2);
    store<u32>(count, load<u32>(count) + ENTRY);
  }
  for (let count = counts, total: u32 = 0; count < countsEnd; count += 4) {
    const size = load<u32>(count);
    store<u32>(count, total);
    total += size;
  }
  for (let at = first; at < end; at += ENTRY) {
    const digit = load<u64>(at);
    const count = counts + (<usize>((digit - least) >> shift) << 2);
    const place = load<u32>(count);
    store<u32>(count, place + ENTRY);
    setEntry(spare + place, digit, load<u32>(at, 8));
  }
  // One pass of insertion serves all the small buckets between two large ones.
  let done: usize = 0;
  for (let count = counts, start: usize = 0; count < countsEnd && shift > 0; start = load<u32>(count), count += 4) {
    const stop = <usize>load<u32>(count);
    if (stop - start <= FEW * ENTRY) continue;
    insertEntries(spare + done, first + done, first + start);
    copyEntries(spare + start, first + start, first + stop);
    if (first + start < unwanted) sortEntries(first + start, first + stop, spare + start, countsEnd, unwanted);
    done = stop;
  }
  insertEntries(spare + done, first + done, end);
}

/**
 * Sorts runs off the stack until about `work` rows are done, and gives how many runs are left. Only the first `wanted`
 * of `rows` are sure to end in order. Where a row differs from the one before, `breaks` gets 2 if it does so in the
 * first `partitionKeys` keys, and otherwise 1.
 */
export function sortRuns(
  keys: usize, keyCount: u32, partitionKeys: u32, rows: usize, breaks: usize, wanted: u32,
  entries: usize, spare: usize, counts: usize, stack: usize, runs: u32, work: i32
): u32 {
  while (runs > 0 && work > 0) {
    const run = changetype<Run>(stack + --runs * offsetof<Run>());
    const start = run.start, end = run.end, index = run.key;
    const key = keyAt(keys, index);
    const depth = max<u32>(run.depth, key.validity ? 0 : 1);
    const last = entries + (end - start) * ENTRY;
    work -= end - start;
    for (let at = entries, place = rows + (start << 2); at < last; at += ENTRY, place += 4) {
      const row = load<u32>(place);
      setEntry(at, digitOf(key, row, depth), row);
    }
    if (end - start <= FEW) insertEntries(entries, entries, last);
    else sortEntries(entries, last, spare, counts, entries + (min(wanted, end) - start) * ENTRY);
    for (let from = start, to = start, at = entries; from < min(end, wanted); from = to) {
      const digit = load<u64>(at);
      do {
        store<u32>(rows + (to++ << 2), load<u32>(at, 8));
        at += ENTRY;
      } while (at < last && load<u64>(at) == digit);
      if (from > start) store<u8>(breaks + from, index < partitionKeys ? 2 : 1);
      if (to - from == 1) continue;
      const isLast = isLastDigit(key, depth, digit);
      if (isLast && index + 1 == keyCount) continue;
      const ties = changetype<Run>(stack + runs++ * offsetof<Run>());
      ties.start = from;
      ties.end = to;
      ties.key = isLast ? index + 1 : index;
      ties.depth = isLast ? 0 : depth + 1;
    }
  }
  return runs;
}

export function keyPrefix(keys: usize, row: u32): u64 {
  return prefixOf(keyAt(keys, 0), row);
}

/** Writes the prefix of the first key in each row. */
export function keyPrefixes(keys: usize, count: u32, out: usize): void {
  writePrefixes(keyAt(keys, 0), count, out);
}

/** Lists the rows whose prefix is at most `threshold`, and which come before row `bound` of `boundKeys` if given. */
export function rowsBefore(
  keys: usize, keyCount: u32, prefixes: usize, count: u32, threshold: u64, boundKeys: usize, bound: u32, out: usize
): u32 {
  const boundPrefix = boundKeys ? prefixOf(keyAt(boundKeys, 0), bound) : <u64>-1;
  const most = min(threshold, boundPrefix);
  let found: u32 = 0;
  for (let row: u32 = 0; row < count; row++) {
    while (row < count && load<u64>(prefixes + 8 * row) > most) row++;
    if (row == count) break;
    const isTied = load<u64>(prefixes + 8 * row) == boundPrefix && boundKeys != 0;
    if (!isTied || compareRows(keys, row, boundKeys, bound, keyCount) < 0) store<u32>(out + 4 * found++, row);
  }
  return found;
}

/**
 * Arranges rows by the range between splitters that each falls in, and otherwise keeps their order. A row that ties
 * with a splitter comes after it from that splitter's `firstTies` on. It writes the rows in their new order, each
 * row's place in that order, and where each range ends. `ends` starts out as zeros.
 */
export function splitRows(
  keys: usize, keyCount: u32, count: u32, splitters: usize, splitterCount: u32, firstTies: usize, prefixes: usize,
  rows: usize, places: usize, ends: usize
): void {
  for (let i: u32 = 0; i < splitterCount; i++) store<u64>(prefixes + (i << 3), keyPrefix(splitters, i));
  for (let row: u32 = 0; row < count; row++) {
    const prefix = prefixOf(keyAt(keys, 0), row);
    let range: u32 = 0;
    for (let size = splitterCount + 1; size > 1; size -= size >> 1) {
      const splitter = range + (size >> 1) - 1;
      const other = load<u64>(prefixes + (splitter << 3));
      let isAfter = <u32>(prefix > other);
      if (prefix == other) {
        const order = compareRows(keys, row, splitters, splitter, keyCount);
        isAfter = <u32>(order == 0 ? row >= load<u32>(firstTies + (splitter << 2)) : order > 0);
      }
      range += (size >> 1) & -isAfter;
    }
    const end = ends + (range << 2);
    store<u32>(places + (row << 2), end);
    store<u32>(end, load<u32>(end) + 1);
  }
  for (let end = ends, total: u32 = 0; end <= ends + (splitterCount << 2); end += 4) {
    const size = load<u32>(end);
    store<u32>(end, total);
    total += size;
  }
  for (let row: u32 = 0; row < count; row++) {
    const end = load<u32>(places + (row << 2));
    const place = load<u32>(end);
    store<u32>(end, place + 1);
    store<u32>(places + (row << 2), place);
    store<u32>(rows + (place << 2), row);
  }
}

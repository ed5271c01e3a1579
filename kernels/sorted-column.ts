// A column's values in order, and binary searches among them. An entry is 16 bytes: a signed 64-bit prefix that orders
// as its value does, a group, and a row. Values whose prefixes tie are compared in full, if they are wider than that.

// The forms of values, as `sorted-column.ts` of the runtime numbers them.
const INT8 = 0, INT16 = 1, INT32 = 2, INT64 = 3, UINT64 = 4, FLOAT32 = 5, FLOAT64 = 6, INT128 = 7;

/** -0 is 0, and every NaN is the same and above all numbers. */
@inline function prefixOfFloat(value: f64): i64 {
  if (value != value) return i64.MAX_VALUE;
  const bits = reinterpret<i64>(value);
  return bits < 0 ? i64.MIN_VALUE - bits : bits;
}

/** `offsets` is only for strings, whose bytes are `values`. */
@inline function prefixOf(form: i32, values: usize, offsets: usize, row: usize): i64 {
  if (form == INT64) return load<i64>(values + (row << 3));
  if (form == INT32) return load<i32>(values + (row << 2));
  if (form == FLOAT64) return prefixOfFloat(load<f64>(values + (row << 3)));
  if (form == FLOAT32) return prefixOfFloat(load<f32>(values + (row << 2)));
  if (form == INT16) return load<i16>(values + (row << 1));
  if (form == INT8) return load<i8>(values + row);
  if (form == UINT64) return load<i64>(values + (row << 3)) ^ i64.MIN_VALUE;
  if (form == INT128) {
    const low = load<i64>(values + (row << 4));
    const high = load<i64>(values + (row << 4), 8);
    return high == low >> 63 ? low : high < 0 ? i64.MIN_VALUE : i64.MAX_VALUE;
  }
  const start = load<u32>(offsets + (row << 2));
  const size = load<u32>(offsets + (row << 2), 4) - start;
  const bytes = load<u64>(values + start);
  return <i64>bswap<u64>(size < 8 ? bytes & ((<u64>1 << (size << 3)) - 1) : bytes) ^ i64.MIN_VALUE;
}

/** Negative, zero or positive, for two values of 128 bits or two strings. */
function compareInFull(form: i32, a: usize, aOffsets: usize, aRow: usize, b: usize, bOffsets: usize, bRow: usize): i32 {
  if (form == INT128) {
    const aHigh = load<i64>(a + (aRow << 4), 8), bHigh = load<i64>(b + (bRow << 4), 8);
    if (aHigh != bHigh) return aHigh < bHigh ? -1 : 1;
    const aLow = load<u64>(a + (aRow << 4)), bLow = load<u64>(b + (bRow << 4));
    return <i32>(aLow > bLow) - <i32>(aLow < bLow);
  }
  const aStart = load<i32>(aOffsets + (aRow << 2)), aSize = load<i32>(aOffsets + (aRow << 2), 4) - aStart;
  const bStart = load<i32>(bOffsets + (bRow << 2)), bSize = load<i32>(bOffsets + (bRow << 2), 4) - bStart;
  const size = min(aSize, bSize);
  let i = 0;
  while (i + 16 <= size && !v128.any_true(v128.xor(v128.load(a + aStart + i), v128.load(b + bStart + i)))) i += 16;
  for (; i < size; i++) {
    const difference = <i32>load<u8>(a + aStart + i) - <i32>load<u8>(b + bStart + i);
    if (difference != 0) return difference;
  }
  return aSize - bSize;
}

/** Writes an entry at `out` for each row from `from` to `to` whose group is not -1, and gives how many. */
export function writeEntries(
  form: i32, values: usize, offsets: usize, groups: usize, from: usize, to: usize, out: usize,
): i32 {
  let count = 0;
  for (let row = from; row < to; row++) {
    const group = load<i32>(groups + (row << 2));
    if (group < 0) continue;
    store<i64>(out, prefixOf(form, values, offsets, row));
    store<i32>(out, group, 8);
    store<u32>(out, row, 12);
    out += 16;
    count++;
  }
  return count;
}

@inline function precedes(form: i32, values: usize, offsets: usize, a: usize, b: usize): bool {
  if (load<i32>(a, 8) != load<i32>(b, 8)) return load<i32>(a, 8) < load<i32>(b, 8);
  if (form < INT128 || load<i64>(a) != load<i64>(b)) return load<i64>(a) < load<i64>(b);
  return compareInFull(form, values, offsets, load<u32>(a, 12), values, offsets, load<u32>(b, 12)) < 0;
}

/** Merges each two sorted runs of `run` entries, of those from `from` to `to`, into the same places of `out`. */
export function mergeRuns(
  form: i32, values: usize, offsets: usize, entries: usize, from: usize, to: usize, run: usize, out: usize,
): void {
  out += from << 4;
  for (let start = from; start < to; start += 2 * run) {
    const middle = entries + (min(start + run, to) << 4);
    const end = entries + (min(start + 2 * run, to) << 4);
    let a = entries + (start << 4), b = middle;
    for (; a < middle && b < end; out += 16) {
      const step = <usize>precedes(form, values, offsets, b, a) << 4;
      v128.store(out, v128.load(select<usize>(b, a, step != 0)));
      b += step;
      a += 16 - step;
    }
    for (; a < middle; a += 16, out += 16) v128.store(out, v128.load(a));
    for (; b < end; b += 16, out += 16) v128.store(out, v128.load(b));
  }
}

/**
 * For each probe value, finds the first entry from `starts[row]` to `ends[row]` that is greater or, unless
 * `skipsEqual`, equal. It writes that place to `out`, which may be either of the two. All the searches take each step
 * together, so that none waits for its loads. Each has 16 bytes in `searches`: its prefix, and the start and size of
 * what is left.
 */
export function search(
  form: i32, values: usize, offsets: usize, entries: usize, probes: usize, probeOffsets: usize, count: usize,
  skipsEqual: i32, starts: usize, ends: usize, searches: usize, out: usize,
): void {
  let sizes: u32 = 0;
  for (let row: usize = 0, at = searches; row < count; row++, at += 16) {
    const start = load<u32>(starts + (row << 2));
    const size = load<u32>(ends + (row << 2)) - start;
    store<i64>(at, prefixOf(form, probes, probeOffsets, row));
    store<u32>(at, start, 8);
    store<u32>(at, size, 12);
    sizes |= size;
  }
  for (; sizes != 0; sizes >>= 1) {
    for (let row: usize = 0, at = searches; row < count; row++, at += 16) {
      const prefix = load<i64>(at), start = load<u32>(at, 8), size = load<u32>(at, 12);
      if (size == 0) continue;
      const half = size >> 1;
      const entry = entries + ((start + half) << 4);
      let order = <i32>(load<i64>(entry) > prefix) - <i32>(load<i64>(entry) < prefix);
      if (form >= INT128 && order == 0)
        order = compareInFull(form, values, offsets, load<u32>(entry, 12), probes, probeOffsets, row);
      store<u32>(at, start + ((size - half) & -<u32>(order < skipsEqual)), 8);
      store<u32>(at, half, 12);
    }
  }
  for (let row: usize = 0; row < count; row++) store<u32>(out + (row << 2), load<u32>(searches + (row << 4), 8));
}

// Counts, sums and moments. Row i belongs to the group `ids[i]`, whose state is a cell that starts out as zeros.

@inline function cellOf(cells: usize, bytes: usize, ids: usize, row: usize): usize {
  return cells + bytes * load<u32>(ids + 4 * row);
}

@inline function increase<T>(at: usize, amount: T, offset: usize = 0): void {
  store<T>(at + offset, load<T>(at + offset) + amount);
}

/** The rows that are summed apart where groups are few, so that no row waits for the store of the one before. */
const LANES: usize = 4;

/** Each lane has cells of its own, unless `laneBytes` is 0. */
export function countRows(cells: usize, laneBytes: usize, ids: usize, count: usize): void {
  let row: usize = 0;
  for (; row + LANES <= count; row += LANES) {
    increase<i64>(cellOf(cells, 8, ids, row), 1);
    increase<i64>(cellOf(cells + laneBytes, 8, ids + 4, row), 1);
    increase<i64>(cellOf(cells + 2 * laneBytes, 8, ids + 8, row), 1);
    increase<i64>(cellOf(cells + 3 * laneBytes, 8, ids + 12, row), 1);
  }
  for (; row < count; row++) increase<i64>(cellOf(cells, 8, ids, row), 1);
}

export function mergeCounts(cells: usize, ids: usize, states: usize, count: usize): void {
  for (let row: usize = 0; row < count; row++) increase<i64>(cellOf(cells, 8, ids, row), load<i64>(states + 8 * row));
}

// The cell of an exact sum is a count, `low` of 64 bits and `upper` of 128, both signed. The total is
// low + upper * 2^64, so most sums never touch `upper`, and no partial sum can overflow.
const EXACT: usize = 32;

@inline function addUpper(cell: usize, low: i64, high: i64): void {
  const sum = load<u64>(cell, 16) + <u64>low;
  store<u64>(cell, sum, 16);
  increase<i64>(cell, high + <i64>(sum < <u64>low), 24);
}

/** The new `low` of a cell. */
@inline function plus(cell: usize, low: i64, value: i64): i64 {
  const sum = low + value;
  if (((low ^ sum) & (value ^ sum)) < 0) addUpper(cell, (value >> 63) | 1, value >> 63);
  return sum;
}

@inline function plusRow<T>(cell: usize, low: i64, values: usize, row: usize): i64 {
  const at = values + row * sizeof<T>();
  if (isVector<T>()) {
    const value = load<i64>(at);
    const high = load<i64>(at, 8);
    if (high != value >> 63) {
      addUpper(cell, high, high >> 63);
      addUpper(cell, value >>> 63, 0);
    }
    return plus(cell, low, value);
  } else {
    const value = <i64>load<T>(at);
    if (!isSigned<T>() && value < 0) addUpper(cell, 1, 0);
    return plus(cell, low, value);
  }
}

@inline function addRow<T>(cells: usize, ids: usize, values: usize, row: usize): void {
  const cell = cellOf(cells, EXACT, ids, row);
  store<i64>(cell, load<i64>(cell) + 1);
  store<i64>(cell, plusRow<T>(cell, load<i64>(cell, 8), values, row), 8);
}

/** No sum of this many values overflows a word, if none is further from 0 than SMALL. */
const BLOCK_ROWS: usize = 1024;
const SMALL: i64 = 1 << 52;

/** What `sumSmall` found. */
let blockSum: i64 = 0;

/** Sums a block of signed values with no check for each. False if one is not small. */
@inline function sumSmall<T>(values: usize): bool {
  let sums = i64x2.splat(0), seen = sums;
  for (const end = values + BLOCK_ROWS * sizeof<T>(); values < end; values += 32) {
    let a = v128.load(values), b = v128.load(values, 16);
    if (sizeof<T>() <= 4) {
      if (sizeof<T>() == 1) a = i16x8.extadd_pairwise_i8x16_s(a), b = i16x8.extadd_pairwise_i8x16_s(b);
      if (sizeof<T>() <= 2) a = i32x4.extadd_pairwise_i16x8_s(a), b = i32x4.extadd_pairwise_i16x8_s(b);
      a = i64x2.add(i64x2.extend_low_i32x4_s(a), i64x2.extend_high_i32x4_s(a));
      b = i64x2.add(i64x2.extend_low_i32x4_s(b), i64x2.extend_high_i32x4_s(b));
    } else if (sizeof<T>() == 16) {
      const highs = i64x2.shuffle(a, b, 1, 3);
      a = i64x2.shuffle(a, b, 0, 2), b = i64x2.splat(0);
      const isWide = i64x2.ne(highs, i64x2.lt_s(a, b));
      seen = v128.or(seen, v128.or(isWide, i64x2.add(a, i64x2.splat(SMALL))));
    } else seen = v128.or(seen, v128.or(i64x2.add(a, i64x2.splat(SMALL)), i64x2.add(b, i64x2.splat(SMALL))));
    sums = i64x2.add(sums, i64x2.add(a, b));
  }
  blockSum = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1);
  return <u64>(i64x2.extract_lane(seen, 0) | i64x2.extract_lane(seen, 1)) < <u64>(2 * SMALL);
}

@inline function sumEach<T>(cells: usize, laneBytes: usize, ids: usize, values: usize, count: usize): void {
  if (ids == 0) {
    let low = load<i64>(cells, 8);
    let row: usize = 0;
    if (isVector<T>() || isSigned<T>())
      for (; row + BLOCK_ROWS <= count && sumSmall<T>(values + row * sizeof<T>()); row += BLOCK_ROWS)
        low = plus(cells, low, blockSum);
    for (; row < count; row++) low = plusRow<T>(cells, low, values, row);
    store<i64>(cells, low, 8);
    increase<i64>(cells, count);
    return;
  }
  let row: usize = 0;
  for (; row + LANES <= count; row += LANES) {
    addRow<T>(cells, ids, values, row);
    addRow<T>(cells + laneBytes, ids, values, row + 1);
    addRow<T>(cells + 2 * laneBytes, ids, values, row + 2);
    addRow<T>(cells + 3 * laneBytes, ids, values, row + 3);
  }
  for (; row < count; row++) addRow<T>(cells, ids, values, row);
}

/** With no `ids`, all rows are of the first group. Each lane has cells of its own, unless `laneBytes` is 0. */
export function sumExactly(
  cells: usize, laneBytes: usize, ids: usize, values: usize, width: usize, signed: bool, count: usize,
): void {
  if (!signed) sumEach<u64>(cells, laneBytes, ids, values, count);
  else if (width == 8) sumEach<i64>(cells, laneBytes, ids, values, count);
  else if (width == 16) sumEach<v128>(cells, laneBytes, ids, values, count);
  else if (width == 4) sumEach<i32>(cells, laneBytes, ids, values, count);
  else if (width == 2) sumEach<i16>(cells, laneBytes, ids, values, count);
  else sumEach<i8>(cells, laneBytes, ids, values, count);
}

export function mergeExactSums(cells: usize, ids: usize, states: usize, count: usize): void {
  for (let row: usize = 0; row < count; row++, states += EXACT) {
    const cell = cellOf(cells, EXACT, ids, row);
    increase<i64>(cell, load<i64>(states));
    store<i64>(cell, plus(cell, load<i64>(cell, 8), load<i64>(states, 8)), 8);
    if (v128.any_true(v128.load(states, 16))) addUpper(cell, load<i64>(states, 16), load<i64>(states, 24));
  }
}

// These write the results of the cells from `from` on, and give the first that is too large for them, or `count`.

@inline function storeInteger(out: usize, width: usize, row: usize, low: i64, high: i64): void {
  store<i64>(out + row * width, low);
  if (width == 16) store<i64>(out + row * width, high, 8);
}

@inline function isWithin(value: i64, most: i64): bool {
  return value <= most && value >= -most;
}

/** `most` bounds a total of one word, and `mostUpper` the `upper` of a longer one. */
export function exactSums(
  cells: usize, from: usize, count: usize, most: i64, mostUpper: i64, out: usize, width: usize,
): usize {
  for (; from < count; from++) {
    const cell = cells + EXACT * from;
    const low = load<i64>(cell, 8);
    const upper = load<i64>(cell, 16);
    if (load<i64>(cell, 24) != upper >> 63 || !(upper == 0 ? isWithin(low, most) : isWithin(upper, mostUpper))) break;
    storeInteger(out, width, from, low, upper + (low >> 63));
  }
  return from;
}

/** A total is multiplied by `factor`, and the quotient rounded half away from zero. With no factor it is a double. */
export function exactAverages(
  cells: usize, from: usize, count: usize, most: i64, factor: i64, out: usize, width: usize,
): usize {
  const mostTotal = factor == 0 ? i64.MAX_VALUE : i64.MAX_VALUE / 2 / factor;
  for (; from < count; from++) {
    const cell = cells + EXACT * from;
    const rows = max(load<i64>(cell), 1);
    const total = load<i64>(cell, 8);
    if (v128.any_true(v128.load(cell, 16)) || !isWithin(total, mostTotal)) break;
    if (factor == 0) {
      store<f64>(out + 8 * from, <f64>total / <f64>rows);
      continue;
    }
    const size = (abs(total) * factor + (rows >> 1)) / rows;
    if (size > most) break;
    const average = total < 0 ? -size : size;
    storeInteger(out, width, from, average, average >> 63);
  }
  return from;
}

// The cell of a sum of floats is a count and the sum, both doubles.

@inline function addPair(cell: usize, pair: v128): void {
  v128.store(cell, f64x2.add(v128.load(cell), pair));
}

export function sumFloats(cells: usize, ids: usize, values: usize, width: usize, count: usize): void {
  if (ids == 0 && width == 8) {
    let sum = load<f64>(cells, 8);
    for (let row: usize = 0; row < count; row++) sum += load<f64>(values + 8 * row);
    store<f64>(cells, sum, 8);
    increase<f64>(cells, <f64>count);
    return;
  }
  for (let row: usize = 0; row < count; row++) {
    const value = width == 8 ? load<f64>(values + 8 * row) : <f64>load<f32>(values + 4 * row);
    addPair(ids == 0 ? cells : cellOf(cells, 16, ids, row), f64x2.replace_lane(f64x2.splat(1), 1, value));
  }
}

export function mergeFloatSums(cells: usize, ids: usize, states: usize, count: usize): void {
  for (let row: usize = 0; row < count; row++) addPair(cellOf(cells, 16, ids, row), v128.load(states + 16 * row));
}

// The cell of a variance is three doubles: a count, a mean, and the sum of the squared distances from that mean.

/** Welford's method, which loses no precision to a large mean. */
export function addMoments(cells: usize, ids: usize, values: usize, count: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const cell = cellOf(cells, 24, ids, row);
    increase<f64>(cell, 1);
    const distance = load<f64>(values + 8 * row) - load<f64>(cell, 8);
    const step = distance / load<f64>(cell);
    increase<f64>(cell, step, 8);
    increase<f64>(cell, distance * (distance - step), 16);
  }
}

/**
 * Writes the cell of some values, in two passes that divide nothing. They are taken less the first, so that a large
 * mean costs no precision. False if the result is not finite.
 */
export function momentsOf(values: usize, count: usize, cell: usize): bool {
  const end = values + 8 * count, pairsEnd = end - 8 * (count & 1), origin = v128.load64_splat(values);
  const odd = count & 1 ? load<f64>(pairsEnd) - load<f64>(values) : 0;
  let sums = f64x2.splat(0), squares = sums;
  for (let at = values; at < pairsEnd; at += 16) sums = f64x2.add(sums, f64x2.sub(v128.load(at), origin));
  const mean = (f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1) + odd) / <f64>count;
  for (let at = values; at < pairsEnd; at += 16) {
    const distances = f64x2.sub(f64x2.sub(v128.load(at), origin), f64x2.splat(mean));
    squares = f64x2.add(squares, f64x2.mul(distances, distances));
  }
  const rest = count & 1 ? (odd - mean) * (odd - mean) : 0;
  store<f64>(cell, <f64>count);
  store<f64>(cell, load<f64>(values) + mean, 8);
  store<f64>(cell, f64x2.extract_lane(squares, 0) + f64x2.extract_lane(squares, 1) + rest, 16);
  return isFinite(load<f64>(cell, 16));
}

/** Chan's formula for the moments of two sets of values together. */
export function mergeMoments(cells: usize, ids: usize, states: usize, count: usize): void {
  for (let row: usize = 0; row < count; row++, states += 24) {
    const cell = cellOf(cells, 24, ids, row);
    const ours = load<f64>(cell);
    const theirs = load<f64>(states);
    if (theirs == 0) continue;
    const distance = load<f64>(states, 8) - load<f64>(cell, 8);
    const share = theirs / (ours + theirs);
    store<f64>(cell, ours + theirs);
    increase<f64>(cell, distance * share, 8);
    increase<f64>(cell, load<f64>(states, 16) + (ours == 0 ? 0 : distance * distance * ours * share), 16);
  }
}

/** The validity in which a group is null if its cell starts with a word of zeros. Gives whether any is. */
export function validWhereCounted(cells: usize, bytes: usize, count: usize, out: usize): bool {
  let valid: usize = 0;
  for (let start: usize = 0; start < count; start += 32, out += 4) {
    let word: u32 = 0;
    for (let i: u32 = 0, size = <u32>min(32, count - start); i < size; i++, cells += bytes)
      word |= <u32>(load<u64>(cells) != 0) << i;
    store<u32>(out, word);
    valid += popcnt(word);
  }
  return valid < count;
}

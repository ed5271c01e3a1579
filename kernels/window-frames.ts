// Aggregates of each row's frame. Position p of the window's order holds row `rows[p]`, and its frame is the positions
// from `from[p]` up to `to[p]`. Values and results go by row. Sums and moments are left in the cells of sums.ts.
import { compareRows, isPresent, keyAt } from "./lib/sort-keys";

@inline function item(array: usize, index: u32): u32 {
  return load<u32>(array + (index << 2));
}

@inline function changeSum<T>(total: usize, values: usize, validity: usize, row: u32, isLeaving: bool): void {
  if (!isPresent(validity, row)) return;
  const at = values + row * sizeof<T>();
  let low: u64, middle: u64, high: u64;
  if (isVector<T>()) {
    low = load<u64>(at);
    middle = load<u64>(at, 8);
  } else {
    low = <u64><i64>load<T>(at);
    middle = isSigned<T>() ? <i64>low >> 63 : 0;
  }
  high = <i64>middle >> 63;
  // Subtracting is adding the complement, and one.
  const flip: u64 = isLeaving ? -1 : 0;
  const carry = addWord(total + 16, middle ^ flip, addWord(total + 8, low ^ flip, flip & 1));
  addWord(total + 24, high ^ flip, carry);
  store<u64>(total, load<u64>(total) + (flip | 1));
}

@inline function addWord(at: usize, word: u64, carry: u64): u64 {
  const partial = load<u64>(at) + word;
  store<u64>(at, partial + carry);
  return <u64>(partial < word) | <u64>(partial + carry < carry);
}

@inline function slideSum<T>(
  values: usize, validity: usize, rows: usize, from: usize, to: usize, count: u32, total: usize, cells: usize
): void {
  for (let position: u32 = 0, low: u32 = 0, high: u32 = 0; position < count; position++) {
    const first = item(from, position), end = item(to, position);
    while (high < end) changeSum<T>(total, values, validity, item(rows, high++), false);
    while (low > first) changeSum<T>(total, values, validity, item(rows, --low), false);
    while (high > end) changeSum<T>(total, values, validity, item(rows, --high), true);
    while (low < first) changeSum<T>(total, values, validity, item(rows, low++), true);
    const cell = cells + (item(rows, position) << 5);
    for (let at: usize = 0; at < 32; at += 8) store<u64>(cell + at, load<u64>(total + at));
    // A cell's low word is signed.
    addWord(cell + 24, 0, addWord(cell + 16, 0, load<u64>(total, 8) >> 63));
  }
}

/** `total` is a count and a sum of three words, which start out as zeros. */
export function exactSums(
  values: usize, width: u32, hasSign: bool, validity: usize, rows: usize, from: usize, to: usize, count: u32,
  total: usize, cells: usize
): void {
  if (width == 16) slideSum<v128>(values, validity, rows, from, to, count, total, cells);
  else if (width == 4) slideSum<i32>(values, validity, rows, from, to, count, total, cells);
  else if (width == 2) slideSum<i16>(values, validity, rows, from, to, count, total, cells);
  else if (width == 1) slideSum<i8>(values, validity, rows, from, to, count, total, cells);
  else if (hasSign) slideSum<i64>(values, validity, rows, from, to, count, total, cells);
  else slideSum<u64>(values, validity, rows, from, to, count, total, cells);
}

// The aggregates that cannot take a value out again. A state is a count and then: a sum; a mean and the squared
// distances from it; or the row that comes first by a sort key.
const FLOATS = 0, DOUBLES = 1, MOMENTS = 2, FIRST = 3;
const STATE: u32 = 24;

@inline function setState(state: usize, count: f64, value: f64, squares: f64): void {
  store<f64>(state, count);
  store<f64>(state, value, 8);
  store<f64>(state, squares, 16);
}

@inline function stateOfRow(kind: i32, state: usize, values: usize, validity: usize, row: u32): void {
  let value = <f64>row;
  if (kind == FLOATS) value = load<f32>(values + (row << 2));
  else if (kind != FIRST) value = load<f64>(values + (row << 3));
  // Multiplying by 0 gives NaN for an infinity or a NaN, as the variance of one must be.
  if (isPresent(validity, row)) setState(state, 1, value + 0.0, abs(0 * value));
  else setState(state, 0, 0, 0);
}

/** The rows of `a` come before those of `b`. Moments follow Chan's formula. */
@inline function combine(kind: i32, out: usize, a: usize, b: usize, key: usize): void {
  const countA = load<f64>(a), countB = load<f64>(b), count = countA + countB;
  const valueA = load<f64>(a, 8), valueB = load<f64>(b, 8);
  const squares = load<f64>(a, 16) + load<f64>(b, 16);
  if (kind <= DOUBLES) setState(out, count, valueA + valueB, 0);
  else if (countA == 0 || countB == 0) setState(out, count, countA == 0 ? valueB : valueA, squares);
  else if (kind == FIRST)
    setState(out, count, compareRows(key, <u32>valueA, key, <u32>valueB, 1) <= 0 ? valueA : valueB, 0);
  else {
    const step = (valueB - valueA) / count;
    setState(out, count, valueA + step * countB, squares + (valueB - valueA) * step * countA * countB);
  }
}

/**
 * A frame is split at `middle`. The part after it is folded as it grows, and the part before it is read from the folds
 * of all its suffixes. Those are made anew when the frame has left them, so each row is folded about twice.
 */
@inline function slideFold(
  kind: i32, values: usize, validity: usize, rows: usize, from: usize, to: usize, count: u32, states: usize, out: usize
): void {
  const single = states, front = states + STATE, suffixes = front + STATE;
  for (let position: u32 = 0, low: u32 = 1, middle: u32 = 0, high: u32 = 0; position < count; position++) {
    const first = item(from, position), end = item(to, position);
    if (first < low || first > middle || end < high) {
      low = first;
      high = middle = first >= high ? first : end;
      setState(front, 0, 0, 0);
      setState(suffixes, 0, 0, 0);
      for (let at = middle, suffix = suffixes; at > first; suffix += STATE) {
        stateOfRow(kind, single, values, validity, item(rows, --at));
        combine(kind, suffix + STATE, single, suffix, values);
      }
    }
    while (high < end) {
      stateOfRow(kind, single, values, validity, item(rows, high++));
      combine(kind, front, front, single, values);
    }
    combine(kind, single, suffixes + (middle - first) * STATE, front, values);
    const row = item(rows, position);
    if (kind == FIRST) store<u32>(out + (row << 2), load<f64>(single) == 0 ? -1 : <u32>load<f64>(single, 8));
    else if (kind != MOMENTS) v128.store(out + (row << 4), v128.load(single));
    else setState(out + row * STATE, load<f64>(single), load<f64>(single, 8), load<f64>(single, 16));
  }
}

// `states` has room for three states more than the longest frame has rows.

export function floatSums(
  values: usize, width: u32, validity: usize, rows: usize, from: usize, to: usize, count: u32, states: usize,
  cells: usize
): void {
  if (width == 4) slideFold(FLOATS, values, validity, rows, from, to, count, states, cells);
  else slideFold(DOUBLES, values, validity, rows, from, to, count, states, cells);
}

export function moments(
  values: usize, validity: usize, rows: usize, from: usize, to: usize, count: u32, states: usize, cells: usize
): void {
  slideFold(MOMENTS, values, validity, rows, from, to, count, states, cells);
}

/** The row of each frame whose value comes first by `key`, or all ones if the frame has only nulls. */
export function firstRows(key: usize, rows: usize, from: usize, to: usize, count: u32, states: usize, out: usize): void {
  slideFold(FIRST, key, keyAt(key, 0).validity, rows, from, to, count, states, out);
}

// A k-d tree over the build rows of each group, searched by interval arithmetic. A point is a double for each
// dimension, in which NaN stands for NULL, and then its row. A box is a register for each dimension. A run of points is
// split at its middle, and the boxes of the two halves lie at a slot that follows from that place.
import {
  canBeTrue, evaluate, flagsOf, HAS_VALUE, highOf, isSurelyTrue, lowOf, MAY_BE_NULL, MAY_FAIL, REGISTER, setRegister,
} from "./lib/intervals";

/** No half has under four points, so no two middles share a slot. */
const LEAF: u32 = 8, SLOT_BITS: u32 = 2;

let dimensions: usize = 0, points: usize = 0, boxes: usize = 0;
let probeWidth: usize = 0, registers: usize = 0, steps: usize = 0, stepsEnd: usize = 0, condition: usize = 0;

export function useTree(count: usize, pointsAt: usize, boxesAt: usize): void {
  dimensions = count; points = pointsAt; boxes = boxesAt;
}

/** The registers are those of the dimensions, of the probe row's values, and of the steps. */
export function useProgram(width: usize, registersAt: usize, from: usize, to: usize, conditionAt: usize): void {
  probeWidth = width; registers = registersAt; steps = from; stepsEnd = to; condition = conditionAt;
}

@inline function pointAt(place: u32): usize { return points + ((<usize>place * (dimensions + 1)) << 3); }
@inline function rowAt(place: u32): u32 { return <u32>load<f64>(pointAt(place) + (dimensions << 3)); }
@inline function boxesAt(middle: u32): usize { return boxes + <usize>(middle >> SLOT_BITS) * 2 * dimensions * REGISTER; }

/** Writes the box of the points from `start` to `end`. */
export function enclose(start: u32, end: u32, box: usize): void {
  const stride = (dimensions + 1) << 3;
  for (let dimension: usize = 0; dimension < dimensions; dimension++, box += REGISTER) {
    let low = Infinity, high = -Infinity, nulls = 0;
    for (let at = pointAt(start) + (dimension << 3), stop = pointAt(end); at < stop; at += stride) {
      const value = load<f64>(at);
      if (value < low) low = value;
      if (value > high) high = value;
      nulls |= <i32>(value != value);
    }
    setRegister(box, low, high, (low <= high ? HAS_VALUE : 0) | nulls * MAY_BE_NULL);
  }
}

@inline function sortKeyAt(place: u32, dimension: usize): f64 {
  const value = load<f64>(pointAt(place) + (dimension << 3));
  return value == value ? value : -Infinity;
}

/** Quickselect: no point ahead of `middle` is greater than one from there on. */
function partition(first: i32, last: i32, middle: i32, dimension: usize): void {
  for (let random = <u32>last; first < last; ) {
    random = random * 1664525 + 1013904223;
    const pivot = sortKeyAt(first + <i32>((<u64>random * <u64>(last - first + 1)) >> 32), dimension);
    let i = first, j = last;
    while (i <= j) {
      while (sortKeyAt(i, dimension) < pivot) i++;
      while (sortKeyAt(j, dimension) > pivot) j--;
      if (i > j) break;
      for (let a = pointAt(i), b = pointAt(j), stop = pointAt(i + 1); a < stop; a += 8, b += 8) {
        const moved = load<u64>(a);
        store<u64>(a, load<u64>(b));
        store<u64>(b, moved);
      }
      i++; j--;
    }
    if (j < middle) first = i;
    if (middle < i) last = j;
  }
}

/** The `turn`th, going round, of the dimensions in a mask along which a box has any width. It is -1 if there is none. */
function dimensionOf(box: usize, mask: u32, turn: u32): i32 {
  for (let dimension: u32 = 0; dimension < <u32>dimensions; dimension++, box += REGISTER)
    if (flagsOf(box) == MAY_BE_NULL || (flagsOf(box) == HAS_VALUE && lowOf(box) == highOf(box))) mask &= ~(1 << dimension);
  if (mask == 0) return -1;
  for (turn %= popcnt(mask); turn > 0; turn--) mask &= mask - 1;
  return ctz(mask);
}

/** Splits a run that has that box, by one of the `preferred` dimensions if it can. With `isDeep` it splits the halves too. */
export function split(start: u32, end: u32, box: usize, preferred: u32, depth: u32, isDeep: i32): void {
  if (end - start <= LEAF) return;
  const middle = (start + end) >> 1, halves = boxesAt(middle), second = halves + dimensions * REGISTER;
  let dimension = dimensionOf(box, preferred, depth);
  if (dimension < 0) dimension = dimensionOf(box, (1 << <u32>dimensions) - 1, depth);
  if (dimension >= 0) partition(start, end - 1, middle, dimension);
  enclose(start, middle, halves);
  enclose(middle, end, second);
  if (!isDeep) return;
  split(start, middle, halves, preferred, depth + 1, isDeep);
  split(middle, end, second, preferred, depth + 1, isDeep);
}

@inline function loadValues(values: usize, count: usize, register: usize): void {
  for (const stop = values + (count << 3); values < stop; values += 8, register += REGISTER) {
    const value = load<f64>(values);
    if (value == value) setRegister(register, value, value, HAS_VALUE);
    else setRegister(register, 0, 0, MAY_BE_NULL);
  }
}

/** What a search has found so far: the end of its rows, how many boxes and points it tried, and whether a pair may fail. */
let next: usize = 0, tried: u32 = 0, mayFail = 0;

export function triedCount(): u32 { return tried; }
export function foundMayFail(): i32 { return mayFail; }

@inline function run(): void {
  evaluate(steps, stepsEnd, registers + (dimensions + probeWidth) * REGISTER);
  tried++;
}

@inline function loadBox(box: usize): void {
  for (let at: usize = 0; at < dimensions * REGISTER; at += 16) v128.store(registers + at, v128.load(box + at));
}

@inline function isRuledOut(): bool { return !canBeTrue(condition) && !(flagsOf(condition) & MAY_FAIL); }

@inline function startSearch(probe: usize, out: usize): void {
  loadValues(probe, probeWidth, registers + dimensions * REGISTER);
  next = out; tried = 0; mayFail = 0;
}

/** How many of the first `count` points a probe row rules out by one dimension, if the others may be anywhere in a box. */
export function countRuledOut(probe: usize, count: u32, dimension: usize, box: usize): u32 {
  startSearch(probe, 0);
  loadBox(box);
  let ruledOut: u32 = 0;
  for (let place: u32 = 0; place < count; place++) {
    loadValues(pointAt(place) + (dimension << 3), 1, registers + dimension * REGISTER);
    run();
    ruledOut += <u32>isRuledOut();
  }
  return ruledOut;
}

@inline function add(place: u32): void {
  store<u32>(next, rowAt(place));
  next += 4;
}

function listWithin(start: u32, end: u32, box: usize, stop: usize): void {
  if (box != 0) {
    loadBox(box);
    run();
    if (isRuledOut()) return;
  }
  if (end - start <= LEAF || (box != 0 && isSurelyTrue(condition))) {
    mayFail |= box == 0 ? 1 : flagsOf(condition) & MAY_FAIL;
    for (; start < end && next < stop; start++) add(start);
    return;
  }
  const middle = (start + end) >> 1;
  listWithin(start, middle, boxesAt(middle), stop);
  if (next < stop) listWithin(middle, end, boxesAt(middle) + dimensions * REGISTER, stop);
}

/** Writes up to `most` rows of a group on which the condition may hold or fail, and gives how many. */
export function list(probe: usize, start: u32, end: u32, most: u32, out: usize): u32 {
  startSearch(probe, out);
  listWithin(start, end, 0, out + (<usize>min(most, end - start) << 2));
  return <u32>((next - out) >> 2);
}

// The first rows go by a key and then by a rank, which is the last dimension. `leaders` has the two of each of the best
// `k` rows that surely pass, in order, or infinities.
let key: usize = 0, isDescending = 0, nullKey: f64 = 0, k: usize = 0, isDense = 0, leaders: usize = 0;

export function useOrder(keyAt: usize, descending: i32, nullsFirst: i32, count: usize, dense: i32, leadersAt: usize): void {
  key = keyAt; isDescending = descending; nullKey = nullsFirst ? -Infinity : Infinity;
  k = count; isDense = dense; leaders = leadersAt;
}

/** The earliest or the latest that the key can be. Only NULL is infinite. */
@inline function keyEnd(isLatest: bool): f64 {
  if (!(flagsOf(key) & HAS_VALUE) || (flagsOf(key) & MAY_BE_NULL && (nullKey > 0) == isLatest)) return nullKey;
  const end = isLatest == (isDescending != 0) ? lowOf(key) : highOf(key);
  return max(-f64.MAX_VALUE, min(f64.MAX_VALUE, isDescending ? -end : end));
}

@inline function follows(value: f64, rank: f64, leader: usize): bool {
  return value > load<f64>(leader) || (value == load<f64>(leader) && rank > load<f64>(leader, 8));
}

@inline function isTooLate(value: f64, rank: f64): bool { return follows(value, rank, leaders + ((k - 1) << 4)); }

/** The least rank of what was last tried. It is infinite if that is ruled out, and -1 if it may fail, which must show. */
@inline function leastRank(): f64 {
  if (isRuledOut()) return Infinity;
  return (flagsOf(condition) | flagsOf(key)) & MAY_FAIL ? -1 : lowOf(registers + (dimensions - 1) * REGISTER);
}

function tryPoint(place: u32): void {
  loadValues(pointAt(place), dimensions, registers);
  run();
  const rank = leastRank(), earliest = keyEnd(false), latest = keyEnd(true);
  if (rank == Infinity || (rank >= 0 && isTooLate(earliest, rank))) return;
  add(place);
  mayFail |= <i32>(rank < 0);
  if (rank < 0 || !isSurelyTrue(condition) || (isDense && earliest != latest) || isTooLate(latest, rank)) return;
  let at = leaders;
  while (follows(latest, rank, at)) at += 16;
  if (isDense && load<f64>(at) == latest && load<f64>(at, 8) == rank) return;
  for (let to = leaders + ((k - 1) << 4); to > at; to -= 16) v128.store(to, v128.load(to - 16));
  store<f64>(at, latest);
  store<f64>(at, rank, 8);
}

function listFirstWithin(start: u32, end: u32, earliest: f64, rank: f64): void {
  if (rank == Infinity || (rank >= 0 && isTooLate(earliest, rank))) return;
  if (end - start <= LEAF) {
    for (; start < end; start++) tryPoint(start);
    return;
  }
  const middle = (start + end) >> 1;
  loadBox(boxesAt(middle));
  run();
  const lowKey = keyEnd(false), lowRank = leastRank();
  loadBox(boxesAt(middle) + dimensions * REGISTER);
  run();
  const highKey = keyEnd(false), highRank = leastRank();
  const startsLow = lowKey < highKey || (lowKey == highKey && lowRank <= highRank);
  if (startsLow) listFirstWithin(start, middle, lowKey, lowRank);
  listFirstWithin(middle, end, highKey, highRank);
  if (!startsLow) listFirstWithin(start, middle, lowKey, lowRank);
}

/** Writes the rows of a group that may be among the first, or may fail, and gives how many. */
export function listFirst(probe: usize, start: u32, end: u32, out: usize): u32 {
  startSearch(probe, out);
  for (let i: usize = 0; i < 2 * k; i++) store<f64>(leaders + (i << 3), Infinity);
  listFirstWithin(start, end, 0, -1);
  return <u32>((next - out) >> 2);
}

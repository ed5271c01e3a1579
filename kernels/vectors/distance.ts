// The distance kernels, in AssemblyScript. `scripts/kernels.js` compiles them to WebAssembly with SIMD.
// Sums are taken in one fixed order, so a pair of vectors has one distance wherever it is computed.

const L2: i32 = 0;
const COSINE: i32 = 1;

/** WebAssembly has no prefetch, so scattered rows are touched this far ahead, and their loads overlap. */
const AHEAD: i32 = 16;
const CACHE_LINE: usize = 64;

/** A run is read at this many places by turns, since the processor fetches ahead only so far in each page. */
const STREAMS: i32 = 8;

@inline function total(lanes: v128): f32 {
  return (f32x4.extract_lane(lanes, 0) + f32x4.extract_lane(lanes, 1)) + (f32x4.extract_lane(lanes, 2) + f32x4.extract_lane(lanes, 3));
}

@inline function term(a: v128, b: v128, ofDifference: bool): v128 {
  if (!ofDifference) return f32x4.mul(a, b);
  const difference = f32x4.sub(a, b);
  return f32x4.mul(difference, difference);
}

/** The sum of products, or of squared differences. */
@inline function sum(a: usize, b: usize, bytes: usize, ofDifference: bool): f32 {
  let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
  const end = a + bytes;
  for (; a + 64 <= end; a += 64, b += 64) {
    s0 = f32x4.add(s0, term(v128.load(a), v128.load(b), ofDifference));
    s1 = f32x4.add(s1, term(v128.load(a, 16), v128.load(b, 16), ofDifference));
    s2 = f32x4.add(s2, term(v128.load(a, 32), v128.load(b, 32), ofDifference));
    s3 = f32x4.add(s3, term(v128.load(a, 48), v128.load(b, 48), ofDifference));
  }
  for (; a + 16 <= end; a += 16, b += 16) s0 = f32x4.add(s0, term(v128.load(a), v128.load(b), ofDifference));
  for (; a < end; a += 4, b += 4) s1 = f32x4.add(s1, term(v128.load32_zero(a), v128.load32_zero(b), ofDifference));
  return total(f32x4.add(f32x4.add(s0, s1), f32x4.add(s2, s3)));
}

@inline function distance(metric: i32, row: usize, query: usize, bytes: usize, querySquare: f64): f64 {
  if (metric == L2) return sqrt<f64>(sum(row, query, bytes, true));
  const product = <f64>sum(row, query, bytes, false);
  if (metric != COSINE) return 1 - product;
  const norms = sqrt<f64>(<f64>sum(row, row, bytes, false) * querySquare);
  return norms > 0 && norms < Infinity ? 1 - max<f64>(-1, min<f64>(1, product / norms)) : NaN;
}

/** A distance as a number that sorts where it belongs: NaN, which stands for NULL, after even Infinity. */
@inline function rankOf(distance: f64): f64 {
  return distance != distance ? Infinity : min<f64>(distance, f64.MAX_VALUE);
}

/** Ranks `count` consecutive vectors. */
export function rankRun(metric: i32, query: usize, first: usize, dimension: i32, count: i32, ranks: usize): void {
  const bytes = <usize>dimension << 2;
  const querySquare = <f64>sum(query, query, bytes, false);
  const stride = (count + STREAMS - 1) / STREAMS;
  for (let start = 0; start < stride; start++) {
    for (let i = start; i < count; i += stride) {
      store<f64>(ranks + (<usize>i << 3), rankOf(distance(metric, first + bytes * i, query, bytes, querySquare)));
    }
  }
}

/** Ranks the vectors at `count` positions. The result is only there to keep the early loads from being optimized away. */
export function rankRows(metric: i32, query: usize, vectors: usize, dimension: i32, rows: usize, count: i32, ranks: usize): i32 {
  const bytes = <usize>dimension << 2;
  const querySquare = <f64>sum(query, query, bytes, false);
  let touched = 0;
  for (let start = 0; start < count; start += AHEAD) {
    const end = min(count, start + AHEAD);
    for (let line: usize = 0; line < bytes; line += CACHE_LINE) {
      for (let i = start; i < end; i++) touched ^= load<i32>(vectors + bytes * load<u32>(rows + (<usize>i << 2)) + line);
    }
    for (let i = start; i < end; i++) {
      const row = vectors + bytes * load<u32>(rows + (<usize>i << 2));
      store<f64>(ranks + (<usize>i << 3), rankOf(distance(metric, row, query, bytes, querySquare)));
    }
  }
  return touched;
}

// Screening. A sketch of a vector is a quarter of its size: its scale, its norm, the norm of what rounding lost, and then
// its values as small integers. Sketches bound a distance from below, so most rows are ruled out without being read.

const SKETCH_HEADER: usize = 16;

/** Far more than float32 sums can be off by, relative to the norms. */
@inline function slackOf(dimension: i32): f64 {
  return 1e-4 + 2e-8 * dimension;
}

/** Outside these norms a float32 sum may underflow or overflow, and no bound holds for it. */
const LEAST_NORM: f64 = 1e-15;
const MOST_NORM: f64 = 1e15;

/** `1 - product` rounds away a product that is smaller, and so such rows tie. */
const TIE: f64 = 1e-15;

@inline function paddedLength(dimension: i32): usize {
  return (<usize>dimension + 15) & ~15;
}

@inline function sketchOf(vector: usize, dimension: i32, sketch: usize, most: f32, wide: bool): void {
  let largest: f32 = 0;
  for (let i: usize = 0; i < <usize>dimension; i++) largest = max(largest, abs(load<f32>(vector + 4 * i)));
  const scale = largest / most;
  const inverse: f32 = scale > 1e-30 ? 1 / scale : 0;
  let square: f64 = 0, lost: f64 = 0;
  for (let i: usize = 0; i < <usize>dimension; i++) {
    const value = load<f32>(vector + 4 * i);
    const code = nearest(value * inverse);
    if (wide) store<i16>(sketch + SKETCH_HEADER + 2 * i, <i16>code);
    else store<i8>(sketch + SKETCH_HEADER + i, <i8>code);
    const error = <f64>value - <f64>code * scale;
    square += <f64>value * value;
    lost += error * error;
  }
  store<f32>(sketch, scale);
  const norm = sqrt(square);
  store<f32>(sketch, norm >= LEAST_NORM && norm <= MOST_NORM ? <f32>norm : NaN, 4);
  store<f32>(sketch, <f32>sqrt(lost), 8);
}

export function sketchRun(vectors: usize, dimension: i32, count: i32, sketches: usize): void {
  const stride = SKETCH_HEADER + paddedLength(dimension);
  for (let i: usize = 0; i < <usize>count; i++) sketchOf(vectors + 4 * i * dimension, dimension, sketches + i * stride, 127, false);
}

/** A query's integers are 16 bits, or as many as keep a sum of products within 32. */
export function sketchQuery(query: usize, dimension: i32, sketch: usize): void {
  sketchOf(query, dimension, sketch, <f32>min(32000, i32.MAX_VALUE / 128 / dimension), true);
}

@inline function productOfCodes(row: usize, query: usize, length: usize): i32 {
  let s0 = i32x4.splat(0), s1 = s0;
  const end = row + length;
  for (; row + 32 <= end; row += 32, query += 64) {
    s0 = i32x4.add(s0, i32x4.dot_i16x8_s(v128.load8x8_s(row), v128.load(query)));
    s1 = i32x4.add(s1, i32x4.dot_i16x8_s(v128.load8x8_s(row, 8), v128.load(query, 16)));
    s0 = i32x4.add(s0, i32x4.dot_i16x8_s(v128.load8x8_s(row, 16), v128.load(query, 32)));
    s1 = i32x4.add(s1, i32x4.dot_i16x8_s(v128.load8x8_s(row, 24), v128.load(query, 48)));
  }
  for (; row < end; row += 8, query += 16) s0 = i32x4.add(s0, i32x4.dot_i16x8_s(v128.load8x8_s(row), v128.load(query)));
  s0 = i32x4.add(s0, s1);
  s0 = i32x4.add(s0, i32x4.shuffle(s0, s0, 2, 3, 0, 1));
  return i32x4.extract_lane(s0, 0) + i32x4.extract_lane(s0, 1);
}

/**
 * Like `rankRows`, but a row that is sure to rank above `bound` is given Infinity. With `rows` 0 the positions count up
 * from `first`. Any NaN makes the test fail, and so the row is ranked in full. The lowest bit of the result says
 * whether any row was. The other bits only keep the reads that fetch sketches ahead from being compiled away.
 */
export function screenRows(
  metric: i32, query: usize, querySketch: usize, vectors: usize, sketches: usize, dimension: i32,
  rows: usize, first: u32, count: i32, bound: f64, ranks: usize,
): i32 {
  const bytes = <usize>dimension << 2;
  const length = paddedLength(dimension);
  const stride = SKETCH_HEADER + length;
  const querySquare = <f64>sum(query, query, bytes, false);
  const scale = <f64>load<f32>(querySketch), norm = <f64>load<f32>(querySketch, 4), lost = <f64>load<f32>(querySketch, 8);
  // A row x is within the bound only if x·q reaches a |x|² + b |x| + c.
  const slack = slackOf(dimension);
  const a: f64 = metric == L2 ? (1 - slack) / 2 : 0;
  const b: f64 = (metric == COSINE ? (1 - bound) * norm : 0) - slack * norm - lost;
  const c: f64 = metric == L2 ? (norm * norm * (1 - slack) - bound * bound * (1 + slack)) / 2 : metric == COSINE ? 0 : 1 - bound - TIE;
  let touched = 0;
  let isAnyIn = 0;
  for (let i = 0; i < count; i++) {
    if (rows != 0 && i % AHEAD == 0) {
      for (let next = i; next < min(count, i + AHEAD); next++) {
        const sketch = sketches + stride * load<u32>(rows + (<usize>next << 2));
        touched ^= load<i32>(sketch) ^ load<i32>(sketch + stride / 2) ^ load<i32>(sketch + stride - 4);
      }
    }
    const position = rows == 0 ? first + i : load<u32>(rows + (<usize>i << 2));
    const sketch = sketches + stride * position;
    const codes = productOfCodes(sketch + SKETCH_HEADER, querySketch + SKETCH_HEADER, length);
    const rowNorm = <f64>load<f32>(sketch, 4);
    const most = scale * load<f32>(sketch) * codes + (norm + lost) * load<f32>(sketch, 8);
    const isOut = most < (a * rowNorm + b) * rowNorm + c;
    store<f64>(ranks + (<usize>i << 3), isOut ? Infinity : rankOf(distance(metric, vectors + bytes * position, query, bytes, querySquare)));
    isAnyIn |= <i32>!isOut;
  }
  return (touched << 1) | isAnyIn;
}

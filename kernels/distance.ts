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

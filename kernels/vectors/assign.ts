// The inner loop of k-means, in AssemblyScript. It only groups vectors, so it need not agree with the distance kernels.

/** Keeps, lane by lane, the highest score and the number of the centroid that has it. */
@inline function keep(best: usize, score: v128, numbers: v128): void {
  const higher = f32x4.gt(score, v128.load(best));
  v128.store(best, v128.bitselect(score, v128.load(best), higher));
  v128.store(best, v128.bitselect(numbers, v128.load(best, 16), higher), 16);
}

@inline function winner(best: usize): i32 {
  let top = best;
  for (let lane = best + 4; lane < best + 16; lane += 4) if (load<f32>(lane) > load<f32>(top)) top = lane;
  return load<i32>(top, 16);
}

/**
 * Writes the number of the nearest centroid for each of `count` points, which is a multiple of 4.
 *
 * The nearest c has the highest x·c − |c|²/2. Centroids come in `panels` of 8: first their −|c|²/2, then their values
 * dimension by dimension. Four points against one panel fill the registers. `work` is 128 spare bytes.
 */
export function assign(points: usize, count: i32, dimension: i32, centroids: usize, panels: i32, nearest: usize, work: usize): void {
  const bytes = <usize>dimension << 2;
  for (let i = 0; i < count; i += 4, points += 4 * bytes, nearest += 16) {
    for (let best = work; best < work + 128; best += 32) {
      v128.store(best, f32x4.splat(-Infinity));
      v128.store(best, i32x4.splat(0), 16);
    }
    let at = centroids;
    for (let panel = 0; panel < panels; panel++) {
      let a0 = v128.load(at), a1 = v128.load(at, 16);
      let b0 = a0, b1 = a1, c0 = a0, c1 = a1, d0 = a0, d1 = a1;
      at += 32;
      for (let x = points, end = points + bytes; x < end; x += 4, at += 32) {
        const low = v128.load(at), high = v128.load(at, 16);
        const a = v128.load32_splat(x), b = v128.load32_splat(x + bytes);
        a0 = f32x4.add(a0, f32x4.mul(a, low));
        a1 = f32x4.add(a1, f32x4.mul(a, high));
        b0 = f32x4.add(b0, f32x4.mul(b, low));
        b1 = f32x4.add(b1, f32x4.mul(b, high));
        const c = v128.load32_splat(x + 2 * bytes), d = v128.load32_splat(x + 3 * bytes);
        c0 = f32x4.add(c0, f32x4.mul(c, low));
        c1 = f32x4.add(c1, f32x4.mul(c, high));
        d0 = f32x4.add(d0, f32x4.mul(d, low));
        d1 = f32x4.add(d1, f32x4.mul(d, high));
      }
      const first = i32x4.add(i32x4.splat(8 * panel), i32x4(0, 1, 2, 3));
      const second = i32x4.add(first, i32x4.splat(4));
      keep(work, a0, first);
      keep(work, a1, second);
      keep(work + 32, b0, first);
      keep(work + 32, b1, second);
      keep(work + 64, c0, first);
      keep(work + 64, c1, second);
      keep(work + 96, d0, first);
      keep(work + 96, d1, second);
    }
    for (let point: usize = 0; point < 4; point++) store<i32>(nearest + 4 * point, winner(work + 32 * point));
  }
}

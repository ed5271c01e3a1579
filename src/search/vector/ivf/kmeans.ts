/** k-means by Lloyd's method. Nothing in it is random, so the same vectors give the same centroids. */

import { assignKernels } from "../../../columnar/wasm/generated/assign.ts";
import { newMemory } from "../../../columnar/wasm/kernels.ts";
import { forget, onThread, threadCount } from "../../../common/threads/pool.ts";
import type { Task } from "../../../common/threads/protocol.ts";

/** Vectors to group: `copy` puts the i-th into `target`. */
export interface Points {
  readonly length: number;
  readonly dimension: number;
  copy(index: number, target: Float32Array): void;
}

/** Called with each amount of work done, in points times centroids. It is awaited, and may throw to cancel. */
export type OnProgress = (work: number) => Promise<void> | undefined;

const PANEL = 8;
const POINTS_PER_CALL = 256;
const WORK_BYTES = 128;

/** With less work, in points times the centroids' values, threads are not worth starting. */
const MIN_WORK_FOR_THREADS = 2 ** 31;
const WORK_PER_TASK = 2 ** 29;
const MAX_TASK_VALUES = 2 ** 20;

const pointsIn = (values: Float32Array, dimension: number): Points => ({
  length: values.length / dimension,
  dimension,
  copy: (i, target) => target.set(values.subarray(i * dimension, (i + 1) * dimension)),
});

export const ASSIGN_TASK: Task<
  [Float32Array],
  { readonly values: Float32Array; readonly dimension: number },
  Uint32Array
> = {
  name: "assign",
  async *run({ values, dimension }, centroids) {
    yield await assignOnThisThread(pointsIn(values, dimension), centroids, () => undefined);
  },
};

/** For each point, the number of its nearest centroid. */
export async function assign(points: Points, given: Float32Array, pace: OnProgress): Promise<Uint32Array> {
  const { length, dimension } = points;
  const threads = threadCount();
  if (threads === 1 || length * given.length < MIN_WORK_FOR_THREADS) return assignOnThisThread(points, given, pace);
  const centroids = given.slice();
  const perTask = Math.ceil(Math.min(WORK_PER_TASK / centroids.length, MAX_TASK_VALUES / dimension));
  const nearest = new Uint32Array(length);
  const owner = { pause: () => pace(0) };
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < length) {
      const start = next;
      const size = Math.min(perTask, length - start);
      next += size;
      const values = new Float32Array(size * dimension);
      for (let i = 0; i < size; i++) points.copy(start + i, values.subarray(i * dimension, (i + 1) * dimension));
      nearest.set(await onThread(owner, ASSIGN_TASK, { values, dimension }, centroids).result(), start);
      await pace((size * centroids.length) / dimension);
    }
  };
  try {
    await Promise.all(Array.from({ length: 2 * threads }, work));
  } finally {
    next = length;
    forget(centroids);
  }
  return nearest;
}

async function assignOnThisThread(points: Points, centroids: Float32Array, pace: OnProgress): Promise<Uint32Array> {
  const { length, dimension } = points;
  const count = centroids.length / dimension;
  const panels = Math.ceil(count / PANEL);
  const panelsAt = WORK_BYTES + 4 * POINTS_PER_CALL;
  const pointsAt = panelsAt + 4 * panels * PANEL * (dimension + 1);
  const memory = newMemory(pointsAt + 4 * POINTS_PER_CALL * dimension, false);
  const [{ buffer }, kernels] = [memory, assignKernels.on(memory)];

  const packed = new Float32Array(buffer, panelsAt);
  for (let centroid = 0; centroid < panels * PANEL; centroid++) {
    const lane = centroid % PANEL;
    const first = (centroid - lane) * (dimension + 1) + lane;
    let square = centroid < count ? 0 : Number.POSITIVE_INFINITY;
    for (let i = 0; centroid < count && i < dimension; i++) {
      const value = centroids[centroid * dimension + i];
      packed[first + PANEL * (i + 1)] = value;
      square += value * value;
    }
    packed[first] = -square / 2;
  }

  const slots = Array.from(
    { length: POINTS_PER_CALL },
    (_, i) => new Float32Array(buffer, pointsAt + 4 * i * dimension, dimension),
  );
  const nearest = new Uint32Array(length);
  for (let start = 0; start < length; start += POINTS_PER_CALL) {
    const size = Math.min(POINTS_PER_CALL, length - start);
    for (let i = 0; i < size; i++) points.copy(start + i, slots[i]);
    kernels.assign(pointsAt, 4 * Math.ceil(size / 4), dimension, panelsAt, panels, WORK_BYTES, 0);
    nearest.set(new Uint32Array(buffer, WORK_BYTES, size), start);
    await pace(size * count);
  }
  return nearest;
}

const SAMPLE_PER_CENTROID = 48;
const ROUNDS = 10;

const sampleSize = (points: number, centroids: number): number => Math.min(points, SAMPLE_PER_CENTROID * centroids);

export const trainingWork = (points: number, centroids: number): number =>
  ROUNDS * sampleSize(points, centroids) * centroids;

/**
 * A stratified sample: one point from each of `count` equal ranges, at varying offsets to avoid patterns in the data.
 */
function stratifiedSample(points: Points, count: number): Float32Array {
  const { length, dimension } = points;
  const chosen = new Float32Array(count * dimension);
  for (let i = 0; i < count; i++) {
    const start = Math.floor((i * length) / count);
    const end = Math.floor(((i + 1) * length) / count);
    const jitter = (Math.imul(i + 1, 0x9e3779b1) >>> 0) / 2 ** 32;
    points.copy(start + Math.floor(jitter * (end - start)), chosen.subarray(i * dimension, (i + 1) * dimension));
  }
  return chosen;
}

/** `count` centroids, which is at most the number of points, one after another. */
export async function train(points: Points, count: number, pace: OnProgress): Promise<Float32Array> {
  const { dimension } = points;
  const length = sampleSize(points.length, count);
  const values = stratifiedSample(points, length);
  const sample = pointsIn(values, dimension);
  const centroids = stratifiedSample(sample, count);
  for (let round = 0; round < ROUNDS; round++) {
    const nearest = await assign(sample, centroids, pace);
    const sizes = recentre(centroids, values, nearest, dimension);
    if (round < ROUNDS - 2) reseed(centroids, sizes, sample, nearest);
  }
  return centroids;
}

/** Moves each centroid to the mean of its points, and gives how many each has. */
function recentre(centroids: Float32Array, values: Float32Array, nearest: Uint32Array, dimension: number): Uint32Array {
  const sums = new Float64Array(centroids.length);
  const sizes = new Uint32Array(centroids.length / dimension);
  for (let point = 0; point < nearest.length; point++) {
    const from = point * dimension;
    const to = nearest[point] * dimension;
    for (let i = 0; i < dimension; i++) sums[to + i] += values[from + i];
    sizes[nearest[point]]++;
  }
  for (let i = 0; i < sums.length; i++) {
    const size = sizes[Math.floor(i / dimension)];
    if (size > 0) centroids[i] = sums[i] / size;
  }
  return sizes;
}

const NUDGE = 1 / 64;

/** Moves each nearly empty cluster's centroid next to that of the largest cluster, which splits that cluster. */
function reseed(centroids: Float32Array, sizes: Uint32Array, sample: Points, nearest: Uint32Array): void {
  const { dimension } = sample;
  const least = sample.length / sizes.length / 8;
  const member = new Float32Array(dimension);
  const bySize = Array.from(sizes.keys()).sort((a, b) => sizes[a] - sizes[b]);
  for (let low = 0, high = bySize.length - 1; low < high && sizes[bySize[low]] < least; low++, high--) {
    const starved = bySize[low];
    const largest = bySize[high];
    if (sizes[largest] < 2) return;
    sample.copy(nearest.indexOf(largest), member);
    for (let i = 0; i < dimension; i++) {
      const centre = centroids[largest * dimension + i];
      const step = NUDGE * (member[i] - centre);
      centroids[starved * dimension + i] = centre + step;
      centroids[largest * dimension + i] = centre - step;
    }
  }
}

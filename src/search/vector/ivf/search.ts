/** Searching the lists under a mask. Only eligible rows are ranked, and always by their true distance. */
import { EXACT_ROWS } from "../../../plan/indexes.ts";
import { NULL_RANK, type Rank, RUN } from "../block.ts";
import { Nearest } from "../nearest.ts";
import { type Lists, positionsOf } from "./lists.ts";

/** A mask in the index's own order, so that each list knows its eligible rows. List i has the entries from `starts[i]`. */
export interface Eligible {
  readonly starts: Uint32Array;
  /** Null if every row is eligible. */
  readonly positions: Uint32Array | null;
  readonly ordinals: Uint32Array;
}

const everyRow = ({ starts, ordinals }: Lists): Eligible => ({ starts, positions: null, ordinals });

/** Each part is some rows of one fragment: their offsets, and the ordinal of that fragment's first row. */
export function eligibleIn(lists: Lists, parts: readonly { first: number; offsets: Uint32Array }[]): Eligible {
  const total = parts.reduce((sum, { offsets }) => sum + offsets.length, 0);
  if (total === lists.ordinals.length) return everyRow(lists);
  const positionOf = positionsOf(lists);

  // Passing through a bitmap puts the positions in order faster than a sort would.
  const bits = new Int32Array(Math.ceil(positionOf.length / 32));
  for (const { first, offsets } of parts) {
    for (let i = 0; i < offsets.length; i++) {
      const position = positionOf[first + offsets[i]];
      bits[position >>> 5] |= 1 << position;
    }
  }
  const positions = new Uint32Array(total);
  const ordinals = new Uint32Array(total);
  const starts = new Uint32Array(lists.starts.length).fill(total);
  for (let word = 0, entry = 0, list = 0; word < bits.length; word++) {
    for (let rest = bits[word]; rest !== 0; rest &= rest - 1) {
      const position = 32 * word + 31 - Math.clz32(rest & -rest);
      while (lists.starts[list] <= position) starts[list++] = entry;
      positions[entry] = position;
      ordinals[entry++] = lists.ordinals[position];
    }
  }
  return { starts, positions, ordinals };
}

/**
 * A search tracks this many neighbours beyond its k, because they show sooner whether nearer rows are still being
 * found.
 */
export const EXTRA_NEIGHBOURS = 30;

/** A search by tolerance ranks at least this many rows before it may stop. */
const MIN_ROWS = 1000;
const MIN_LISTS_TO_SETTLE = 16;

/** Lists by the distance of their centroids, nearest first. */
function nearestLists({ centroids, metric }: Lists, query: Float32Array): Uint32Array {
  // A list's number goes in the low bits of its rank, so that a plain numeric sort orders both.
  const keys = new Float64Array(centroids.length);
  const words = new Uint32Array(keys.buffer);
  centroids.aimAt(query);
  let list = 0;
  for (const block of centroids.blocks) {
    for (let start = 0; start < block.length; start += RUN) {
      const count = Math.min(RUN, block.length - start);
      const ranks = block.rankRun(metric, start, count);
      for (let i = 0; i < count; i++, list++) {
        keys[list] = Math.max(-Number.MAX_VALUE, Math.min(ranks[i], Number.MAX_VALUE));
        words[2 * list] = list;
      }
    }
  }
  keys.sort();
  const order = new Uint32Array(keys.length);
  for (let i = 0; i < order.length; i++) order[i] = words[2 * i];
  return order;
}

/**
 * The density of eligible rows near a query is judged over lists that should hold this many, were they spread evenly.
 */
const EXPECTED_ROWS = 64;

/** Whether the first of some lists hold under half of their share of the eligible rows. */
function isMaskSparseNearQuery(lists: Lists, { starts, ordinals }: Eligible, order: Uint32Array): boolean {
  const share = ordinals.length / lists.ordinals.length;
  let expected = 0;
  let found = 0;
  for (let i = 0; i < order.length && expected < EXPECTED_ROWS; i++) {
    expected += share * (lists.starts[order[i] + 1] - lists.starts[order[i]]);
    found += starts[order[i] + 1] - starts[order[i]];
  }
  return found < expected / 2;
}

export interface Found {
  /** The min(k, eligible) nearest rows, nearest first. */
  readonly ordinals: Uint32Array;
  readonly ranks: readonly Rank[];
  /** The number of lists that were probed. Null if the search was exact. */
  readonly probed: number | null;
  readonly ranked: number;
}

/** One search, a list at a time. It probes the lists that have eligible rows, nearest first. */
export class ListProber {
  /** The nearest rows so far, by ordinal. */
  readonly nearest: Nearest;
  probed = 0;
  ranked = 0;
  readonly #lists: Lists;
  readonly #eligible: Eligible;
  /** The number of eligible outliers, which every search ranks. */
  #outliers = 0;
  /** Whether eligible rows are much rarer around the query than elsewhere. No calibration covers such a search. */
  isFar = false;

  constructor(lists: Lists, eligible: Eligible, heapSize: number) {
    this.nearest = new Nearest(heapSize);
    this.#lists = lists;
    this.#eligible = eligible;
  }

  rank(start: number, end: number): void {
    const { positions, ordinals } = this.#eligible;
    this.nearest.time = this.ranked + end - start - this.#outliers;
    this.#lists.vectors.offer(this.nearest, this.#lists.metric, positions, ordinals, start, end);
    this.ranked += end - start;
  }

  /** Probes lists until `isEnough` returns true. It is called only once `nearest` is full. */
  run(query: Float32Array, isEnough: () => boolean): void {
    const { centroids } = this.#lists;
    const { starts, ordinals } = this.#eligible;
    const last = centroids.length - 1;
    const outliers = last >= 0 && Number.isNaN(centroids.at(last)[0]) ? last : -1;
    this.#outliers = outliers === -1 ? 0 : starts[outliers + 1] - starts[outliers];
    if (outliers !== -1) this.rank(starts[outliers], starts[outliers + 1]);
    const order = nearestLists(this.#lists, query);
    this.isFar = isMaskSparseNearQuery(this.#lists, this.#eligible, order);
    for (const list of order) {
      if (list === outliers || starts[list] === starts[list + 1]) continue;
      if (this.nearest.bound !== NULL_RANK && isEnough()) return;
      this.rank(starts[list], starts[list + 1]);
      this.probed++;
    }
    this.rank(this.ranked, ordinals.length);
  }

  /** Whether the last three quarters of the search found nothing, so that it is as good as exact. */
  get isSettled(): boolean {
    const { time } = this.nearest;
    return this.probed >= MIN_LISTS_TO_SETTLE && time >= MIN_ROWS && this.nearest.countSince(time / 4) === 0;
  }

  /**
   * Estimates how many neighbours another list would add: those found in the later half of the search, plus one,
   * divided by the number of lists probed.
   */
  get findRate(): number {
    const { time } = this.nearest;
    return time < MIN_ROWS ? Infinity : (this.nearest.countSince(time / 2) + 1) / this.probed;
  }
}

/** When a search stops: after a number of lists, or once its `findRate` falls to a tolerance. */
export type Stop = { readonly probes: number } | { readonly tolerance: number };

/**
 * Finds the k nearest eligible rows. With a tolerance it probes more lists if the mask is far from the query or
 * clusters overlap.
 */
export function search(lists: Lists, eligible: Eligible, query: Float32Array, k: number, stop: Stop): Found {
  const total = eligible.ordinals.length;
  const isExact = total <= Math.max(EXACT_ROWS, k) || ("tolerance" in stop && stop.tolerance === 0);
  const prober = new ListProber(lists, eligible, isExact || "probes" in stop ? k : k + EXTRA_NEIGHBOURS);
  lists.vectors.aimAt(query);
  if (isExact) prober.rank(0, total);
  else if ("probes" in stop) prober.run(query, () => prober.probed >= stop.probes);
  else prober.run(query, () => (prober.isFar ? prober.isSettled : prober.findRate <= stop.tolerance));
  const { nearest, probed, ranked } = prober;
  const { ids, ranks } = nearest.sorted();
  return { ordinals: ids.subarray(0, k), ranks: ranks.slice(0, k), probed: isExact ? null : probed, ranked };
}

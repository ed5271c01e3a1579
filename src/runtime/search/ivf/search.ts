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

/** A search watches this many rows beyond its k, since a longer list goes on changing while there is more to find. */
const RUNNERS_UP = 20;

/** It stops when it has ranked this many times the rows that it had when that list last changed. */
const PATIENCE = 4;

const MIN_ROWS = 1000;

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
  return new Uint32Array(keys.length).map((_, i) => words[2 * i]);
}

export interface Found {
  /** Nearest first: min(k, eligible) of them. */
  readonly ordinals: Uint32Array;
  readonly ranks: readonly Rank[];
  /** Null if the search was exact. */
  readonly probed: number | null;
  readonly ranked: number;
}

/**
 * Probes the lists that have eligible rows, nearest first. With `probes` it stops after that many. Otherwise it goes on
 * until the nearest rows have long stopped changing, so it looks further when the mask lies far from the query or the
 * clusters overlap. Neither stops short of k rows.
 */
export function search(lists: Lists, eligible: Eligible, query: Float32Array, k: number, probes: number | null): Found {
  const { metric, vectors, centroids } = lists;
  const { starts, positions, ordinals } = eligible;
  const total = ordinals.length;
  const isExact = total <= Math.max(EXACT_ROWS, k);
  const nearest = new Nearest(isExact || probes !== null ? k : k + RUNNERS_UP);
  let probed = 0;
  let ranked = 0;
  let rankedAtLastChange = 0;
  const rank = (start: number, end: number): void => {
    vectors.offer(nearest, metric, positions, ordinals, start, end);
    ranked += end - start;
  };

  vectors.aimAt(query);
  if (isExact) rank(0, total);
  else {
    const last = centroids.length - 1;
    const strays = last >= 0 && Number.isNaN(centroids.at(last)[0]) ? last : -1;
    if (strays !== -1) rank(starts[strays], starts[strays + 1]);
    const always = ranked;
    for (const list of nearestLists(lists, query)) {
      if (list === strays || starts[list] === starts[list + 1]) continue;
      const { bound } = nearest;
      const isEnough =
        probes === null ? ranked - always >= Math.max(MIN_ROWS, PATIENCE * rankedAtLastChange) : probed >= probes;
      if (isEnough && bound !== NULL_RANK) break;
      rank(starts[list], starts[list + 1]);
      probed++;
      if (nearest.bound !== bound) rankedAtLastChange = ranked - always;
    }
    if (ranked === starts[centroids.length]) rank(ranked, total);
  }
  const { ids, ranks } = nearest.sorted();
  return { ordinals: ids.subarray(0, k), ranks: ranks.slice(0, k), probed: isExact ? null : probed, ranked };
}

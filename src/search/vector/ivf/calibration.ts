/**
 * Calibrates the stopping threshold when an index is built, by measuring each tolerance's recall on the index's
 * vectors.
 */

import { allRows } from "../../../columnar/gather.ts";
import { EXACT_ROWS } from "../../../plan/indexes.ts";
import type { IndexHeader } from "./header.ts";
import { type Lists, positionsOf } from "./lists.ts";
import { type Eligible, EXTRA_NEIGHBOURS, eligibleIn, ListProber } from "./search.ts";

export type Calibration = NonNullable<IndexHeader["calibration"]>;

const DEFAULT_RECALL = 0.98;
/** Real queries differ from the sample, so only this share of the misses that a recall allows is planned for. */
const PLANNED_MISSES = 0.65;
/** The tolerance for an index file that holds no calibration. */
const UNCALIBRATED_TOLERANCE = 0.015;

const K = 10;
const SAMPLE = 384;
/** In ascending order, from 0.001 to 10. */
const TOLERANCES = Array.from({ length: 61 }, (_, step) => Number((10 ** (step / 15 - 3)).toPrecision(3)));
/** Each calibration level uses a mask that is this many times as selective as the one before. */
const THINNING = 4;

/**
 * The tolerance for a search among `share` of the index's rows, interpolated between the two nearest calibration
 * levels. It is 0 if only an exact search is known to reach the recall.
 */
export function toleranceFor(calibration: Calibration | undefined, share: number, recall = DEFAULT_RECALL): number {
  if (!calibration) return recall > DEFAULT_RECALL ? 0 : UNCALIBRATED_TOLERANCE;
  if (recall === 1 || calibration.length === 0) return 0;
  const wanted = 1 - PLANNED_MISSES * (1 - recall);
  const level = Math.min(calibration.length - 1, Math.log(1 / share) / Math.log(THINNING));
  const thinner = calibration[Math.ceil(level)];
  const isEnough = ([, measured]: Calibration[number][number], i: number): boolean =>
    measured + (level % 1) * (thinner[i][1] - measured) >= wanted;
  return calibration[Math.floor(level)].findLast(isEnough)?.[0] ?? 0;
}

/** For each tolerance, how many of its K nearest other rows a search for a row's own vector would have missed. */
function countMisses(lists: Lists, eligible: Eligible, ordinal: number): number[] {
  const query = lists.vectors.at(positionsOf(lists)[ordinal]).slice();
  const probing = new ListProber(lists, eligible, 1 + K + EXTRA_NEIGHBOURS);
  const { nearest } = probing;
  const stopped: Uint32Array[] = [];
  let unmet = TOLERANCES.length;
  lists.vectors.aimAt(query);
  probing.run(query, () => {
    const { findRate } = probing;
    const ids = findRate <= TOLERANCES[unmet - 1] ? nearest.sorted().ids : undefined;
    while (ids && findRate <= TOLERANCES[unmet - 1]) stopped[--unmet] = ids;
    return probing.isSettled;
  });
  const { ids } = nearest.sorted();
  const truth = ids.filter((id) => id !== ordinal).subarray(0, K);
  return TOLERANCES.map((_, i) => truth.filter((id) => !(stopped[i] ?? ids).includes(id)).length);
}

/** Samples about one row in `every`, at irregular steps so that the sample follows no pattern in the data. */
function sampleRows(lists: Lists, every: number): Eligible {
  const isKept = (ordinal: number): boolean => (Math.imul(ordinal + 1, 0x9e3779b1) >>> 0) * every < 2 ** 32;
  return eligibleIn(lists, [{ first: 0, offsets: allRows(lists.ordinals.length).filter(isKept) }]);
}

/** `progress` is told the share that is done. */
export async function calibrate(
  lists: Lists,
  progress: (share: number) => Promise<void> | undefined,
): Promise<Calibration> {
  const { starts, ordinals, centroids } = lists;
  const placed = starts[centroids.length];
  const levels: Calibration[number][] = [];
  for (let every = 1; placed / every > EXACT_ROWS; every *= THINNING) {
    const eligible = sampleRows(lists, every);
    const misses = TOLERANCES.map(() => 0);
    for (let i = 0; i < SAMPLE; i++) {
      // Positions are in list order, so even steps through them sample each list in proportion to its size.
      const ordinal = ordinals[Math.floor(((i + 0.5) * placed) / SAMPLE)];
      for (const [at, count] of countMisses(lists, eligible, ordinal).entries()) misses[at] += count;
      await progress(1 - (1 - ((1 - 1 / THINNING) * (i + 1)) / SAMPLE) / every);
    }
    levels.push(TOLERANCES.map((tolerance, at) => [tolerance, 1 - misses[at] / (K * SAMPLE)]));
  }
  return levels;
}

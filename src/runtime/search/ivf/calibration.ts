/** Measuring, as an index is built, the recall that each tolerance gives on its own vectors. */
import { EXACT_ROWS } from "../../../plan/indexes.ts";
import type { IndexHeader } from "../../../storage/index-file.ts";
import { type Lists, positionsOf } from "./lists.ts";
import { type Eligible, Probing, RUNNERS_UP } from "./search.ts";

export type Calibration = NonNullable<IndexHeader["calibration"]>;

const DEFAULT_RECALL = 0.98;

/** Real queries differ from the sample, so only this share of the misses that a recall allows is planned for. */
const PLANNED_MISSES = 0.7;

const K = 10;
const SAMPLE = 256;
const TOLERANCES = Array.from({ length: 20 }, (_, step) => step / (K + RUNNERS_UP));

/** Negative if only an exact search is known to be good enough. With no calibration, a search goes on while anything changes. */
export function toleranceFor(calibration: Calibration | undefined, recall = DEFAULT_RECALL): number {
  if (recall === 1) return -1;
  if (!calibration) return recall > DEFAULT_RECALL ? -1 : 0;
  const wanted = 1 - PLANNED_MISSES * (1 - recall);
  return calibration.findLast(([, measured]) => measured >= wanted)?.[0] ?? -1;
}

/** For each tolerance, how many of its K nearest other rows a search for a row's own vector would have missed. */
function missesOf(lists: Lists, eligible: Eligible, ordinal: number): number[] {
  const query = lists.vectors.at(positionsOf(lists)[ordinal]).slice();
  const probing = new Probing(lists, eligible, 1 + K + RUNNERS_UP);
  const { nearest } = probing;
  const stopped: Uint32Array[] = [];
  lists.vectors.aimAt(query);
  probing.run(query, () => {
    const { unrest } = probing;
    for (let i = TOLERANCES.length - 1; i >= 0 && unrest <= TOLERANCES[i]; i--) stopped[i] ??= nearest.sorted().ids;
    return probing.isSettled;
  });
  const { ids } = nearest.sorted();
  const truth = ids.filter((id) => id !== ordinal).subarray(0, K);
  return TOLERANCES.map((_, i) => truth.filter((id) => !(stopped[i] ?? ids).includes(id)).length);
}

/** `progress` is told the share that is done. */
export async function calibrate(
  lists: Lists,
  progress: (share: number) => Promise<void> | undefined,
): Promise<Calibration> {
  const { starts, ordinals, centroids } = lists;
  const placed = starts[centroids.length];
  const eligible = { starts, positions: null, ordinals };
  const misses = TOLERANCES.map(() => 0);
  for (let i = 0; i < SAMPLE && placed > EXACT_ROWS; i++) {
    // Positions are in list order, so even steps through them meet each list as often as its size deserves.
    const ordinal = ordinals[Math.floor(((i + 0.5) * placed) / SAMPLE)];
    for (const [at, count] of missesOf(lists, eligible, ordinal).entries()) misses[at] += count;
    await progress((i + 1) / SAMPLE);
  }
  return TOLERANCES.map((tolerance, at) => [tolerance, 1 - misses[at] / (K * SAMPLE)]);
}

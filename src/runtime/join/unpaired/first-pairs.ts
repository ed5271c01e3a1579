/** The first partners of each row by some order, from their runs. */
import { gatherFixed } from "../../../columnar/copy.ts";
import { FRAME_ROWS } from "../../../columnar/frame.ts";
import { gatherBatch } from "../../../columnar/gather.ts";
import type { Batch } from "../../../columnar/vector.ts";
import { inRegion } from "../../../common/memory/scratch.ts";
import { rangesOf } from "../../aggregate/group-table.ts";
import { type Order, TIE } from "../../sort/order.ts";
import type { FirstPartners } from "../boxes/lookup.ts";
import { inSteps } from "../building.ts";
import type { Partners } from "./partners.ts";
import { copiesIn, nthRowsOf, plainRunsOf, type Runs, ranksOf, type Workplace } from "./runs.ts";

/** The numbers of some runs, and a row of each. */
type Picks = AsyncGenerator<[owners: Uint32Array, rows: Uint32Array]>;

async function* firstOfEach({ rows, starts, ends }: Runs, ranks: Uint32Array, k: number, work: Workplace): Picks {
  let total = 0;
  for (let i = 0; i < starts.length; i++) total += Math.min(k, ends[i] - starts[i]);
  const [owners, skips] = [0, 0].map(() => work.region.array(Uint32Array, total));
  let next = 0;
  await inSteps(starts.length, work.owner, (from, to) => {
    for (let i = from; i < to; i++)
      for (let skip = 0; skip < Math.min(k, ends[i] - starts[i]); skip++, next++) {
        owners[next] = i;
        skips[next] = skip;
      }
  });
  const [from, to] = [starts, ends].map((edges) => inRegion(work.region, () => gatherFixed(edges, 1, owners)));
  const found = await nthRowsOf({ rows, starts: from, ends: to }, ranks, skips, work);
  for (const [start, end] of rangesOf(total)) yield [owners.subarray(start, end), found.subarray(start, end)];
}

async function* allOfEach({ rows, starts, ends }: Runs): Picks {
  const [owners, found] = [new Uint32Array(FRAME_ROWS), new Uint32Array(FRAME_ROWS)];
  let count = 0;
  for (let i = 0; i < starts.length; i++)
    for (let place = starts[i]; place < ends[i]; place++) {
      owners[count] = i;
      found[count++] = rows[place];
      if (count < FRAME_ROWS) continue;
      yield [owners, found];
      count = 0;
    }
  if (count > 0) yield [owners.subarray(0, count), found.subarray(0, count)];
}

/** Each place gets a score that is higher for earlier rows and the same for ties. A run keeps those that reach its `k`th. */
async function* withTiesOfEach(runs: Runs, ranks: Uint32Array, { breaks }: Order, k: number, work: Workplace): Picks {
  const { length } = ranks;
  const [byRank, skips] = [length, runs.starts.length].map((size) => work.region.array(Uint32Array, size));
  for (let rank = 0; rank < length; rank++) byRank[rank] = breaks[rank] === TIE ? byRank[rank - 1] : length - rank;
  const [starts, ends] = await copiesIn(work, runs.starts, runs.ends);
  for (let i = 0; i < skips.length; i++) skips[i] = Math.max(0, Math.min(k, ends[i] - starts[i]) - 1);
  await work.owner.pause();
  const scores = inRegion(work.region, () => gatherFixed(byRank, 1, ranks));
  const thresholds = await nthRowsOf({ rows: scores, starts, ends }, ranks, skips, work);
  for (let i = 0; i < thresholds.length; i++) thresholds[i]--;
  for await (const kept of plainRunsOf({ ...runs, over: { ranks: scores, thresholds } }, work)) yield* allOfEach(kept);
}

/** Some of the join's pairs, with the columns of `own` first. Among them are the first `k` of each own row. */
export async function* firstPairsOf(partners: Partners, first: FirstPartners): AsyncGenerator<Batch[]> {
  const { own, other, branches, work } = partners;
  const { k, orderBy, ranking } = first;
  const values = await other.valuesOf(orderBy.map(({ expr }) => expr));
  const keys = orderBy.map((key, place) => ({ ...key, place }));
  for (const branch of branches)
    for await (const runs of plainRunsOf(branch, work)) {
      const mark = work.region.mark();
      const { ranks, order } = await ranksOf(values, keys, runs.rows, work);
      const picks =
        ranking === "row_number" ? firstOfEach(runs, ranks, k, work) : withTiesOfEach(runs, ranks, order, k, work);
      for await (const [owners, rows] of picks) yield [gatherBatch(own.rows, owners), gatherBatch(other.rows, rows)];
      work.region.rewind(mark);
    }
}

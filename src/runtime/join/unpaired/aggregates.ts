/** Aggregates of a join's pairs, from the runs of each row's partners. The groups are those of the own rows. */
import { copyOf } from "../../../columnar/concat.ts";
import { gatherFixed } from "../../../columnar/copy.ts";
import { gather, gatherBatch, slice } from "../../../columnar/gather.ts";
import { allNull, isValid, setValid } from "../../../columnar/validity.ts";
import { type Batch, type ColumnVector, type FixedVector, fixedVector, wordsOf } from "../../../columnar/vector.ts";
import { allocate, allocateZeroed, inRegion } from "../../../common/memory/scratch.ts";
import { TRUE } from "../../../expr/expr.ts";
import { usesOnly } from "../../../expr/tree.ts";
import { BIGINT, DOUBLE } from "../../../expr/types.ts";
import type { Sides } from "../../../optimizer/join-conditions/keys.ts";
import type { Aggregate, Aggregation } from "../../../plan/operators.ts";
import type { Accumulator } from "../../aggregate/accumulator.ts";
import { aggregateByGroup } from "../../aggregate/by-group.ts";
import { ACCUMULATOR_KINDS, type AccumulatorKind, newAccumulator, withoutNulls } from "../../aggregate/functions.ts";
import { medianOf } from "../../aggregate/statistics.ts";
import { idsFrom, KeyHashTable } from "../../hash/key-hash-table.ts";
import type { Resident } from "../../resident.ts";
import { ascendingKey } from "../../sort/keys.ts";
import { inSteps, overSteps } from "../building.ts";
import { rowsWithId } from "../matches.ts";
import type { Partners } from "./partners.ts";
import { copiesIn, nthRowsOf, plainRunsOf, type RankedRuns, type Runs, ranksOf, type Workplace } from "./runs.ts";
import { needsOneRun } from "./shape.ts";

/** The partners of one group are not one run, and so must be listed after all. */
export class ScatteredPartners extends Error {}

/** An accumulator, and which of its groups each run belongs to. */
interface Target {
  readonly kind: AccumulatorKind;
  readonly accumulator: Accumulator;
  readonly ids: Int32Array;
}

const eachStep = (length: number, work: Workplace, act: (from: number, to: number) => void): Promise<void> =>
  overSteps({ length, columns: [] }, work, (some, from) => act(from, from + some.length));

const signedIds = (count: number, first = 0): Int32Array => {
  const { buffer, byteOffset } = idsFrom(first, count);
  return new Int32Array(buffer, byteOffset, count);
};

function feed(accumulator: Accumulator, how: "add" | "merge", ids: Int32Array, column: ColumnVector): void {
  const present = withoutNulls(ids, column);
  if (present[0].length > 0) accumulator[how](...present);
}

/** For each place, and for the end, how many rows ahead of it have a value. */
async function countsBefore({ validity }: ColumnVector, rows: Uint32Array, work: Workplace): Promise<Uint32Array> {
  const before = work.region.array(Uint32Array, rows.length + 1).fill(0, 0, 1);
  await inSteps(rows.length, work.owner, (from, to) => {
    for (let place = from; place < to; place++)
      before[place + 1] = before[place] + Number(isValid(validity, rows[place]));
  });
  return before;
}

function addCounts({ accumulator, ids }: Target, work: Workplace, countOf: (run: number) => number): Promise<void> {
  return eachStep(ids.length, work, (from, to) => {
    const [groups, counts] = [allocate(Int32Array, to - from), allocateZeroed(BigInt64Array, to - from)];
    const words = wordsOf(counts);
    let next = 0;
    for (let run = from; run < to; run++) {
      groups[next] = ids[run];
      words[2 * next] = countOf(run);
      if (words[2 * next] > 0) next++;
    }
    feed(accumulator, "merge", groups.subarray(0, next), fixedVector(BIGINT, counts.subarray(0, next), null));
  });
}

/**
 * Merges the values of each run into its group, by a segment tree. A level has a state for every two of the level
 * before, and a run takes in the state at either of its ends that the next level would pair with one outside it.
 */
async function addRuns(target: Target, values: ColumnVector, runs: Runs, work: Workplace): Promise<void> {
  const { kind, accumulator, ids } = target;
  const { region } = work;
  const mark = region.mark();
  const [starts, ends] = await copiesIn(work, runs.starts, runs.ends);
  const levels = [newAccumulator(kind, values.type, region.account)];
  try {
    let size = runs.rows.length;
    levels[0].reserve(size);
    await work.owner.pause();
    await eachStep(size, work, (from, to) =>
      feed(levels[0], "add", signedIds(to - from, from), gather(values, runs.rows.subarray(from, to))),
    );
    for (let isOpen = true; isOpen; size >>>= 1) {
      const beforeLevel = region.mark();
      const states = inRegion(region, () => levels[0].states(0, size));
      isOpen = false;
      await eachStep(ids.length, work, (from, to) => {
        const room = 2 * (to - from) + 1;
        const [groups, places] = [allocate(Int32Array, room), allocate(Uint32Array, room)];
        let [count, open] = [0, 0];
        for (let run = from; run < to; run++) {
          const [start, end] = [starts[run], ends[run]];
          if (start >= end) continue;
          groups[count] = groups[count + 1] = ids[run];
          places[count] = start;
          count += start & 1;
          places[count] = end - 1;
          count += end & 1;
          starts[run] = (start + 1) >>> 1;
          ends[run] = end >>> 1;
          open |= ends[run] - starts[run];
        }
        isOpen ||= open !== 0;
        feed(accumulator, "merge", groups.subarray(0, count), gather(states, places.subarray(0, count)));
      });
      levels.push(newAccumulator(kind, values.type, region.account));
      levels[1].reserve(size >>> 1);
      await eachStep(isOpen ? size & ~1 : 0, work, (from, to) => {
        const parents = allocate(Int32Array, to - from);
        for (let place = from; place < to; place++) parents[place - from] = place >>> 1;
        feed(levels[1], "merge", parents, slice(states, from, to));
      });
      levels.shift()?.free();
      region.rewind(beforeLevel);
    }
  } finally {
    for (const level of levels) level.free();
  }
  region.rewind(mark);
}

/** Takes in each own row's value once for each of its partners: a state is doubled for each bit of their number. */
function addRepeated(
  { kind, accumulator, ids }: Target,
  values: ColumnVector,
  { counts, work }: Partners,
): Promise<void> {
  return eachStep(ids.length, work, (from, to) => {
    const [own, rows] = [signedIds(to - from), allocate(Uint32Array, to - from)];
    const repeated = newAccumulator(kind, values.type, work.region.account);
    try {
      repeated.reserve(to - from);
      feed(repeated, "add", own, slice(values, from, to));
      for (let bit = 0, bits = 1; bits >>> bit !== 0; bit++) {
        const mark = work.region.mark();
        let count = 0;
        for (let row = from; row < to; row++) {
          bits |= counts[row];
          rows[count] = row - from;
          count += (counts[row] >>> bit) & 1;
        }
        const [states, chosen] = [copyOf([repeated.states(0, to - from)]), rows.subarray(0, count)];
        feed(accumulator, "merge", gatherFixed(ids.subarray(from, to), 1, chosen), gather(states, chosen));
        feed(repeated, "merge", own, states);
        work.region.rewind(mark);
      }
    } finally {
      repeated.free();
    }
  });
}

/** One run for each group. Its rows' runs must touch each other or, if `areCounted`, be all the same. */
function runsOfGroups({ branches: [runs], work }: Partners, ids: Int32Array, size: number, areCounted: boolean): Runs {
  const [starts, ends] = [0, 0].map(() => work.region.array(Uint32Array, size).fill(0));
  for (let row = 0; row < ids.length; row++) {
    const [id, start, end] = [ids[row], runs.starts[row], runs.ends[row]];
    if (id < 0) continue;
    if (ends[id] === 0) starts[id] = start;
    else if (areCounted ? start !== starts[id] || end !== ends[id] : start > ends[id] || end < starts[id])
      throw new ScatteredPartners();
    starts[id] = Math.min(starts[id], start);
    ends[id] = Math.max(ends[id], end);
  }
  return { rows: runs.rows, starts, ends };
}

/** A row is the first with its value in a run if the last one with that value lies ahead of the run. */
async function firstOccurrencesIn(runs: Runs, values: ColumnVector, work: Workplace): Promise<RankedRuns> {
  const { length } = runs.rows;
  const [ranks, lastEnds] = [0, 0].map(() => work.region.array(Uint32Array, length).fill(0));
  const table = new KeyHashTable([values.type], work.region.account);
  try {
    await eachStep(length, work, (from, to) => {
      const ids = table.add({ length: to - from, columns: [gather(values, runs.rows.subarray(from, to))] });
      for (let place = from; place < to; place++) {
        ranks[place] = length - lastEnds[ids[place - from]];
        lastEnds[ids[place - from]] = place + 1;
      }
    });
  } finally {
    table.free();
  }
  const [thresholds] = await copiesIn(work, runs.starts);
  for (let run = 0; run < thresholds.length; run++) thresholds[run] = length - 1 - thresholds[run];
  return { ...runs, over: { ranks, thresholds } };
}

async function mediansOf(runs: Runs, vector: FixedVector, work: Workplace): Promise<ColumnVector> {
  const { rows, starts, ends } = runs;
  const { ranks } = await ranksOf({ length: vector.length, columns: [vector] }, [ascendingKey(0)], rows, work);
  const before = await countsBefore(vector, rows, work);
  const countOf = (run: number): number => before[ends[run]] - before[starts[run]];
  const middles: Uint32Array[] = [];
  for (const fewer of [1, 0]) {
    const [skips, lows, highs] = await copiesIn(work, starts, starts, ends);
    await inSteps(skips.length, work.owner, (from, to) => {
      for (let run = from; run < to; run++) skips[run] = Math.max(0, countOf(run) - fewer) >>> 1;
    });
    middles.push(await nthRowsOf({ rows, starts: lows, ends: highs }, ranks, skips, work));
  }
  const [medians, found] = [new Float64Array(starts.length), allNull(starts.length)];
  await inSteps(starts.length, work.owner, (from, to) => {
    for (let run = from; run < to; run++) {
      medians[run] = medianOf(2, (rank) => vector.values[middles[rank][run]] as number) as number;
      if (countOf(run) > 0) setValid(found, run);
    }
  });
  return fixedVector(DOUBLE, medians, found);
}

/** `ids` has each own row's group, or -1 if it has no partner. */
async function resultsOf(
  aggregation: Aggregation,
  partners: Partners,
  sides: Sides,
  ids: Int32Array,
  size: number,
): Promise<ColumnVector> {
  const { name, column, argument } = aggregation;
  const { own, other, counts, work } = partners;
  const { region } = work;
  const isOwn = !argument || usesOnly(argument, sides.probe);
  const [values] = (await (isOwn ? own : other).valuesOf([argument ?? TRUE])).columns;
  if (isOwn && needsOneRun(aggregation))
    return inRegion(region, () => {
      const rows = rowsWithId(ids, true);
      return aggregateByGroup(aggregation, [gather(values, rows)], gatherFixed(ids, 1, rows), size, region.account);
    });
  const whole = needsOneRun(aggregation) && runsOfGroups(partners, ids, size, name === "median");
  if (whole && name === "median") return mediansOf(whole, values as FixedVector, work);

  const kind = ACCUMULATOR_KINDS[name];
  const accumulator = newAccumulator(kind, values.type, region.account);
  const target = { kind, accumulator, ids: whole ? inRegion(region, () => signedIds(size)) : ids };
  try {
    await work.owner.pause();
    accumulator.reserve(size);
    if (isOwn && kind === "count")
      await addCounts(target, work, (row) => (isValid(values.validity, row) ? counts[row] : 0));
    else if (isOwn) await addRepeated(target, values, partners);
    for (const branch of isOwn ? [] : whole ? [await firstOccurrencesIn(whole, values, work)] : partners.branches)
      for await (const runs of plainRunsOf(branch, work)) {
        const mark = region.mark();
        const before = kind === "count" && (await countsBefore(values, runs.rows, work));
        if (before) await addCounts(target, work, (run) => before[runs.ends[run]] - before[runs.starts[run]]);
        else await addRuns(target, values, runs, work);
        region.rewind(mark);
      }
    return inRegion(region, () => copyOf([accumulator.results({ name, type: column.type }, 0, size)]));
  } finally {
    accumulator.free();
  }
}

/** The rows of the aggregate, which last as long as `resident`. */
export async function aggregatesOf(
  node: Aggregate,
  partners: Partners,
  sides: Sides,
  resident: Resident,
): Promise<Batch> {
  const { own, counts, work } = partners;
  const keys = await own.valuesOf(node.groups.map(({ expr }) => expr));
  const types = node.groups.map(({ expr }) => expr.type);
  const table = resident.own(new KeyHashTable(types, work.region.account));
  const ids = work.region.array(Int32Array, keys.length).fill(-1);
  await overSteps(keys, work, (some, from) => {
    const rows = allocate(Uint32Array, some.length);
    let count = 0;
    for (let row = 0; row < some.length; row++) if (counts[from + row] > 0) rows[count++] = row;
    const added = table.add(gatherBatch(some, rows.subarray(0, count)));
    for (let i = 0; i < count; i++) ids[from + rows[i]] = added[i];
  });
  const columns = [...inRegion(work.region, () => table.keys()).columns];
  for (const each of node.aggregations) columns.push(await resultsOf(each, partners, sides, ids, table.size));
  return { length: table.size, columns };
}

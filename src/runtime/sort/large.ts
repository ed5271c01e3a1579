import { concatBatches } from "../../columnar/concat.ts";
import { gatherBatch } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import type { Call } from "../../common/threads/pool.ts";
import { type Owner, onThread, threadCount } from "../../common/threads/pool.ts";
import type { Task } from "../../common/threads/protocol.ts";
import type { SortKey } from "../../plan/operators.ts";
import type { Digits } from "./digits.ts";
import { digitsOf } from "./digits.ts";
import { rowsBefore, sortedRows } from "./order.ts";

/** Sorting many rows: they are split into ranges of the order, and each range is sorted on a thread. */

/** Which columns of a batch are its keys, and how each is ordered. */
export type KeyPlaces = readonly (Omit<SortKey, "expr"> & { readonly place: number })[];

export const digitsIn = ({ columns }: Batch, keys: KeyPlaces): Digits[] =>
  keys.map((key) => digitsOf(columns[key.place], key));

/** Fewer rows are sorted at once, on the calling thread. */
export const MIN_LARGE_SORT = 2 ** 19;
/** Joining the parts of a larger range would hold the event loop. */
const MAX_RANGE = 2 ** 20;
const SAMPLE = 255;

const lengthOfAll = (parts: readonly Batch[]): number => parts.reduce((sum, { length }) => sum + length, 0);

const joined = (parts: readonly Batch[]): Batch => concatBatches(parts, parts[0].columns);

/** The rows before the median of a sample, and the others, each in their own order. It empties `parts`. */
async function halves(parts: Batch[], keys: KeyPlaces, owner: Owner): Promise<Batch[][]> {
  const step = lengthOfAll(parts) / SAMPLE;
  const sampled = (part: Batch): Batch => {
    const count = Math.ceil(part.length / step);
    return gatherBatch(
      part,
      new Uint32Array(count).map((_, i) => ((i + 0.5) * part.length) / count),
    );
  };
  const sample = joined(parts.map(sampled));
  const bound = digitsIn(sample, keys);
  const median = (await sortedRows(bound, sample.length, sample.length, owner))[sample.length >> 1];
  const sides: Batch[][] = [[], []];
  parts.reverse();
  for (let part = parts.pop(); part; part = parts.pop()) {
    const before = rowsBefore(digitsIn(part, keys), part.length, bound, median);
    const after = new Uint32Array(part.length - before.length);
    for (let row = 0, taken = 0; row < part.length; row++) {
      if (taken < before.length && before[taken] === row) taken++;
      else after[row - taken] = row;
    }
    for (const [i, rows] of [before, after].entries()) if (rows.length > 0) sides[i].push(gatherBatch(part, rows));
    await owner.pause();
  }
  return sides.filter((side) => side.length > 0);
}

async function* rangesOf(parts: Batch[], keys: KeyPlaces, most: number, owner: Owner): AsyncGenerator<Batch[]> {
  if (lengthOfAll(parts) <= most) return yield parts;
  const sides = await halves(parts, keys, owner);
  if (sides.length === 1) yield sides[0];
  else for (let side = sides.shift(); side; side = sides.shift()) yield* rangesOf(side, keys, most, owner);
}

export const SORT_TASK: Task<[], { readonly rows: Batch; readonly keys: KeyPlaces }, Uint32Array> = {
  name: "sort",
  async *run({ rows, keys }) {
    const owner = { pause: () => undefined };
    yield await sortedRows(digitsIn(rows, keys), rows.length, rows.length, owner);
  },
};

/** Each range of the rows in turn, with its order. It empties `parts`. */
export async function* sortedRanges(
  parts: Batch[],
  keys: KeyPlaces,
  owner: Owner,
): AsyncGenerator<[Batch, Uint32Array]> {
  const threads = threadCount();
  const travels = keys.every(({ place }) => parts[0].columns[place].form !== "boxed");
  const most = Math.min(MAX_RANGE, (1.25 * lengthOfAll(parts)) / threads);
  const started: [Batch, Call<Uint32Array>][] = [];
  async function* finish(kept: number): AsyncGenerator<[Batch, Uint32Array]> {
    while (started.length > kept) {
      const [rows, call] = started.shift() as [Batch, Call<Uint32Array>];
      yield [rows, await call.result()];
    }
  }
  try {
    for await (const range of rangesOf(parts, keys, most, owner)) {
      const all = joined(range.splice(0));
      const { length } = all;
      await owner.pause();
      if (threads === 1 || !travels) yield [all, await sortedRows(digitsIn(all, keys), length, length, owner)];
      else {
        const rows = { length, columns: keys.map(({ place }) => all.columns[place]) };
        started.push([all, onThread(owner, SORT_TASK, { rows, keys: keys.map((key, place) => ({ ...key, place })) })]);
        yield* finish(threads);
      }
    }
    yield* finish(0);
  } finally {
    for (const [, call] of started) void call.stop();
  }
}

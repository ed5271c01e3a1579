/**
 * `Window` and `GroupTopK`. Keys and arguments are split into ranges of whole partitions, threads compute the calls of
 * each range, and the results go back beside the rows, which stay in the order in which they came.
 */

import { Frame } from "../../columnar/frame.ts";
import { asRows, sliceBatch } from "../../columnar/gather.ts";
import type { Batch, FixedVector } from "../../columnar/vector.ts";
import { placeIn, totalLength } from "../../common/lists.ts";
import { allocate, inRegion } from "../../common/memory/scratch.ts";
import { type Expr, newColumn } from "../../expr/expr.ts";
import { sameExpr } from "../../expr/tree.ts";
import { INT } from "../../expr/types.ts";
import type { GroupTopK, Window } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import { isWholePartition, rankingCall } from "../../plan/windows.ts";
import {
  type Execution,
  type Operator,
  type Piece,
  type Pipeline,
  type Segment,
  type SourceReader,
  type StepKind,
  step,
} from "../execution.ts";
import { pieceOf, runPieces } from "../pipeline/computing.ts";
import { runPipeline } from "../pipeline/scheduler.ts";
import { batchesIn, CHUNKS, type Chunk, type ChunkStore, exactBytesIn, groupsOf, type Holder } from "../sort/chunks.ts";
import { segmentOverChunks, withCarriedColumns } from "../sort/index.ts";
import { ascendingKey, keyColumns } from "../sort/keys.ts";
import { columnsAt, joined, rangeCount, rowsOfRange, splitIntoRanges, workspace } from "../sort/ranges.ts";
import { type CallsSpec, needsNoOrder, type RangeResults, WINDOW_CALLS } from "./calls.ts";
import { contendersOf } from "./contenders.ts";

/** A group of held chunks with its results. `destinations` says where each row's are, unless they are in order. */
interface Answered {
  readonly batches: readonly Batch[];
  readonly results: readonly Batch[];
  readonly destinations: Batch | undefined;
}

export const WINDOW_ROWS: StepKind<Holder, SourceReader<Answered, void>> = {
  name: "window rows",
  start(holder, context) {
    const regionFor = workspace(holder, context);
    return {
      async *read({ batches, results, destinations }) {
        const all = results.length === 1 ? results[0] : inRegion(regionFor(results), () => joined(results));
        const places = (destinations?.columns[0] as FixedVector | undefined)?.values;
        const answers = Frame.of(all, places ? asRows(places as Int32Array) : null);
        let start = 0;
        for (const batch of batches) {
          yield Frame.of(batch).beside(answers.slice(start, start + batch.length));
          start += batch.length;
        }
      },
    };
  },
};

function rowsWithinRank(ranks: Int32Array, k: number): Uint32Array {
  const rows = allocate(Uint32Array, ranks.length);
  let count = 0;
  for (let row = 0; row < ranks.length; row++) {
    rows[count] = row;
    count += Number(ranks[row] <= k);
  }
  return rows.subarray(0, count);
}

/** Keeps the rows whose last column, a rank, is at most `k`, with their first `width` columns. */
export const WITHIN_RANK: StepKind<{ readonly k: number; readonly width: number }, Operator> = {
  name: "within rank",
  start({ k, width }) {
    const kept = Array.from({ length: width }, (_, place) => place);
    return {
      *process(frame) {
        const ranks = (frame.column(frame.width - 1) as FixedVector).values as Int32Array;
        const rows = rowsWithinRank(ranks, k);
        if (rows.length > 0) yield frame.withColumns(kept).narrow(rows);
      },
    };
  },
};

/** Where a window finds its keys and arguments. */
interface Layout extends Omit<CallsSpec, "holder" | "isOnlyRange"> {
  /** What the held rows carry: the input's columns, and then any other keys and arguments. */
  readonly carried: readonly Expr[];
  /** The positions in `carried` that the calls need. The places of keys and arguments count among these. */
  readonly needed: readonly number[];
}

function layoutOf(node: Window | GroupTopK): Layout {
  const used: Expr[] = [];
  const partitionBy = node.partitionBy.map((expr) => ascendingKey(placeIn(used, expr, sameExpr)));
  const keys = [...partitionBy, ...keyColumns(node.orderBy, used)];
  const calls = (node.kind === "Window" ? node.calls : [rankingCall(newColumn("rank", INT), node.ranking)]).map(
    (call) => ({
      call,
      places: call.args.map((arg) => placeIn(used, arg, sameExpr)),
      isOverPartition: isWholePartition(call.frame, node),
    }),
  );
  const carried: Expr[] = [...outputOf(node.input)];
  return {
    keys,
    partitionKeys: partitionBy.length,
    calls,
    carried,
    needed: used.map((expr) => placeIn(carried, expr, sameExpr)),
  };
}

/** Up to this many ranges of rows, one thread hashes them all sooner than several could split them. */
const MAX_HASHED_RANGES = 16;

/** The first `width` columns of the chunks and then the calls' results, and the other chunks that this reads. */
async function answered(
  chunks: readonly Chunk[],
  width: number,
  { carried, needed, ...calls }: Layout,
  store: ChunkStore,
): Promise<{ readonly segment: Segment; readonly held: readonly Chunk[] }> {
  const { holder, execution } = store;
  const groups = groupsOf(chunks, holder);
  const inputs = batchesIn(chunks).map((batch) => columnsAt(batch, needed));
  const worth = rangeCount(chunks, holder, needed);
  const ranges = Math.min(
    worth,
    calls.partitionKeys === 0 || (needsNoOrder(calls) && worth <= MAX_HASHED_RANGES) ? 1 : Infinity,
  );
  const keys = calls.keys.slice(0, calls.partitionKeys).map(({ place }) => ascendingKey(needed[place]));
  const splitting = { keys, places: needed, isForWindow: true };
  const split = ranges > 1 ? await splitIntoRanges(groups, ranges, splitting, carried, store) : undefined;

  const results: Chunk[] = [];
  let partitionOfEach: Chunk | undefined;
  function* rangePieces(): Generator<Piece<readonly Batch[], RangeResults>> {
    for (let range = 0; range < ranges; range++) {
      const batches = split ? rowsOfRange(split, range) : inputs;
      const finish = (found: RangeResults): void => {
        results[range] = store.add(found.results);
        partitionOfEach = found.destinations && store.add(found.destinations);
      };
      if (batches.length > 0) yield { ...pieceOf(batches, totalLength(batches)), finish };
    }
  }
  const exprs = needed.map((place) => carried[place]);
  await runPieces(step(WINDOW_CALLS, { ...calls, holder, isOnlyRange: !split }, execution, { exprs }), rangePieces());
  store.free(split?.map(({ chunk }) => chunk) ?? []);

  function* groupPieces(): Generator<Piece<Answered>> {
    const taken = new Array<number>(ranges).fill(0);
    const given = [...carried.keys()].slice(0, width);
    for (const [i, group] of groups.entries()) {
      const batches = batchesIn(group).map((batch) => columnsAt(batch, given));
      const ends = split?.[i].ends ?? [totalLength(batches)];
      const own = ends.flatMap((end, range) => {
        const start = taken[range];
        taken[range] += end - (range === 0 ? 0 : ends[range - 1]);
        return taken[range] > start ? [sliceBatch((partitionOfEach ?? results[range]).batch, start, taken[range])] : [];
      });
      const input = partitionOfEach
        ? { batches, results: [results[0].batch], destinations: own[0] }
        : { batches, results: own, destinations: split?.[i].destinations?.batch };
      yield { input, rows: totalLength(batches), forWorker: () => input };
    }
  }
  const source = step(WINDOW_ROWS, holder, execution, { exprs: carried });
  const destinations = split?.map((each) => each.destinations) ?? [partitionOfEach];
  const held = [...Object.values(results), ...destinations.flatMap((chunk) => chunk ?? [])];
  return { segment: { source, pieces: groupPieces(), operators: [] }, held };
}

export function windowPipeline(node: Window, execution: Execution): Pipeline {
  const layout = layoutOf(node);
  const input = withCarriedColumns(execution.pipeline(node.input), layout.carried, node.input, execution);
  return segmentOverChunks(node, execution, async (store) => {
    const chunks = await store.addAll(input, layout.carried);
    const { segment } = await answered(chunks, outputOf(node.input).length, layout, store);
    return { ...segment, source: { ...segment.source, node } };
  });
}

/** Fewer chunks' worth of rows than this are not worth ranking just to drop some, unless the budget is small. */
const MIN_SURPLUS_CHUNKS = 16;
const SURPLUS_SHARE_OF_BUDGET = 1 / 16;

/** A row's rank can only grow as more rows come, so whenever the rows held have doubled, those past `k` are dropped. */
export function groupTopKPipeline(node: GroupTopK, execution: Execution): Pipeline {
  const layout = layoutOf(node);
  const { carried, needed, partitionKeys } = layout;
  const keys = layout.keys.map((key) => ({ ...key, place: needed[key.place] }));
  const ranked = {
    partitionBy: keys.slice(0, partitionKeys).map(({ place }) => place),
    firstKey: keys.at(partitionKeys),
  };
  const input = withCarriedColumns(execution.pipeline(node.input), carried, node.input, execution);
  const withinRank = (segment: Segment, width: number, counted?: GroupTopK): Segment => ({
    ...segment,
    operators: [step(WITHIN_RANK, { k: node.k, width }, execution, { node: counted })],
  });
  return segmentOverChunks(node, execution, async (store) => {
    const { holder } = store;
    const surplusBytes = Math.min(MIN_SURPLUS_CHUNKS * holder.bytes, SURPLUS_SHARE_OF_BUDGET * execution.memory.limit);
    let chunks: Chunk[] = [];
    let [kept, rows, bytes] = [0, 0, 0];
    for await (const chunk of runPipeline(input, step(CHUNKS, holder, execution, { exprs: carried }))) {
      chunks.push(store.add(chunk));
      rows += chunk.batch.length;
      bytes += exactBytesIn([chunk]);
      if (rows < kept || (rows < MIN_SURPLUS_CHUNKS * holder.rows && bytes < surplusBytes)) continue;
      const contenders = await contendersOf(chunks, node, ranked, store);
      const { segment, held } = await answered(contenders, carried.length, layout, store);
      const best = await store.addAll([withinRank(segment, carried.length)], carried);
      store.free([...contenders, ...held]);
      [chunks, kept, rows, bytes] = [best, totalLength(batchesIn(best)), 0, 0];
    }
    const width = outputOf(node.input).length;
    const contenders = await contendersOf(chunks, node, ranked, store);
    return withinRank((await answered(contenders, width, layout, store)).segment, width, node);
  });
}

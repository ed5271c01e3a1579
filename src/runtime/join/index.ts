/** Hash join. It holds the right input and streams the left, in the left's order. With no keys, every pair matches. */

import { concatBatches } from "../../columnar/concat.ts";
import { gather, gatherBatch, gatherOrNull, NO_ROW, piecesOf, sliceBatch } from "../../columnar/gather.ts";
import { heapOverheadOf } from "../../columnar/heap.ts";
import { BATCH_ROWS, type Batch, type Selection, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { and, type Column, type Expr } from "../../plan/expr.ts";
import { columnsIn, idsOf } from "../../plan/expr-tree.ts";
import type { Join } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import { containsType, isFloating } from "../../plan/types.ts";
import type { Execution } from "../execution.ts";
import { chosen } from "../expr/frame.ts";
import { compilePredicate, compileProjection, type Projected, type Projection } from "../expr/index.ts";
import { longestSuccess } from "../streams.ts";
import { type Split, splitCondition } from "./condition.ts";
import { Matches, type Pairs } from "./matches.ts";

/** Wide rows go in shorter batches, since a join may repeat one row all through a batch. */
const BATCH_BYTES = 16 * 1024 * 1024;

const rowBytes = (batch: Batch): number => sizeOfBatch(batch) / (batch.length || 1);

const beside = (left: Batch, right: Batch): Batch => ({
  length: left.length,
  columns: left.columns.concat(right.columns),
});

/** The pieces ahead of the first row that fails. */
function* untilFailure(pieces: Iterable<Projected>): Generator<Projected> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
  }
}

type PairTest = (batch: Batch, left: Uint32Array, right: Uint32Array) => Selection;

/** It gathers only the columns that the terms use. */
function compileTest(node: Join, terms: readonly Expr[], right: Batch, execution: Execution): PairTest {
  if (terms.length === 0) return () => null;
  const predicate = and(terms);
  const used = idsOf(columnsIn(predicate));
  const [ours, theirs] = [outputOf(node.left), outputOf(node.right)];
  const columns = ours.concat(theirs).filter(({ id }) => used.has(id));
  const passing = compilePredicate(predicate, columns, execution);
  const pick = (batch: Batch, names: readonly Column[], rows: Uint32Array): Batch =>
    gatherBatch({ length: batch.length, columns: batch.columns.filter((_, i) => used.has(names[i].id)) }, rows);
  return (batch, leftRows, rightRows) => passing(beside(pick(batch, ours, leftRows), pick(right, theirs, rightRows)));
}

/** Adds a pair with `NO_ROW` for each settled left row, from `first` on, that has none. */
function padded({ left, right, settled }: Pairs, first: number): Pairs {
  const most = left.length + Math.max(0, settled - first);
  const [lefts, rights] = [new Uint32Array(most), new Uint32Array(most).fill(NO_ROW)];
  let count = 0;
  let next = first;
  for (let i = 0; i < left.length; i++) {
    while (next < left[i]) lefts[count++] = next++;
    lefts[count] = left[i];
    rights[count++] = right[i];
    next = left[i] + 1;
  }
  while (next < settled) lefts[count++] = next++;
  return { left: lefts.subarray(0, count), right: rights.subarray(0, count), settled };
}

/** The left rows need no copy when each has exactly one match, as under a foreign key. */
function leftRowsOf(batch: Batch, rows: Uint32Array): Batch {
  for (let i = 1; i < rows.length; i++) if (rows[i] !== rows[i - 1] + 1) return gatherBatch(batch, rows);
  return sliceBatch(batch, rows[0], rows[0] + rows.length);
}

/** For each right column, a left one that has the same values in every pair, or -1. Equal floats can differ, as -0 and 0 do. */
function twinsOf(node: Join, { keys }: Split): number[] {
  const lefts = outputOf(node.left);
  return outputOf(node.right).map(({ id, type }) => {
    const twin = keys.find(({ right }) => right.kind === "Column" && right.id === id)?.left;
    const isSame =
      node.type === "inner" &&
      twin?.kind === "Column" &&
      !containsType(type, (part) => isFloating(part) || part.kind === "vector");
    return isSame ? lefts.findIndex((column) => column.id === twin.id) : -1;
  });
}

/** Joins batches to the right input by one split of the condition. */
class Prober {
  readonly keysOf: Projection;
  readonly matches: Matches;
  readonly #test: PairTest;
  readonly #pads: boolean;
  readonly #twins: readonly number[];
  readonly #right: Batch;
  readonly #execution: Execution;

  constructor(node: Join, { keys, rest }: Split, right: Batch, execution: Execution) {
    const exprs = keys.map((key) => key.left);
    this.keysOf = compileProjection(exprs, outputOf(node.left), execution);
    this.matches = new Matches(keys, right.length);
    this.#test = compileTest(node, rest, right, execution);
    this.#pads = node.type === "left";
    this.#twins = twinsOf(node, { keys, rest });
    this.#right = right;
    this.#execution = execution;
  }

  async *join(batch: Batch, keys: Batch): AsyncGenerator<Batch> {
    const right = this.#right;
    const most = Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / (rowBytes(batch) + rowBytes(right))));
    // The first left row that has not been given yet, with a match or without.
    let unseen = 0;
    for (const candidates of this.matches.pairs(keys, most)) {
      const [passed, failure] = this.#passing(batch, candidates);
      const pairs = this.#pads ? padded(passed, unseen) : passed;
      const isPadded = pairs.left.length > passed.left.length;
      for (let start = 0; start < pairs.left.length; start += most) {
        const [ours, theirs] = [pairs.left.subarray(start, start + most), pairs.right.subarray(start, start + most)];
        unseen = ours[ours.length - 1] + 1;
        const left = leftRowsOf(batch, ours);
        const columns = isPadded
          ? gatherOrNull(right, theirs).columns
          : right.columns.map((column, i) => left.columns[this.#twins[i]] ?? gather(column, theirs));
        yield beside(left, { length: left.length, columns });
      }
      if (failure) throw failure;
      await this.#execution.pause();
    }
  }

  /** The pairs that pass the rest of the condition, up to the first on which it fails. */
  #passing(batch: Batch, pairs: Pairs): [Pairs, RowlessError | undefined] {
    const { left, right } = pairs;
    if (left.length === 0) return [pairs, undefined];
    const { result, failure } = longestSuccess(left.length, (count): Pairs => {
      const [ours, theirs] = [left.subarray(0, count), right.subarray(0, count)];
      const choice = this.#test(batch, ours, theirs);
      const settled = count < left.length ? left[count] : pairs.settled;
      if (choice === null) return { left: ours, right: theirs, settled };
      return { left: chosen(ours, choice), right: chosen(theirs, choice), settled };
    });
    return [result ?? { left: left.subarray(0, 0), right: right.subarray(0, 0), settled: left[0] }, failure];
  }
}

async function readWhole(node: Join, execution: Execution): Promise<Batch> {
  const parts: Batch[] = [];
  let bytes = 0;
  let heapBytes = 0;
  for await (const batch of execution.batches(node.right)) {
    parts.push(batch);
    bytes += sizeOfBatch(batch);
    heapBytes += heapOverheadOf(batch.columns);
    execution.memory.hold(node, bytes, heapBytes);
  }
  return concatBatches(parts, outputOf(node.right));
}

/**
 * Both inputs are read even if one is empty: were an error in the other skipped, a rewrite could bring it back.
 * A key that fails on some row is not yet an error, for no pair may reach its term. Such rows are joined by the keys
 * that cannot fail, with that term tested on each pair in its turn.
 */
export async function* joinBatches(node: Join, execution: Execution): AsyncGenerator<Batch> {
  try {
    const right = await readWhole(node, execution);
    let held = sizeOfBatch(right);

    const build = async (withFallibleKeys: boolean): Promise<Prober | undefined> => {
      const split = splitCondition(node, withFallibleKeys);
      const prober = new Prober(node, split, right, execution);
      const exprs = split.keys.map((key) => key.right);
      const keysOf = compileProjection(exprs, outputOf(node.right), execution);
      for (const piece of piecesOf(right)) {
        let added = 0;
        for (const { output } of withFallibleKeys ? untilFailure(keysOf(piece)) : keysOf(piece)) {
          prober.matches.add(output);
          added += output.length;
          execution.memory.hold(node, held + prober.matches.bytes);
          await execution.pause();
        }
        if (added < piece.length) return undefined;
      }
      prober.matches.seal();
      held += prober.matches.bytes;
      execution.memory.hold(node, held);
      return prober;
    };

    const withFallibleKeys = await build(true);
    let withSafeKeys: Prober | undefined;
    for await (const whole of execution.batches(node.left)) {
      for (const batch of piecesOf(whole)) {
        let joined = 0;
        if (withFallibleKeys) {
          for (const { input, output } of untilFailure(withFallibleKeys.keysOf(batch))) {
            yield* withFallibleKeys.join(input, output);
            joined += input.length;
          }
        }
        if (joined === batch.length) continue;
        withSafeKeys ??= (await build(false)) as Prober;
        const rest = sliceBatch(batch, joined, batch.length);
        for (const { input, output } of withSafeKeys.keysOf(rest)) yield* withSafeKeys.join(input, output);
      }
    }
  } finally {
    execution.memory.hold(node, 0);
  }
}

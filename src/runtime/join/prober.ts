/** Joins batches of the probe side to the build side, by one split of the condition. */

import { gatherFixed } from "../../columnar/copy.ts";
import { gather, gatherBatch, gatherOrNull, NO_ROW, sliceBatch } from "../../columnar/gather.ts";
import { BATCH_ROWS, type Batch, type Selection, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { and, type Column, type Expr } from "../../expr/expr.ts";
import { columnsIn, idsOf } from "../../expr/tree.ts";
import { containsType, isFloating } from "../../expr/types.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import type { SideTraits } from "../../plan/join-types.ts";
import type { Plan } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Execution } from "../execution.ts";
import { compilePredicate, compileProjection, type Projection } from "../expr/index.ts";
import { MISSING } from "../hash/dictionary.ts";
import { longestSuccess } from "../streams.ts";
import type { Split } from "./condition.ts";
import { ALL_RANKS, Matches, type Pairs } from "./matches.ts";

export interface JoinInput extends SideTraits {
  readonly plan: Plan;
  /** Whether a second partner of one of its rows is an error. */
  readonly isSingle: boolean;
}

export interface BuildSide extends JoinInput {
  readonly rows: Batch;
  /** A flag for each row that has found a partner. Null where the join does not need to know. */
  readonly matched: Uint8Array | null;
}

/** Wide rows go in shorter batches, since a join may repeat one row all through a batch. */
const BATCH_BYTES = 16 * 1024 * 1024;

/** A semi or anti join tries this many of each row's candidates, then this many times more for the rows still open. */
const ROUND_GROWTH = 8;

const rowBytes = (batch: Batch): number => sizeOfBatch(batch) / (batch.length || 1);

export const beside = (left: Batch, right: Batch): Batch => ({
  length: left.length,
  columns: left.columns.concat(right.columns),
});

/** The positions before `end` whose flag is `wanted`. */
export function flagged(flags: Uint8Array, wanted: 0 | 1, end = flags.length): Uint32Array {
  const rows = new Uint32Array(end);
  let count = 0;
  for (let row = 0; row < end; row++) if (flags[row] === wanted) rows[count++] = row;
  return rows.subarray(0, count);
}

export const tooManyRows = (): RowlessError =>
  new RowlessError("too-many-rows", "a subquery that stands for one value gave more than one row");

type PairTest = (batch: Batch, probe: Uint32Array, build: Uint32Array) => Selection;

/** The test gathers only the columns that the terms use. */
function compileTest(probe: JoinInput, build: BuildSide, terms: readonly Expr[], execution: Execution): PairTest {
  const predicate = and(terms);
  const used = idsOf(columnsIn(predicate));
  const probeColumns = outputOf(probe.plan);
  const buildColumns = outputOf(build.plan);
  const columns = probeColumns.concat(buildColumns).filter(({ id }) => used.has(id));
  const passing = compilePredicate(predicate, columns, execution);
  const pick = (batch: Batch, names: readonly Column[], rows: Uint32Array): Batch =>
    gatherBatch({ length: batch.length, columns: batch.columns.filter((_, i) => used.has(names[i].id)) }, rows);
  return (batch, probeRows, buildRows) =>
    passing(beside(pick(batch, probeColumns, probeRows), pick(build.rows, buildColumns, buildRows)));
}

/** Adds a pair with `NO_ROW` for each finished probe row, from `first` on, that has none. */
function padded({ probe, build, finished }: Pairs, first: number): Pairs {
  const capacity = probe.length + Math.max(0, finished - first);
  const probes = new Uint32Array(capacity);
  const builds = new Uint32Array(capacity).fill(NO_ROW);
  let count = 0;
  let next = first;
  for (let i = 0; i < probe.length; i++) {
    while (next < probe[i]) probes[count++] = next++;
    probes[count] = probe[i];
    builds[count++] = build[i];
    next = probe[i] + 1;
  }
  while (next < finished) probes[count++] = next++;
  return { probe: probes.subarray(0, count), build: builds.subarray(0, count), finished };
}

/** The probe rows need no copy when each has exactly one match, as under a foreign key. */
function probeRowsOf(batch: Batch, rows: Uint32Array): Batch {
  for (let i = 1; i < rows.length; i++) if (rows[i] !== rows[i - 1] + 1) return gatherBatch(batch, rows);
  return sliceBatch(batch, rows[0], rows[0] + rows.length);
}

/** For each build column, a probe column that has the same value in every pair, or -1. Equal floats can differ, as -0 and 0 do. */
function equalColumnsOf(probe: Plan, build: Plan, { keys }: Split): number[] {
  const probeColumns = outputOf(probe);
  return outputOf(build).map(({ id, type }) => {
    const equal = keys.find((key) => key.build.kind === "Column" && key.build.id === id)?.probe;
    const isSame =
      equal?.kind === "Column" && !containsType(type, (part) => isFloating(part) || part.kind === "vector");
    return isSame ? probeColumns.findIndex((column) => column.id === equal.id) : -1;
  });
}

function setFlags(flags: Uint8Array, rows: Uint32Array, isSingle: boolean): void {
  for (let i = 0; i < rows.length; i++) {
    if (isSingle && flags[rows[i]]) throw tooManyRows();
    flags[rows[i]] = 1;
  }
}

export class Prober {
  readonly keysOf: Projection;
  readonly matches: Matches;
  /** Null if the keys are the whole condition. */
  readonly #test: PairTest | null;
  readonly #testCanFail: boolean;
  readonly #equalColumns: readonly number[];
  readonly #probe: JoinInput;
  readonly #build: BuildSide;
  readonly #execution: Execution;

  constructor(probe: JoinInput, build: BuildSide, split: Split, execution: Execution) {
    const exprs = split.keys.map((key) => key.probe);
    this.keysOf = compileProjection(exprs, outputOf(probe.plan), execution);
    this.matches = new Matches(split.keys, build.rows.length);
    this.#test = split.rest.length === 0 ? null : compileTest(probe, build, split.rest, execution);
    this.#testCanFail = split.rest.some(canFail);
    this.#equalColumns = equalColumnsOf(probe.plan, build.plan, split);
    this.#probe = probe;
    this.#build = build;
    this.#execution = execution;
  }

  /** The rows that the batch gives now: the probe side's columns, and then the build side's if those are given. */
  async *join(batch: Batch, keys: Batch): AsyncGenerator<Batch> {
    const ids = this.matches.find(keys);
    const limit = Math.min(BATCH_ROWS, Math.ceil(BATCH_BYTES / (rowBytes(batch) + rowBytes(this.#build.rows))));
    if (!this.#build.isGiven) yield* this.#filter(batch, ids, limit);
    else if (this.#probe.isGiven) yield* this.#pair(batch, ids, limit);
    else if (this.#build.matched) await this.#flag(batch, ids, limit, this.#build.matched);
  }

  async *#pair(batch: Batch, ids: Int32Array, limit: number): AsyncGenerator<Batch> {
    const { rows, matched, isSingle } = this.#build;
    const paired = this.#probe.isSingle ? new Uint8Array(batch.length) : null;
    // The first probe row that has not been given yet, with a match or without.
    let unseen = 0;
    for (const candidates of this.matches.pairs(ids, limit)) {
      const [passed, failure] = this.#passing(batch, candidates);
      if (matched) setFlags(matched, passed.build, isSingle);
      if (paired) setFlags(paired, passed.probe, true);
      const pairs = this.#probe.keepsUnmatched ? padded(passed, unseen) : passed;
      const isPadded = pairs.probe.length > passed.probe.length;
      for (let start = 0; start < pairs.probe.length; start += limit) {
        const probeRows = pairs.probe.subarray(start, start + limit);
        const buildRows = pairs.build.subarray(start, start + limit);
        unseen = probeRows[probeRows.length - 1] + 1;
        const probed = probeRowsOf(batch, probeRows);
        const columns = isPadded
          ? gatherOrNull(rows, buildRows).columns
          : rows.columns.map((column, i) => probed.columns[this.#equalColumns[i]] ?? gather(column, buildRows));
        yield beside(probed, { length: probed.length, columns });
      }
      if (failure) throw failure;
      await this.#execution.pause();
    }
  }

  /**
   * A semi or anti join that streams its left side. A row's other candidates are skipped once one has passed, unless
   * the test can fail: an error must not depend on the order of the right side's rows.
   */
  async *#filter(batch: Batch, ids: Int32Array, limit: number): AsyncGenerator<Batch> {
    const matched = new Uint8Array(batch.length);
    const rowsBefore = (end: number): Batch[] => {
      const rows = flagged(matched, this.#probe.keepsUnmatched ? 0 : 1, end);
      return rows.length === 0 ? [] : [probeRowsOf(batch, rows)];
    };
    if (!this.#test) for (let row = 0; row < ids.length; row++) matched[row] = this.matches.count(ids[row]) > 0 ? 1 : 0;
    let ranks = this.#testCanFail ? ALL_RANKS : { from: 0, to: ROUND_GROWTH };
    for (let isOpen = this.#test !== null; isOpen; ranks = { from: ranks.to, to: ranks.to * ROUND_GROWTH }) {
      for (const candidates of this.matches.pairs(ids, limit, ranks)) {
        const [passed, failure] = this.#passing(batch, candidates);
        setFlags(matched, passed.probe, false);
        if (failure) {
          if (this.#testCanFail) yield* rowsBefore(passed.finished);
          throw failure;
        }
        await this.#execution.pause();
      }
      isOpen = false;
      for (let row = 0; row < ids.length; row++) {
        if (matched[row] || this.matches.count(ids[row]) <= ranks.to) ids[row] = MISSING;
        else isOpen = true;
      }
    }
    yield* rowsBefore(batch.length);
  }

  /** A semi or anti join that holds its left side, whose rows are given at the end. */
  async #flag(batch: Batch, ids: Int32Array, limit: number, matched: Uint8Array): Promise<void> {
    if (!this.#test) return this.matches.flagRows(ids, matched);
    for (const candidates of this.matches.pairs(ids, limit)) {
      const [passed, failure] = this.#passing(batch, candidates);
      if (failure) throw failure;
      setFlags(matched, passed.build, false);
      await this.#execution.pause();
    }
  }

  /** The pairs that pass the rest of the condition, up to the first on which it fails. */
  #passing(batch: Batch, pairs: Pairs): [Pairs, RowlessError | undefined] {
    const test = this.#test;
    const { length } = pairs.probe;
    if (!test || length === 0) return [pairs, undefined];
    const firstPairs = (count: number): Pairs => ({
      probe: pairs.probe.subarray(0, count),
      build: pairs.build.subarray(0, count),
      finished: count < length ? pairs.probe[count] : pairs.finished,
    });
    const { result, failure } = longestSuccess(length, (count): Pairs => {
      const tested = firstPairs(count);
      const choice = test(batch, tested.probe, tested.build);
      if (choice === null) return tested;
      return { ...tested, probe: gatherFixed(tested.probe, 1, choice), build: gatherFixed(tested.build, 1, choice) };
    });
    return [result ?? firstPairs(0), failure];
  }
}

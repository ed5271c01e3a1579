/** The probe of a join. It copies no column: its frames hold selection vectors into both sides. */

import { gatherFixed } from "../../columnar/copy.ts";
import { FRAME_ROWS, Frame, markHeld } from "../../columnar/frame.ts";
import { allRows } from "../../columnar/gather.ts";
import { firstNull } from "../../columnar/validity.ts";
import { type Batch, type ColumnVector, type Selection, sizeOfBatch } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Region } from "../../common/memory/region.ts";
import { allocate, allocateZeroed, currentRegion } from "../../common/memory/scratch.ts";
import type { Column } from "../../expr/expr.ts";
import type { SideTraits } from "../../plan/join-types.ts";
import { type Context, NO_ROWS, type Operator, type StepKind } from "../execution.ts";
import type { Projected } from "../expr/index.ts";
import { evaluateUntilFirstError } from "../streams.ts";
import { CandidateFinder, type Lookup, type Test, untilFailure } from "./candidates.ts";
import {
  ALL_MATCHES,
  type Matches,
  matchCount,
  type Need,
  type Pairs,
  padded,
  pairCount,
  pairsOf,
  rowsWithFlag,
  rowsWithId,
  setFlags,
} from "./matches.ts";

export interface JoinInput extends SideTraits {
  readonly columns: readonly Column[];
  /** Whether a second partner of one of its rows is an error. */
  readonly isSingle: boolean;
  /** The places of its columns that a filter above requires to be NULL, as in `LEFT JOIN b … WHERE b.id IS NULL`. */
  readonly mustBeNull: readonly number[];
  /** The places of the columns that may be copied for each pair. The others are arrays that are only looked into. */
  readonly copied: readonly number[];
}

/** Whether that filter drops every pair of some rows. For them, the join need only find which rows have a match. */
export const showsNoPair = ({ mustBeNull }: JoinInput, columnAt: (place: number) => ColumnVector): boolean =>
  mustBeNull.map(columnAt).some(({ validity, length }) => firstNull(validity, length) < 0);

export interface ProbeSpec {
  readonly probe: JoinInput;
  readonly build: JoinInput;
  /** Where probe rows are padded, the last of these is the row of nulls, which no index has. */
  readonly rows: Batch;
  /** A flag for each build row that has found a partner. Null where the join does not need to know. */
  readonly matched: Uint8Array | null;
  /**
   * A key that fails on some row is not yet an error, for no pair may reach its term. Such rows are joined by the last
   * lookup, whose keys cannot fail, and which tests that term on each pair in its turn.
   */
  readonly lookups: readonly Lookup[];
  /** The join's columns, as positions among those of the probe side and then the build side. */
  readonly output: readonly number[];
  /** A frame with more pairs than this for each row throws `TOO_MANY_PAIRS`. A build row counts as an eighth of one. */
  readonly pairsPerRow: number | null;
}

/** Wide rows go in shorter frames, since a join may repeat one row all through a frame. */
const FRAME_BYTES = 16 * 1024 * 1024;

/** An expression reads an array once for a run of rows. So the pairs of a frame go by build row, if it has longer arrays. */
const LONG_ARRAY_BYTES = 4096;

/** A semi or anti join tries this many of each row's candidates, then this many times more for the rows still open. */
const ROUND_GROWTH = 8;

export const TOO_MANY_PAIRS = "a join has too many pairs to list";

export const tooManyRows = (): RowlessError =>
  new RowlessError("too-many-rows", "a subquery that stands for one value gave more than one row");

/** Which pair fails first must not depend on the index. */
function needOf({ probe, build, matched }: ProbeSpec, { rest, restCanFail }: Lookup): Need {
  if (rest.length > 0) return restCanFail ? "ordered" : probe.isGiven ? "all" : (matched as Uint8Array);
  return !build.isGiven ? "any" : probe.isGiven ? "all" : "new";
}

class Prober {
  readonly finder: CandidateFinder;
  readonly #spec: ProbeSpec;
  /** Whether a row's first partner is all that the join needs, and no pair's test can fail. */
  readonly #stopsEarly: boolean;
  readonly #buildRowBytes: number;
  readonly #groupsByBuildRow: boolean;
  /** The test of the candidates at hand. */
  #test: Test = null;

  constructor(spec: ProbeSpec, lookup: Lookup, context: Context) {
    const { probe, build, rows } = spec;
    this.finder = new CandidateFinder(lookup, needOf(spec, lookup), probe.columns, build.columns, context);
    this.#spec = spec;
    this.#stopsEarly = !build.isGiven && lookup.rest.length > 0 && !lookup.restCanFail;
    const bytesPerRow = (columns: Batch["columns"]): number => sizeOfBatch({ ...rows, columns }) / (rows.length || 1);
    this.#buildRowBytes = bytesPerRow(build.copied.map((place) => rows.columns[place]));
    this.#groupsByBuildRow = rows.length > 2 && bytesPerRow(rows.columns) - this.#buildRowBytes > LONG_ARRAY_BYTES;
  }

  *join({ input, output: keys }: Projected<Frame>): Generator<Frame> {
    const { probe, build, rows, pairsPerRow } = this.#spec;
    const rowBytes = input.withColumns(probe.copied).estimatedBytes() / input.length + this.#buildRowBytes;
    const limit = Math.min(Math.max(FRAME_ROWS, input.length), Math.ceil(FRAME_BYTES / rowBytes));
    if (this.#stopsEarly) return yield* this.#filterInRounds(input, keys, limit);
    const scratch = currentRegion() as Region;
    let [start, pairs] = [0, 0];
    const { runs, test } = yield* this.finder.candidatesOf(input, keys, ALL_MATCHES);
    this.#test = test;
    for (const matches of runs) {
      if (pairsPerRow !== null && matches.spans) {
        pairs += pairCount(matches);
        if (pairs > pairsPerRow * (input.length + rows.length / 8)) throw new RowlessError("limit", TOO_MANY_PAIRS);
      }
      const { length } = matches.ids;
      const mark = scratch.mark();
      const frame = length === input.length ? input : input.slice(start, start + length);
      start += length;
      if (!build.isGiven) yield* this.#filter(frame, matches, limit);
      else if (!probe.isGiven) yield* this.#flag(frame, matches, limit);
      else if (probe.isSingle) yield* this.#single(frame, matches, limit);
      else yield* this.#pair(frame, matches, limit);
      scratch.rewind(mark);
      if (start < input.length) yield NO_ROWS;
    }
  }

  /** The probe rows need no selection when each has exactly one match, as under a foreign key. */
  #joined(frame: Frame, probe: Selection, build: Uint32Array): Frame {
    const joined = frame.pick(probe).beside(Frame.of(this.#spec.rows, build)).withColumns(this.#spec.output);
    return this.#groupsByBuildRow
      ? joined.pick(allRows(build.length).sort((a, b) => build[a] - build[b] || a - b))
      : joined;
  }

  *#pair(frame: Frame, matches: Matches, limit: number): Generator<Frame> {
    const { probe, build, rows, matched } = this.#spec;
    // The first probe row that has not been given yet, with a match or without.
    let unseen = 0;
    for (const candidates of pairsOf(matches, limit)) {
      const [passed, failure] = this.#passing(frame, candidates);
      if (matched && build.isSingle) flagOnce(matched, passed.build);
      else if (matched) setFlags(matched, passed.build);
      const pairs = probe.keepsUnmatched ? padded(passed, unseen, rows.length - 1) : passed;
      const { length } = pairs.probe;
      if (length > 0) unseen = pairs.probe[length - 1] + 1;
      if (!matches.spans && length === frame.length && length <= limit) yield this.#joined(frame, null, pairs.build);
      else
        for (let start = 0, end = limit; start < length; start = end, end += limit)
          yield this.#joined(frame, pairs.probe.subarray(start, end), pairs.build.subarray(start, end));
      if (failure) throw failure;
      if (pairs.finished < frame.length) yield NO_ROWS;
    }
  }

  /** A row is given only once it is known to have no second partner. */
  *#single(frame: Frame, matches: Matches, limit: number): Generator<Frame> {
    const padding = this.#spec.rows.length - 1;
    const partners = allocate(Uint32Array, frame.length).fill(padding);
    let [end, error]: [number, RowlessError?] = [frame.length];
    for (const candidates of pairsOf(matches, limit)) {
      const [{ probe, build, finished }, failure] = this.#passing(frame, candidates);
      let i = 0;
      for (; i < probe.length && partners[probe[i]] === padding; i++) partners[probe[i]] = build[i];
      if (i < probe.length) [end, error] = [probe[i], tooManyRows()];
      else if (failure) [end, error] = [finished, failure];
      if (error) break;
      if (finished < frame.length) yield NO_ROWS;
    }
    for (let start = 0; start < end; start += limit) {
      const stop = Math.min(end, start + limit);
      yield this.#joined(frame.slice(start, stop), null, partners.subarray(start, stop));
    }
    if (error) throw error;
  }

  /**
   * A semi or anti join that streams its left side. A test that can fail meets all of a row's candidates: an error must
   * not depend on the order of the right side's rows.
   */
  *#filter(frame: Frame, matches: Matches, limit: number): Generator<Frame> {
    const keepsMatched = !this.#spec.probe.keepsUnmatched;
    if (!this.#test) return yield frame.narrow(rowsWithId(matches.ids, keepsMatched));
    const matched = allocateZeroed(Uint8Array, frame.length);
    for (const candidates of pairsOf(matches, limit)) {
      const [passed, failure] = this.#passing(frame, candidates);
      setFlags(matched, passed.probe);
      if (failure) yield frame.narrow(rowsWithFlag(matched.subarray(0, passed.finished), keepsMatched));
      if (failure) throw failure;
      if (passed.finished < frame.length) yield NO_ROWS;
    }
    yield frame.narrow(rowsWithFlag(matched, keepsMatched));
  }

  /** The same with a test that cannot fail, which skips a row's other candidates once one has passed. */
  *#filterInRounds(input: Frame, keys: Frame, limit: number): Generator<Frame> {
    const matched = allocateZeroed(Uint8Array, input.length);
    const scratch = currentRegion() as Region;
    let open = allRows(input.length);
    for (let most = ROUND_GROWTH; open.length > 0; most = Math.min(ALL_MATCHES, most * ROUND_GROWTH)) {
      let [start, left] = [0, 0];
      const { runs, test } = yield* this.finder.candidatesOf(input.narrow(open), keys.narrow(open), most);
      this.#test = test;
      for (const matches of runs) {
        const { ids } = matches;
        const rows = open.subarray(start, start + ids.length);
        const mark = scratch.mark();
        start += ids.length;
        for (const candidates of pairsOf(matches, limit, most)) {
          const isAll = rows.length === input.length;
          const pairs = isAll ? candidates : { ...candidates, probe: gatherFixed(rows, 1, candidates.probe) };
          const [passed, failure] = this.#passing(input, pairs);
          if (failure) throw failure;
          setFlags(matched, passed.probe);
          if (candidates.finished < ids.length || start < open.length) yield NO_ROWS;
        }
        for (let i = 0; i < rows.length; i++)
          if (!matched[rows[i]] && matchCount(matches, ids[i]) >= most) open[left++] = rows[i];
        scratch.rewind(mark);
      }
      open = open.subarray(0, left);
    }
    yield input.narrow(rowsWithFlag(matched, !this.#spec.probe.keepsUnmatched));
  }

  /** A semi or anti join that holds its left side, whose rows are given at the end. */
  *#flag(frame: Frame, matches: Matches, limit: number): Generator<Frame> {
    for (const candidates of pairsOf(matches, limit)) {
      const [passed, failure] = this.#passing(frame, candidates);
      if (failure) throw failure;
      setFlags(this.#spec.matched as Uint8Array, passed.build);
      if (passed.finished < frame.length) yield NO_ROWS;
    }
  }

  /** The pairs that pass the rest of the condition, up to the first on which it fails. */
  #passing(frame: Frame, pairs: Pairs): [Pairs, RowlessError | undefined] {
    const test = this.#test;
    const { length } = pairs.probe;
    if (!test || length === 0) return [pairs, undefined];
    const firstPairs = (count: number): Pairs => ({
      probe: pairs.probe.subarray(0, count),
      build: pairs.build.subarray(0, count),
      finished: count < length ? pairs.probe[count] : pairs.finished,
    });
    const { result, failure } = evaluateUntilFirstError(length, (count): Pairs => {
      const { probe, build, finished } = firstPairs(count);
      const choice = test(frame.pick(probe).beside(Frame.of(this.#spec.rows, build)));
      if (choice === null) return { probe, build, finished };
      return { probe: gatherFixed(probe, 1, choice), build: gatherFixed(build, 1, choice), finished };
    });
    return [result ?? firstPairs(0), failure];
  }
}

function flagOnce(flags: Uint8Array, rows: Uint32Array): void {
  for (let i = 0; i < rows.length; i++) {
    if (flags[rows[i]]) throw tooManyRows();
    flags[rows[i]] = 1;
  }
}

function* probed(frame: Frame, probers: readonly Prober[]): Generator<Frame> {
  let joined = 0;
  for (const prober of probers) {
    const pieces = prober.finder.keysOf(joined === 0 ? frame : frame.slice(joined, frame.length));
    for (const piece of prober === probers.at(-1) ? pieces : untilFailure(pieces)) {
      joined += piece.input.length;
      yield* prober.join(piece);
    }
    if (joined === frame.length) return;
  }
}

export const PROBE: StepKind<ProbeSpec, Operator> = {
  name: "probe",
  start(spec, context) {
    markHeld(spec.rows);
    const probersOf = (probe: JoinInput): Prober[] =>
      spec.lookups.map((lookup) => new Prober({ ...spec, probe }, lookup, context));
    const usual = probersOf(spec.probe);
    const flagging = spec.probe.mustBeNull.length > 0 ? probersOf({ ...spec.probe, isGiven: false }) : undefined;
    return {
      process(frame) {
        const isFlagged = flagging && showsNoPair(spec.probe, (place) => frame.column(place));
        return probed(frame, isFlagged ? flagging : usual);
      },
    };
  },
};

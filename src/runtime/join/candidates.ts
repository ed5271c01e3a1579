/** The candidates of a frame of probe rows: by the join's index or, where a sample shows that to be cheaper, by boxes. */
import type { Frame } from "../../columnar/frame.ts";
import type { Selection } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { and, type Column, type Expr } from "../../expr/expr.ts";
import type { Context } from "../execution.ts";
import { framePredicate, frameProjection, type Projected } from "../expr/index.ts";
import { BOXES_PER_ROW, type Boxes, BoxSearch } from "./boxes/search.ts";
import { EqualityIndex } from "./equality-index.ts";
import { type JoinIndex, type Matches, type Need, pairCount, spreadRows } from "./matches.ts";

export interface BoxLookup extends Boxes {
  /** What the search is given of each probe row. */
  readonly keys: readonly Expr[];
  /** To be tested, in order, on the pairs that it finds. */
  readonly rest: readonly Expr[];
}

/** One way to find the pairs that pass a join's condition. */
export interface Lookup {
  readonly index: JoinIndex;
  /** What the index is given of each probe row. */
  readonly keys: readonly Expr[];
  /** More values of each probe row, which matter only in that they may fail as a key may. */
  readonly guards: readonly Expr[];
  /** To be tested, in order, on the pairs that the index finds. */
  readonly rest: readonly Expr[];
  readonly restCanFail: boolean;
  readonly boxes?: BoxLookup | undefined;
}

/** Gives the pairs that pass. It is null if all do. */
export type Test = ((pairs: Frame) => Selection) | null;

export interface Candidates {
  /** Those of consecutive runs of the rows. */
  readonly runs: Iterable<Matches>;
  readonly test: Test;
}

/** The pieces ahead of the first row that fails. */
export function* untilFailure<Piece>(pieces: Iterable<Piece>): Generator<Piece> {
  try {
    yield* pieces;
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
  }
}

const [MAX_SAMPLED_ROWS, ROWS_PER_SAMPLED_ROW] = [32, 64];

interface Searching {
  readonly search: BoxSearch;
  readonly test: Test;
  readonly keysOf: CandidateFinder["keysOf"];
}

export class CandidateFinder {
  readonly keysOf: (frame: Frame) => Iterable<Projected<Frame>>;
  readonly #byIndex: (keys: Frame, most: number) => Candidates;
  readonly #boxes: BoxLookup | undefined;
  readonly #newSearch: (boxes: BoxLookup) => Searching;
  #searching: Searching | undefined;

  constructor(lookup: Lookup, need: Need, probe: readonly Column[], build: readonly Column[], context: Context) {
    const { index, keys, guards, rest, boxes } = lookup;
    const { execution, region } = context;
    const testOf = (terms: readonly Expr[]): Test =>
      terms.length === 0 ? null : framePredicate(and(terms), [...probe, ...build], execution);
    this.keysOf = frameProjection([...keys, ...guards], probe, execution);
    const [matcher, places, test] = [index.matcher(need, region("Join")), [...keys.keys()], testOf(rest)];
    this.#byIndex = (values, most) => ({ runs: matcher(values.withColumns(places).batch(), most), test });
    // An index that drops the flagged rows grows cheaper as it is used, which no sample shows.
    this.#boxes = typeof need === "string" || index instanceof EqualityIndex ? boxes : undefined;
    this.#newSearch = (given) => ({
      search: new BoxSearch(given, region("Join")),
      test: testOf(given.rest),
      keysOf: frameProjection(given.keys, probe, execution),
    });
  }

  /** `keys` are those of `keysOf`. It may stop at `most` candidates of a row, and yields wherever the thread may pause. */
  *candidatesOf(input: Frame, keys: Frame, most: number): Generator<Frame, Candidates> {
    const byBoxes = this.#boxes && (yield* this.#byBoxesIfCheaper(this.#boxes, input, keys, most));
    return byBoxes ?? this.#byIndex(keys, most);
  }

  *#byBoxesIfCheaper(
    boxes: BoxLookup,
    input: Frame,
    keys: Frame,
    most: number,
  ): Generator<Frame, Candidates | undefined> {
    const { length } = input;
    // Building a tree costs about as much as trying a box for each of its points.
    const leastCost = boxes.pairsPerBox * (BOXES_PER_ROW * length + boxes.coordinates.length);
    if (length * Math.min(most, boxes.coordinates.length) <= leastCost) return undefined;
    const sampled = spreadRows(length, Math.min(MAX_SAMPLED_ROWS, Math.ceil(length / ROWS_PER_SAMPLED_ROW)));
    let pairs = 0;
    for (const matches of this.#byIndex(keys.pick(sampled), most).runs) pairs += pairCount(matches, most);
    if ((pairs * length) / sampled.length < leastCost) return undefined;

    this.#searching ??= this.#newSearch(boxes);
    const { search, test, keysOf } = this.#searching;
    const [piece] = untilFailure(keysOf(input));
    if (piece?.input.length !== length) return undefined;
    const sample = piece.output.pick(sampled).batch();
    const tree = yield* search.treeFor(sample);
    if (!tree || search.costOf(tree, sample, most, pairs) > pairs) return undefined;
    return { runs: search.matches(tree, piece.output.batch(), most), test };
  }
}

/**
 * An aggregate or a top-k for each row over a join, as of a subquery correlated by `<`. It starts as it
 * is planned. If the join proves to give each row many partners, it starts again, and works on their runs in an index,
 * or searches for the first of them.
 */
import { piecesOf } from "../../../columnar/gather.ts";
import { RowlessError } from "../../../common/errors.ts";
import type { Plan } from "../../../plan/operators.ts";
import { outputOf } from "../../../plan/tree.ts";
import type { Batches, Execution, Pipeline, Segment } from "../../execution.ts";
import { collected, residentSegment } from "../../pipeline/batches.ts";
import { Resident } from "../../resident.ts";
import type { FirstPartners } from "../boxes/lookup.ts";
import { KeyFailure } from "../build.ts";
import { firstPartnersPipeline } from "../index.ts";
import { TOO_MANY_PAIRS } from "../probe.ts";
import { aggregatesOf, ScatteredPartners } from "./aggregates.ts";
import { firstPairsOf } from "./first-pairs.ts";
import { partnersOf } from "./partners.ts";
import { type RunShape, type SearchShape, type Shape, unpairedShapeOf } from "./shape.ts";

type Start = (execution: Execution) => Pipeline;

async function* byRuns(shape: RunShape, execution: Execution, byPairs: Start): AsyncGenerator<Segment> {
  const resident = new Resident(shape.join, execution);
  try {
    const partners = await partnersOf(shape, resident, execution);
    const pairCount = (): number => partners.counts.reduce((sum, count) => sum + count, 0);
    if (execution.isMeasured) execution.count(shape.join, "pairs not listed", pairCount());
    if ("aggregate" in shape) {
      const rows = await aggregatesOf(shape.aggregate, partners, shape.sides, resident);
      return yield residentSegment([...piecesOf(rows)], outputOf(shape.aggregate), execution);
    }
    async function* pairs(first: FirstPartners): Batches {
      for await (const sides of firstPairsOf(partners, first)) {
        if (shape.own === "right") sides.reverse();
        yield { length: sides[0].length, columns: sides.flatMap(({ columns }) => columns) };
      }
    }
    yield* byPairs(execution.within({ sources: new Map([[shape.join, () => pairs(shape.first)]]) }));
  } finally {
    resident.free();
  }
}

function bySearch({ join, own, firsts }: SearchShape, execution: Execution, byPairs: Start): Pipeline {
  async function* pairs(): Batches {
    for (const first of firsts) yield* collected(firstPartnersPipeline(join, own, first, execution), execution);
  }
  return byPairs(execution.within({ sources: new Map([[join, pairs]]) }));
}

const isCrowded = (error: unknown): boolean => error instanceof RowlessError && error.message === TOO_MANY_PAIRS;

/** Values are computed for rows that no pair has, so only listing the pairs settles whether an error is the query's own. */
const needsPairs = (error: unknown): boolean =>
  error instanceof RowlessError
    ? error.code !== "internal"
    : error instanceof KeyFailure || error instanceof ScatteredPartners;

/** A way is given up for the next if it throws such an error before it has given a row. */
async function* cheapestWay(node: Plan, shape: Shape, execution: Execution, byPairs: Start): AsyncGenerator<Segment> {
  const ways = [
    { start: () => byPairs(execution.within({ watchedJoin: shape.join })), givesUp: isCrowded },
    ...("access" in shape ? [{ start: () => byRuns(shape, execution, byPairs), givesUp: needsPairs }] : []),
  ];
  for (const { start, givesUp } of ways) {
    const takeBackCounts = execution.markCounts(node);
    let hasStarted = false;
    try {
      for await (const segment of start()) {
        hasStarted = true;
        yield segment;
      }
      return;
    } catch (error) {
      if (hasStarted || !givesUp(error)) throw error;
      takeBackCounts();
    }
  }
  yield* "access" in shape ? byPairs(execution) : bySearch(shape, execution, byPairs);
}

/** `byPairs` runs the operator as it is planned, and gives no row until it has read all of its input. */
export function overJoinPipeline(node: Plan, execution: Execution, byPairs: Start): Pipeline {
  const shape = unpairedShapeOf(node);
  return shape ? cheapestWay(node, shape, execution, byPairs) : byPairs(execution);
}

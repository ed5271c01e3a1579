/** Decides whether a search of boxes may help a join, and computes what it needs of the build side. */
import { allRows } from "../../../columnar/gather.ts";
import { type Batch, type ColumnVector, fixedVector } from "../../../columnar/vector.ts";
import { inRegion } from "../../../common/memory/scratch.ts";
import { type Expr, TRUE } from "../../../expr/expr.ts";
import { DOUBLE } from "../../../expr/types.ts";
import { isBounded, rulesOutRanges } from "../../../optimizer/join-conditions/arithmetic.ts";
import { type Sides, type Split, sideOf } from "../../../optimizer/join-conditions/keys.ts";
import { canFail } from "../../../plan/analysis/properties.ts";
import type { GroupTopK, SortKey } from "../../../plan/operators.ts";
import { TIE } from "../../sort/order.ts";
import { type BuildContext, inSteps } from "../building.ts";
import type { BoxLookup } from "../candidates.ts";
import type { EqualityIndex } from "../equality-index.ts";
import { JOIN_LIMITS } from "../limits.ts";
import { ranksOf } from "../unpaired/runs.ts";
import { compileIntervals } from "./program.ts";
import { BOXES_PER_ROW } from "./search.ts";

/** Only the partners of each probe row whose rank is at most `k` can show in the result. Each key uses the build side. */
export interface FirstPartners extends Pick<GroupTopK, "k" | "orderBy" | "ranking"> {
  /** Whatever else is computed for each pair. A pair on which one may fail must be given too. */
  readonly computed: readonly Expr[];
}

/** A search keeps its leaders in a sorted list. */
const MAX_LEADERS = 1000;

/** The order as a key of both sides, if it starts with one, and then the keys of the build side ahead of any others. */
function partsOfOrder({ orderBy, computed }: FirstPartners, sides: Sides) {
  const isMixed = ({ expr }: SortKey): boolean => !sideOf(expr, sides);
  const mixed = orderBy.slice(0, 1).find(isMixed);
  const after = orderBy.slice(mixed ? 1 : 0);
  const ranked = after.some(isMixed) ? after.slice(0, after.findIndex(isMixed)) : after;
  const unused = after.slice(ranked.length).map(({ expr }) => expr);
  return { mixed, ranked, unused, fallible: [...unused, ...computed].filter(canFail) };
}

export function isSearchable(first: FirstPartners, sides: Sides): boolean {
  const { mixed, fallible } = partsOfOrder(first, sides);
  const bounded = mixed ? [mixed.expr, ...fallible] : fallible;
  return first.k > 0 && first.k <= MAX_LEADERS && bounded.every((expr) => isBounded(expr, sides));
}

interface Wanted extends Split {
  /** The terms of `rest` that the join's index leaves to be tested. */
  readonly unanswered: readonly Expr[];
  readonly first: FirstPartners | undefined;
  readonly sides: Sides;
}

interface BuildValues {
  valuesOf(exprs: readonly Expr[]): Promise<Batch>;
}

async function rankColumnOf(
  keys: readonly SortKey[],
  keepsTies: boolean,
  side: BuildValues,
  context: BuildContext,
): Promise<ColumnVector> {
  const values = await side.valuesOf(keys.map(({ expr }) => expr));
  const { length } = values;
  const placed = keys.map((key, place) => ({ ...key, place }));
  const rows = inRegion(context.region, () => allRows(length));
  const { order } = await ranksOf(values, placed, rows, context);
  const ranks = context.region.array(Float64Array, length);
  await inSteps(length, context.owner, (from, to) => {
    for (let at = from; at < to; at++)
      ranks[order.rows[at]] = keepsTies && order.breaks[at] === TIE ? ranks[order.rows[at - 1]] : at;
  });
  return fixedVector(DOUBLE, ranks, null);
}

/** `groups` has the build rows by the equal keys. */
export async function boxLookupOf(
  { keys, rest, unanswered, first: wanted, sides }: Wanted,
  groups: EqualityIndex,
  side: BuildValues,
  context: BuildContext,
): Promise<BoxLookup | undefined> {
  const { pairsPerBox } = JOIN_LIMITS;
  const first = wanted && isSearchable(wanted, sides) ? wanted : undefined;
  if (!first && !unanswered.some((term) => rulesOutRanges(term, sides))) return undefined;
  if (!groups.hasListOver(Math.max(1, BOXES_PER_ROW * pairsPerBox))) return undefined;
  const order = first && { ...first, ...partsOfOrder(first, sides) };
  const compiled = compileIntervals(rest, order && { key: order.mixed?.expr ?? TRUE, fallible: order.fallible }, sides);
  if (!compiled) return undefined;
  const { length, columns } = await side.valuesOf(compiled.build);
  const keepsTies = order?.ranking !== "row_number" || order.unused.length > 0;
  const ranks = order ? [await rankColumnOf(order.ranked, keepsTies, side, context)] : [];
  return {
    groups,
    coordinates: { length, columns: [...columns, ...ranks] },
    program: compiled.program,
    first: order && {
      k: order.k,
      descending: order.mixed?.descending ?? false,
      nullsFirst: order.mixed?.nullsFirst ?? false,
      isDense: order.ranking === "dense_rank",
    },
    pairsPerBox,
    keys: [...keys.map(({ probe }) => probe), ...compiled.probe],
    rest,
  };
}

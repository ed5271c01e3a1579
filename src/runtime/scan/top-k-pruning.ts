/**
 * Skipping the row groups that cannot hold one of a top-k's rows. The likeliest groups are ranked first, by the leading key
 * alone, and their k-th value is a threshold for the rest. The scan then runs in address order, so ties stay stable, and
 * what it skips does not depend on threads.
 */

import { valuesOf } from "../../columnar/values.ts";
import type { Value } from "../../expr/types.ts";
import { isFloating } from "../../expr/types.ts";
import { comparator } from "../../functions/compare.ts";
import { planCanFail } from "../../plan/analysis/properties.ts";
import { subexpressionsIn } from "../../plan/analysis/uses.ts";
import type { Scan, SortKey, TopK } from "../../plan/operators.ts";
import type { Bounded } from "../../storage/table.ts";
import type { Execution, Pipeline, Segment } from "../execution.ts";
import { collected } from "../pipeline/batches.ts";
import type { MayMatch } from "./prune.ts";
import { ADDRESS, fieldOf } from "./reader.ts";
import { statisticsPruner } from "./scanner.ts";
import { scanSegment } from "./source.ts";

/** The groups that are ranked first are read twice, so they are at most this share of all. */
const MAX_PROBED_SHARE = 1 / 4;
/** The factor by which more groups are tried, when a filter leaves fewer than k rows of them. */
const GROWTH = 4;
/** With more files than this, only the bounds that need no footer are compared. */
const MAX_OPENED_FILES = 64;

/** A part's rows may come ahead of any value, or come after every value because they are all NULL. */
const [FIRST, LAST] = [Symbol("first"), Symbol("last")];

type Rank = Value | typeof FIRST | typeof LAST;

/** The order of a key's values, and of the parts of a table by the best row that each may hold. */
function rankingBy({ expr, descending, nullsFirst }: SortKey, field: number) {
  const ascending = comparator(expr.type);
  const tierOf = (rank: Rank): number => (rank === FIRST ? -1 : rank === LAST ? 1 : 0);
  return {
    compare: (a: Rank, b: Rank): number =>
      typeof a === "symbol" || typeof b === "symbol"
        ? tierOf(a) - tierOf(b)
        : descending
          ? ascending(b, a)
          : ascending(a, b),
    bestOf(part: Bounded): Rank {
      const bounds = part.bounds(field);
      if (!bounds || (nullsFirst && bounds.mayHaveNulls)) return FIRST;
      if (!bounds.mayHaveValues) return LAST;
      // NaN is the greatest float, and bounds leave it out.
      if (descending && isFloating(expr.type) && !bounds.hasNoNaN) return FIRST;
      return (descending ? bounds.max : bounds.min) ?? FIRST;
    },
  };
}

async function partsToRank(scan: Scan, execution: Execution): Promise<readonly Bounded[]> {
  const { mayPass } = statisticsPruner(scan, execution);
  const fragments = execution.snapshot(scan.table).fragments.filter(mayPass);
  if (fragments.length > MAX_OPENED_FILES) return fragments;
  const opened = await Promise.allSettled(fragments.map((fragment) => fragment.rowGroups()));
  // The scan itself reports a file that does not open, in its turn.
  return opened.flatMap((each, i): readonly Bounded[] =>
    each.status === "fulfilled" ? each.value.filter(mayPass) : [fragments[i]],
  );
}

/**
 * A test that is false of the parts of a scan which have none of the top-k's rows, or undefined if none is known. `rank` runs
 * a top-k over a source. A skipped row must not be one that would fail, and hidden rows must not decide what is skipped.
 */
export async function thresholdTest(
  top: TopK,
  scan: Scan,
  rank: (top: TopK, source: Iterable<Segment>) => Pipeline,
  execution: Execution,
): Promise<MayMatch | undefined> {
  const key = top.keys.at(0);
  if (key?.expr.kind !== "Column" || top.k === 0 || scan.table.location === null) return undefined;
  if (scan.mask || scan.coverage || (scan.refine && execution.hidesRows)) return undefined;
  const field = fieldOf(scan.table, key.expr);
  if (field === ADDRESS || planCanFail(top) || subexpressionsIn(top, "UserCall").length > 0) return undefined;

  const { compare, bestOf } = rankingBy(key, field);
  const reaching =
    (threshold: Rank): MayMatch =>
    (part) =>
      compare(bestOf(part), threshold) <= 0;
  const ranks = (await partsToRank(scan, execution)).map(bestOf).sort(compare);
  const keys: Scan = { ...scan, columns: [key.expr] };
  let threshold: Rank | undefined;
  for (let tried = 1; tried <= ranks.length; tried = threshold === undefined ? GROWTH * tried : tried + top.k) {
    const cutoff = ranks[tried - 1];
    tried = ranks.findLastIndex((each) => compare(each, cutoff) <= 0) + 1;
    if (tried > MAX_PROBED_SHARE * ranks.length) break;
    const best = rank({ ...top, input: keys, keys: [key] }, [scanSegment(keys, execution, reaching(cutoff))]);
    let found = 0;
    let last: Value = null;
    for await (const { length, columns } of collected(best, execution)) {
      found += length;
      last = valuesOf(columns[0])[length - 1];
    }
    if (found < top.k || last === null) continue;
    threshold = last;
    // Where the keys are in no order, one group leaves most of the others. The k likeliest leave about k.
    const left = ranks.findLastIndex((each) => compare(each, last) <= 0) + 1;
    if (tried >= top.k || left <= GROWTH * top.k) break;
  }
  return threshold === undefined ? undefined : reaching(threshold);
}

/** The rows of each row group that passed a scan's refine, or its derived part, in an earlier query. */

import { countBelow } from "../../columnar/span.ts";
import { conjunctsOf, type Expr } from "../../expr/expr.ts";
import type { Scan } from "../../plan/operators.ts";
import type { Fragment, RowGroup } from "../../storage/table.ts";
import type { Execution } from "../execution.ts";
import { choicesOf, fragmentKeyOf, idOf, inputsKeyOf } from "../reuse/keys.ts";
import type { Candidate } from "./candidate.ts";
import { groupCountOf } from "./joined-group.ts";
import { rowsByKey } from "./key-map.ts";
import { bytesOfRows, includesRow, type PackedRows } from "./packed-rows.ts";
import type { AppliedFilters, RowGroupTask, RowsToCache } from "./scanner.ts";

export interface CachedRowGroupTask extends RowGroupTask, Pick<Candidate, "eligible"> {
  /** Caches the rows that passed, once the row group has been read. */
  keep(findings: RowsToCache): void;
}

/** Those of a fragment's ascending offsets that lie in a row group and are among its eligible rows. */
function within(offsets: Uint32Array, { offset, length }: RowGroup, eligible: PackedRows): Uint32Array {
  const inGroup = offsets.subarray(countBelow(offsets, offset), countBelow(offsets, offset + length));
  const rows = inGroup.map((row) => row - offset);
  return eligible ? rows.filter((row) => includesRow(eligible, row)) : rows;
}

/** Testing this many rows in memory again costs less than making the key under which to find them. */
const MAX_RETESTED_ROWS = 2048;

export const uncachedTask = (
  { fragment, group, eligible, rows }: Candidate,
  tested: AppliedFilters,
): CachedRowGroupTask => ({
  fragment,
  group,
  eligible,
  rows,
  tested,
  shouldCache: false,
  keep() {},
});

/** The task of a row group that is too small to be worth a look in the cache. Undefined for any other. */
export function unrecalled({ derives }: Scan, candidate: Candidate): CachedRowGroupTask | undefined {
  const { resident, length } = candidate.group;
  return derives || !resident || length > MAX_RETESTED_ROWS ? undefined : uncachedTask(candidate, "nothing");
}

export class KeptMasks {
  readonly #scan: Scan;
  readonly #execution: Execution;
  /** The cache key of each part, or undefined for a part that is not kept. */
  readonly #keys: Record<keyof RowsToCache, string | undefined>;
  readonly #derived: Expr | null;
  readonly #isByAddress: boolean;
  #last: { readonly fragment: Fragment; readonly version: string; byKey?: Uint32Array | null } | undefined;

  constructor(scan: Scan, execution: Execution) {
    const choices = execution.cache && scan.refine ? choicesOf(scan) : undefined;
    const all = choices && inputsKeyOf(choices.all, execution);
    const derived =
      choices?.derived && (choices.derived === choices.all ? all : inputsKeyOf(choices.derived, execution));
    this.#scan = scan;
    this.#execution = execution;
    // A join's keys let whole frames pass, so the rows that they leave depend on the refine having been applied first.
    this.#keys = { all: execution.runtimeFilters.get(scan)?.length ? undefined : all, derived };
    this.#isByAddress = choices?.isByAddress ?? true;
    this.#derived = choices?.derived?.refine ?? null;
  }

  async recall(candidate: Candidate): Promise<CachedRowGroupTask> {
    const { source: fragment, group, eligible, share } = candidate;
    const work = (
      rows: PackedRows,
      tested: AppliedFilters,
      shouldCache: boolean,
      keep: CachedRowGroupTask["keep"],
    ): CachedRowGroupTask => ({
      fragment: candidate.fragment,
      group,
      eligible,
      rows,
      tested,
      shouldCache,
      keep,
    });
    const execution = this.#execution;
    const { cache } = execution;
    const scan = this.#scan;
    if (!cache || !(this.#keys.all ?? this.#derived)) return uncachedTask(candidate, "nothing");
    if (this.#last?.fragment !== fragment)
      this.#last = { fragment, version: await fragmentKeyOf(scan.table, execution.snapshot(scan.table), fragment) };
    const last = this.#last;
    const side = share ? `${idOf(share.bitmap)} ${share.inverted}` : "";
    // Rewriting a file changes the ids of all later ones, which matters only to a choice by address.
    const place = `${this.#isByAddress ? fragment.id : ""} ${group.offset} ${group.length} ${side}`;
    const keyOf = (part: keyof RowsToCache): string | undefined =>
      this.#keys[part] && `rows ${this.#keys[part]} ${last.version} ${place}`;
    const keep = (findings: RowsToCache): void => {
      for (const part of ["derived", "all"] as const) {
        const key = keyOf(part);
        const rows = findings[part];
        if (key && rows !== undefined) cache.set(key, rows, bytesOfRows(rows));
      }
    };
    const shouldCache = (this.#keys.all ?? this.#keys.derived) !== undefined;
    for (const tested of ["all", "derived"] as const) {
      const key = keyOf(tested);
      const rows = key ? cache.get<PackedRows>(key) : undefined;
      if (rows === undefined) continue;
      execution.count(scan, "mask hits", groupCountOf(group));
      return work(rows, tested, shouldCache, keep);
    }
    execution.count(scan, "mask misses", groupCountOf(group));
    const [first, ...others] = this.#derived ? conjunctsOf(this.#derived) : [];
    if (first && last.byKey === undefined)
      last.byKey = (await rowsByKey(first, scan, fragment, last.version, execution)) ?? null;
    if (!last.byKey) return work(candidate.rows, "nothing", shouldCache, keep);
    const rows = within(last.byKey, group, candidate.rows);
    if (others.length === 0) keep({ derived: rows });
    return work(rows, others.length === 0 ? "derived" : "nothing", shouldCache, keep);
  }
}

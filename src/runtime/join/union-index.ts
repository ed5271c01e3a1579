/** The build rows for an `OR` of equalities: those that any branch's index finds, each once and in their own order. */
import type { Region } from "../../common/memory/region.ts";
import { allocate } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import type { EqualityIndex } from "./equality-index.ts";
import { type JoinIndex, listedMatches, type Matcher, type Matches, type Need } from "./matches.ts";

/** Merges an id's rows into the ascending rows of `out` from `first` to `end`, and gives their new end. */
function merge({ spans, rows }: Matches, id: number, out: Uint32Array, first: number, end: number): number {
  const start = spans ? spans.starts[id] : id;
  const stop = spans ? spans.ends[id] : id + 1;
  const count = stop - start;
  // The rows that are there move up by `count`, so that writing from `first` never overtakes reading them.
  for (let at = end - 1; at >= first; at--) out[at + count] = out[at];
  let old = first + count;
  let next = first;
  for (let at = start; at < stop; at++) {
    const row = rows ? rows[at] : at;
    for (; old < end + count && out[old] <= row; old++) if (out[old] < row) out[next++] = out[old];
    out[next++] = row;
  }
  while (old < end + count) out[next++] = out[old++];
  return next;
}

/** A probe row's keys are those of each branch in turn. */
export class UnionIndex implements JoinIndex {
  constructor(
    readonly branches: readonly EqualityIndex[],
    readonly length: number,
  ) {}

  matcher(need: Need, region: Region): Matcher {
    const matchers = this.branches.map((branch) => branch.matcher(need, region));
    const listed = listedMatches(2 * this.length, region);
    return ({ length, columns }) => {
      const unread = [...columns];
      const found = this.branches.flatMap(({ keys }, i) => [
        ...matchers[i]({ length, columns: unread.splice(0, keys.matchesNull.length) }),
      ]);
      const ids = allocate(Int32Array, length).fill(-1);
      for (const { ids: own } of found) for (let row = 0; row < length; row++) ids[row] &= own[row];
      // Only the signs of these ids mean anything, which is all that is read of them.
      if (need === "any") return [{ ids, spans: null, rows: null }];
      return listed(ids, (row, out, first) => {
        let end = first;
        for (const matches of found) if (matches.ids[row] >= 0) end = merge(matches, matches.ids[row], out, first, end);
        return end;
      });
    };
  }
}

shareClass("union index", UnionIndex);

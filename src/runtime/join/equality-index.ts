/** The build rows by the values of some keys. With no keys, every row matches. */
import type { Batch } from "../../columnar/vector.ts";
import { joinKernels } from "../../columnar/wasm/generated/join.ts";
import type { Region } from "../../common/memory/region.ts";
import { addressOf } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { type BuildContext, inSteps } from "./building.ts";
import type { KeySet } from "./key-set.ts";
import { type Listing, type ListingIndex, listingOf, type Matches, type Need, type RowLists } from "./matches.ts";

/** The rows of id `i`, in their own order, are those from `starts[i]` to `starts[i + 1]`. Those of -1 are left out. */
export async function countingSort(
  { length, byteOffset: address }: Int32Array,
  size: number,
  { region, owner }: BuildContext,
): Promise<{ starts: Uint32Array; rows: Uint32Array }> {
  const kernels = joinKernels();
  const starts = region.array(Uint32Array, size + 1).fill(0);
  const ends = starts.subarray(1).byteOffset;
  await inSteps(length, owner, (from, to) => kernels.countIds(address, from, to, ends));
  const rows = region.array(Uint32Array, kernels.sumCounts(ends, size));
  await inSteps(length, owner, (from, to) => kernels.placeRows(address, from, to, ends, rows.byteOffset));
  return { starts, rows };
}

export class EqualityIndex implements ListingIndex {
  constructor(
    readonly keys: KeySet,
    readonly lists: RowLists,
  ) {}

  /** `ids` has each row's id in `keys`. */
  static async of(keys: KeySet, ids: Int32Array, context: BuildContext): Promise<EqualityIndex> {
    const { size } = keys;
    if (size === ids.length && joinKernels().isIdentity(ids.byteOffset, size))
      return new EqualityIndex(keys, { spans: null, rows: null });
    const { starts, rows } = await countingSort(ids, size, context);
    const ends = starts.subarray(1);
    return new EqualityIndex(keys, { spans: rows.length === size && !keys.hasGaps ? null : { starts, ends }, rows });
  }

  /** Whether some key has more than that many rows, which must be at least 1. */
  hasListOver(count: number): boolean {
    const { spans } = this.lists;
    if (spans)
      for (let id = 0; id < spans.ends.length; id++) if (spans.ends[id] - spans.starts[id] > count) return true;
    return false;
  }

  matcher(need: Need, region: Region): (keys: Batch) => [Matches] {
    const seen = need === "new" && this.lists.spans ? region.array(Uint8Array, this.keys.size).fill(0) : undefined;
    return (keys) => {
      const ids = this.keys.find(keys);
      // The key of no columns is found even among no rows.
      if (this.lists.rows?.length === 0) ids.fill(-1);
      if (seen) joinKernels().dropSeen(addressOf(ids), ids.length, seen.byteOffset);
      return [{ ids, ...this.lists }];
    };
  }

  lister(need: Need, region: Region): (keys: Batch) => Listing {
    const matcher = this.matcher(need, region);
    return (keys) => listingOf(matcher(keys)[0]);
  }
}

shareClass("equality index", EqualityIndex);

/** Applies deletions to fragments. */
import { allRows, gatherBatch, sliceBatch } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { countOf, type Offsets } from "../../mask/address-set.ts";
import { rowsIn, unionAll } from "../../mask/offsets.ts";
import type { Fragment } from "../table.ts";

/** The union of a fragment's earlier deletions and `removed`. */
export async function allDeleted(fragment: Fragment, removed: Offsets): Promise<Offsets> {
  const earlier = await fragment.deleted();
  return earlier ? unionAll([earlier, removed]) : removed;
}

export async function withoutRows(fragment: Fragment, removed: Offsets | undefined): Promise<Fragment> {
  if (!removed) return fragment;
  const deleted = await allDeleted(fragment, removed);
  const { name, version, lineage } = fragment.identity;
  return {
    ...fragment,
    identity: { name, version, lineage, deletions: countOf(deleted) },
    rowCount: undefined,
    deleted: async () => deleted,
  };
}

/** Rows in so few runs, as a change of one row leaves them, are not worth copying together. */
const MAX_RUNS = 4;

/** The positions at which runs of consecutive rows start, if those are few. */
function fewRunsIn(rows: Uint32Array): number[] | undefined {
  const starts = [0];
  for (let i = 1; i < rows.length; i++) if (rows[i] !== rows[i - 1] + 1 && starts.push(i) > MAX_RUNS) return undefined;
  return starts;
}

/** Every field of the rows at some offsets, whatever any mask says. */
export async function* rowsAt(
  fragment: Fragment,
  selected: Offsets,
  fieldCount: number,
): AsyncGenerator<Batch & { readonly offsets: Uint32Array }> {
  const fields = Array.from({ length: fieldCount }, (_, field) => field);
  for (const group of await fragment.rowGroups()) {
    const { offset, length } = group;
    const rows = rowsIn(selected, offset, offset + length);
    if (rows?.length === 0) continue;
    const offsets = (rows ?? allRows(length)).map((row) => offset + row);
    const all = { length, columns: await group.read(fields) };
    const starts = rows && fewRunsIn(rows);
    if (!starts) yield { ...gatherBatch(all, rows), offsets };
    else
      for (const [i, start] of starts.entries()) {
        const run = offsets.subarray(start, starts[i + 1]);
        yield { ...sliceBatch(all, rows[start], rows[start] + run.length), offsets: run };
      }
  }
}

/** Gives the rows of a fragment NULL in the columns that were added after they were written. */
import { repeatValue } from "../../columnar/values.ts";
import type { ColumnVector } from "../../columnar/vector.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import type { DataType } from "../../expr/types.ts";
import type { Fragment, RowGroup } from "../table.ts";

/** The fragment has the first `width` of `types`. */
export function withAddedColumns(fragment: Fragment, width: number, types: readonly DataType[]): Fragment {
  if (width === types.length) return fragment;
  const widen = (group: RowGroup): RowGroup => {
    const { offset, length, resident } = group;
    const nulls: ColumnVector[] = [];
    const nullsOf = (field: number): ColumnVector =>
      (nulls[field] ??= inRegion(undefined, () => repeatValue(null, types[field], length)));
    async function read(fields: readonly number[]): Promise<ColumnVector[]> {
      const stored = await group.read(fields.filter((field) => field < width));
      let next = 0;
      return fields.map((field) => (field < width ? stored[next++] : nullsOf(field)));
    }
    return { offset, length, resident, bounds: () => undefined, read };
  };
  let groups: readonly RowGroup[] | undefined;
  return {
    id: fragment.id,
    identity: fragment.identity,
    bounds: () => undefined,
    deleted: () => fragment.deleted(),
    rowGroups: async () => (groups ??= (await fragment.rowGroups()).map(widen)),
  };
}

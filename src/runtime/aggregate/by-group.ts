/** One aggregation over rows whose groups are already numbered, as a window's partitions are. */
import { copyOf } from "../../columnar/concat.ts";
import { gather, slice } from "../../columnar/gather.ts";
import { type ColumnVector, fixedVector } from "../../columnar/vector.ts";
import type { Account } from "../../common/memory/account.ts";
import { Region } from "../../common/memory/region.ts";
import { inRegion } from "../../common/memory/scratch.ts";
import { INT } from "../../expr/types.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { firstRows, KeyHashTable } from "../hash/key-hash-table.ts";
import { ACCUMULATOR_KINDS, newAccumulator, withoutNulls } from "./functions.ts";
import { rangesOf } from "./group-table.ts";

/** Row i belongs to group `ids[i]`, and `count(*)` has no values. It gives a result for each group. */
export function aggregateByGroup(
  { name, column, distinct }: Aggregation,
  values: ColumnVector | undefined,
  ids: Int32Array,
  groupCount: number,
  account: Account,
): ColumnVector {
  const all = values ?? fixedVector(INT, ids, null);
  const accumulator = newAccumulator(ACCUMULATOR_KINDS[name], all.type, account);
  const seen = distinct ? new KeyHashTable([INT, all.type], account) : undefined;
  const scratch = new Region(account);
  const add = (start: number, end: number): void => {
    let [groups, present] = withoutNulls(ids.subarray(start, end), slice(all, start, end));
    if (seen) {
      const before = seen.size;
      const pairs = seen.add({ length: groups.length, columns: [fixedVector(INT, groups, null), present] });
      const rows = firstRows(pairs, before, seen.size);
      [groups, present] = [Int32Array.from(rows, (row) => groups[row]), gather(present, rows)];
    }
    if (groups.length > 0) accumulator.add(groups, present);
  };
  try {
    accumulator.reserve(groupCount);
    for (const [start, end] of rangesOf(ids.length)) {
      inRegion(scratch, () => add(start, end));
      scratch.rewind();
    }
    Array.from(accumulator.seal?.() ?? []);
    Array.from(accumulator.finish?.() ?? []);
    return copyOf([inRegion(scratch, () => accumulator.results({ name, type: column.type }, 0, groupCount))]);
  } finally {
    for (const held of [accumulator, seen, scratch]) held?.free();
  }
}

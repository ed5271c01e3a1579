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

/** Row i of the values, which come in parts, belongs to group `ids[i]`. `count(*)` has none. It gives a result for each group. */
export function aggregateByGroup(
  { name, column, distinct }: Aggregation,
  values: readonly ColumnVector[] | undefined,
  ids: Int32Array,
  groupCount: number,
  account: Account,
): ColumnVector {
  const parts = values ?? [fixedVector(INT, ids, null)];
  const [{ type }] = parts;
  const accumulator = newAccumulator(ACCUMULATOR_KINDS[name], type, account);
  const seen = distinct ? new KeyHashTable([INT, type], account) : undefined;
  const scratch = new Region(account);
  const add = (first: number, piece: ColumnVector): void => {
    let [groups, present] = withoutNulls(ids.subarray(first, first + piece.length), piece);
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
    let done = 0;
    for (const part of parts)
      for (const [start, end] of rangesOf(part.length)) {
        inRegion(scratch, () => add(done, slice(part, start, end)));
        done += end - start;
        scratch.rewind();
      }
    Array.from(accumulator.seal?.() ?? []);
    Array.from(accumulator.finish?.() ?? []);
    return copyOf([inRegion(scratch, () => accumulator.results({ name, type: column.type }, 0, groupCount))]);
  } finally {
    for (const held of [accumulator, seen, scratch]) held?.free();
  }
}

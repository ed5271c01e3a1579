/** A batch's rows, arranged by partition and in the window's order. A position counts rows in that arrangement. */

import { piecesOf } from "../../columnar/gather.ts";
import { isValid } from "../../columnar/validity.ts";
import type { Batch, ColumnVector } from "../../columnar/vector.ts";
import { fixedVector } from "../../columnar/vector.ts";
import { memoized } from "../../common/memoized.ts";
import { INT } from "../../expr/types.ts";
import type { SortKey } from "../../plan/operators.ts";
import type { Execution } from "../execution.ts";
import { keysOf } from "../hash/keys.ts";
import { KeyTable } from "../hash/table.ts";
import { digitsOf } from "../sort/digits.ts";
import { sortedRows } from "../sort/old-order.ts";

export interface Partitions {
  /** The row at each position. */
  readonly rows: Uint32Array;
  /** The number of each row's partition. */
  readonly ids: Int32Array;
  /** The first position of each partition, and then the number of rows. */
  readonly starts: Uint32Array;
  /** The values of the ORDER BY, by row. */
  readonly keys: readonly ColumnVector[];
}

export async function partitionsOf(
  partitionBy: Batch,
  keys: readonly ColumnVector[],
  orderBy: readonly SortKey[],
  execution: Execution,
): Promise<Partitions> {
  const { length } = partitionBy;
  const table = new KeyTable(partitionBy.columns.length);
  const ids = new Int32Array(length);
  let done = 0;
  for (const piece of piecesOf(partitionBy)) {
    ids.set(table.add(piece), done);
    done += piece.length;
    await execution.pause();
  }
  const starts = new Uint32Array(table.size + 1);
  for (let row = 0; row < length; row++) starts[ids[row] + 1]++;
  for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
  const byPartition = digitsOf(fixedVector(INT, ids, null), { descending: false, nullsFirst: false });
  const digits = [byPartition, ...keys.map((key, i) => digitsOf(key, orderBy[i]))];
  return { rows: await sortedRows(digits, length, length, execution), ids, starts, keys };
}

function tieTest(vector: ColumnVector): (a: number, b: number) => boolean {
  const keys = keysOf(vector);
  const { validity } = keys;
  const samePresent = (a: number, b: number): boolean => {
    if (keys.form === "bytes") {
      const { data, offsets } = keys;
      const length = offsets[a + 1] - offsets[a];
      if (length !== offsets[b + 1] - offsets[b]) return false;
      for (let i = 0; i < length; i++) if (data[offsets[a] + i] !== data[offsets[b] + i]) return false;
    } else {
      const { words, width } = keys;
      for (let i = 0; i < width; i++) if (words[a * width + i] !== words[b * width + i]) return false;
    }
    return true;
  };
  return (a, b) => (isValid(validity, a) ? isValid(validity, b) && samePresent(a, b) : !isValid(validity, b));
}

/** For each position, the positions from `from` up to `to`. */
export interface Spans {
  readonly from: Uint32Array;
  readonly to: Uint32Array;
}

/** The rows that tie with each row, itself included. */
export const peersOf = memoized(({ rows, ids, keys }: Partitions): Spans => {
  const ties = keys.map(tieTest);
  const from = new Uint32Array(rows.length);
  const to = new Uint32Array(rows.length);
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    const first = rows[start];
    while (end < rows.length && ids[rows[end]] === ids[first] && ties.every((isTie) => isTie(first, rows[end]))) end++;
    from.fill(start, start, end);
    to.fill(end, start, end);
  }
  return { from, to };
});

export function forEachPosition(
  { starts }: Partitions,
  visit: (position: number, start: number, end: number) => void,
): void {
  for (let i = 1; i < starts.length; i++)
    for (let position = starts[i - 1]; position < starts[i]; position++) visit(position, starts[i - 1], starts[i]);
}

/** A batch's rows, arranged by partition and in the window's order. A position counts rows in that arrangement. */
import { LONG_FRAME_ROWS } from "../../columnar/frame.ts";
import { piecesOf } from "../../columnar/gather.ts";
import type { Batch } from "../../columnar/vector.ts";
import { windowPlacesKernels } from "../../columnar/wasm/generated/window-places.ts";
import { totalLength } from "../../common/lists.ts";
import type { Account } from "../../common/memory/account.ts";
import { Region } from "../../common/memory/region.ts";
import { addressOf, allocate, copyInto, inRegion } from "../../common/memory/scratch.ts";
import { KeyHashTable } from "../hash/key-hash-table.ts";
import { NEW_PARTITION, NEW_VALUE, type Order, type Pausable } from "../sort/order.ts";

export interface Partitions extends Order {
  /** The first position of each partition, and then the number of rows. */
  readonly starts: Uint32Array;
}

export function partitionsOf({ rows, breaks }: Order): Partitions {
  const starts = allocate(Uint32Array, rows.length + 1);
  const count = windowPlacesKernels().findStarts(addressOf(breaks), rows.length, starts.byteOffset);
  return { rows, breaks, starts: starts.subarray(0, count + 1) };
}

/** The number of each row's partition, and how many there are. */
export interface Numbered {
  readonly ids: Int32Array;
  readonly count: number;
}

export function partitionIds({ rows, breaks, starts }: Partitions): Numbered {
  const ids = allocate(Int32Array, rows.length);
  for (let position = 0, id = -1; position < rows.length; position++) {
    if (breaks[position] === NEW_PARTITION) id++;
    ids[rows[position]] = id;
  }
  return { ids, count: starts.length - 1 };
}

/** Numbers the partitions by hashing their keys, for calls that need no order. */
export function* hashedPartitionIds(keys: readonly Batch[], account: Account): Pausable<Numbered> {
  const ids = allocate(Int32Array, totalLength(keys));
  const types = keys[0].columns.map(({ type }) => type);
  const [table, scratch] = [new KeyHashTable(types, account), new Region(account)];
  let done = 0;
  try {
    for (const batch of keys)
      for (const piece of piecesOf(batch, LONG_FRAME_ROWS)) {
        inRegion(scratch, () => copyInto(ids, table.add(piece), 4 * done));
        done += piece.length;
        yield scratch.rewind();
      }
    return { ids, count: table.size };
  } finally {
    table.free();
    scratch.free();
  }
}

/** For each position, the positions from `from` up to `to`. */
export interface Spans {
  readonly from: Uint32Array;
  readonly to: Uint32Array;
}

/** One end of the rows that tie with each row, itself included. */
export function peerEdges({ breaks }: Partitions, side: keyof Spans): Uint32Array {
  const edges = allocate(Uint32Array, breaks.length);
  if (side === "from") {
    for (let position = 0, edge = 0; position < breaks.length; position++) {
      if (breaks[position] >= NEW_VALUE) edge = position;
      edges[position] = edge;
    }
  } else {
    for (let position = breaks.length - 1, edge = breaks.length; position >= 0; position--) {
      edges[position] = edge;
      if (breaks[position] >= NEW_VALUE) edge = position;
    }
  }
  return edges;
}

export function forEachPartition({ starts }: Partitions, visit: (start: number, end: number) => void): void {
  for (let i = 1; i < starts.length; i++) visit(starts[i - 1], starts[i]);
}

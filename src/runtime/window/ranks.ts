/** The window functions that depend only on a row's place. Each gives its results by row. */
import type { RankingName } from "../../functions/window.ts";
import type { Partitions } from "./partitions.ts";
import { forEachPosition, peersOf } from "./partitions.ts";

export function ranksOf(name: RankingName, partitions: Partitions): Int32Array {
  const { rows } = partitions;
  const peers = name === "row_number" ? undefined : peersOf(partitions).from;
  const ranks = new Int32Array(rows.length);
  let rank = 0;
  forEachPosition(partitions, (position, start) => {
    if (position === start) rank = 1;
    else if (!peers || peers[position] === position) rank = name === "dense_rank" ? rank + 1 : position - start + 1;
    ranks[rows[position]] = rank;
  });
  return ranks;
}

export function sharesOf(name: "percent_rank" | "cume_dist", partitions: Partitions): Float64Array {
  const { from, to } = peersOf(partitions);
  const shares = new Float64Array(from.length);
  forEachPosition(partitions, (position, start, end) => {
    shares[partitions.rows[position]] =
      name === "cume_dist" ? (to[position] - start) / (end - start) : (from[position] - start) / (end - start - 1 || 1);
  });
  return shares;
}

/** Where the rows do not divide evenly, the first tiles each take one more. */
export function tilesOf(count: number, partitions: Partitions): Int32Array {
  const tiles = new Int32Array(partitions.rows.length);
  forEachPosition(partitions, (position, start, end) => {
    const size = Math.floor((end - start) / count);
    const larger = (end - start) % count;
    const index = position - start;
    const tile = index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size;
    tiles[partitions.rows[position]] = 1 + Math.floor(tile);
  });
  return tiles;
}

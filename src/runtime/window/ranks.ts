/** The window functions that depend only on a row's place. Each gives its results by row. */
import { windowPlacesKernels } from "../../columnar/wasm/generated/window-places.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import type { RankingName } from "../../functions/window.ts";
import { forEachPartition, type Partitions, peerEdges } from "./partitions.ts";

export function ranksOf(name: RankingName, { rows, breaks }: Partitions): Int32Array {
  const ranks = allocate(Int32Array, rows.length);
  const [breaksTies, isDense] = [name === "row_number", name === "dense_rank"];
  windowPlacesKernels().rank(addressOf(rows), addressOf(breaks), rows.length, +breaksTies, +isDense, ranks.byteOffset);
  return ranks;
}

export function sharesOf(name: "percent_rank" | "cume_dist", partitions: Partitions): Float64Array {
  const { rows } = partitions;
  const edges = peerEdges(partitions, name === "cume_dist" ? "to" : "from");
  const shares = allocate(Float64Array, rows.length);
  forEachPartition(partitions, (start, end) => {
    const whole = name === "cume_dist" ? end - start : end - start - 1 || 1;
    for (let position = start; position < end; position++) shares[rows[position]] = (edges[position] - start) / whole;
  });
  return shares;
}

/** Where the rows do not divide evenly, the first tiles each take one more. */
export function tilesOf(count: number, partitions: Partitions): Int32Array {
  const { rows } = partitions;
  const tiles = allocate(Int32Array, rows.length);
  forEachPartition(partitions, (start, end) => {
    const size = Math.floor((end - start) / count);
    const larger = (end - start) % count;
    for (let index = 0; index < end - start; index++) {
      const tile = index < larger * (size + 1) ? index / (size + 1) : (index - larger) / size;
      tiles[rows[start + index]] = 1 + Math.floor(tile);
    }
  });
  return tiles;
}

import type { Metric } from "../../../plan/indexes.ts";
import { MAX_BLOCK_BYTES, type SharedBlock, sketchBytes, VectorBlock } from "../block.ts";
import type { Nearest } from "../nearest.ts";

/** A store as plain data, through which another thread sees the same memory. */
export interface SharedStore {
  readonly length: number;
  readonly dimension: number;
  readonly blockBytes: number;
  readonly blocks: readonly SharedBlock[];
}

/** Any number of vectors by position, in as many blocks as they need. */
export class VectorStore {
  readonly #blockBytes: number;
  readonly length: number;
  readonly dimension: number;
  readonly blocks: readonly VectorBlock[];
  readonly #perBlock: number;

  constructor(length: number, dimension: number, blockBytes = MAX_BLOCK_BYTES, existing: readonly SharedBlock[] = []) {
    this.#blockBytes = blockBytes;
    const perBlock = Math.floor(blockBytes / (4 * dimension + sketchBytes(dimension)));
    this.length = length;
    this.dimension = dimension;
    this.#perBlock = perBlock;
    this.blocks = Array.from(
      { length: Math.ceil(length / perBlock) },
      (_, i) => new VectorBlock(Math.min(perBlock, length - i * perBlock), dimension, existing[i] ?? "shared"),
    );
  }

  static over({ length, dimension, blockBytes, blocks }: SharedStore): VectorStore {
    return new VectorStore(length, dimension, blockBytes, blocks);
  }

  get shared(): SharedStore {
    const blocks = this.blocks.map(({ memory, isSketched }) => ({ memory, isSketched }));
    return { length: this.length, dimension: this.dimension, blockBytes: this.#blockBytes, blocks };
  }

  /** A writable view of the vector at a position. */
  at(position: number): Float32Array {
    const start = (position % this.#perBlock) * this.dimension;
    return this.blocks[Math.floor(position / this.#perBlock)].values.subarray(start, start + this.dimension);
  }

  /** Builds the sketches. Call it after the vectors change and before `offer`. */
  sketch(): void {
    for (const block of this.blocks) block.sketch();
  }

  aimAt(query: Float32Array): void {
    for (const block of this.blocks) block.aimAt(query);
  }

  /**
   * Offers `nearest` the entries from `start` up to `end`, each under its id in `ids`. Entry i is the vector at
   * `positions[i]`, which ascend, or with no positions the vector at i.
   */
  offer(
    nearest: Nearest,
    metric: Metric,
    positions: Uint32Array | null,
    ids: Uint32Array,
    start: number,
    end: number,
  ): void {
    for (let from = start, count = 0; from < end; from += count) {
      const first = positions ? positions[from] : from;
      const base = first - (first % this.#perBlock);
      const block = this.blocks[base / this.#perBlock];
      count = Math.min(block.runUnder(nearest.bound), end - from);
      while ((positions ? positions[from + count - 1] : from + count - 1) >= base + block.length) count--;
      const rows = positions?.subarray(from, from + count);
      const inBlock = rows && base > 0 ? rows.map((position) => position - base) : rows;
      const ranks = block.screen(metric, inBlock ?? null, first - base, count, nearest.bound);
      if (ranks) nearest.offerAll(ranks, count, from, ids);
    }
  }

  /** Moves each vector to `target[position]`, with no second copy of them all. */
  permute(target: Uint32Array): void {
    const moved = new Uint8Array(this.length);
    let held = new Float32Array(this.dimension);
    let displaced = new Float32Array(this.dimension);
    for (let start = 0; start < this.length; start++) {
      if (!moved[start]) held.set(this.at(start));
      for (let from = start; !moved[from]; from = target[from]) {
        const place = this.at(target[from]);
        displaced.set(place);
        place.set(held);
        [held, displaced] = [displaced, held];
        moved[from] = 1;
      }
    }
  }
}

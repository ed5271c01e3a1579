/** Vectors in WebAssembly memory, and the kernels that rank them. */
import type { METRICS } from "../plan/statements.ts";
import { WASM } from "./wasm.generated.ts";

export type Metric = (typeof METRICS)[number];

const METRIC_CODES: Readonly<Record<Metric, number>> = { l2: 0, cosine: 1, dot: 2 };

/** A distance as a plain number that sorts where it belongs. A NULL distance comes after even an infinite one. */
export type Rank = number;

export const NULL_RANK: Rank = Number.POSITIVE_INFINITY;

export const distanceOf = (rank: Rank): number | null =>
  rank === NULL_RANK ? null : rank === Number.MAX_VALUE ? Number.POSITIVE_INFINITY : rank;

interface Kernels {
  rankRun(metric: number, query: number, first: number, dimension: number, count: number, ranks: number): void;
  rankRows(
    metric: number,
    query: number,
    vectors: number,
    dimension: number,
    rows: number,
    count: number,
    ranks: number,
  ): void;
}

/** Node has this global, but its types come only with the browser's. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number }) => { readonly buffer: ArrayBuffer };
  Instance: new (module: object, imports: object) => { readonly exports: Kernels };
};

const compiled = new WebAssembly.Module(Buffer.from(WASM, "base64"));

const PAGE = 65_536;

/** The most vectors that one call ranks. */
export const RUN = 4096;

const RANKS_AT = 0;
const ROWS_AT = RANKS_AT + 8 * RUN;
const QUERY_AT = ROWS_AT + 4 * RUN;

/** Addresses stay below 2^31, so that they cross into WebAssembly as small integers. */
export const MOST_BLOCK_BYTES = 2 ** 30;

/** It has a memory of its own, which never grows, and which is freed when the block is collected. */
export class VectorBlock {
  readonly dimension: number;
  readonly length: number;
  /** For the owner to fill, a vector after another. */
  readonly values: Float32Array;
  /** What the others are ranked against. */
  readonly query: Float32Array;
  readonly #rows: Uint32Array;
  readonly #ranks: Float64Array;
  readonly #kernels: Kernels;

  constructor(length: number, dimension: number) {
    const valuesAt = QUERY_AT + 64 * Math.ceil(dimension / 16);
    const memory = new WebAssembly.Memory({ initial: Math.ceil((valuesAt + 4 * length * dimension) / PAGE) });
    this.dimension = dimension;
    this.length = length;
    this.values = new Float32Array(memory.buffer, valuesAt, length * dimension);
    this.query = new Float32Array(memory.buffer, QUERY_AT, dimension);
    this.#rows = new Uint32Array(memory.buffer, ROWS_AT, RUN);
    this.#ranks = new Float64Array(memory.buffer, RANKS_AT, RUN);
    this.#kernels = new WebAssembly.Instance(compiled, { env: { memory } }).exports;
  }

  /** The ranks of up to `RUN` consecutive vectors lead the result, which the next call overwrites. */
  rankRun(metric: Metric, start: number, count: number): Float64Array {
    const first = this.values.byteOffset + 4 * start * this.dimension;
    this.#kernels.rankRun(METRIC_CODES[metric], QUERY_AT, first, this.dimension, count, RANKS_AT);
    return this.#ranks;
  }

  /** Likewise, for the vectors at up to `RUN` positions. */
  rankRows(metric: Metric, rows: Uint32Array): Float64Array {
    this.#rows.set(rows);
    const { byteOffset } = this.values;
    this.#kernels.rankRows(METRIC_CODES[metric], QUERY_AT, byteOffset, this.dimension, ROWS_AT, rows.length, RANKS_AT);
    return this.#ranks;
  }
}

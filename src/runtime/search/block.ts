/** Vectors in WebAssembly memory, and the kernels that rank them. */

import { instantiate, type Kernels } from "../../columnar/wasm/kernels.ts";
import type { Metric } from "../../plan/indexes.ts";

const METRIC_CODES: Readonly<Record<Metric, number>> = { l2: 0, cosine: 1, dot: 2 };

/** A distance as a plain number that sorts where it belongs. A NULL distance comes after even an infinite one. */
export type Rank = number;

export const NULL_RANK: Rank = Number.POSITIVE_INFINITY;

export const distanceOf = (rank: Rank): number | null =>
  rank === NULL_RANK ? null : rank === Number.MAX_VALUE ? Number.POSITIVE_INFINITY : rank;

/** The most vectors that one call ranks. */
export const RUN = 4096;

/** Until there is a bound nothing is screened out, so the first runs are this short. */
const FIRST_RUN = 128;

const RANKS_AT = 0;
const ROWS_AT = RANKS_AT + 8 * RUN;
const QUERY_AT = ROWS_AT + 4 * RUN;

/** Addresses stay below 2^31, so that they cross into WebAssembly as small integers. */
export const MAX_BLOCK_BYTES = 2 ** 29;

export const sketchBytes = (dimension: number): number => 16 + 16 * Math.ceil(dimension / 16);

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

  readonly #querySketchAt: number;
  readonly #sketchesAt: number;
  #isSketched = false;

  /** Room for sketches costs nothing until `sketch` fills it. */
  constructor(length: number, dimension: number) {
    const padded = 16 * Math.ceil(dimension / 16);
    this.#querySketchAt = QUERY_AT + 4 * padded;
    const valuesAt = this.#querySketchAt + 4 * padded + 64;
    this.#sketchesAt = valuesAt + 16 * Math.ceil((length * dimension) / 4);
    const { buffer, kernels } = instantiate(this.#sketchesAt + length * sketchBytes(dimension));
    this.dimension = dimension;
    this.length = length;
    this.values = new Float32Array(buffer, valuesAt, length * dimension);
    this.query = new Float32Array(buffer, QUERY_AT, dimension);
    this.#rows = new Uint32Array(buffer, ROWS_AT, RUN);
    this.#ranks = new Float64Array(buffer, RANKS_AT, RUN);
    this.#kernels = kernels;
  }

  /** The ranks of up to `RUN` consecutive vectors lead the result, which the next call overwrites. */
  rankRun(metric: Metric, start: number, count: number): Float64Array {
    const first = this.values.byteOffset + 4 * start * this.dimension;
    this.#kernels.rankRun(METRIC_CODES[metric], QUERY_AT, first, this.dimension, count, RANKS_AT);
    return this.#ranks;
  }

  /** Likewise, for the vectors at up to `RUN` positions. */
  #rankRows(metric: Metric, rows: Uint32Array): Float64Array {
    this.#rows.set(rows);
    const { byteOffset } = this.values;
    this.#kernels.rankRows(METRIC_CODES[metric], QUERY_AT, byteOffset, this.dimension, ROWS_AT, rows.length, RANKS_AT);
    return this.#ranks;
  }

  get isSketched(): boolean {
    return this.#isSketched;
  }

  /** Makes the sketches by which `screen` rules vectors out, once the values are all in place. */
  sketch(): void {
    this.#kernels.sketchRun(this.values.byteOffset, this.dimension, this.length, this.#sketchesAt);
    this.#isSketched = true;
  }

  /** Sets the query for `screen`. */
  aimAt(query: Float32Array): void {
    this.query.set(query);
    this.#kernels.sketchQuery(QUERY_AT, this.dimension, this.#querySketchAt);
  }

  /** The most vectors to give the next call of `screen`. */
  runUnder(bound: Rank): number {
    return this.#isSketched && bound === NULL_RANK ? FIRST_RUN : RUN;
  }

  /** Ranks the vectors at `rows`, or `count` of them from `start`. One that is sure to be above `bound` may get any such rank. */
  screen(metric: Metric, rows: Uint32Array | null, start: number, count: number, bound: Rank): Float64Array {
    if (!this.#isSketched || bound === NULL_RANK) {
      return rows ? this.#rankRows(metric, rows) : this.rankRun(metric, start, count);
    }
    if (rows) this.#rows.set(rows);
    this.#kernels.screenRows(
      METRIC_CODES[metric],
      QUERY_AT,
      this.#querySketchAt,
      this.values.byteOffset,
      this.#sketchesAt,
      this.dimension,
      rows ? ROWS_AT : 0,
      start,
      count,
      bound,
      RANKS_AT,
    );
    return this.#ranks;
  }
}

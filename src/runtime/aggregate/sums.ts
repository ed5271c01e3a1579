/** `sum` and `avg`. */

import { vectorOf } from "../../columnar/values.ts";
import { type ColumnVector, type FixedVector, fixedVector, wordsOf } from "../../columnar/vector.ts";
import { RowlessError } from "../../common/errors.ts";
import { printType } from "../../expr/print-type.ts";
import type { Value } from "../../expr/types.ts";
import { BIGINT, type DataType, DOUBLE } from "../../expr/types.ts";
import { divideHalfUp, fitter, pow10, scaleOf } from "../../functions/numbers.ts";
import type { Aggregation } from "../../plan/operators.ts";
import { ensureCapacity } from "../hash/capacity.ts";
import { plainWords, widthOf } from "../hash/keys.ts";
import { type Accumulator, addStates, stateOf, validWhereCounted, WORD } from "./accumulator.ts";

const columnOf = (cells: Float64Array, stride: number, at: number, start: number, end: number): Float64Array => {
  const column = new Float64Array(end - start);
  for (let i = 0; i < column.length; i++) column[i] = cells[(start + i) * stride + at];
  return column;
};

/** Adds in row order. */
export class FloatSum implements Accumulator {
  readonly #averages: boolean;
  /** A count and a sum for each group. */
  #cells = new Float64Array(0);

  constructor({ name }: Aggregation) {
    this.#averages = name === "avg";
  }

  get bytes(): number {
    return this.#cells.byteLength;
  }

  reserve(groupCount: number): void {
    this.#cells = ensureCapacity(this.#cells, 2 * groupCount);
  }

  add(groups: Int32Array, { values }: FixedVector): void {
    const cells = this.#cells;
    const doubles = values instanceof Float64Array ? values : new Float64Array(values as Float32Array);
    for (let row = 0; row < groups.length; row++) {
      const at = groups[row] << 1;
      cells[at]++;
      cells[at + 1] += doubles[row];
    }
  }

  finish(start: number, end: number): ColumnVector {
    const counts = columnOf(this.#cells, 2, 0, start, end);
    const sums = columnOf(this.#cells, 2, 1, start, end);
    if (this.#averages) for (let i = 0; i < sums.length; i++) sums[i] /= counts[i];
    return fixedVector(DOUBLE, sums, validWhereCounted(counts));
  }
}

function sumOverflow({ name, column }: Aggregation): never {
  throw new RowlessError("overflow", `the result of ${name} does not fit in ${printType(column.type)}`);
}

/** The `sum` or `avg` of integers or decimals, from their total and their number. */
export function exactResult(aggregation: Aggregation, argument: DataType): (total: bigint, count: number) => Value {
  const { name, column } = aggregation;
  if (column.type.kind === "double") return (total, count) => Number(total) / count;
  const fit = fitter(column.type);
  const factor = pow10(scaleOf(column.type) - scaleOf(argument));
  return (total, count) =>
    fit(name === "avg" ? divideHalfUp(total * factor, BigInt(count)) : total) ?? sumOverflow(aggregation);
}

/** A double adds 2^21 words exactly. This leaves room for the batch that crosses the line. */
const ROWS_BETWEEN_CARRIES = 2 ** 20;

/**
 * Sums each 32-bit word of the values in a double of its own, a limb, and carries between limbs only now and then.
 * No partial sum can overflow, so whether the result does never depends on the order of the rows.
 */
export class ExactSum implements Accumulator {
  readonly #aggregation: Aggregation;
  readonly #argument: DataType;
  readonly #width: number;
  /** A group's cells are its count, then its limbs, low first: one for each word and one for what they carry. */
  readonly #stride: number;
  #cells = new Float64Array(0);
  #uncarried = 0;

  constructor(aggregation: Aggregation, argument: DataType) {
    this.#aggregation = aggregation;
    this.#argument = argument;
    this.#width = widthOf(argument);
    this.#stride = 2 + this.#width;
  }

  get bytes(): number {
    return this.#cells.byteLength;
  }

  reserve(groupCount: number): void {
    this.#cells = ensureCapacity(this.#cells, this.#stride * groupCount);
  }

  add(groups: Int32Array, values: FixedVector): void {
    if (this.#uncarried > ROWS_BETWEEN_CARRIES) this.#carry();
    this.#uncarried += groups.length;
    const words = plainWords(values);
    if (this.#width === 1) addWords(this.#cells, groups, words);
    else if (this.#width === 4) addQuads(this.#cells, groups, words);
    else addPairs(this.#cells, groups, words, this.#argument.kind === "ubigint" ? WORD : 0);
  }

  state(start: number, end: number): ColumnVector {
    if (this.#uncarried > 0) this.#carry();
    return stateOf(this.#cells, this.#stride, start, end);
  }

  merge(groups: Int32Array, states: FixedVector): void {
    if (this.#uncarried > ROWS_BETWEEN_CARRIES) this.#carry();
    this.#uncarried += groups.length;
    addStates(this.#cells, groups, states);
  }

  /** Leaves every limb but the last between 0 and 2^32. */
  #carry(): void {
    const cells = this.#cells;
    const stride = this.#stride;
    for (let group = 0; group < cells.length; group += stride) {
      for (let limb = group + 1; limb < group + stride - 1; limb++) {
        const carried = Math.floor(cells[limb] / WORD);
        cells[limb] -= carried * WORD;
        cells[limb + 1] += carried;
      }
    }
    this.#uncarried = 0;
  }

  finish(start: number, end: number): ColumnVector {
    if (this.#uncarried > 0) this.#carry();
    const counts = columnOf(this.#cells, this.#stride, 0, start, end);
    const { type } = this.#aggregation.column;
    if (type.kind === "decimal") return this.#decimals(start, counts);
    const validity = validWhereCounted(counts);
    if (type.kind === "bigint") return fixedVector(BIGINT, this.#bigints(start, counts.length), validity);
    const averages = counts.map((count, i) => (this.#highOf(start + i) * WORD + this.#lowOf(start + i)) / count);
    return fixedVector(DOUBLE, averages, validity);
  }

  #lowOf(group: number): number {
    return this.#cells[group * this.#stride + 1];
  }

  /** What a total of one- or two-word values has above its low word. */
  #highOf(group: number): number {
    const at = group * this.#stride + 2;
    return this.#width === 1 ? this.#cells[at] : this.#cells[at] + this.#cells[at + 1] * WORD;
  }

  #bigints(start: number, length: number): BigInt64Array {
    const totals = new BigInt64Array(length);
    const words = wordsOf(totals);
    for (let i = 0; i < length; i++) {
      const high = this.#highOf(start + i);
      if ((high | 0) !== high) sumOverflow(this.#aggregation);
      words[2 * i] = this.#lowOf(start + i);
      words[2 * i + 1] = high;
    }
    return totals;
  }

  #decimals(start: number, counts: Float64Array): ColumnVector {
    const resultOf = exactResult(this.#aggregation, this.#argument);
    const results = Array.from(counts, (count, i) => {
      if (count === 0) return null;
      const first = (start + i) * this.#stride + 1;
      let total = 0n;
      for (let limb = first + this.#width; limb >= first; limb--) total = (total << 32n) + BigInt(this.#cells[limb]);
      return resultOf(total, count);
    });
    return vectorOf(results, this.#aggregation.column.type);
  }
}

function addWords(cells: Float64Array, groups: Int32Array, words: Int32Array): void {
  for (let row = 0; row < groups.length; row++) {
    const at = 3 * groups[row];
    cells[at]++;
    cells[at + 1] += words[row];
  }
}

/** `wrap` is what a high word that reads as negative is short by. */
function addPairs(cells: Float64Array, groups: Int32Array, words: Int32Array, wrap: number): void {
  for (let row = 0; row < groups.length; row++) {
    const at = 4 * groups[row];
    const high = words[2 * row + 1];
    cells[at]++;
    cells[at + 1] += words[2 * row] >>> 0;
    cells[at + 2] += high + (high >>> 31) * wrap;
  }
}

function addQuads(cells: Float64Array, groups: Int32Array, words: Int32Array): void {
  for (let row = 0; row < groups.length; row++) {
    const at = 6 * groups[row];
    cells[at]++;
    cells[at + 1] += words[4 * row] >>> 0;
    cells[at + 2] += words[4 * row + 1] >>> 0;
    cells[at + 3] += words[4 * row + 2] >>> 0;
    cells[at + 4] += words[4 * row + 3];
  }
}

/** Variance, standard deviation and the median, all of doubles. */
import { allValid, setNull } from "../../columnar/validity.ts";
import {
  type ColumnVector,
  type FixedVector,
  fixedVector,
  type ListVector,
  listVector,
} from "../../columnar/vector.ts";
import { extremesKernels } from "../../columnar/wasm/generated/extremes.ts";
import { sumsKernels } from "../../columnar/wasm/generated/sums.ts";
import type { Account } from "../../common/memory/account.ts";
import { viewAt } from "../../common/memory/region.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { type DataType, DOUBLE } from "../../expr/types.ts";
import { GrowingBuffer } from "../hash/buffers.ts";
import { type Accumulator, Cells, type Wanted } from "./accumulator.ts";

export type VarianceName = "stddev_samp" | "stddev_pop" | "var_samp" | "var_pop";

/** `squares` is the sum of the squared distances from the mean. A sample of one value has no variance. */
export function varianceOf(name: VarianceName, count: number, squares: number): number | null {
  const divisor = name.endsWith("samp") ? count - 1 : count;
  if (divisor <= 0) return null;
  return name.startsWith("stddev") ? Math.sqrt(squares / divisor) : squares / divisor;
}

function doublesOf(length: number, valueAt: (row: number) => number | null): ColumnVector {
  const [values, validity] = [allocate(Float64Array, length), allValid(length)];
  for (let row = 0; row < length; row++) {
    const value = valueAt(row);
    if (value === null) setNull(validity, row);
    else values[row] = value;
  }
  return fixedVector(DOUBLE, values, validity);
}

/** This many values of one group are taken together, and fewer one by one. */
const MIN_ROWS_FOR_PASSES = 256;

export class Moments extends Cells implements Accumulator {
  constructor(argument: DataType, account: Account) {
    super(24, argument, account);
  }

  add(ids: Int32Array, { values }: FixedVector): void {
    const [kernels, groups, at] = [sumsKernels(), addressOf(ids), addressOf(values)];
    const cell = this.groupCount === 1 && ids.length >= MIN_ROWS_FOR_PASSES && allocate(Float64Array, 3).byteOffset;
    if (cell && kernels.momentsOf(at, ids.length, cell)) kernels.mergeMoments(this.cells.address, groups, cell, 1);
    else kernels.addMoments(this.cells.address, groups, at, ids.length);
  }

  merge(ids: Int32Array, { values }: FixedVector): void {
    sumsKernels().mergeMoments(this.cells.address, addressOf(ids), addressOf(values), ids.length);
  }

  results({ name }: Wanted, start: number, end: number): ColumnVector {
    const cells = this.view(Float64Array, start, end);
    return doublesOf(end - start, (i) => varianceOf(name as VarianceName, cells[3 * i], cells[3 * i + 2]));
  }
}

shareClass("moments", Moments);

/** `at` gives the value of a rank, from 0. */
export function medianOf(count: number, at: (rank: number) => number): number | null {
  if (count === 0) return null;
  const low = at((count - 1) >>> 1);
  const high = at(count >>> 1);
  return low === high ? low : low / 2 + high / 2;
}

const VALUES_BETWEEN_PAUSES = 2 ** 19;

const LIST_OF_DOUBLES: DataType = { kind: "array", element: DOUBLE };

/** Holds every value, so a state is a list. A cell has its group's two middle values, once it is finished. */
export class Median extends Cells implements Accumulator {
  private readonly account: Account;
  private length = 0;
  private values: GrowingBuffer;
  /** Until it is sealed, each value's group. */
  private readonly ids: GrowingBuffer;
  /** Once it is sealed, the values are in the order of their groups, and this has where each group starts. */
  private readonly starts: GrowingBuffer;

  constructor(argument: DataType, account: Account) {
    super(16, argument, account);
    this.account = account;
    this.values = new GrowingBuffer(account);
    this.ids = new GrowingBuffer(account);
    this.starts = new GrowingBuffer(account);
  }

  override get bytes(): number {
    return super.bytes + this.values.bytes + this.ids.bytes + this.starts.bytes;
  }

  override reserve(groupCount: number): void {
    this.groupCount = groupCount;
  }

  add(ids: Int32Array, { values }: FixedVector): void {
    viewAt(Int32Array, this.append(values as Float64Array), ids.length).set(ids);
  }

  merge(ids: Int32Array, { offsets, items }: ListVector): void {
    const at = this.append(((items as FixedVector).values as Float64Array).subarray(offsets[0], offsets[ids.length]));
    extremesKernels().repeatIds(addressOf(ids), addressOf(offsets), ids.length, at);
  }

  *seal(): Generator<void> {
    const kernels = extremesKernels();
    const { length, ids, values, starts } = this;
    const countFrom = (row: number): number => Math.min(VALUES_BETWEEN_PAUSES, length - row);
    starts.reserveZeroed(4 * (this.groupCount + 1));
    for (let row = 0; row < length; row += VALUES_BETWEEN_PAUSES)
      yield kernels.tally(ids.address + 4 * row, countFrom(row), starts.address);
    const ends = this.startsOf(0, this.groupCount);
    for (let group = 1; group < ends.length; group++) ends[group] += ends[group - 1];
    const arranged = new GrowingBuffer(this.account);
    arranged.reserve(8 * length);
    for (let row = 0; row < length; row += VALUES_BETWEEN_PAUSES)
      yield kernels.scatter(
        ids.address + 4 * row,
        values.address + 8 * row,
        countFrom(row),
        starts.address,
        arranged.address,
      );
    this.values = arranged;
    values.free();
    ids.free();
  }

  *finish(): Generator<void> {
    const kernels = extremesKernels();
    const starts = this.startsOf(0, this.groupCount);
    super.reserve(this.groupCount);
    for (let group = 0, paused = 0; group < this.groupCount; group++) {
      const count = starts[group + 1] - starts[group];
      if (count > 0) kernels.selectMiddle(this.values.address + 8 * starts[group], count, this.addressOfCell(group));
      if (starts[group + 1] - paused < VALUES_BETWEEN_PAUSES) continue;
      paused = starts[group + 1];
      yield;
    }
    this.values.free();
  }

  override states(start: number, end: number): ColumnVector {
    const items = fixedVector(DOUBLE, viewAt(Float64Array, this.values.address, this.length), null);
    return listVector(LIST_OF_DOUBLES, this.startsOf(start, end), items, null);
  }

  results(_: Wanted, start: number, end: number): ColumnVector {
    const [starts, middles] = [this.startsOf(start, end), this.view(Float64Array, start, end)];
    return doublesOf(end - start, (i) => {
      const count = starts[i + 1] - starts[i];
      return medianOf(count, (rank) => middles[2 * i + rank - ((count - 1) >>> 1)]);
    });
  }

  override free(): void {
    for (const buffer of [this.cells, this.values, this.ids, this.starts]) buffer.free();
  }

  private startsOf(start: number, end: number): Int32Array {
    return viewAt(Int32Array, this.starts.address + 4 * start, end - start + 1);
  }

  /** Gives the address at which the values' groups are to be written. */
  private append(values: Float64Array): number {
    const before = this.length;
    this.length += values.length;
    this.values.reserve(8 * this.length);
    this.ids.reserve(4 * this.length);
    viewAt(Float64Array, this.values.address + 8 * before, values.length).set(values);
    return this.ids.address + 4 * before;
  }
}

shareClass("median", Median);

/** The state of an aggregate function for every group. It lies in the shared memory, and can move between threads. */
import { type Validity, wordsFor } from "../../columnar/validity.ts";
import { type ColumnVector, fixedVector } from "../../columnar/vector.ts";
import { sumsKernels } from "../../columnar/wasm/generated/sums.ts";
import type { Account } from "../../common/memory/account.ts";
import { type ArrayType, viewAt } from "../../common/memory/region.ts";
import { allocate, allocateZeroed } from "../../common/memory/scratch.ts";
import type { DataType } from "../../expr/types.ts";
import type { AggregateName } from "../../functions/aggregate.ts";
import { GrowingBuffer } from "../hash/buffers.ts";
import { idsFrom } from "../hash/key-hash-table.ts";

/** A result to give. One accumulator may serve several, as of `sum` and `avg`. */
export interface Wanted {
  readonly name: AggregateName;
  readonly type: DataType;
}

/** The methods that take or give columns run in a region. */
export interface Accumulator {
  readonly bytes: number;
  /** Makes room for this many groups in all. */
  reserve(groupCount: number): void;
  /** Does the slow part of `reserve` ahead of it. It yields wherever the thread may pause. */
  makeRoom?(groupCount: number): Iterable<void>;
  /** Row i belongs to group `ids[i]`. No value is null. */
  add(ids: Int32Array, values: ColumnVector): void;
  /** Takes in the states that another accumulator reached on later rows. None is null. */
  merge(ids: Int32Array, states: ColumnVector): void;
  /** Work that makes its states quicker to read, and is best done by the thread that added the rows. More may follow. */
  condense?(): void;
  /** Work to do once all rows are in, before states are read. It yields wherever the thread may pause. */
  seal?(): Iterable<void>;
  /** Work to do before results are read, after which states cannot be read. It yields wherever the thread may pause. */
  finish?(): Iterable<void>;
  /** A state that is null stands for no values. The column may be a view of the accumulator. */
  states(start: number, end: number): ColumnVector;
  results(wanted: Wanted, start: number, end: number): ColumnVector;
  free(): void;
}

/** With this many rows for each group, it pays to sum them in a kernel's lanes and then add those up. */
const MIN_ROWS_FOR_LANES = 128;
const LANES = 4;

/** The base of the accumulators that have a cell of fixed size for each group, which starts out as zeros. */
export class Cells {
  protected readonly argument: DataType;
  protected readonly cellBytes: number;
  protected readonly cells: GrowingBuffer;
  protected groupCount = 0;

  constructor(cellBytes: number, argument: DataType, account: Account) {
    this.argument = argument;
    this.cellBytes = cellBytes;
    this.cells = new GrowingBuffer(account);
  }

  get bytes(): number {
    return this.cells.bytes;
  }

  reserve(groupCount: number): void {
    this.groupCount = groupCount;
    this.cells.reserveZeroed(this.cellBytes * groupCount);
  }

  makeRoom(groupCount: number): Iterable<void> {
    return this.cells.makeRoom(this.cellBytes * groupCount);
  }

  /** The cells as they are, in a column of a type that has their size. */
  states(start: number, end: number): ColumnVector {
    const type: DataType = { kind: "vector", element: "double", dimension: this.cellBytes / 8 };
    return fixedVector(type, this.view(Float64Array, start, end), null);
  }

  free(): void {
    this.cells.free();
  }

  /**
   * Has `add` take in some rows. Where groups are few it is given empty cells for each lane, `laneBytes` apart, which
   * `merge` then adds to the groups' own. Otherwise it is given those, and 0.
   */
  protected inLanes(
    rows: number,
    merge: (cells: number, ids: number, states: number, count: number) => void,
    add: (cells: number, laneBytes: number) => void,
  ): void {
    const { groupCount, cells } = this;
    if (groupCount === 1 || groupCount * MIN_ROWS_FOR_LANES > rows) {
      add(cells.address, 0);
      return;
    }
    const laneBytes = groupCount * this.cellBytes;
    const lanes = allocateZeroed(Uint8Array, LANES * laneBytes).byteOffset;
    add(lanes, laneBytes);
    const all = idsFrom(0, groupCount).byteOffset;
    for (let lane = 0; lane < LANES; lane++) merge(cells.address, all, lanes + lane * laneBytes, groupCount);
  }

  protected addressOfCell(group: number): number {
    return this.cells.address + this.cellBytes * group;
  }

  protected view<Values>(Type: ArrayType<Values>, start: number, end: number): Values {
    return viewAt(Type, this.addressOfCell(start), ((end - start) * this.cellBytes) / Type.BYTES_PER_ELEMENT);
  }

  /** A group that met no value gives NULL. Its cell still starts with a word of zeros. */
  protected validity(start: number, end: number): Validity {
    const bits = allocate(Int32Array, wordsFor(end - start));
    const cells = this.addressOfCell(start);
    return sumsKernels().validWhereCounted(cells, this.cellBytes, end - start, bits.byteOffset) ? bits : null;
  }
}

/** `min` and `max`. Of values that compare equal, such as 0.0 and -0.0, the first is kept. A state is a result. */
import { concat, copyOf } from "../../columnar/concat.ts";
import { gatherFixed } from "../../columnar/copy.ts";
import { gather } from "../../columnar/gather.ts";
import { firstNull } from "../../columnar/validity.ts";
import { vectorOf } from "../../columnar/values.ts";
import {
  arrayTypeOf,
  type BytesVector,
  batchOfColumn,
  type ColumnVector,
  dataAddressOf,
  type FixedValues,
  type FixedVector,
  fixedVector,
  sizeOf,
  strideOf,
} from "../../columnar/vector.ts";
import { extremesKernels } from "../../columnar/wasm/generated/extremes.ts";
import { groupTopKKernels } from "../../columnar/wasm/generated/group-top-k.ts";
import { keyRowsKernels } from "../../columnar/wasm/generated/key-rows.ts";
import type { Account } from "../../common/memory/account.ts";
import type { ArrayType } from "../../common/memory/region.ts";
import { addressOf, allocate, allocateZeroed, inRegion } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { type DataType, isFloating } from "../../expr/types.ts";
import { Arena } from "../hash/buffers.ts";
import { byteWidthOf } from "../hash/key-columns.ts";
import { idsFrom } from "../hash/key-hash-table.ts";
import { byteKeysOf, fromByteKeys, isReadableFromKeys } from "../hash/ordered-bytes.ts";
import { storedStrings } from "../hash/string-numbering.ts";
import { describeKeys, prefixesOf } from "../sort/keys.ts";
import { type Accumulator, Cells, type Wanted } from "./accumulator.ts";

export function extreme(type: DataType, account: Account, greatest: boolean): Accumulator {
  if (type.kind === "string" || type.kind === "binary") return new StringExtreme(type, account, greatest);
  if (arrayTypeOf(type) && type.kind !== "vector") return new FixedExtreme(type, account, greatest);
  return new (isReadableFromKeys(type) ? StructExtreme : NestedExtreme)(type, account, greatest);
}

abstract class Extreme extends Cells implements Accumulator {
  protected readonly greatest: number;

  constructor(cellBytes: number, type: DataType, account: Account, greatest: boolean) {
    super(cellBytes, type, account);
    this.greatest = +greatest;
  }

  abstract add(ids: Int32Array, values: ColumnVector): void;

  merge(ids: Int32Array, states: ColumnVector): void {
    this.add(ids, states);
  }

  results(_: Wanted, start: number, end: number): ColumnVector {
    return this.states(start, end);
  }
}

class FixedExtreme extends Extreme {
  constructor(type: DataType, account: Account, greatest: boolean) {
    super(8 + Math.max(8, byteWidthOf(type)), type, account, greatest);
  }

  add(ids: Int32Array, vector: FixedVector): void {
    const { values, type, length } = this.groupCount === 1 ? this.contendersIn(vector) : vector;
    const [cells, groups, at, width] = [this.cells.address, addressOf(ids), addressOf(values), byteWidthOf(type)];
    if (isFloating(type)) extremesKernels().keepFloats(cells, groups, at, width, length, this.greatest);
    else extremesKernels().keepIntegers(cells, groups, at, width, +(type.kind !== "ubigint"), length, this.greatest);
  }

  override states(start: number, end: number): ColumnVector {
    const [type, length, width] = [this.argument, end - start, byteWidthOf(this.argument)];
    const values = allocate(arrayTypeOf(type) as ArrayType<FixedValues>, length * strideOf(type));
    keyRowsKernels().copyFields(this.addressOfCell(start) + 8, this.cellBytes, values.byteOffset, width, width, length);
    return fixedVector(type, values, this.validity(start, end));
  }

  /** The values of one group, or only the best of them where a kernel finds that sooner. */
  private contendersIn(vector: FixedVector): FixedVector {
    const { values, type, length } = vector;
    const isWords = values instanceof Int32Array || values instanceof BigInt64Array;
    if (strideOf(type) > 1 || !(isWords || values instanceof Float64Array)) return vector;
    const [at, best] = [addressOf(values), allocate(values.constructor as ArrayType<FixedValues>, 1)];
    if (isWords) extremesKernels().findExtreme(at, values.BYTES_PER_ELEMENT, length, this.greatest, best.byteOffset);
    else if (!extremesKernels().findExtremeDouble(at, length, this.greatest, best.byteOffset)) return vector;
    return fixedVector(type, best, null);
  }
}

shareClass("fixed extreme", FixedExtreme);

/** A string's cell as 32-bit words, of which the last is the row that the string came from. */
const CELL_WORDS = 6;

class StringExtreme extends Extreme {
  private readonly arena: Arena;

  constructor(type: DataType, account: Account, greatest: boolean) {
    super(4 * CELL_WORDS, type, account, greatest);
    this.arena = new Arena(account);
  }

  override get bytes(): number {
    return super.bytes + this.arena.bytes;
  }

  add(ids: Int32Array, values: ColumnVector): void {
    const { coded, length } = values as BytesVector;
    const pairs = this.groupCount * (coded?.dictionary.length ?? Number.POSITIVE_INFINITY);
    if (!coded || pairs > length) {
      this.keep(ids, values as BytesVector, 0);
      return;
    }
    // Only the first row of each group with each code is decoded and compared.
    const [seen, room] = [allocateZeroed(Uint8Array, pairs), allocate(Uint32Array, pairs)];
    const [groups, codes, entries] = [addressOf(ids), addressOf(coded.codes), coded.dictionary.length];
    const count = extremesKernels().firstMeetings(groups, codes, entries, length, seen.byteOffset, room.byteOffset);
    const rows = room.subarray(0, count);
    this.keep(gatherFixed(ids, 1, rows), gather(values, rows) as BytesVector, 0);
  }

  override states(start: number, end: number): ColumnVector {
    const groups = idsFrom(start, end - start);
    return storedStrings(this.argument, this.cells.address, this.cellBytes, groups, this.validity(start, end));
  }

  override free(): void {
    super.free();
    this.arena.free();
  }

  protected keep(ids: Int32Array, strings: BytesVector, firstRow: number): void {
    const kernels = extremesKernels();
    const { arena, greatest } = this;
    const { offsets, length } = strings;
    const [cells, groups, at, data] = [this.cells.address, addressOf(ids), addressOf(offsets), dataAddressOf(strings)];
    for (let row = 0; row < length; ) {
      row = kernels.keepStrings(cells, groups, at, data, row, length, greatest, firstRow, arena.next, arena.end);
      arena.next = kernels.arenaEnd() >>> 0;
      if (row < length) arena.reserve(Math.ceil(1.5 * (offsets[row + 1] - offsets[row])) + 16);
    }
  }
}

shareClass("string extreme", StringExtreme);

/** With fewer rows than this for each group, too many of them lead their groups for it to pay to find those. */
const MIN_ROWS_FOR_EACH_GROUP = 4;

/** Drops the rows of structs that another of their group beats in the first field, which is how `max_by` is decided. */
function withoutBeaten(
  ids: Int32Array,
  values: ColumnVector,
  groupCount: number,
  greatest: number,
): [Int32Array, ColumnVector] {
  const { length } = values;
  const first = values.form === "struct" ? values.fields.at(0) : undefined;
  const isPlain = first && (first.form === "bytes" || (first.form === "fixed" && first.type.kind !== "vector"));
  if (!isPlain || length < MIN_ROWS_FOR_EACH_GROUP * groupCount || firstNull(first.validity, length) >= 0)
    return [ids, values];
  const key = describeKeys(batchOfColumn(first), [{ place: 0, descending: greatest === 1, nullsFirst: false }]);
  const best = allocateZeroed(BigUint64Array, groupCount).byteOffset;
  const operands = [prefixesOf(key, length), addressOf(ids), length, best, 1] as const;
  const room = allocate(Uint32Array, length);
  groupTopKKernels().noteBest(...operands, 0);
  const rows = room.subarray(0, groupTopKKernels().listContenders(...operands, room.byteOffset));
  return [gatherFixed(ids, 1, rows), gather(values, rows)];
}

/** Structs are compared as bytes of the same order, and are read back from those. */
class StructExtreme extends StringExtreme {
  override add(allIds: Int32Array, all: ColumnVector): void {
    const [ids, values] = withoutBeaten(allIds, all, this.groupCount, this.greatest);
    this.keep(ids, byteKeysOf(values), 0);
  }

  override states(start: number, end: number): ColumnVector {
    return fromByteKeys(super.states(start, end) as BytesVector, this.argument);
  }
}

shareClass("struct extreme", StructExtreme);

/** Less garbage than this is not worth a compaction. */
const MIN_GARBAGE_BYTES = 2 ** 20;
/** What a vector takes beyond its contents. */
const VECTOR_OVERHEAD_BYTES = 1024;

const nullOf = (type: DataType): ColumnVector => inRegion(undefined, () => vectorOf([null], type));

/** For lists and structs that their bytes do not give back. Each value that led its group when it came is kept. */
class NestedExtreme extends StringExtreme {
  /** A cell's row counts through these. The first is NULL, for the groups that have met no value. */
  private leaders: ColumnVector[] = [nullOf(this.argument)];
  private leaderCount = 1;
  private leaderBytes = 0;
  private compactedBytes = 0;

  override get bytes(): number {
    return super.bytes + this.leaderBytes;
  }

  override add(allIds: Int32Array, all: ColumnVector): void {
    const [ids, values] = withoutBeaten(allIds, all, this.groupCount, this.greatest);
    const first = this.leaderCount;
    this.keep(ids, byteKeysOf(values), first);
    const cells = this.view(Uint32Array, 0, this.groupCount);
    const rows = allocate(Uint32Array, ids.length);
    let count = 0;
    for (let row = 0; row < ids.length; row++) {
      const at = CELL_WORDS * (ids[row] + 1) - 1;
      if (cells[at] !== first + row) continue;
      cells[at] = first + count;
      rows[count++] = row;
    }
    if (count === 0) return;
    this.leaderCount += count;
    this.store(gather(values, rows.subarray(0, count)));
    if (this.leaderBytes > 2 * this.compactedBytes + MIN_GARBAGE_BYTES) this.compact();
  }

  *seal(): Generator<void> {
    if (this.leaders.length > 1) this.leaders = [inRegion(undefined, () => copyOf(this.leaders))];
    yield;
  }

  override states(start: number, end: number): ColumnVector {
    const [cells, rows] = [this.view(Uint32Array, start, end), allocate(Uint32Array, end - start)];
    for (let i = 0; i < rows.length; i++) rows[i] = cells[CELL_WORDS * (i + 1) - 1];
    return gather(concat(this.leaders, this.argument), rows);
  }

  private store(values: ColumnVector): void {
    this.leaders.push(inRegion(undefined, () => copyOf([values])));
    this.leaderBytes += VECTOR_OVERHEAD_BYTES + sizeOf(values);
  }

  /** Drops the values that were beaten. */
  private compact(): void {
    const best = inRegion(undefined, () => this.states(0, this.groupCount));
    const cells = this.view(Uint32Array, 0, this.groupCount);
    for (let group = 1; group <= this.groupCount; group++) cells[CELL_WORDS * group - 1] = group;
    this.leaders = [nullOf(this.argument), best];
    this.leaderCount = 1 + this.groupCount;
    this.compactedBytes = this.leaderBytes = sizeOf(best) + 4 * this.groupCount;
  }
}

shareClass("nested extreme", NestedExtreme);

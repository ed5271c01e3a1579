/** `count`, `sum` and `avg`. kernels/sums.ts describes their cells. */
import {
  arrayTypeOf,
  type ColumnVector,
  type FixedValues,
  type FixedVector,
  fixedVector,
  strideOf,
} from "../../columnar/vector.ts";
import { sumsKernels } from "../../columnar/wasm/generated/sums.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Account } from "../../common/memory/account.ts";
import type { ArrayType } from "../../common/memory/region.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { printType } from "../../expr/print-type.ts";
import { BIGINT, type DataType, DOUBLE, type Value } from "../../expr/types.ts";
import { divideHalfUp, fitter, pow10, scaleOf } from "../../functions/numbers.ts";
import { byteWidthOf } from "../hash/key-columns.ts";
import { type Accumulator, Cells, type Wanted } from "./accumulator.ts";

export class Count extends Cells implements Accumulator {
  constructor(argument: DataType, account: Account) {
    super(8, argument, account);
  }

  add(ids: Int32Array): void {
    if (this.groupCount === 1) this.view(BigInt64Array, 0, 1)[0] += BigInt(ids.length);
    else
      this.inLanes(ids.length, sumsKernels().mergeCounts, (cells, laneBytes) =>
        sumsKernels().countRows(cells, laneBytes, addressOf(ids), ids.length),
      );
  }

  merge(ids: Int32Array, { values }: FixedVector): void {
    sumsKernels().mergeCounts(this.cells.address, addressOf(ids), addressOf(values), ids.length);
  }

  results(_: Wanted, start: number, end: number): ColumnVector {
    return fixedVector(BIGINT, this.view(BigInt64Array, start, end), null);
  }
}

shareClass("count", Count);

/** Adds in the order of the rows, and then in that of the states. */
export class FloatSum extends Cells implements Accumulator {
  constructor(argument: DataType, account: Account) {
    super(16, argument, account);
  }

  add(ids: Int32Array, { values }: FixedVector): void {
    const groups = this.groupCount === 1 ? 0 : addressOf(ids);
    sumsKernels().sumFloats(this.cells.address, groups, addressOf(values), values.BYTES_PER_ELEMENT, ids.length);
  }

  merge(ids: Int32Array, { values }: FixedVector): void {
    sumsKernels().mergeFloatSums(this.cells.address, addressOf(ids), addressOf(values), ids.length);
  }

  results({ name }: Wanted, start: number, end: number): ColumnVector {
    const cells = this.view(Float64Array, start, end);
    const results = allocate(Float64Array, end - start);
    const isAverage = name === "avg";
    for (let i = 0; i < results.length; i++) results[i] = cells[2 * i + 1] / (isAverage ? cells[2 * i] : 1);
    return fixedVector(DOUBLE, results, this.validity(start, end));
  }
}

shareClass("float sum", FloatSum);

/** The `sum` or `avg` of integers or decimals, from their total and their number. */
export function exactResult({ name, type }: Wanted, argument: DataType): (total: bigint, count: number) => Value {
  if (type.kind === "double") return (total, count) => Number(total) / count;
  const fit = fitter(type);
  const factor = pow10(scaleOf(type) - scaleOf(argument));
  const overflow = (): never => {
    throw new RowlessError("overflow", `the result of ${name} does not fit in ${printType(type)}`);
  };
  return (total, count) => fit(name === "avg" ? divideHalfUp(total * factor, BigInt(count)) : total) ?? overflow();
}

const MAX_WORD = 2n ** 63n - 1n;

/** No partial sum can overflow, so whether the result does depends neither on the order of the rows nor on the pieces. */
export class ExactSum extends Cells implements Accumulator {
  constructor(argument: DataType, account: Account) {
    super(32, argument, account);
  }

  add(ids: Int32Array, { values, type }: FixedVector): void {
    const groups = this.groupCount === 1 ? 0 : addressOf(ids);
    const isSigned = +(type.kind !== "ubigint");
    this.inLanes(ids.length, sumsKernels().mergeExactSums, (cells, laneBytes) =>
      sumsKernels().sumExactly(cells, laneBytes, groups, addressOf(values), byteWidthOf(type), isSigned, ids.length),
    );
  }

  merge(ids: Int32Array, { values }: FixedVector): void {
    sumsKernels().mergeExactSums(this.cells.address, addressOf(ids), addressOf(values), ids.length);
  }

  /** A kernel does the groups whose results are surely in range, and `exactResult` the others. */
  results(wanted: Wanted, start: number, end: number): ColumnVector {
    const { name, type } = wanted;
    const [length, stride, width] = [end - start, strideOf(type), byteWidthOf(type)];
    const results = allocate(arrayTypeOf(type) as ArrayType<FixedValues>, stride * length);
    const largest = type.kind === "decimal" ? pow10(type.precision) - 1n : MAX_WORD;
    const most = largest < MAX_WORD ? largest : MAX_WORD;
    const factor = type.kind === "decimal" ? pow10(scaleOf(type) - scaleOf(this.argument)) : 0n;
    const [cells, out] = [this.addressOfCell(start), results.byteOffset];
    const fillFrom = (from: number): number =>
      name === "avg"
        ? sumsKernels().exactAverages(cells, from, length, most, factor, out, width)
        : sumsKernels().exactSums(cells, from, length, most, largest >> 65n, out, width);
    let resultOf: ReturnType<typeof exactResult> | undefined;
    for (let i = fillFrom(0); i < length; i = fillFrom(i + 1)) {
      resultOf ??= exactResult(wanted, this.argument);
      const [count, low, upperLow, upperHigh] = this.view(BigInt64Array, start + i, start + i + 1);
      const result = resultOf(low + (BigInt.asUintN(64, upperLow) << 64n) + (upperHigh << 128n), Number(count));
      results[stride * i] = result as bigint | number;
      if (stride === 2) results[2 * i + 1] = (result as bigint) >> 64n;
    }
    return fixedVector(type, results, this.validity(start, end));
  }
}

shareClass("exact sum", ExactSum);

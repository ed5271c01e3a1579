import { emptyBounds } from "../../columnar/ranges.ts";
import { type Batch, batchOfColumn, type ColumnVector, type FixedVector } from "../../columnar/vector.ts";
import { denseKeysKernels } from "../../columnar/wasm/generated/dense-keys.ts";
import { integersKernels } from "../../columnar/wasm/generated/integers.ts";
import { memoized } from "../../common/memoized.ts";
import { addressOf, allocate, allocateZeroed, inRegion } from "../../common/memory/scratch.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import type { DataType } from "../../expr/types.ts";
import { type BuildContext, overSteps } from "./building.ts";

const INTEGER_KINDS: readonly DataType["kind"][] = ["int", "date", "bigint", "timestamp"];

export const suitsBitmap = ({ kind }: DataType): boolean => INTEGER_KINDS.includes(kind);

const wordsAt = (vector: ColumnVector): [address: number, width: number] => {
  const { values } = vector as FixedVector;
  return [addressOf(values), values.BYTES_PER_ELEMENT];
};

/** At two bits for each integer, a bitmap this long is smaller than a hash table, or fits in the caches. */
const maxBitmapSpan = (rows: number): number =>
  Math.min(2 ** 30, Math.max(128 * rows, Math.min(2 ** 23, 2 ** 14 * rows)));

type Context = Pick<BuildContext, "region" | "owner">;

const builtIn = memoized((_: Context) => new Map<ColumnVector, DenseKeys | undefined>());

/** Integers that lie close together, as a bitmap. A key's id is the number of bits before its own. */
export class DenseKeys {
  size = 0;

  constructor(
    readonly least: bigint,
    readonly span: number,
    readonly cells: Int32Array,
  ) {}

  /** Undefined unless the column has such keys. A join's index and its runtime filters share one bitmap of a column. */
  static async of(column: ColumnVector, context: Context): Promise<DenseKeys | undefined> {
    if (!suitsBitmap(column.type)) return undefined;
    const built = builtIn(context);
    if (!built.has(column)) built.set(column, await DenseKeys.build(batchOfColumn(column), context));
    return built.get(column);
  }

  private static async build(keys: Batch, context: Context): Promise<DenseKeys | undefined> {
    const kernels = denseKeysKernels();
    const bounds = emptyBounds(context.region.array(BigInt64Array, 2));
    await overSteps(keys, context, ({ length, columns: [column] }) =>
      integersKernels().widenBounds(...wordsAt(column), addressOf(column.validity), 0, length, bounds.byteOffset),
    );
    const [least, span] = [bounds[0], Number(bounds[1] - bounds[0]) + 1];
    if (span < 1 || span > maxBitmapSpan(keys.length)) return undefined;
    const cells = inRegion(context.region, () => allocateZeroed(Int32Array, 2 * ((span >>> 5) + 1)));
    await overSteps(keys, context, ({ length, columns: [column] }) =>
      kernels.insert(...wordsAt(column), addressOf(column.validity), length, least, cells.byteOffset),
    );
    const dense = new DenseKeys(least, span, cells);
    dense.size = kernels.countKeys(cells.byteOffset, cells.length / 2);
    return dense;
  }

  find({ length, columns: [column] }: Batch): Int32Array {
    const ids = allocate(Int32Array, length);
    denseKeysKernels().findRanks(
      ...wordsAt(column),
      length,
      this.least,
      this.span,
      this.cells.byteOffset,
      ids.byteOffset,
    );
    return ids;
  }

  members(column: ColumnVector, isMember: boolean): Uint32Array {
    const rows = allocate(Uint32Array, column.length);
    const set = [this.least, this.span, this.cells.byteOffset] as const;
    const count = denseKeysKernels().listMembers(...wordsAt(column), rows.length, ...set, +!isMember, rows.byteOffset);
    return rows.subarray(0, count);
  }
}

shareClass("dense keys", DenseKeys);

/**
 * Columns as the executor holds them: Arrow's buffers, with fewer special cases. There are no bit offsets and no cached
 * null counts, and each type has one form, whose buffers can always be read. Nothing changes a vector once it is built.
 */
import { isInSharedMemory } from "../common/memory/pages.ts";
import { addressOf, withKernels } from "../common/memory/scratch.ts";
import type { DataType, Value } from "../expr/types.ts";
import type { Validity } from "./validity.ts";
import { gatherKernels } from "./wasm/generated/gather.ts";

export type ColumnVector = FixedVector | BytesVector | ListVector | StructVector | BoxedVector;

interface Shaped<Form extends string> {
  readonly form: Form;
  readonly type: DataType;
  readonly length: number;
  /** What lies under a null is arbitrary, and must never raise an error. */
  readonly validity: Validity;
}

export type FixedValues =
  Uint8Array | Int8Array | Int16Array | Int32Array | BigInt64Array | BigUint64Array | Float32Array | Float64Array;

/**
 * Exactly `strideOf(type)` values a row. A boolean is a byte of 0 or 1. A decimal is unscaled: one 64-bit word if its
 * type has up to 18 digits, and otherwise two, low first. A vector has no null elements.
 */
export interface FixedVector extends Shaped<"fixed"> {
  readonly values: FixedValues;
  /**
   * For decimals of two words, a hint that the high word of every row that is not null only repeats the sign of the low
   * one. A kernel may then read the low words alone. Arithmetic sets it, and copying may drop it.
   */
  readonly fitsWord?: boolean;
}

/** Strings in UTF-8, or binary. Row i is `data` from `offsets[i]` to `offsets[i + 1]`; the first need not be 0. */
export interface BytesVector extends Shaped<"bytes"> {
  readonly offsets: Int32Array;
  readonly data: Uint8Array;
  /** The same strings as positions in a dictionary. See `encoded.ts`. */
  readonly coded?: Coded;
}

export interface Coded {
  /** Even a null row has the code of some entry. */
  readonly codes: Uint32Array;
  /** The dictionary's entries are short, and may repeat. The last is NULL. */
  readonly dictionary: BytesVector;
}

export interface ListVector extends Shaped<"list"> {
  readonly offsets: Int32Array;
  readonly items: ColumnVector;
}

/** A field may be present under a null parent, so reading one must take in the parent's validity. */
export interface StructVector extends Shaped<"struct"> {
  readonly fields: readonly ColumnVector[];
}

/** The null type, and opaque types, whose items are handles that only `storage` can read. */
export interface BoxedVector extends Shaped<"boxed"> {
  readonly items: readonly Value[];
}

/** The columns are those of its operator's `outputOf`, by position. A batch has a length even with no columns. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly ColumnVector[];
}

export const batchOfColumn = (column: ColumnVector): Batch => ({ length: column.length, columns: [column] });

/** Positions in a batch. Null stands for all of them, in order. */
export type Selection = Uint32Array | null;

/** The most rows that an operator puts in a batch of its own making. A multiple of 32, so slices share bitmaps. */
export const BATCH_ROWS = 32_768;

export interface FixedArrayType {
  new (length: number): FixedValues;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): FixedValues;
  readonly BYTES_PER_ELEMENT: number;
}

const ARRAYS: Partial<Record<DataType["kind"], FixedArrayType>> = {
  boolean: Uint8Array,
  tinyint: Int8Array,
  smallint: Int16Array,
  int: Int32Array,
  date: Int32Array,
  bigint: BigInt64Array,
  timestamp: BigInt64Array,
  decimal: BigInt64Array,
  ubigint: BigUint64Array,
  float: Float32Array,
  double: Float64Array,
};

/** The array that holds a type's values, if its form is fixed. */
export const arrayTypeOf = (type: DataType): FixedArrayType | undefined =>
  ARRAYS[type.kind === "vector" ? type.element : type.kind];

/** The most digits of a decimal that is held in one 64-bit word. */
export const WORD_DIGITS = 18;

export const isWideDecimal = (type: DataType): boolean => type.kind === "decimal" && type.precision > WORD_DIGITS;

export const strideOf = (type: DataType): number =>
  type.kind === "vector" ? type.dimension : isWideDecimal(type) ? 2 : 1;

export const fixedVector = (type: DataType, values: FixedValues, validity: Validity): FixedVector => ({
  form: "fixed",
  type,
  length: values.length / strideOf(type),
  validity,
  values,
});

export const bytesVector = (
  type: DataType,
  offsets: Int32Array,
  data: Uint8Array,
  validity: Validity,
): BytesVector => ({
  form: "bytes",
  type,
  length: offsets.length - 1,
  validity,
  offsets,
  data,
});

export const listVector = (
  type: DataType,
  offsets: Int32Array,
  items: ColumnVector,
  validity: Validity,
): ListVector => ({
  form: "list",
  type,
  length: offsets.length - 1,
  validity,
  offsets,
  items,
});

export const structVector = (
  type: DataType,
  length: number,
  fields: readonly ColumnVector[],
  validity: Validity,
): StructVector => ({
  form: "struct",
  type,
  length,
  validity,
  fields,
});

export const boxedVector = (type: DataType, items: readonly Value[], validity: Validity): BoxedVector => ({
  form: "boxed",
  type,
  length: items.length,
  validity,
  items,
});

/** Values of four bytes or more as 32-bit words, low first. It lets a loop compare or move 64-bit values with no bigint. */
export const wordsOf = (values: FixedValues | Uint32Array): Int32Array =>
  new Int32Array(values.buffer, values.byteOffset, values.byteLength / 4);

const BOXED_BYTES = 48;

/** The bytes that a vector's rows take in plain buffers. A slice counts only its own part. For codes it is an estimate. */
export function sizeOf(vector: ColumnVector): number {
  const { length } = vector;
  switch (vector.form) {
    case "fixed":
      return vector.values.byteLength;
    case "bytes":
      if (vector.coded) return Math.ceil((length * sizeOf(vector.coded.dictionary)) / vector.coded.dictionary.length);
      return 4 * length + vector.offsets[length] - vector.offsets[0];
    case "list": {
      const share = (vector.offsets[length] - vector.offsets[0]) / (vector.items.length || 1);
      return 4 * length + Math.ceil(share * sizeOf(vector.items));
    }
    case "struct":
      return sizeOfBatch({ length, columns: vector.fields });
    case "boxed":
      return BOXED_BYTES * length;
  }
}

export const sizeOfBatch = ({ columns }: Batch): number => columns.reduce((sum, column) => sum + sizeOf(column), 0);

/**
 * As `sizeOf`, but it reads every code. The cache codes strings that a file does not, so this is the size to cut rows
 * into pieces by: a sum of floats depends on where its pieces end.
 */
export function exactSizeOf(vector: ColumnVector, from = 0, to = vector.length): number {
  if (vector.form === "struct") return vector.fields.reduce((sum, field) => sum + exactSizeOf(field, from, to), 0);
  if (vector.form === "fixed" || vector.form === "boxed") return (sizeOf(vector) / (vector.length || 1)) * (to - from);
  let bytes = 4 * (to - from);
  if (vector.form === "list") return bytes + exactSizeOf(vector.items, vector.offsets[from], vector.offsets[to]);
  if (!vector.coded) return bytes + vector.offsets[to] - vector.offsets[from];
  const [{ codes }, { offsets }] = [vector.coded, vector.coded.dictionary];
  if (isInSharedMemory(codes) && offsets.length <= to - from)
    return (
      bytes + withKernels(() => gatherKernels().sumLengths(addressOf(offsets), codes.byteOffset + 4 * from, to - from))
    );
  for (let row = from; row < to; row++) bytes += offsets[codes[row] + 1] - offsets[codes[row]];
  return bytes;
}

export const exactSizeOfBatch = ({ columns }: Batch): number =>
  columns.reduce((sum, column) => sum + exactSizeOf(column), 0);

/** The address that the offsets of strings count from. Of data outside the shared memory, only their part is copied. */
export const dataAddressOf = ({ offsets, data, length }: BytesVector): number =>
  addressOf(data.subarray(offsets[0], offsets[length])) - offsets[0];

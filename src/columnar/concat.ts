/** Copying vectors, and joining them end to end. */

import { totalLength } from "../common/lists.ts";
import { isInSharedMemory } from "../common/memory/pages.ts";
import type { ArrayType } from "../common/memory/region.ts";
import { allocate, copyInto } from "../common/memory/scratch.ts";
import type { DataType } from "../expr/types.ts";
import { codedVector } from "./encoded.ts";
import { slice } from "./gather.ts";
import { concatValidity } from "./validity.ts";
import { checkedOffset, vectorOf } from "./values.ts";
import type { Coded } from "./vector.ts";
import {
  type Batch,
  type BoxedVector,
  type BytesVector,
  boxedVector,
  bytesVector,
  type ColumnVector,
  type FixedVector,
  fixedVector,
  type ListVector,
  listVector,
  type StructVector,
  structVector,
} from "./vector.ts";
import { rowsKernels } from "./wasm/generated/rows.ts";

/** Writes each number plus `amount` from `row` on. It may overwrite the next three too. */
function writeShifted(
  joined: Int32Array | Uint32Array,
  row: number,
  numbers: Int32Array | Uint32Array,
  amount: number,
): void {
  copyInto(joined, numbers, 4 * row);
  if (amount === 0) return;
  const at = joined.byteOffset + 4 * row;
  if (isInSharedMemory(joined)) rowsKernels().addToEach(at, numbers.length, amount, at);
  else for (let i = row, end = row + numbers.length; i < end; i++) joined[i] += amount;
}

/** Continues offsets that end at `row` with those of a part, and gives the row at which they then end. */
export function appendOffsets(joined: Int32Array, row: number, { offsets, length }: BytesVector | ListVector): number {
  const shift = joined[row] - offsets[0];
  checkedOffset(shift + offsets[length]);
  writeShifted(joined, row, offsets.subarray(0, length + 1), shift);
  return row + length;
}

function concatOffsets(parts: readonly (BytesVector | ListVector)[]): Int32Array {
  const joined = allocate(Int32Array, totalLength(parts) + 1);
  joined[0] = 0;
  let row = 0;
  for (const part of parts) row = appendOffsets(joined, row, part);
  return joined;
}

function concatArrays<Values extends ArrayBufferView & { length: number }>(
  Type: ArrayType<Values>,
  parts: readonly Values[],
): Values {
  const joined = allocate(Type, totalLength(parts));
  let at = 0;
  for (const part of parts) {
    copyInto(joined, part, at);
    at += part.byteLength;
  }
  return joined;
}

/** Where each dictionary starts, if those of the parts are put end to end. Undefined if the rows are fewer. */
export function firstCodesOf(parts: readonly Coded[]): Map<BytesVector, number> | undefined {
  const firstCodes = new Map<BytesVector, number>();
  let entries = 0;
  for (const { dictionary } of parts) {
    if (firstCodes.has(dictionary)) continue;
    firstCodes.set(dictionary, entries);
    entries += dictionary.length;
  }
  return totalLength(parts.map((part) => part.codes)) < entries ? undefined : firstCodes;
}

/** Writes a part's codes at `row`, moved to its own dictionary, and gives the row at which they end. */
export function appendCodes(
  joined: Uint32Array,
  row: number,
  part: Coded,
  firstCodes: Map<BytesVector, number>,
): number {
  writeShifted(joined, row, part.codes, firstCodes.get(part.dictionary) as number);
  return row + part.codes.length;
}

function concatCoded(parts: readonly Coded[], type: DataType): Coded | undefined {
  const firstCodes = firstCodesOf(parts);
  if (!firstCodes) return undefined;
  const codes = allocate(Uint32Array, totalLength(parts.map((part) => part.codes)));
  let row = 0;
  for (const part of parts) row = appendCodes(codes, row, part, firstCodes);
  return { codes, dictionary: copyOf([...firstCodes.keys()], type) as BytesVector };
}

/** The parts all have `type`, and so one form. A single part is not copied. */
export const concat = (parts: readonly ColumnVector[], type: DataType): ColumnVector =>
  parts.length <= 1 ? (parts[0] ?? vectorOf([], type)) : copyOf(parts, type);

/** Joins one or more parts into a vector that shares no array with them. This is how a column outlives its region. */
export function copyOf(parts: readonly ColumnVector[], type: DataType = parts[0].type): ColumnVector {
  const [first] = parts;
  const validity = concatValidity(parts, totalLength(parts));
  switch (first.form) {
    case "fixed": {
      const values = (parts as FixedVector[]).map((part) => part.values);
      return fixedVector(
        type,
        concatArrays(first.values.constructor as ArrayType<FixedVector["values"]>, values),
        validity,
      );
    }
    case "bytes": {
      const texts = parts as BytesVector[];
      const coded = texts.map((part) => part.coded);
      const joined = coded.every((part) => part !== undefined) && concatCoded(coded, type);
      if (joined) return codedVector(type, joined, validity);
      const used = texts.map(({ data, offsets, length }) => data.subarray(offsets[0], offsets[length]));
      return bytesVector(type, concatOffsets(texts), concatArrays(Uint8Array, used), validity);
    }
    case "list": {
      const lists = parts as ListVector[];
      const used = lists.map(({ items, offsets, length }) => slice(items, offsets[0], offsets[length]));
      return listVector(type, concatOffsets(lists), copyOf(used, first.items.type), validity);
    }
    case "struct": {
      const column = (i: number): ColumnVector[] => (parts as StructVector[]).map(({ fields }) => fields[i]);
      const fields = first.fields.map((field, i) => copyOf(column(i), field.type));
      return structVector(type, totalLength(parts), fields, validity);
    }
    case "boxed": {
      const items = (parts as BoxedVector[]).flatMap((part) => part.items);
      return boxedVector(type, items, validity);
    }
  }
}

/** As `copyOf`, but a dictionary that all the parts share is not copied, and so must outlast the result. */
export function copyOfValues(parts: readonly ColumnVector[]): ColumnVector {
  const coded = parts.flatMap((part) => (part.form === "bytes" && part.coded) || []);
  if (coded.length < parts.length || coded.some(({ dictionary }) => dictionary !== coded[0].dictionary))
    return copyOf(parts);
  const length = totalLength(parts);
  const codes = concatArrays(
    Uint32Array,
    coded.map((part) => part.codes),
  );
  return codedVector(parts[0].type, { codes, dictionary: coded[0].dictionary }, concatValidity(parts, length));
}

function partsOfVector(vector: ColumnVector): readonly (ArrayBufferView | ColumnVector)[] {
  if (vector.form === "fixed") return [vector.values];
  if (vector.form === "list") return [vector.offsets, vector.items];
  if (vector.form !== "bytes") return vector.form === "struct" ? vector.fields : [];
  return vector.coded ? [vector.coded.codes, vector.coded.dictionary] : [vector.offsets, vector.data];
}

const usesSharedMemory = (part: ArrayBufferView | ColumnVector | null): boolean =>
  ArrayBuffer.isView(part)
    ? isInSharedMemory(part)
    : part !== null && (usesSharedMemory(part.validity) || partsOfVector(part).some(usesSharedMemory));

/** Only the shared memory is used again after a frame, so a vector of ordinary arrays needs no copy. */
export const outlivingFrame = (vector: ColumnVector): ColumnVector =>
  usesSharedMemory(vector) ? copyOf([vector]) : vector;

export function concatBatches(batches: readonly Batch[], columns: readonly { readonly type: DataType }[]): Batch {
  const column = (i: number): ColumnVector[] => batches.map((batch) => batch.columns[i]);
  return { length: totalLength(batches), columns: columns.map(({ type }, i) => concat(column(i), type)) };
}

/** As `copyOf`, for one or more batches. */
export const copyOfBatches = (batches: readonly Batch[]): Batch => ({
  length: totalLength(batches),
  columns: batches[0].columns.map((_, i) => copyOf(batches.map(({ columns }) => columns[i]))),
});

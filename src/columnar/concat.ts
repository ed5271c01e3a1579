/** Joining vectors end to end. */

import type { DataType } from "../expr/types.ts";
import { codedVector, shortDecimalVector } from "./encoded.ts";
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
  type FixedArrayType,
  type FixedVector,
  fixedVector,
  type ListVector,
  listVector,
  type StructVector,
  structVector,
} from "./vector.ts";

const totalLength = (parts: readonly { length: number }[]): number =>
  parts.reduce((sum, { length }) => sum + length, 0);

function concatOffsets(parts: readonly (BytesVector | ListVector)[]): Int32Array {
  const joined = new Int32Array(totalLength(parts) + 1);
  let row = 0;
  for (const { offsets, length } of parts) {
    const shift = joined[row] - offsets[0];
    checkedOffset(shift + offsets[length]);
    for (let i = 1; i <= length; i++) joined[row + i] = shift + offsets[i];
    row += length;
  }
  return joined;
}

const concatBytes = (views: readonly ArrayBufferView[]): Uint8Array => {
  const joined = new Uint8Array(views.reduce((sum, { byteLength }) => sum + byteLength, 0));
  let at = 0;
  for (const { buffer, byteOffset, byteLength } of views) {
    joined.set(new Uint8Array(buffer, byteOffset, byteLength), at);
    at += byteLength;
  }
  return joined;
};

/** The parts' dictionaries end to end, with each part's codes moved to its own. */
function concatCoded(parts: readonly Coded[], type: DataType): Coded {
  const firstCodes = new Map<BytesVector, number>();
  const codes = new Uint32Array(totalLength(parts.map((part) => part.codes)));
  let entries = 0;
  let at = 0;
  for (const part of parts) {
    if (!firstCodes.has(part.dictionary)) {
      firstCodes.set(part.dictionary, entries);
      entries += part.dictionary.length;
    }
    const first = firstCodes.get(part.dictionary) as number;
    for (let i = 0; i < part.codes.length; i++) codes[at++] = first + part.codes[i];
  }
  return { codes, dictionary: concat([...firstCodes.keys()], type) as BytesVector };
}

/** The parts all have `type`, and so one form. */
export function concat(parts: readonly ColumnVector[], type: DataType): ColumnVector {
  if (parts.length <= 1) return parts[0] ?? vectorOf([], type);
  const [first] = parts;
  const validity = concatValidity(parts, totalLength(parts));
  switch (first.form) {
    case "fixed": {
      const unscaled = (parts as FixedVector[]).map((part) => part.unscaled);
      if (unscaled.every((part) => part !== undefined))
        return shortDecimalVector(type, new Float64Array(concatBytes(unscaled).buffer), validity);
      const { buffer } = concatBytes((parts as FixedVector[]).map(({ values }) => values));
      return fixedVector(type, new (first.values.constructor as FixedArrayType)(buffer), validity);
    }
    case "bytes": {
      const texts = parts as BytesVector[];
      const coded = texts.map((part) => part.coded);
      if (coded.every((part) => part !== undefined)) return codedVector(type, concatCoded(coded, type), validity);
      const used = texts.map(({ data, offsets, length }) => data.subarray(offsets[0], offsets[length]));
      return bytesVector(type, concatOffsets(texts), concatBytes(used), validity);
    }
    case "list": {
      const lists = parts as ListVector[];
      const used = lists.map(({ items, offsets, length }) => slice(items, offsets[0], offsets[length]));
      return listVector(type, concatOffsets(lists), concat(used, first.items.type), validity);
    }
    case "struct": {
      const column = (i: number): ColumnVector[] => (parts as StructVector[]).map(({ fields }) => fields[i]);
      const fields = first.fields.map((field, i) => concat(column(i), field.type));
      return structVector(type, totalLength(parts), fields, validity);
    }
    case "boxed": {
      const items = (parts as BoxedVector[]).flatMap((part) => part.items);
      return boxedVector(type, items, validity);
    }
  }
}

export function concatBatches(batches: readonly Batch[], columns: readonly { readonly type: DataType }[]): Batch {
  const column = (i: number): ColumnVector[] => batches.map((batch) => batch.columns[i]);
  return { length: totalLength(batches), columns: columns.map(({ type }, i) => concat(column(i), type)) };
}

/** Sort keys as the kernels read them. `kernels/lib/sort-keys.ts` has the layout. */

import { type Batch, bytesVector, type ColumnVector, dataAddressOf, isWideDecimal } from "../../columnar/vector.ts";
import { sortKernels } from "../../columnar/wasm/generated/sort.ts";
import { placeIn } from "../../common/lists.ts";
import { addressOf, allocate } from "../../common/memory/scratch.ts";
import type { Expr } from "../../expr/expr.ts";
import { sameExpr } from "../../expr/tree.ts";
import type { SortKey } from "../../plan/operators.ts";
import { byteKeysOf } from "../hash/ordered-bytes.ts";

/** Which column of a batch is a key, and how it is ordered. */
export interface KeyColumn extends Omit<SortKey, "expr"> {
  readonly place: number;
}

export const ascendingKey = (place: number): KeyColumn => ({ place, descending: false, nullsFirst: false });

export const keyColumns = (keys: readonly SortKey[], carried: Expr[]): KeyColumn[] =>
  keys.map(({ expr, descending, nullsFirst }) => ({ place: placeIn(carried, expr, sameExpr), descending, nullsFirst }));

const KIND_OF_ARRAY: Readonly<Record<string, number>> = {
  Uint8Array: 0,
  Int8Array: 0,
  Int16Array: 1,
  Int32Array: 2,
  BigInt64Array: 3,
  BigUint64Array: 4,
  Float32Array: 5,
  Float64Array: 6,
};
const [WIDE_DECIMAL, BYTES, CONSTANT] = [7, 8, 9];

const WORDS_PER_KEY = 7;

/** A key's kind, and then the addresses of its validity, values, offsets and codes. */
function layoutOf(vector: ColumnVector): number[] {
  const { type } = vector;
  const validity = addressOf(vector.validity);
  if (vector.form === "boxed") return [CONSTANT, 0];
  if (vector.form === "fixed" && type.kind !== "vector") {
    const { values } = vector;
    return [
      isWideDecimal(type) ? WIDE_DECIMAL : KIND_OF_ARRAY[values[Symbol.toStringTag]],
      validity,
      addressOf(values),
    ];
  }
  const coded = vector.form === "bytes" ? vector.coded : undefined;
  const { data, offsets } = coded?.dictionary ?? byteKeysOf(vector);
  const bytes = dataAddressOf(bytesVector(type, offsets, data, null));
  return [BYTES, validity, bytes, addressOf(offsets), addressOf(coded?.codes ?? null)];
}

/** Describes a batch's keys in the current region, and gives the address of the description. */
export function describeKeys({ columns }: Batch, keys: readonly KeyColumn[]): number {
  const words = allocate(Int32Array, WORDS_PER_KEY * keys.length);
  for (const [i, { place, descending, nullsFirst }] of keys.entries()) {
    const [kind, ...addresses] = layoutOf(columns[place]);
    words.set([kind, descending ? -1 : 0, nullsFirst ? 0 : -1, ...addresses], WORDS_PER_KEY * i);
  }
  return words.byteOffset;
}

/** The address of a word for each row of the first key that is described. A row with a lesser word comes first. */
export function prefixesOf(described: number, length: number): number {
  const { byteOffset } = allocate(BigUint64Array, length);
  sortKernels().keyPrefixes(described, length, byteOffset);
  return byteOffset;
}

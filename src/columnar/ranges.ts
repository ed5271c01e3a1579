/** Integers that lie close together, which can serve as codes, as into a dictionary. These functions run in a region. */
import { addressOf, allocate } from "../common/memory/scratch.ts";
import { type DataType, isInteger } from "../expr/types.ts";
import type { FixedVector } from "./vector.ts";
import { integersKernels } from "./wasm/generated/integers.ts";

/** The `span` integers from `first` on. */
export interface SmallRange {
  readonly first: number;
  readonly span: number;
}

export const mayHaveSmallRange = (type: DataType): boolean =>
  type.kind === "date" || type.kind === "boolean" || (isInteger(type) && type.kind !== "ubigint");

/** A least and a greatest value for the kernel `widenBounds`, which have taken in none yet. */
export function emptyBounds(bounds = allocate(BigInt64Array, 2)): BigInt64Array {
  bounds[0] = 0x7fff_ffff_ffff_ffffn;
  bounds[1] = -0x8000_0000_0000_0000n;
  return bounds;
}

/** The first rows are looked at alone, since they usually show a range that is too wide. */
const SAMPLE_ROWS = 64;

/** `known` if it holds all the values, and else a range that holds both. Undefined if that is longer than `maxSpan`. */
export function smallRangeOf(vector: FixedVector, maxSpan: number, known?: SmallRange): SmallRange | undefined {
  const { values, validity, length } = vector;
  const bounds = emptyBounds();
  if (known) bounds.set([BigInt(known.first), BigInt(known.first + known.span - 1)]);
  const at = addressOf(values);
  const present = addressOf(validity);
  for (let from = 0, to = Math.min(length, SAMPLE_ROWS); from < length; from = to, to = length) {
    integersKernels().widenBounds(at, values.BYTES_PER_ELEMENT, present, from, to, bounds.byteOffset);
    if (bounds[1] - bounds[0] >= maxSpan) return undefined;
  }
  const first = Number(bounds[0]);
  const span = Number(bounds[1] - bounds[0]) + 1;
  if (span < 1 || Math.abs(first) > 2 ** 52) return undefined;
  return span === known?.span ? known : { first, span };
}

/** Each value's place in a range that holds them all. A null has the place after the last. */
export function codesInRange({ values, validity, length }: FixedVector, { first, span }: SmallRange): Uint32Array {
  const codes = allocate(Uint32Array, length);
  const width = values.BYTES_PER_ELEMENT;
  integersKernels().codesInRange(addressOf(values), width, addressOf(validity), length, first, span, codes.byteOffset);
  return codes;
}

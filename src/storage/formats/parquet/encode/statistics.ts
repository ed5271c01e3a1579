/** The bounds of a page or a chunk. One may be rounded outward, and never inward. */
import { parquetExtremesKernels } from "../../../../columnar/wasm/generated/parquet-extremes.ts";
import { addressOf, allocate, bytesOfArray } from "../../../../common/memory/scratch.ts";
import { PHYSICAL } from "../footer.ts";
import type { Leaf, LeafValues } from "./leaf.ts";

export interface Range {
  readonly min: Uint8Array;
  readonly max: Uint8Array;
  readonly minIsCut: boolean;
  readonly maxIsCut: boolean;
}

/**
 * Which of some rows have the least and the greatest value. Undefined if there are none, if the type has no order, or
 * if one is NaN, which engines order in different ways.
 */
export function extremesOf(vector: LeafValues, rows: Uint32Array, { order }: Leaf): Uint32Array | undefined {
  if (rows.length === 0 || order === "none") return undefined;
  const kernels = parquetExtremesKernels();
  const found = allocate(Uint32Array, 2);
  const among = [addressOf(rows), rows.length, found.byteOffset] as const;
  const isSigned = Number(order === "signed");
  if (vector.form === "bytes") kernels.ofStrings(addressOf(vector.offsets), addressOf(vector.data), isSigned, ...among);
  else {
    const [values, width] = [addressOf(vector.values), vector.values.BYTES_PER_ELEMENT];
    if (order !== "float") kernels.ofIntegers(values, width, isSigned, ...among);
    else if (!kernels.ofFloats(values, width, ...among)) return undefined;
  }
  return found;
}

/** The PLAIN bytes of some values. Those of strings have no lengths. */
export const bytesOfRows = (vector: LeafValues, start: number, end: number): Uint8Array =>
  vector.form === "bytes"
    ? vector.data.subarray(vector.offsets[start], vector.offsets[end])
    : bytesOfArray(vector.values.subarray(start, end));

const MAX_BOUND_BYTES = 64;

function prefixOf(bytes: Uint8Array, isText: boolean): Uint8Array {
  let end = MAX_BOUND_BYTES;
  while (isText && end > 0 && (bytes[end] & 0xc0) === 0x80) end--;
  return bytes.slice(0, end);
}

/** A string that is greater than all that start with the prefix, if there is one that is no longer. */
function roundedUp(prefix: Uint8Array, isText: boolean): Uint8Array | undefined {
  // The last byte of a character can grow without changing its length, unless it is the last of its range.
  const at = prefix.findLastIndex((byte, i) =>
    isText ? byte < 0xbf && byte !== 0x7f && (i + 1 === prefix.length || (prefix[i + 1] & 0xc0) !== 0x80) : byte < 0xff,
  );
  if (at < 0) return undefined;
  const bound = prefix.slice(0, at + 1);
  bound[at]++;
  return bound;
}

/** The format has a least zero written as -0, and a greatest one as +0. */
function signZero(float: Uint8Array, sign: number): void {
  const last = float.length - 1;
  if (float.every((byte, i) => (i === last ? byte & 0x7f : byte) === 0)) float[last] = sign;
}

/** The result shares no memory with the vector. */
export function rangeAt(vector: LeafValues, extremes: Uint32Array, { physical, order }: Leaf): Range {
  const [least, greatest] = Array.from(extremes, (row) => bytesOfRows(vector, row, row + 1));
  const prefix = (bytes: Uint8Array): Uint8Array | undefined =>
    physical === PHYSICAL.bytes && bytes.length > MAX_BOUND_BYTES ? prefixOf(bytes, order === "text") : undefined;
  const [below, start] = [prefix(least), prefix(greatest)];
  const above = start && roundedUp(start, order === "text");
  const [min, max] = [below ?? least.slice(), above ?? greatest.slice()];
  if (order === "float") {
    signZero(min, 0x80);
    signZero(max, 0);
  }
  return { min, max, minIsCut: below !== undefined, maxIsCut: above !== undefined };
}

/** The three delta encodings. Each value depends on all before it, so a page is decoded from its start. */

import { check } from "../../../../columnar/arrow/data.ts";
import { checkedOffset } from "../../../../columnar/values.ts";
import { parquetDeltaKernels } from "../../../../columnar/wasm/generated/parquet-delta.ts";
import { PageBytes, type ReusedSpace } from "./page-bytes.ts";

/** Where a page's decoded forms go. */
export interface ValueSpaces {
  readonly offsets: ReusedSpace;
  readonly values: ReusedSpace;
}

/** Strings end to end, and the address of their offsets. */
export interface DecodedStrings {
  readonly offsets: number;
  readonly data: PageBytes;
}

/** DELTA_BINARY_PACKED. It takes the integers off the front of `bytes`. */
export function readDeltaIntegers(bytes: PageBytes, count: number, width: number, out: number): void {
  bytes.take(parquetDeltaKernels().readIntegers(bytes.address, bytes.need(bytes.size), count, width, out));
}

function lengthsAndData(bytes: PageBytes, count: number, offsets: number): DecodedStrings {
  readDeltaIntegers(bytes, count, 4, offsets + 4);
  return { offsets, data: new PageBytes(bytes.take(parquetDeltaKernels().sumLengths(offsets, count))) };
}

/** DELTA_LENGTH_BYTE_ARRAY: all the lengths, and then all the bytes. */
export const deltaLengthStrings = (bytes: PageBytes, count: number, spaces: ValueSpaces): DecodedStrings =>
  lengthsAndData(bytes, count, spaces.offsets.take(4 * (count + 1)));

/** DELTA_BYTE_ARRAY: each string is a prefix of the one before, and a suffix of its own. */
export function deltaStrings(bytes: PageBytes, count: number, spaces: ValueSpaces): DecodedStrings {
  const kernels = parquetDeltaKernels();
  const listBytes = 4 * (count + 1);
  const offsets = spaces.offsets.take(3 * listBytes);
  const prefixes = offsets + listBytes;
  readDeltaIntegers(bytes, count, 4, prefixes);
  const suffixes = lengthsAndData(bytes, count, prefixes + listBytes);
  const size = kernels.measurePrefixed(prefixes, suffixes.offsets, count);
  check(size >= 0, "a prefix is longer than its string");
  const data = spaces.values.bytes(checkedOffset(size));
  kernels.joinPrefixed(prefixes, suffixes.offsets, suffixes.data.address, count, offsets, data.byteOffset);
  return { offsets, data: new PageBytes(data) };
}

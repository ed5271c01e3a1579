/** What has been read from the pages of a leaf. It lies in the current region. */
import { check } from "../../../../columnar/arrow/data.ts";
import type { Strings } from "../../../../columnar/copy.ts";
import { checkedOffset } from "../../../../columnar/values.ts";
import { parquetHybridKernels } from "../../../../columnar/wasm/generated/parquet-hybrid.ts";
import { parquetValuesKernels } from "../../../../columnar/wasm/generated/parquet-values.ts";
import { allocate } from "../../../../common/memory/scratch.ts";
import type { FixedPage, PageValues } from "./encodings.ts";
import type { Positions } from "./positions.ts";
import type { StringPage } from "./string-page.ts";

export interface Dictionary {
  readonly values: FixedPage | StringPage;
  readonly count: number;
  /** The bytes of its longest entry. */
  readonly longest: number;
}

export interface FixedValues {
  readonly form: "fixed";
  readonly count: number;
  readonly bytes: Uint8Array;
}

export interface StringValues extends Strings {
  readonly form: "strings";
  readonly count: number;
}

/** Values without the nulls between them. */
export type PlainValues = FixedValues | StringValues;

/** Only strings stay coded. */
export interface CodedValues {
  readonly form: "coded";
  readonly count: number;
  readonly codes: Uint32Array;
  readonly dictionary: Dictionary;
}

export interface LeafRows {
  readonly levelCount: number;
  /** The repetition levels, or null if all are 0. */
  readonly repetitions: Uint8Array | null;
  /** The definition levels, or null if all are the greatest. */
  readonly definitions: Uint8Array | null;
  readonly values: PlainValues | CodedValues;
}

export function readPlain(page: FixedPage | StringPage, positions: Positions): PlainValues {
  const { count } = positions;
  if (page.form === "strings") {
    const { offsets, data } = page.read(positions);
    return { form: "strings", count, offsets, data };
  }
  const bytes = allocate(Uint8Array, page.width * count);
  page.read(positions, bytes.byteOffset);
  return { form: "fixed", count, bytes };
}

const lookUp = ({ values }: Dictionary, codes: Uint32Array, end: number): PlainValues =>
  readPlain(values, { listed: codes.byteOffset, base: 0, count: codes.length, end });

export const plainValuesOf = (values: LeafRows["values"]): PlainValues =>
  values.form === "coded" ? lookUp(values.dictionary, values.codes, values.dictionary.count) : values;

/** Reads the values at some positions. `known` must be given if the page holds codes. */
export function readValues(page: PageValues, positions: Positions, known?: Dictionary): LeafRows["values"] {
  if (page.form === "fixed") page.seek?.(positions);
  if (page.form !== "coded") return readPlain(page, positions);
  const dictionary = known as Dictionary;
  const { count } = positions;
  const codes = page.codes.readWords(positions);
  const end = count === 0 ? 0 : parquetHybridKernels().greatestWord(codes.byteOffset, count) + 1;
  check(end <= dictionary.count, "a code is not in its dictionary");
  return dictionary.values.form === "strings"
    ? { form: "coded", count, codes, dictionary }
    : lookUp(dictionary, codes, end);
}

function joinBytes(parts: readonly ArrayBufferView[]): Uint8Array {
  const joined = allocate(Uint8Array, checkedOffset(parts.reduce((sum, { byteLength }) => sum + byteLength, 0)));
  let at = joined.byteOffset;
  for (const { byteOffset, byteLength } of parts) {
    parquetValuesKernels().copy(at, byteOffset, byteLength);
    at += byteLength;
  }
  return joined;
}

export function joinStrings(parts: readonly StringValues[], count: number): StringValues {
  const data = joinBytes(parts.map((part) => part.data));
  const offsets = allocate(Int32Array, count + 1);
  offsets[0] = 0;
  let row = 0;
  for (const part of parts) {
    parquetValuesKernels().shiftOffsets(
      part.offsets.byteOffset,
      part.count,
      offsets[row],
      offsets.byteOffset + 4 * row,
    );
    row += part.count;
  }
  return { form: "strings", count, offsets, data };
}

function joinValues(all: readonly LeafRows["values"][]): LeafRows["values"] {
  const parts = all.filter(({ count }) => count > 0);
  if (parts.length <= 1) return parts[0] ?? all[0];
  const count = parts.reduce((sum, part) => sum + part.count, 0);
  if (parts.every((part) => part.form === "coded")) {
    const { buffer, byteOffset } = joinBytes(parts.map(({ codes }) => codes));
    return { form: "coded", count, codes: new Uint32Array(buffer, byteOffset, count), dictionary: parts[0].dictionary };
  }
  if (parts.every((part) => part.form === "fixed"))
    return { form: "fixed", count, bytes: joinBytes(parts.map(({ bytes }) => bytes)) };
  return joinStrings(parts.map(plainValuesOf) as StringValues[], count);
}

/** What was read from several pages, end to end. */
export function joinLeafRows(parts: readonly LeafRows[], maxDefinition: number): LeafRows {
  if (parts.length === 1) return parts[0];
  const levels = (kind: "repetitions" | "definitions", usual: number): Uint8Array | null =>
    parts.every((part) => part[kind] === null)
      ? null
      : joinBytes(parts.map((part) => part[kind] ?? allocate(Uint8Array, part.levelCount).fill(usual)));
  return {
    levelCount: parts.reduce((sum, { levelCount }) => sum + levelCount, 0),
    repetitions: levels("repetitions", 0),
    definitions: levels("definitions", maxDefinition),
    values: joinValues(parts.map(({ values }) => values)),
  };
}

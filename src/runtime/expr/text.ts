/** Kernels on the UTF-8 bytes of strings. */
import { type BytesVector, fixedVector } from "../../columnar/vector.ts";
import type { Call } from "../../expr/expr.ts";
import { BOOLEAN, INT } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import type { Execution } from "../execution.ts";
import type { BatchKernel } from "./kernel.ts";
import { findAnchored, MAX_ANCHORED_LENGTH } from "./simd.ts";

/** Every byte starts one, but for those of the form 10xxxxxx. */
export function codePointsIn(data: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) count += +((data[at] & 0xc0) !== 0x80);
  return count;
}

const lengths: BatchKernel = ([operand], length) => {
  const { offsets, data, validity, type } = operand as BytesVector;
  const out = new Int32Array(length);
  if (type.kind === "binary") for (let i = 0; i < length; i++) out[i] = offsets[i + 1] - offsets[i];
  else for (let i = 0; i < length; i++) out[i] = codePointsIn(data, offsets[i], offsets[i + 1]);
  return fixedVector(INT, out, validity);
};

function isAt(data: Uint8Array, at: number, part: Uint8Array): boolean {
  for (let i = 0; i < part.length; i++) if (data[at + i] !== part[i]) return false;
  return true;
}

function markContaining(offsets: Int32Array, data: Uint8Array, part: Uint8Array, out: Uint8Array): void {
  for (let i = 0; i < out.length; i++) {
    const last = offsets[i + 1] - part.length;
    let at = offsets[i];
    while (at <= last && !isAt(data, at, part)) at++;
    out[i] = +(at <= last);
  }
}

/** Past this many bytes, trying a part at every position could take the product of the two lengths. */
const MAX_PART_LENGTH = 64;

/** Whether a string holds `text`, with nothing before it if `atStart` and nothing after it if `atEnd`. */
function holding(text: string, atStart: boolean, atEnd: boolean): BatchKernel | undefined {
  const part = new TextEncoder().encode(text);
  if (part.length > (atStart || atEnd ? MAX_ANCHORED_LENGTH : MAX_PART_LENGTH)) return undefined;
  return ([operand], length) => {
    const strings = operand as BytesVector;
    const out = new Uint8Array(length);
    if (atStart || atEnd) findAnchored(strings, part, atStart ? (atEnd ? "whole" : "start") : "end", 1, out);
    else markContaining(strings.offsets, strings.data, part, out);
    return fixedVector(BOOLEAN, out, strings.validity);
  };
}

function likeKernel(pattern: string): BatchKernel | undefined {
  const atStart = !pattern.startsWith("%");
  const atEnd = !pattern.endsWith("%");
  const text = pattern.slice(atStart ? 0 : 1, atEnd ? undefined : -1);
  return /[%_\\]/.test(text) ? undefined : holding(text, atStart, atEnd);
}

export function textKernel({ name, args }: Call, { parameter }: Execution["environment"]): BatchKernel | undefined {
  if (name === "length") return lengths;
  const text = args[1]?.kind === "Parameter" ? parameter(args[1]) : literalValue(args[1]);
  if (args.length !== 2 || typeof text !== "string") return undefined;
  switch (name) {
    case "like":
      return likeKernel(text);
    case "startswith":
      return holding(text, true, false);
    case "endswith":
      return holding(text, false, true);
    case "contains":
      return holding(text, false, false);
    default:
      return undefined;
  }
}

/** Kernels on the UTF-8 bytes of strings. */
import { type BytesVector, fixedVector } from "../../columnar/vector.ts";
import { allocate } from "../../common/memory/scratch.ts";
import { INT } from "../../expr/types.ts";
import type { VectorForm } from "./kernel.ts";

/** Every byte starts one, but for those of the form 10xxxxxx. */
export function codePointsIn(data: Uint8Array, start: number, end: number): number {
  let count = 0;
  for (let at = start; at < end; at++) count += +((data[at] & 0xc0) !== 0x80);
  return count;
}

export const lengths: VectorForm =
  () =>
  ([operand], length) => {
    const { offsets, data, validity, type } = operand as BytesVector;
    const out = allocate(Int32Array, length);
    if (type.kind === "binary") for (let i = 0; i < length; i++) out[i] = offsets[i + 1] - offsets[i];
    else for (let i = 0; i < length; i++) out[i] = codePointsIn(data, offsets[i], offsets[i + 1]);
    return fixedVector(INT, out, validity);
  };

/** Stored decimals as doubles, which hold every integer below 2^53 exactly. */
import { dataViewOf } from "../../../../columnar/copy.ts";
import type { Element } from "../elements.ts";
import { PHYSICAL } from "../footer.ts";

const WORD = 2 ** 32;

function fromInt64s(words: Int32Array, out: Float64Array): boolean {
  let highBits = 0;
  for (let i = 0; i < out.length; i++) {
    const high = words[2 * i + 1];
    highBits |= high ^ (high >> 31);
    out[i] = high * WORD + (words[2 * i] >>> 0);
  }
  return highBits < 2 ** 20;
}

function fromBigEndian(bytes: Uint8Array, width: number, out: Float64Array): boolean {
  const view = dataViewOf(bytes);
  // The bytes ahead of the whole words, of which the first has the sign.
  const head = ((width - 1) % 4) + 1;
  for (let i = 0, start = 0; i < out.length; i++, start += width) {
    let value: number;
    if (width >= 4) value = view.getInt32(start) >> (32 - 8 * head);
    else {
      value = view.getInt8(start);
      for (let byte = 1; byte < width; byte++) value = (value << 8) | bytes[start + byte];
    }
    for (let byte = head; byte < width; byte += 4) value = value * WORD + view.getUint32(start + byte);
    if (Math.abs(value) > 2 ** 52) return false;
    out[i] = value;
  }
  return true;
}

/** The unscaled values, or undefined if one is too large. */
export function shortDecimals(bytes: Uint8Array, count: number, { physical }: Element): Float64Array | undefined {
  const out = new Float64Array(count);
  if (physical === PHYSICAL.fixed)
    return bytes.length >= count && fromBigEndian(bytes, bytes.length / count, out) ? out : undefined;
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  if (physical === PHYSICAL.int64) return fromInt64s(words, out) ? out : undefined;
  out.set(words);
  return out;
}

import { type ArrowData, typeIn, viewOf } from "./data.ts";
import { bitAt, type Handle } from "./handle.ts";
import { ID } from "./types.ts";

function floatOfHalf(bits: number): number {
  const exponent = (bits >>> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const size =
    exponent === 31
      ? fraction
        ? Number.NaN
        : Infinity
      : exponent
        ? (1 + fraction) * 2 ** (exponent - 15)
        : fraction * 2 ** -14;
  return bits >>> 15 ? -size : size;
}

let halves: Float32Array | undefined;

function widened(data: ArrowData, start: number, length: number): Float32Array {
  const { typeId, isSigned } = typeIn(data);
  const floats = new Float32Array(length);
  if (typeId === ID.Int)
    floats.set(viewOf<Int8Array | Uint8Array>(isSigned ? Int8Array : Uint8Array, data.values, start, length));
  else {
    halves ??= new Float32Array(2 ** 16).map((_, bits) => floatOfHalf(bits));
    const stored = viewOf(Uint16Array, data.values, start, length);
    for (let i = 0; i < length; i++) floats[i] = halves[stored[i]];
  }
  const { nullBitmap } = data;
  if (nullBitmap?.length)
    for (let i = 0; i < length; i++) if (!bitAt(nullBitmap, data.offset + start + i)) floats[i] = Number.NaN;
  return floats;
}

/** `value` is of a type that passes `isPackedVector`: the handle of a list, or a list of the handles of numbers. */
export function unpacked(value: unknown): Float32Array {
  if (Array.isArray(value))
    return Float32Array.from(value, (item: Handle | null) => (item ? widened(item.data, item.row, 1)[0] : Number.NaN));
  const { data, row } = value as Handle;
  const { listSize } = typeIn(data);
  return widened(data.children[0], row * listSize, listSize);
}

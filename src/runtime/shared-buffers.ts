/** Rows that all threads can read, but that take none of the shared memory's 4 GB. */
import type { ArrayType } from "../common/memory/region.ts";
import { bytesOfArray } from "../common/memory/scratch.ts";

export const sharedArray = <Values>(Type: ArrayType<Values>, length: number): Values =>
  new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT) as unknown as ArrayBuffer);

/** A copy of a vector, or of a part of one, whose arrays are SharedArrayBuffers. */
export function inSharedBuffers<Part>(part: Part): Part {
  if (typeof part !== "object" || part === null) return part;
  if (ArrayBuffer.isView(part)) {
    const bytes = sharedArray(Uint8Array, part.byteLength);
    bytes.set(bytesOfArray(part));
    return new (part.constructor as ArrayType<Part>)(bytes.buffer as ArrayBuffer);
  }
  if (Array.isArray(part)) return part.map(inSharedBuffers) as Part;
  const copy = Object.create(Object.getPrototypeOf(part));
  for (const [key, field] of Object.entries(part)) copy[key] = key === "type" ? field : inSharedBuffers(field);
  return copy;
}

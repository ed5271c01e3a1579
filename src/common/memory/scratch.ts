/**
 * Where new columns go. Inside `inRegion` they lie in that region, and last only as long as it does. Anywhere else they
 * are ordinary arrays, which the collector frees. So code that makes columns need not know how long they are needed.
 */
import { isInSharedMemory, newCacheAccountId } from "./pages.ts";
import { type ArrayType, Region, viewAt } from "./region.ts";

let current: Region | undefined;

export const currentRegion = (): Region | undefined => current;

/** `work` must not wait: another statement could run meanwhile. With no region, it makes ordinary arrays. */
export function inRegion<Result>(region: Region | undefined, work: () => Result): Result {
  const outer = current;
  current = region;
  try {
    return work();
  } finally {
    current = outer;
  }
}

/** Its contents are arbitrary. */
export const allocate = <Values>(Type: ArrayType<Values>, length: number): Values =>
  current ? current.array(Type, length) : new Type(length);

export function allocateZeroed<Values>(Type: ArrayType<Values>, length: number): Values {
  if (!current) return new Type(length);
  const bytes = length * Type.BYTES_PER_ELEMENT;
  const address = current.take(bytes);
  viewAt(Uint8Array, address, bytes).fill(0);
  return viewAt(Type, address, length);
}

export const bytesOfArray = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

/** The address at which a kernel finds an array. One that lies elsewhere is copied to the current region. Null is 0. */
export function addressOf(array: ArrayBufferView | null): number {
  if (array === null) return 0;
  if (isInSharedMemory(array)) return array.byteOffset;
  const copy = (current as Region).array(Uint8Array, array.byteLength);
  copy.set(bytesOfArray(array));
  return copy.byteOffset;
}

/** A temporary region that grew past this gives its pages back. */
const MAX_SPARE_BYTES = 2 ** 22;

let spare: Region | undefined;
let depth = 0;

/**
 * Lets code that may be outside any region call kernels. `keep` gets the result of `work` while that is still valid,
 * and copies it to where the caller's own columns go. Inside a region it is not needed, and is not called.
 */
export function withKernels<Result>(work: () => Result, keep: (result: Result) => Result): Result {
  if (current) return work();
  spare ??= new Region({ id: newCacheAccountId(), limit: Number.POSITIVE_INFINITY, holder: "a batch" });
  const region = spare;
  const mark = region.mark();
  depth++;
  try {
    return keep(inRegion(region, work));
  } finally {
    region.rewind(mark);
    if (--depth === 0 && region.bytes > MAX_SPARE_BYTES) region.free();
  }
}

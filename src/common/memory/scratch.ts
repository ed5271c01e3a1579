/**
 * Where new columns go. Inside `inRegion` they lie in that region, and last only as long as it does. Anywhere else they
 * are ordinary arrays, which the collector frees. So code that makes columns need not know how long they are needed.
 */
import { bufferUpTo, isInSharedMemory, threadAccountId } from "./pages.ts";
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

const ZEROS = new Uint8Array(2 ** 11);

export function allocateZeroed<Values>(Type: ArrayType<Values>, length: number): Values {
  if (!current) return new Type(length);
  const bytes = length * Type.BYTES_PER_ELEMENT;
  const address = current.take(bytes);
  // V8 fills shared memory an element at a time, and Node repeats a pattern in bulk. The padding takes the surplus.
  if (bytes > 4 * ZEROS.length) Buffer.from(bufferUpTo(address + bytes), address, bytes).fill(ZEROS);
  else viewAt(Float64Array, address, Math.ceil(bytes / 8)).fill(0);
  return viewAt(Type, address, length);
}

export const bytesOfArray = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array =>
  new Uint8Array(buffer, byteOffset, byteLength);

export const dataViewOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): DataView =>
  new DataView(buffer, byteOffset, byteLength);

/** Below this, a call into Node costs more than it saves. */
const MIN_NATIVE_COPY_BYTES = 512;

/**
 * Copies all of `source` to a byte offset in `target`. `set` copies shared memory a byte at a time unless both sides are
 * aligned alike, which is twenty times slower than `Buffer.fill` with a pattern as long as its target.
 */
export function copyInto(target: ArrayBufferView, source: ArrayBufferView, byteOffset = 0): void {
  const bytes = bytesOfArray(source);
  if (bytes.length < MIN_NATIVE_COPY_BYTES) bytesOfArray(target).set(bytes, byteOffset);
  else
    Buffer.from(target.buffer, target.byteOffset, target.byteLength).fill(bytes, byteOffset, byteOffset + bytes.length);
}

/** The address at which a kernel finds an array. One that lies elsewhere is copied to the current region. Null is 0. */
export function addressOf(array: ArrayBufferView | null): number {
  if (array === null) return 0;
  if (isInSharedMemory(array)) return array.byteOffset;
  const copy = (current as Region).array(Uint8Array, array.byteLength);
  copyInto(copy, array);
  return copy.byteOffset;
}

/** A temporary region that grew past this gives its pages back. */
const MAX_SPARE_BYTES = 2 ** 22;

let spare: Region | undefined;
let depth = 0;

/**
 * Lets code that may be outside any region call kernels. A result that lies in the shared memory needs a `keep`, which
 * copies it to ordinary arrays while it is still valid. Inside a region `keep` is not called.
 */
export function withKernels<Result>(work: () => Result, keep = (result: Result): Result => result): Result {
  if (current) return work();
  spare ??= new Region({ id: threadAccountId(), limit: Number.POSITIVE_INFINITY, holder: "a batch" });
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

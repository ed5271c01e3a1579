type Growable = Uint8Array | Int32Array | Float64Array;

/** The array itself if it has `length` places, or else a copy, padded with zeros to at least twice its size. */
export function ensureCapacity<T extends Growable>(array: T, length: number): T {
  if (length <= array.length) return array;
  const grown = new (array.constructor as new (length: number) => T)(Math.max(length, 2 * array.length));
  grown.set(array);
  return grown;
}

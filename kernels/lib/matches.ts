// Copying what a decompressor has already written.
import { copyBytes } from "./copy-bytes";

/** For each distance below 16, the shuffle that repeats so many bytes, and the greatest multiple of it up to 16. */
export const PATTERN_BYTES: usize = 272;
const STEPS: usize = 256;

export function preparePatterns(patterns: usize): void {
  for (let distance: u32 = 1; distance < 16; distance++) {
    for (let i: u32 = 0, byte: u32 = 0; i < 16; i++, byte = select<u32>(0, byte + 1, byte + 1 == distance))
      store<u8>(patterns + 16 * distance + i, byte);
    store<u8>(patterns + distance, 16 - (16 % distance), STEPS);
  }
}

/** The match may overlap its copy. It may write 64 bytes past the end. */
@inline export function copyMatch(patterns: usize, to: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    copyBytes(to, to - distance, length);
    return;
  }
  const pattern = i8x16.swizzle(v128.load(to - distance), v128.load(patterns + 16 * distance));
  const step = <usize>load<u8>(patterns + distance, STEPS);
  const end = to + length;
  do {
    v128.store(to, pattern);
    v128.store(to + step, pattern);
    v128.store(to + 2 * step, pattern);
    v128.store(to + 3 * step, pattern);
    to += 4 * step;
  } while (to < end);
}

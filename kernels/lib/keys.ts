// Hashing, comparing and copying keys. Each of these may read up to 15 bytes past the end of a string.

@inline export function isPresent(validity: usize, row: usize): bool {
  return validity == 0 || ((load<u8>(validity + (row >> 3)) >> <u8>(row & 7)) & 1) != 0;
}

@inline export function mix(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

@inline export function hashBytes(at: usize, size: usize): u64 {
  let hash = <u64>size << 56;
  for (; size >= 8; size -= 8, at += 8) hash = mix(hash, load<u64>(at));
  return mix(hash, load<u64>(at) & ((<u64>1 << (<u64>size << 3)) - 1));
}

/** The position of the first byte that differs. It is `size` or more if none does. */
@inline export function firstDifference(a: usize, b: usize, size: usize): usize {
  let at: usize = 0;
  do {
    const differing = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)));
    if (differing != 0) return at + ctz(differing);
    at += 16;
  } while (at < size);
  return at;
}

/** It may write up to 16 bytes past the end. */
@inline export function copyBytes(to: usize, from: usize, size: usize): void {
  v128.store(to, v128.load(from));
  if (size > 256) memory.copy(to, from, size);
  else for (let at: usize = 16; at < size; at += 16) v128.store(to + at, v128.load(from + at));
}

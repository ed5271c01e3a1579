// XXH64 with a seed of 0, which Parquet's Bloom filters and Zstandard's checksums use.

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;

@inline function round(lane: u64, word: u64): u64 {
  return rotl<u64>(lane + word * PRIME_2, 31) * PRIME_1;
}

@inline function merged(hash: u64, lane: u64): u64 {
  return (hash ^ round(0, lane)) * PRIME_1 + PRIME_4;
}

export function hash(bytes: usize, size: usize): u64 {
  const end = bytes + size;
  let sum = PRIME_5;
  if (size >= 32) {
    let a = PRIME_1 + PRIME_2, b = PRIME_2, c: u64 = 0, d = 0 - PRIME_1;
    for (; bytes + 32 <= end; bytes += 32) {
      a = round(a, load<u64>(bytes));
      b = round(b, load<u64>(bytes, 8));
      c = round(c, load<u64>(bytes, 16));
      d = round(d, load<u64>(bytes, 24));
    }
    sum = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
    sum = merged(merged(merged(merged(sum, a), b), c), d);
  }
  sum += <u64>size;
  for (; bytes + 8 <= end; bytes += 8) sum = rotl<u64>(sum ^ round(0, load<u64>(bytes)), 27) * PRIME_1 + PRIME_4;
  for (; bytes + 4 <= end; bytes += 4) sum = rotl<u64>(sum ^ (<u64>load<u32>(bytes) * PRIME_1), 23) * PRIME_2 + PRIME_3;
  for (; bytes < end; bytes++) sum = rotl<u64>(sum ^ (<u64>load<u8>(bytes) * PRIME_5), 11) * PRIME_1;
  sum = (sum ^ (sum >> 33)) * PRIME_2;
  sum = (sum ^ (sum >> 29)) * PRIME_3;
  return sum ^ (sum >> 32);
}

// Snappy's block format. The output needs 32 bytes and 7/6 of the input's size, and `table` needs 32 KB.
import { putVarint } from "./lib/varint";

/** Matches are looked for within a window of this size, so that a position fits in 16 bits. */
const WINDOW: usize = 1 << 16;
/** No match starts in the last bytes of a window, which lets whole words be read. */
const MARGIN: usize = 12;

@inline function putLiteral(out: usize, from: usize, size: usize): usize {
  if (size <= 16) {
    store<u8>(out, (size - 1) << 2);
    v128.store(out, v128.load(from), 1);
    return out + 1 + size;
  }
  const sizeBytes: usize = size <= 60 ? 0 : size <= 256 ? 1 : 2;
  store<u8>(out, (sizeBytes ? 59 + sizeBytes : size - 1) << 2);
  store<u16>(out, size - 1, 1);
  memory.copy(out + 1 + sizeBytes, from, size);
  return out + 1 + sizeBytes + size;
}

@inline function putCopy(out: usize, distance: usize, size: usize): usize {
  if (size < 12 && distance < 2048) {
    store<u16>(out, <u32>(((size - 4) << 2) | ((distance >> 8) << 5) | (distance << 8)) | 1);
    return out + 2;
  }
  for (; size > 64; size -= 64, out += 3) store<u32>(out, <u32>(distance << 8) | (63 << 2) | 2);
  store<u32>(out, <u32>((distance << 8) | ((size - 1) << 2)) | 2);
  return out + 3;
}

/** How many bytes from `at`, up to `end`, repeat those from `earlier`. The first four are known to. */
@inline function matchSize(earlier: usize, at: usize, end: usize): usize {
  let size: usize = 4;
  for (; at + size < end; size += 8) {
    const difference = load<u64>(earlier + size) ^ load<u64>(at + size);
    if (difference == 0) continue;
    size += <usize>(ctz(difference) >> 3);
    break;
  }
  return min(size, end - at);
}

function compressWindow(start: usize, end: usize, out: usize, table: usize): usize {
  const bits = min(14, 32 - clz(<u32>(end - start)));
  memory.fill(table, 0, 2 << bits);
  let pending = start;
  // The step grows while nothing matches, so bytes that do not compress cost little.
  for (let at = start + 1, misses: usize = 32; at + MARGIN < end; ) {
    const word = load<u32>(at);
    const slot = table + (((word * 0x9e3779b1) >> (32 - bits)) << 1);
    const earlier = start + load<u16>(slot);
    store<u16>(slot, at - start);
    if (load<u32>(earlier) != word) {
      at += misses++ >> 5;
      continue;
    }
    if (at > pending) out = putLiteral(out, pending, at - pending);
    const size = matchSize(earlier, at, end);
    out = putCopy(out, at - earlier, size);
    pending = at += size;
    misses = 32;
  }
  return pending < end ? putLiteral(out, pending, end - pending) : out;
}

/** Gives the compressed size. */
export function compress(input: usize, size: usize, out: usize, table: usize): i32 {
  let end = putVarint(out, <u32>size);
  for (let at: usize = 0; at < size; at += WINDOW)
    end = compressWindow(input + at, input + min(size, at + WINDOW), end, table);
  return <i32>(end - out);
}

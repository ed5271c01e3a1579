// Decompressing Snappy and LZ4 blocks. Each call goes on from where the last one stopped, which a workspace records.
// Whatever the input, nothing is written more than 128 bytes past the end of the output.
import { copyBytes } from "./lib/copy-bytes";

// The workspace.
const FROM: usize = 0;
const INPUT_END: usize = 4;
const TO: usize = 8;
const OUTPUT: usize = 12;
const OUTPUT_END: usize = 16;
/** For each distance below 16, the shuffle that repeats so many bytes, and the greatest multiple of it up to 16. */
const PATTERNS: usize = 32;
const STEPS: usize = PATTERNS + 256;
/** For each of Snappy's tags: its length, which bits after it are its distance, and what is added to those. */
const LENGTHS: usize = STEPS + 16;
const MASKS: usize = LENGTHS + 1024;
const DISTANCES: usize = MASKS + 1024;

const DAMAGED: i32 = -1;

/** Fills in the tables of a workspace of 4,096 bytes. */
export function prepare(work: usize): void {
  for (let distance: u32 = 1; distance < 16; distance++) {
    for (let i: u32 = 0, byte: u32 = 0; i < 16; i++, byte = select<u32>(0, byte + 1, byte + 1 == distance))
      store<u8>(work + 16 * distance + i, byte, PATTERNS);
    store<u8>(work + distance, 16 - (16 % distance), STEPS);
  }
  for (let tag: u32 = 0; tag < 256; tag++) {
    const kind = tag & 3;
    const length = kind == 1 ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1;
    // An element that one 16-byte move cannot do is given a distance that no output has.
    const isLong = kind == 3 || length > 16;
    store<u32>(work + 4 * tag, length, LENGTHS);
    store<u32>(work + 4 * tag, kind == 1 ? 0xff : kind == 2 ? 0xffff : 0, MASKS);
    store<u32>(work + 4 * tag, isLong ? 1 << 31 : kind == 1 ? (tag >> 5) << 8 : kind == 0 ? 16 : 0, DISTANCES);
  }
}

/** The first `filled` bytes of the output are there already, and may be referred to. */
export function begin(work: usize, input: usize, inputSize: usize, output: usize, size: usize, filled: usize): void {
  store<usize>(work, input, FROM);
  store<usize>(work, input + inputSize, INPUT_END);
  store<usize>(work, output + filled, TO);
  store<usize>(work, output, OUTPUT);
  store<usize>(work, output + size, OUTPUT_END);
}

export function inputLeft(work: usize): i32 {
  return <i32>(load<usize>(work, INPUT_END) - load<usize>(work, FROM));
}

@inline function stopAt(work: usize, from: usize, to: usize): i32 {
  if (from > load<usize>(work, INPUT_END) || to > load<usize>(work, OUTPUT_END)) return DAMAGED;
  store<usize>(work, from, FROM);
  store<usize>(work, to, TO);
  return <i32>(to - load<usize>(work, OUTPUT));
}

@inline function copyLiteral(to: usize, from: usize, length: usize): void {
  if (length > 512) memory.copy(to, from, length);
  else copyBytes(to, from, length);
}

@inline function copyMatch(work: usize, to: usize, distance: usize, length: usize): void {
  if (distance >= 16) {
    copyBytes(to, to - distance, length);
    return;
  }
  const pattern = i8x16.swizzle(v128.load(to - distance), v128.load(work + 16 * distance, PATTERNS));
  const step = <usize>load<u8>(work + distance, STEPS);
  const end = to + length;
  do {
    v128.store(to, pattern);
    v128.store(to + step, pattern);
    v128.store(to + 2 * step, pattern);
    v128.store(to + 3 * step, pattern);
    to += 4 * step;
  } while (to < end);
}

/** Goes on until the output has `wanted` bytes or the input ends, and gives how many it has. */
export function snappy(work: usize, wanted: usize): i32 {
  const end = load<usize>(work, INPUT_END);
  const output = load<usize>(work, OUTPUT);
  const stop = output + wanted;
  let from = load<usize>(work, FROM);
  let to = load<usize>(work, TO);
  while (from < end && to < stop) {
    const tag = <u32>load<u8>(from);
    const kind = tag & 3;
    const entry = work + 4 * tag;
    let length = <usize>load<u32>(entry, LENGTHS);
    let distance = <usize>((load<u32>(from, 1) & load<u32>(entry, MASKS)) + load<u32>(entry, DISTANCES));
    if (distance >= length && distance <= to - output) {
      // Short literals and short matches alternate at random, so they share a path with no branch.
      v128.store(to, v128.load(select<usize>(to - distance, from + 1, kind)));
      from = select<usize>(from + 1 + kind, from + 2 + (tag >> 2), kind);
    } else if (kind == 0) {
      from++;
      if (length > 60) {
        const lengthBytes = <u32>length - 60;
        length = <usize>(load<u32>(from) & (u32.MAX_VALUE >> (32 - 8 * lengthBytes)));
        from += lengthBytes;
        if (from >= end || length >= end - from || length >= load<usize>(work, OUTPUT_END) - to) return DAMAGED;
        length++;
      }
      copyLiteral(to, from, length);
      from += length;
    } else {
      distance = kind == 3 ? load<usize>(from, 1) : distance & 0xffff;
      if (distance - 1 >= to - output) return DAMAGED;
      copyMatch(work, to, distance, length);
      from += kind == 3 ? 5 : kind + 1;
    }
    to += length;
  }
  return stopAt(work, from, to);
}

/** As `snappy`. */
export function lz4(work: usize, wanted: usize): i32 {
  const end = load<usize>(work, INPUT_END);
  const output = load<usize>(work, OUTPUT);
  const limit = load<usize>(work, OUTPUT_END);
  const stop = output + wanted;
  let from = load<usize>(work, FROM);
  let to = load<usize>(work, TO);
  while (from < end && (to < stop || to == limit)) {
    const token = <usize>load<u8>(from++);
    let length = token >> 4;
    if (length < 15) v128.store(to, v128.load(from));
    else {
      do {
        if (from >= end || length > limit - to) return DAMAGED;
        length += load<u8>(from);
      } while (load<u8>(from++) == 255);
      if (length > end - from || length > limit - to) return DAMAGED;
      copyLiteral(to, from, length);
    }
    from += length;
    to += length;
    // The last sequence has no match.
    if (from >= end) break;
    const distance = <usize>load<u16>(from);
    from += 2;
    length = (token & 15) + 4;
    if (distance - 1 >= to - output || to >= limit) return DAMAGED;
    if (length <= 16 && distance >= length) v128.store(to, v128.load(to - distance));
    else {
      if (length == 19) {
        do {
          if (from >= end || length > limit - to) return DAMAGED;
          length += load<u8>(from);
        } while (load<u8>(from++) == 255);
      }
      if (length > limit - to) return DAMAGED;
      copyMatch(work, to, distance, length);
    }
    to += length;
  }
  return stopAt(work, from, to);
}

// Parquet's delta encodings, in which each value depends on all before it.
import { copyBytes } from "./lib/copy-bytes";

const DAMAGED: i32 = -1;

/** The next byte to read. It passes the end by at most the length of a few varints before it is checked. */
let next: usize = 0;

function varint(): u64 {
  let value: u64 = 0;
  let shift: u64 = 0;
  do {
    value |= <u64>(load<u8>(next) & 127) << shift;
    shift += 7;
  } while (load<u8>(next++) > 127 && shift < 70);
  return value;
}

@inline function zigzag(): u64 {
  const stored = varint();
  return (stored >> 1) ^ -(stored & 1);
}

@inline function addMiniblock<T>(bits: usize, width: u64, least: u64, value: u64, out: usize, end: usize): u64 {
  const mask = width == 64 ? u64.MAX_VALUE : ((<u64>1) << width) - 1;
  for (let bit: u64 = 0; out < end; out += sizeof<T>(), bit += width) {
    const at = bits + <usize>(bit >> 3);
    let stored = load<u64>(at) >> (bit & 7);
    if (width > 57) stored |= ((<u64>load<u8>(at, 8)) << 56) << (8 - (bit & 7));
    value += (stored & mask) + least;
    store<T>(out, <T>value);
  }
  return value;
}

@inline function integers<T>(bytes: usize, size: usize, count: u32, out: usize): i32 {
  const end = bytes + size;
  const outEnd = out + count * sizeof<T>();
  next = bytes;
  const blockSize = varint();
  const miniblocks = varint();
  if (blockSize == 0 || blockSize > <u64>i32.MAX_VALUE || miniblocks == 0 || miniblocks > blockSize) return DAMAGED;
  if (blockSize % (8 * miniblocks) != 0 || varint() != <u64>count) return DAMAGED;
  const perMiniblock = blockSize / miniblocks;
  let value = zigzag();
  store<T>(out, <T>value);
  for (out += sizeof<T>(); out < outEnd; ) {
    const least = zigzag();
    if (next > end || miniblocks > <u64>(end - next)) return DAMAGED;
    let widths = next;
    next += <usize>miniblocks;
    for (const lastWidth = next; widths < lastWidth && out < outEnd; widths++) {
      const width = <u64>load<u8>(widths);
      const taken = min(perMiniblock, <u64>((outEnd - out) / sizeof<T>()));
      if (width > 64 || taken * width > 8 * <u64>(end - next)) return DAMAGED;
      value = addMiniblock<T>(next, width, least, value, out, out + <usize>taken * sizeof<T>());
      out += <usize>taken * sizeof<T>();
      next += <usize>min((perMiniblock * width) >> 3, <u64>(end - next));
    }
  }
  return next > end ? DAMAGED : <i32>(next - bytes);
}

/** DELTA_BINARY_PACKED, as integers of 4 or 8 bytes. Gives how many bytes they took. */
export function readIntegers(bytes: usize, size: usize, count: u32, width: u32, out: usize): i32 {
  return width == 4 ? integers<u32>(bytes, size, count, out) : integers<u64>(bytes, size, count, out);
}

/** Turns the lengths that follow the first word into offsets, and gives the last, which may be too large for one. */
export function sumLengths(offsets: usize, count: u32): f64 {
  let total: u64 = 0;
  store<u32>(offsets, 0);
  for (const end = offsets + 4 * count; offsets < end; offsets += 4) {
    total += load<u32>(offsets, 4);
    store<u32>(offsets, <u32>total, 4);
  }
  return <f64>total;
}

/** The bytes of all the strings, or -1 if a prefix is longer than the string before. */
export function measurePrefixed(prefixes: usize, suffixOffsets: usize, count: u32): f64 {
  let total: u64 = 0;
  let length: u64 = 0;
  for (let at: usize = 0; at < 4 * count; at += 4) {
    const prefix = <u64>load<u32>(prefixes + at);
    if (prefix > length) return DAMAGED;
    length = prefix + (load<u32>(suffixOffsets + at, 4) - load<u32>(suffixOffsets + at));
    total += length;
  }
  return <f64>total;
}

export function joinPrefixed(
  prefixes: usize, suffixOffsets: usize, suffixes: usize, count: u32, offsets: usize, out: usize,
): void {
  let previous: u32 = 0;
  let end: u32 = 0;
  store<u32>(offsets, 0);
  for (let at: usize = 0; at < 4 * count; at += 4) {
    const prefix = load<u32>(prefixes + at);
    const start = load<u32>(suffixOffsets + at);
    const suffix = load<u32>(suffixOffsets + at, 4) - start;
    // The prefix lies wholly before its copy, so the bytes that count are read before they could be overwritten.
    copyBytes(out + end, out + previous, prefix);
    copyBytes(out + end + prefix, suffixes + start, suffix);
    previous = end;
    end += prefix + suffix;
    store<u32>(offsets + at, end, 4);
  }
}

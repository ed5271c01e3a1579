// `substring`, on UTF-8 or on plain bytes.
import { afterCharacter, startsCharacter } from "../lib/operands";

export function isAscii(at: usize, size: usize): i32 {
  const end = at + size;
  let seen = i8x16.splat(0);
  for (; at + 16 <= end; at += 16) seen = v128.or(seen, v128.load(at));
  return <i32>((i8x16.bitmask(seen) | (i8x16.bitmask(v128.load(at)) & ((1 << <i32>(end - at)) - 1))) == 0);
}

@inline function charactersIn(at: usize, end: usize): i64 {
  let count = 0;
  for (; at < end; at++) count += <i32>startsCharacter(at);
  return count;
}

@inline function skip(at: usize, end: usize, count: i64, byBytes: i32): usize {
  if (byBytes) return at + <usize>min(max(count, 0), <i64>(end - at));
  for (; count > 0 && at < end; count--) at = afterCharacter(at, end);
  return at;
}

/** Writes `count + 1` offsets from 0, and the bytes that they count. Gives the last offset. */
export function substrings(
  offsets: usize, data: usize, byBytes: i32, positions: usize, positionStep: usize, lengths: usize, lengthStep: usize,
  count: i32, outOffsets: usize, outData: usize,
): i32 {
  let out = outData;
  store<i32>(outOffsets, 0);
  for (; count > 0; count--, offsets += 4, outOffsets += 4, positions += positionStep, lengths += lengthStep) {
    const start = data + load<i32>(offsets), end = data + load<i32>(offsets, 4);
    const position = <i64>load<i32>(positions);
    let first = max(position - 1, 0);
    if (position < 0) first = position + (byBytes ? <i64>(end - start) : charactersIn(start, end));
    const from = skip(start, end, first, byBytes);
    const size = skip(from, end, load<i32>(lengths) + min(first, 0), byBytes) - from;
    v128.store(out, v128.load(from));
    for (let i: usize = 16; i < size; i += 16) v128.store(out + i, v128.load(from + i));
    out += size;
    store<i32>(outOffsets, <i32>(out - outData), 4);
  }
  return <i32>(out - outData);
}

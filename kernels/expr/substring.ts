// `substring`, on UTF-8 or on plain bytes.
import { afterCharacter } from "../lib/operands";
import { afterCharacters, countCharacters } from "../lib/text";

export function isAscii(at: usize, size: usize): i32 {
  const end = at + size;
  let seen = i8x16.splat(0);
  for (; at + 16 <= end; at += 16) seen = v128.or(seen, v128.load(at));
  return <i32>((i8x16.bitmask(seen) | (i8x16.bitmask(v128.load(at)) & ((1 << <i32>(end - at)) - 1))) == 0);
}

@inline function skip(at: usize, end: usize, count: i64, byBytes: i32): usize {
  const most = <i32>min(max(count, 0), <i64>(end - at));
  return byBytes ? at + <usize>most : afterCharacters(at, end, most);
}

/** Gives the size of the parts. If they fit in `room`, it has written them and their `count + 1` offsets from 0. */
export function substrings(
  offsets: usize, offsetStep: usize, data: usize, byBytes: i32, positions: usize, positionStep: usize,
  lengths: usize, lengthStep: usize, count: i32, outOffsets: usize, outData: usize, room: u32,
): f64 {
  let written: u64 = 0;
  store<i32>(outOffsets, 0);
  for (; count > 0; count--, offsets += offsetStep, outOffsets += 4, positions += positionStep, lengths += lengthStep) {
    let start = data + load<i32>(offsets);
    const end = data + load<i32>(offsets, 4);
    const position = <i64>load<i32>(positions);
    let first = max(position - 1, 0);
    if (position < 0) {
      // A character has at most four bytes, so the text ahead of that many need not be counted.
      if (!byBytes && <i64>(end - start) > position * -4) start = afterCharacter(end - <usize>(position * -4) - 1, end);
      first = position + (byBytes ? <i64>(end - start) : <i64>countCharacters(start, end));
    }
    const from = skip(start, end, first, byBytes);
    const size = skip(from, end, load<i32>(lengths) + min(first, 0), byBytes) - from;
    const out = outData + <usize>written;
    written += size;
    if (written > <u64>room) continue;
    v128.store(out, v128.load(from));
    for (let i: usize = 16; i < size; i += 16) v128.store(out + i, v128.load(from + i));
    store<i32>(outOffsets, <i32>written, 4);
  }
  return <f64>written;
}

// Changes the case of UTF-8 strings. `first` is the first of the 26 ASCII letters that change.

@inline function changed(bytes: v128, first: i32): v128 {
  const isLetter = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(<i8>first)), i8x16.splat(26));
  return v128.xor(bytes, v128.and(isLetter, i8x16.splat(32)));
}

export function changeAscii(from: usize, size: usize, first: i32, out: usize): void {
  for (let at: usize = 0; at < size; at += 16) v128.store(out + at, changed(v128.load(from + at), first));
}

/** From here on are emoji and ideographs, which have no case. */
const FIRST_CASELESS = 0x1f000;

/**
 * The table has a word for each code point below 2^16: up to three bytes that it becomes, and their count in the top
 * byte. Gives 0, or else the first code point that has no entry. The output may be three times the input.
 */
export function changeByTable(
  offsets: usize, data: usize, count: i32, first: i32, table: usize, outOffsets: usize, out: usize,
): i32 {
  let to = out;
  store<i32>(outOffsets, 0);
  for (let row = 0; row < count; row++) {
    const end = data + load<i32>(offsets + 4 * row, 4);
    for (let at = data + load<i32>(offsets + 4 * row); at < end; ) {
      const lead = <i32>load<u8>(at);
      if (lead < 0x80) {
        const bytes = v128.load(at), run = min<usize>(ctz(i8x16.bitmask(bytes) | 0x10000), end - at);
        v128.store(to, changed(bytes, first));
        at += run;
        to += run;
        continue;
      }
      const size = clz(~(lead << 24));
      if (size < 2 || size > 4 || at + size > end) return 0x110000;
      let point = lead & (0x7f >> size);
      for (let i = 1; i < size; i++) point = (point << 6) | (load<u8>(at + i) & 0x3f);
      if (point >= FIRST_CASELESS) {
        store<u32>(to, load<u32>(at));
        to += size;
      } else {
        const entry = point >> 16 ? 0 : load<u32>(table + 4 * point);
        if (!entry) return point < 0x80 ? 0x110000 : point;
        store<u32>(to, entry);
        to += entry >> 24;
      }
      at += size;
    }
    store<i32>(outOffsets + 4 * row, <i32>(to - out), 4);
  }
  return 0;
}

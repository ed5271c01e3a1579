// Flags, which are bytes of 0 or 1, and the selection vectors and validity bitmaps that are made from them.

/** Fills `count` rows with a value of 1, 2, 4, 8 or 16 bytes. */
export function repeatValue(value: usize, width: usize, count: i32, out: usize): void {
  const bytes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const lanes = i8x16.swizzle(v128.load(value), v128.and(bytes, i8x16.splat(<i8>(width - 1))));
  for (const end = out + width * count; out < end; out += 16) v128.store(out, lanes);
}

/** Sets `count` flags, and clears those just after them, as `closeRows` needs. */
export function openRows(open: usize, count: i32): void {
  memory.fill(open, 1, count);
  v128.store(open + count, i8x16.splat(0));
}

/** All ones in the byte of each of 16 rows that is not null. */
@inline function validBytes(validity: usize, row: usize): v128 {
  const bits = i64x2.splat(0x8040201008040201);
  const pair = v128.load16_splat(validity + (row >> 3));
  return i8x16.eq(v128.and(i8x16.shuffle(pair, pair, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1), bits), bits);
}

@inline function bitsOf(flags: v128): u32 {
  return i8x16.bitmask(i16x8.shl(flags, 7));
}

/** Clears `open` where `values` is `decisive`, and where it is null unless `nullStays`. Gives how many stay open. */
export function closeRows(open: usize, values: usize, validity: usize, count: i32, decisive: i32, nullStays: i32): i32 {
  const flip = i8x16.splat(<i8>decisive);
  const ofNull = i8x16.splat(<i8>nullStays);
  let stay = 0;
  for (let row: usize = 0; row < <usize>count; row += 16) {
    let kept = v128.xor(v128.load(values + row), flip);
    if (validity) kept = v128.bitselect(kept, ofNull, validBytes(validity, row));
    const stays = v128.and(v128.load(open + row), kept);
    v128.store(open + row, stays);
    stay += popcnt(bitsOf(stays));
  }
  return stay;
}

@inline function takeLowest(bits: u64, first: i32, out: usize): u64 {
  store<u32>(out, first + <i32>ctz(bits));
  return bits & (bits - 1);
}

/** Writes the positions of the flags that equal `wanted`. No branch depends on a single row. */
export function findFlags(flags: usize, count: i32, wanted: i32, out: usize): void {
  const flip = <u64>wanted - 1;
  for (let first = 0; first < count; first += 64, flags += 64) {
    const low = bitsOf(v128.load(flags)) | (bitsOf(v128.load(flags, 16)) << 16);
    const high = bitsOf(v128.load(flags, 32)) | (bitsOf(v128.load(flags, 48)) << 16);
    let bits = ((<u64>high << 32) | low) ^ flip;
    if (count - first < 64) bits &= (<u64>1 << (count - first)) - 1;
    const end = out + 4 * <usize>popcnt(bits);
    if (bits == u64.MAX_VALUE)
      for (let four = i32x4.add(i32x4.splat(first), i32x4(0, 1, 2, 3)); out < end; out += 16)
        v128.store(out, four), four = i32x4.add(four, i32x4.splat(4));
    for (; out < end; out += 16) {
      bits = takeLowest(takeLowest(bits, first, out), first, out + 4);
      bits = takeLowest(takeLowest(bits, first, out + 8), first, out + 12);
    }
    out = end;
  }
}

export function flipFlags(flags: usize, count: i32, out: usize): void {
  for (let row: usize = 0; row < <usize>count; row += 16)
    v128.store(out + row, v128.andnot(i8x16.splat(1), v128.load(flags + row)));
}

export function flagNulls(validity: usize, count: i32, out: usize): void {
  for (let row: usize = 0; row < <usize>count; row += 16)
    v128.store(out + row, v128.andnot(i8x16.splat(1), validBytes(validity, row)));
}

/** Writes the validity bitmap in which the flagged rows are null. */
export function nullWhereFlagged(flags: usize, count: i32, out: usize): void {
  for (let row: usize = 0; row < <usize>count; row += 16) store<u16>(out + (row >> 3), ~bitsOf(v128.load(flags + row)));
}

/** Takes each value, of up to 16 bytes, from `a` where the flag is set and otherwise from `b`. */
export function blend(
  flags: usize, a: usize, stepA: usize, b: usize, stepB: usize, count: i32, out: usize, width: usize,
): void {
  for (const end = flags + count; flags < end; flags++, a += stepA, b += stepB, out += width)
    v128.store(out, v128.load(b ^ ((a ^ b) & (0 - <usize>load<u8>(flags)))));
}

export function scatterFlags(flags: usize, rows: usize, count: i32, out: usize): void {
  for (const end = flags + count; flags < end; flags++, rows += 4) store<u8>(out + load<u32>(rows), load<u8>(flags));
}

/** Writes `first`, `first + step` and so on at the positions `rows`, or at every position if that is 0. */
export function scatterCounting(first: u32, step: u32, rows: usize, count: i32, out: usize): void {
  for (let i = 0; i < count; i++, first += step) store<u32>(out + 4 * (rows ? load<u32>(rows + 4 * i) : i), first);
}

// Integers as unsigned distances from the least of them, in 1, 2 or 4 bytes, and strings as dictionary codes.

@inline function isNull(validity: usize, row: i32): bool {
  return validity != 0 && ((load<u8>(validity + (row >> 3)) >> <u8>(row & 7)) & 1) == 0;
}

@inline function valueAt(values: usize, width: i32, row: i32): i64 {
  return width == 8 ? load<i64>(values + (<usize>row << 3)) : <i64>load<i32>(values + (<usize>row << 2));
}

/** Stores the least value that is not null at `least`, and gives the bytes that each distance from it needs. */
export function measure(values: usize, width: i32, validity: usize, count: i32, least: usize): i32 {
  let low = i64.MAX_VALUE;
  let high = i64.MIN_VALUE;
  for (let row = 0; row < count; row++) {
    if (isNull(validity, row)) continue;
    const value = valueAt(values, width, row);
    low = min(low, value);
    high = max(high, value);
  }
  store<i64>(least, low);
  const span = <u64>(high - low);
  return span <= 0xff ? 1 : span <= 0xffff ? 2 : span <= 0xffffffff ? 4 : 8;
}

/** Each store is of 4 bytes, whose surplus the next overwrites. */
export function narrow(values: usize, width: i32, count: i32, least: u32, bytes: usize, out: usize): void {
  for (let row = 0; row < count; row++, values += width, out += bytes) store<u32>(out, load<u32>(values) - least);
}

@inline function fourAt<Narrow>(at: usize): v128 {
  if (sizeof<Narrow>() == 1) return i32x4.extend_low_i16x8_u(v128.load8x8_u(at));
  return sizeof<Narrow>() == 2 ? v128.load16x4_u(at) : v128.load(at);
}

@inline function distanceOf<Narrow>(distances: usize, row: usize): u32 {
  return <u32>load<Narrow>(distances + load<u32>(row) * sizeof<Narrow>());
}

@inline function widenTo<Narrow, Wide>(distances: usize, rows: usize, count: i32, least: i64, out: usize): void {
  const end = out + <usize>count * sizeof<Wide>();
  if (rows != 0) {
    const base = <Wide>least;
    for (; out + 3 * sizeof<Wide>() < end; rows += 16, out += 4 * sizeof<Wide>()) {
      store<Wide>(out, base + <Wide>distanceOf<Narrow>(distances, rows));
      store<Wide>(out, base + <Wide>distanceOf<Narrow>(distances, rows + 4), sizeof<Wide>());
      store<Wide>(out, base + <Wide>distanceOf<Narrow>(distances, rows + 8), 2 * sizeof<Wide>());
      store<Wide>(out, base + <Wide>distanceOf<Narrow>(distances, rows + 12), 3 * sizeof<Wide>());
    }
    for (; out < end; rows += 4, out += sizeof<Wide>()) store<Wide>(out, base + <Wide>distanceOf<Narrow>(distances, rows));
    return;
  }
  const bases = sizeof<Wide>() == 4 ? i32x4.splat(<i32>least) : i64x2.splat(least);
  for (; out < end; distances += 4 * sizeof<Narrow>(), out += 4 * sizeof<Wide>()) {
    const four = fourAt<Narrow>(distances);
    if (sizeof<Wide>() == 4) v128.store(out, i32x4.add(four, bases));
    else {
      v128.store(out, i64x2.add(i64x2.extend_low_i32x4_u(four), bases));
      v128.store(out, i64x2.add(i64x2.extend_high_i32x4_u(four), bases), 16);
    }
  }
}

@inline function widenFrom<Narrow>(distances: usize, rows: usize, count: i32, least: i64, width: i32, out: usize): void {
  if (width == 8) widenTo<Narrow, u64>(distances, rows, count, least, out);
  else widenTo<Narrow, u32>(distances, rows, count, least, out);
}

/** The values of the listed rows or, if `rows` is 0, of the first `count`. The least value is given in two halves. */
export function widen(
  distances: usize, bytes: i32, rows: usize, count: i32, low: u32, high: u32, width: i32, out: usize,
): void {
  const least = <i64>((<u64>high << 32) | <u64>low);
  if (bytes == 1) widenFrom<u8>(distances, rows, count, least, width, out);
  else if (bytes == 2) widenFrom<u16>(distances, rows, count, least, width, out);
  else widenFrom<u32>(distances, rows, count, least, width, out);
}

const MAX_ENTRY_BYTES: u32 = 64;

/** Up to 8 of the `left` bytes at an address. */
@inline function wordAt(at: usize, left: u32): u64 {
  return left >= 8 ? load<u64>(at) : load<u64>(at) & ((<u64>1 << <u64>(8 * left)) - 1);
}

@inline function isSame(a: usize, b: usize, size: u32): bool {
  let differences: u64 = 0;
  for (let i: u32 = 0; i < size; i += 8) differences |= wordAt(a + i, size - i) ^ wordAt(b + i, size - i);
  return differences == 0;
}

/**
 * Gives each row a code, lists the first row of each code, and returns how many codes there are. It returns -1 if a
 * string is long, or the codes would fill over a quarter of `table`, which is 2^`bits` words of zero.
 */
export function encodeStrings(
  offsets: usize, data: usize, validity: usize, count: i32, table: usize, bits: i32, codes: usize, firstRows: usize,
): i32 {
  let entries = 0;
  for (let row = 0; row < count; row++, codes += 4) {
    store<i32>(codes, 0);
    if (isNull(validity, row)) continue;
    const start = load<u32>(offsets + (<usize>row << 2));
    const size = load<u32>(offsets + (<usize>row << 2), 4) - start;
    if (size > MAX_ENTRY_BYTES) return -1;
    let hash = <u64>size;
    for (let i: u32 = 0; i < size; i += 8) hash = (rotl(hash, 29) ^ wordAt(data + start + i, size - i)) * 0x9e3779b97f4a7c15;
    let slot = <u32>(hash >> <u64>(64 - bits));
    let entry = load<i32>(table + (slot << 2));
    for (; entry != 0; slot = (slot + 1) & ((1 << bits) - 1), entry = load<i32>(table + (slot << 2))) {
      const other = offsets + (load<u32>(firstRows + ((entry - 1) << 2)) << 2);
      if (load<u32>(other, 4) - load<u32>(other) == size && isSame(data + load<u32>(other), data + start, size)) break;
    }
    if (entry == 0) {
      if (entries == 1 << (bits - 2)) return -1;
      store<i32>(firstRows + (entries << 2), row);
      entry = ++entries;
      store<i32>(table + (slot << 2), entry);
    }
    store<i32>(codes, entry - 1);
  }
  return entries;
}

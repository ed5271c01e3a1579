// A sort key's values as sequences of 64-bit digits, the most significant first, whose unsigned order is the one
// wanted. The digit at depth 0 tells nulls from values. src/runtime/sort/keys.ts writes the descriptions of keys.

enum Kind { I8, I16, I32, I64, U64, F32, F64, I128, Bytes, Constant }

@unmanaged export class Key {
  kind: Kind;
  /** All ones for a descending key. */
  flip: i32;
  /** 0 if nulls come first, and all ones if they come last. */
  nullDigit: i32;
  validity: usize;
  values: usize;
  offsets: usize;
  /** For strings in a dictionary, each row's entry. */
  codes: usize;
}

const SIGN: u64 = 1 << 63;
const NAN_DIGIT: u64 = 0xfff8_0000_0000_0000;

@inline export function keyAt(keys: usize, index: u32): Key {
  return changetype<Key>(keys + index * offsetof<Key>());
}

@inline export function isPresent(validity: usize, row: u32): bool {
  return validity == 0 || ((<u32>load<u8>(validity + (row >> 3)) >> (row & 7)) & 1) != 0;
}

/** NaN is above every number, and the two zeros are equal. */
@inline function floatDigit(value: f64): u64 {
  const bits = reinterpret<i64>(value + 0.0);
  return value != value ? NAN_DIGIT : <u64>(bits ^ (bits >> 63 | SIGN));
}

/** Seven bytes, and then a count of those that were left, where 8 stands for more than seven. */
@inline function bytesDigit(key: Key, row: u32, depth: u32): u64 {
  const entry = key.offsets + ((key.codes ? load<u32>(key.codes + (row << 2)) : row) << 2);
  const at = load<u32>(entry) + 7 * (depth - 1);
  const left = load<u32>(entry, 4) - at;
  const bytes = v128.load_zero<u64>(key.values + at);
  const word = <u64>i64x2.extract_lane(i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 8, 8, 8, 8, 8, 8, 8, 8), 0);
  return (word & ~(<u64>-1 >> (<u64>min<u32>(left, 7) << 3))) | min<u32>(left, 8);
}

@inline function ascendingDigit(key: Key, row: u32, depth: u32): u64 {
  const values = key.values;
  switch (key.kind) {
    case Kind.I8: return <i64>load<i8>(values + row) ^ SIGN;
    case Kind.I16: return <i64>load<i16>(values + (row << 1)) ^ SIGN;
    case Kind.I32: return <i64>load<i32>(values + (row << 2)) ^ SIGN;
    case Kind.I64: return load<u64>(values + (row << 3)) ^ SIGN;
    case Kind.U64: return load<u64>(values + (row << 3));
    case Kind.F32: return floatDigit(load<f32>(values + (row << 2)));
    case Kind.F64: return floatDigit(load<f64>(values + (row << 3)));
    case Kind.I128: return depth == 1 ? load<u64>(values + (row << 4), 8) ^ SIGN : load<u64>(values + (row << 4));
    case Kind.Bytes: return bytesDigit(key, row, depth);
    default: return 0;
  }
}

@inline export function digitOf(key: Key, row: u32, depth: u32): u64 {
  if (depth == 0) return isPresent(key.validity, row) ? 1 : <i64>key.nullDigit;
  return ascendingDigit(key, row, depth) ^ <i64>key.flip;
}

/** Whether rows that tie up to this digit have equal values. */
@inline export function isLastDigit(key: Key, depth: u32, digit: u64): bool {
  if (depth == 0) return digit != 1;
  if (key.kind == Kind.Bytes) return ((<i32>digit ^ key.flip) & 8) == 0;
  return key.kind != Kind.I128 || depth == 2;
}

/** One word for a value or a null. A row with a lesser prefix comes first, and equal prefixes say nothing. */
@inline export function prefixOf(key: Key, row: u32): u64 {
  return isPresent(key.validity, row) ? digitOf(key, row, 1) : <i64>key.nullDigit;
}

/** Writes the prefix of each of `count` rows. The commonest kinds of key have loops of their own. */
export function writePrefixes(key: Key, count: u32, out: usize): void {
  const flip = i32x4.splat(key.flip), sign = i64x2.splat(SIGN), end = out + 8 * count, validity = key.validity;
  let at = key.values, to = out;
  if (key.kind == Kind.I32)
    for (; to < end; to += 16, at += 8) v128.store(to, v128.xor(v128.load32x2_s(at), v128.xor(sign, flip)));
  else if (key.kind == Kind.I64)
    for (; to < end; to += 16, at += 16) v128.store(to, v128.xor(v128.load(at), v128.xor(sign, flip)));
  else if (key.kind == Kind.F64)
    for (; to < end; to += 16, at += 16) {
      const values = f64x2.add(v128.load(at), f64x2.splat(0));
      const digits = v128.xor(values, v128.or(f64x2.lt(values, f64x2.splat(0)), sign));
      v128.store(to, v128.xor(v128.bitselect(digits, i64x2.splat(NAN_DIGIT), f64x2.eq(values, values)), flip));
    }
  else {
    for (let row: u32 = 0; row < count; row++) store<u64>(out + 8 * row, prefixOf(key, row));
    return;
  }
  for (let start: u32 = 0; validity != 0 && start < count; start += 64)
    for (let nulls = ~load<u64>(validity + (start >> 3)); nulls != 0; nulls &= nulls - 1)
      if (start + <u32>ctz(nulls) < count) store<i64>(out + 8 * (start + <u32>ctz(nulls)), key.nullDigit);
}

/** Negative if row `a` comes first, and 0 for a tie. The two lists of keys have the same types and directions. */
export function compareRows(keysA: usize, a: u32, keysB: usize, b: u32, keyCount: u32): i32 {
  for (let index: u32 = 0; index < keyCount; index++) {
    const keyA = keyAt(keysA, index);
    const keyB = keyAt(keysB, index);
    for (let depth: u32 = keyA.validity | keyB.validity ? 0 : 1; ; depth++) {
      const digitA = digitOf(keyA, a, depth);
      const digitB = digitOf(keyB, b, depth);
      if (digitA != digitB) return digitA < digitB ? -1 : 1;
      if (isLastDigit(keyA, depth, digitA)) break;
    }
  }
  return 0;
}

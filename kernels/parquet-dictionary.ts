// Numbering a chunk's distinct values in the order in which they appear. `table` has 2^`bits` zeroed slots of 32 bits,
// more than `limit`. Each value's number goes to `codes`, and each number's first position to `firsts`. The result is
// how many numbers there are, or -1 as soon as they pass `limit`.

const MIX: u64 = 0x9e3779b97f4a7c15;

/** Up to eight bytes, with zeros in place of those past `size`. */
@inline function leadingWord(at: usize, size: usize): u64 {
  return size >= 8 ? load<u64>(at) : load<u64>(at) & ((<u64>1 << (<u64>size << 3)) - 1);
}

/** `T` is the type of the values, or `bool` for strings, whose offsets are then at `values`. */
@inline function hashAt<T>(values: usize, data: usize, row: usize): u64 {
  if (sizeof<T>() > 1) {
    const mixed = <u64>load<T>(values + row * sizeof<T>()) * MIX;
    return (mixed ^ (mixed >> 32)) * MIX;
  }
  const end = data + load<u32>(values + (row << 2), 4);
  let hash: u64 = 0;
  for (let at = data + load<u32>(values + (row << 2)); at < end; at += 8)
    hash = ((hash ^ (hash >> 32)) + leadingWord(at, end - at) + (end - at)) * MIX;
  return (hash ^ (hash >> 32)) * MIX;
}

@inline function areEqual<T>(values: usize, data: usize, a: usize, b: usize): bool {
  if (sizeof<T>() > 1) return load<T>(values + a * sizeof<T>()) == load<T>(values + b * sizeof<T>());
  const left = load<u32>(values + (a << 2));
  const right = load<u32>(values + (b << 2));
  const size = load<u32>(values + (a << 2), 4) - left;
  let isEqual = size == load<u32>(values + (b << 2), 4) - right;
  for (let at: u32 = 0; isEqual && at < size; at += 8)
    isEqual = leadingWord(data + left + at, size - at) == leadingWord(data + right + at, size - at);
  return isEqual;
}

@inline function numberAll<T>(
  values: usize, data: usize, count: usize, table: usize, bits: u32, limit: u32, codes: usize, firsts: usize,
): i32 {
  const mask = (<u32>1 << bits) - 1;
  let found: u32 = 0;
  for (let row: usize = 0; row < count; row++) {
    let slot = <u32>(hashAt<T>(values, data, row) >> (64 - bits));
    let entry = load<u32>(table + (slot << 2));
    while (entry && !areEqual<T>(values, data, row, load<u32>(firsts + ((entry - 1) << 2)))) {
      slot = (slot + 1) & mask;
      entry = load<u32>(table + (slot << 2));
    }
    if (!entry) {
      if (found == limit) return -1;
      store<u32>(firsts + (found << 2), row);
      store<u32>(table + (slot << 2), (entry = ++found));
    }
    store<u32>(codes + (row << 2), entry - 1);
  }
  return found;
}

/** `width` is 4, 8, or 0 for strings. */
export function numberValues(
  width: i32, values: usize, data: usize, count: usize, table: usize, bits: u32, limit: u32, codes: usize, firsts: usize,
): i32 {
  if (width == 4) return numberAll<u32>(values, data, count, table, bits, limit, codes, firsts);
  if (width == 8) return numberAll<u64>(values, data, count, table, bits, limit, codes, firsts);
  return numberAll<bool>(values, data, count, table, bits, limit, codes, firsts);
}

/** Lists each code once, as it first appears, and gives how many there are. `seen` is a zeroed byte for each code. */
export function distinctCodes(codes: usize, count: usize, seen: usize, out: usize): i32 {
  let found: usize = 0;
  for (const end = codes + (count << 2); codes < end; codes += 4) {
    const code = load<u32>(codes);
    if (load<u8>(seen + code)) continue;
    store<u8>(seen + code, 1);
    store<u32>(out + (found++ << 2), code);
  }
  return <i32>found;
}

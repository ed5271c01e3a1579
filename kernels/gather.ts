// Copying the values at chosen positions. `rows` is the address of `count` positions of 32 bits.

@inline function gather<T>(values: usize, rows: usize, count: i32, out: usize): void {
  for (const end = rows + (<usize>count << 2); rows < end; rows += 16, out += 4 * sizeof<T>()) {
    if (end - rows < 16) {
      for (; rows < end; rows += 4, out += sizeof<T>()) store<T>(out, load<T>(values + load<u32>(rows) * sizeof<T>()));
      return;
    }
    store<T>(out, load<T>(values + load<u32>(rows) * sizeof<T>()));
    store<T>(out, load<T>(values + load<u32>(rows, 4) * sizeof<T>()), sizeof<T>());
    store<T>(out, load<T>(values + load<u32>(rows, 8) * sizeof<T>()), 2 * sizeof<T>());
    store<T>(out, load<T>(values + load<u32>(rows, 12) * sizeof<T>()), 3 * sizeof<T>());
  }
}

/** Values of 17 to 32 bytes, by two moves that may overlap. */
@inline function gatherInTwo(values: usize, width: usize, rows: usize, count: i32, out: usize): void {
  for (const end = rows + (<usize>count << 2); rows < end; rows += 4, out += width) {
    const from = values + <usize>load<u32>(rows) * width;
    v128.store(out, v128.load(from));
    v128.store(out + width - 16, v128.load(from + width - 16));
  }
}

export function gatherFixed(values: usize, width: usize, rows: usize, count: i32, out: usize): void {
  if (width == 8) gather<u64>(values, rows, count, out);
  else if (width == 4) gather<u32>(values, rows, count, out);
  else if (width == 1) gather<u8>(values, rows, count, out);
  else if (width == 2) gather<u16>(values, rows, count, out);
  else if (width == 16) gather<v128>(values, rows, count, out);
  else if (width < 16)
    for (let i: usize = 0; i < <usize>count; i++)
      v128.store(out + i * width, v128.load(values + <usize>load<u32>(rows + 4 * i) * width));
  else if (width > 16 && width <= 32) gatherInTwo(values, width, rows, count, out);
  else for (let i: usize = 0; i < <usize>count; i++) memory.copy(out + i * width, values + <usize>load<u32>(rows + 4 * i) * width, width);
}

@inline function bitAt(bits: usize, row: u32): u32 {
  return (load<u32>(bits + ((row >> 5) << 2)) >> row) & 1;
}

export function gatherBits(bits: usize, rows: usize, count: i32, out: usize): void {
  for (; count >= 8; count -= 8, rows += 32, out++) {
    const low = bitAt(bits, load<u32>(rows)) + 2 * bitAt(bits, load<u32>(rows, 4)) +
      4 * bitAt(bits, load<u32>(rows, 8)) + 8 * bitAt(bits, load<u32>(rows, 12));
    const high = bitAt(bits, load<u32>(rows, 16)) + 2 * bitAt(bits, load<u32>(rows, 20)) +
      4 * bitAt(bits, load<u32>(rows, 24)) + 8 * bitAt(bits, load<u32>(rows, 28));
    store<u8>(out, low + 16 * high);
  }
  let last: u32 = 0;
  for (let i = 0; i < count; i++) last |= bitAt(bits, load<u32>(rows + 4 * i)) << i;
  store<u32>(out, last);
}

/** Writes `count + 1` offsets from 0, and gives the last, which may be too large for one. */
export function gatherOffsets(offsets: usize, rows: usize, count: i32, out: usize): f64 {
  let end: u64 = 0;
  store<u32>(out, 0);
  for (const last = rows + (<usize>count << 2); rows < last; rows += 4, out += 4) {
    const at = offsets + (load<u32>(rows) << 2);
    end += load<u32>(at, 4) - load<u32>(at);
    store<u32>(out, <u32>end, 4);
  }
  return <f64>end;
}

export function gatherBytes(offsets: usize, data: usize, rows: usize, count: i32, out: usize): void {
  for (const last = rows + (<usize>count << 2); rows < last; rows += 4) {
    const at = offsets + (load<u32>(rows) << 2);
    const from = data + load<u32>(at);
    const size = load<u32>(at, 4) - load<u32>(at);
    v128.store(out, v128.load(from));
    v128.store(out, v128.load(from, 16), 16);
    if (size > 256) memory.copy(out, from, size);
    else for (let i: usize = 32; i < size; i += 16) v128.store(out + i, v128.load(from + i));
    out += size;
  }
}

/** From signed integers of 64 bits to those of 128. */
export function signExtend(values: usize, count: usize, out: usize): void {
  for (const end = values + 8 * count; values < end; values += 8, out += 16) {
    store<i64>(out, load<i64>(values));
    store<i64>(out, load<i64>(values) >> 63, 8);
  }
}

export function countFrom(first: u32, count: i32, out: usize): void {
  let numbers = i32x4.add(i32x4.splat(first), i32x4(0, 1, 2, 3));
  for (const end = out + (<usize>count << 2); out < end; out += 16, numbers = i32x4.add(numbers, i32x4.splat(4))) v128.store(out, numbers);
}

/** The bytes in the strings at some positions. */
export function sumLengths(offsets: usize, rows: usize, count: i32): f64 {
  let sum: u64 = 0;
  for (const last = rows + (<usize>count << 2); rows < last; rows += 4) {
    const at = offsets + (load<u32>(rows) << 2);
    sum += load<u32>(at, 4) - load<u32>(at);
  }
  return <f64>sum;
}

/** Writes the validity in which a position of all ones is null, and the positions with 0 in place of those. */
export function splitAbsent(rows: usize, count: i32, validity: usize, out: usize): void {
  for (const end = rows + (<usize>count << 2); rows < end; rows += 32, out += 32, validity++) {
    const low = v128.load(rows), high = v128.load(rows, 16);
    const isLowThere = i32x4.ne(low, i32x4.splat(-1)), isHighThere = i32x4.ne(high, i32x4.splat(-1));
    store<u8>(validity, i32x4.bitmask(isLowThere) | (i32x4.bitmask(isHighThere) << 4));
    v128.store(out, v128.and(low, isLowThere));
    v128.store(out, v128.and(high, isHighThere), 16);
  }
}

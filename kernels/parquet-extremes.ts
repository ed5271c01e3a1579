// Finding which of `count` positions, at least one, have the least and the greatest value. The two go to `out`.

@inline function findExtremes<T>(values: usize, rows: usize, count: usize, out: usize): bool {
  let least = load<T>(values + load<u32>(rows) * sizeof<T>());
  let greatest = least;
  store<u32>(out, load<u32>(rows));
  store<u32>(out, load<u32>(rows), 4);
  for (const end = rows + (count << 2); rows < end; rows += 4) {
    const value = load<T>(values + load<u32>(rows) * sizeof<T>());
    if (isFloat<T>() && value != value) return false;
    if (value < least) {
      least = value;
      store<u32>(out, load<u32>(rows));
    } else if (value > greatest) {
      greatest = value;
      store<u32>(out, load<u32>(rows), 4);
    }
  }
  return true;
}

export function ofIntegers(values: usize, width: i32, isSigned: bool, rows: usize, count: usize, out: usize): void {
  if (width == 1) findExtremes<u8>(values, rows, count, out);
  else if (width == 4 && isSigned) findExtremes<i32>(values, rows, count, out);
  else if (width == 4) findExtremes<u32>(values, rows, count, out);
  else if (isSigned) findExtremes<i64>(values, rows, count, out);
  else findExtremes<u64>(values, rows, count, out);
}

/** False if one of them is NaN. */
export function ofFloats(values: usize, width: i32, rows: usize, count: usize, out: usize): bool {
  return width == 4 ? findExtremes<f32>(values, rows, count, out) : findExtremes<f64>(values, rows, count, out);
}

@inline function isLess(offsets: usize, data: usize, a: u32, b: u32, isSigned: bool): bool {
  const left = data + load<u32>(offsets + (a << 2));
  const right = data + load<u32>(offsets + (b << 2));
  const leftSize = data + load<u32>(offsets + (a << 2), 4) - left;
  const rightSize = data + load<u32>(offsets + (b << 2), 4) - right;
  const shared = min(leftSize, rightSize);
  let at: usize = 0;
  while (at < shared && load<u64>(left + at) == load<u64>(right + at)) at += 8;
  at += <usize>(ctz(load<u64>(left + at) ^ load<u64>(right + at)) >> 3);
  if (at >= shared) return leftSize < rightSize;
  return isSigned && at == 0 ? load<i8>(left) < load<i8>(right) : load<u8>(left + at) < load<u8>(right + at);
}

/** With `isSigned`, the strings are big-endian integers of one size. */
export function ofStrings(offsets: usize, data: usize, isSigned: bool, rows: usize, count: usize, out: usize): void {
  let least = load<u32>(rows);
  let greatest = least;
  for (const end = rows + (count << 2); rows < end; rows += 4) {
    const row = load<u32>(rows);
    if (isLess(offsets, data, row, least, isSigned)) least = row;
    else if (isLess(offsets, data, greatest, row, isSigned)) greatest = row;
  }
  store<u32>(out, least);
  store<u32>(out, greatest, 4);
}

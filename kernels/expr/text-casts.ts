// Casts from and to text. Both stop at a row that they leave to the scalar definition, and give its number.
import { highAt, isValid, lowAt } from "../lib/operands";
import { parsed, parseDate, parseDouble, parseExact, parseTimestamp, Reading } from "../lib/parse-text";
import { printDate, printDouble, printExact, printTimestamp, UNPRINTED } from "../lib/print-text";

const enum Kind { Exact, Double, Date, Timestamp }

/** A value takes `width` bytes and is at most `most` in size. Text that is surely invalid is made null if `isTry`. */
export function parse(
  kind: i32, scale: i32, most: f64, width: i32, isTry: bool,
  offsets: usize, data: usize, validity: usize, out: usize, count: i32, row: i32,
): i32 {
  for (; row < count; row++) {
    if (!isValid(validity, row)) continue;
    let at = data + load<i32>(offsets + 4 * row), end = data + load<i32>(offsets + 4 * row, 4);
    while (at < end && load<u8>(at) <= 32) at++;
    while (at < end && load<u8>(end - 1) <= 32) end--;
    let reading: Reading;
    if (at == end) reading = Reading.Invalid;
    else if (kind == Kind.Exact) reading = parseExact(at, end, scale);
    else if (kind == Kind.Double) reading = parseDouble(at, end);
    else if (kind == Kind.Date) reading = parseDate(at, end);
    else reading = parseTimestamp(at, end, scale);
    if (reading == Reading.Invalid && isTry) {
      store<u8>(validity + (row >> 3), <i32>load<u8>(validity + (row >> 3)) & ~(1 << (row & 7)));
      continue;
    }
    if (reading != Reading.Done || (kind == Kind.Exact && abs(<f64>parsed) >= most)) break;
    // What this writes past a narrow value belongs to later rows, or to the padding.
    store<i64>(out + width * row, parsed);
    if (width == 16) store<i64>(out + width * row, parsed >> 63, 8);
  }
  return row;
}

export function print(
  kind: i32, scale: i32, bits: i32, values: usize, step: i32, validity: usize,
  offsets: usize, out: usize, count: i32, row: i32,
): i32 {
  let unit: i64 = 1;
  for (let i = 0; i < scale; i++) unit *= 10;
  for (let to = out + load<i32>(offsets + 4 * row); row < count; row++) {
    if (isValid(validity, row)) {
      const at = values + step * row, value = lowAt(at, bits);
      if (highAt(at, bits) != value >> 63) break;
      if (kind == Kind.Exact) to = printExact(to, value, scale);
      else if (kind == Kind.Double) to = printDouble(to, load<f64>(at));
      else if (kind == Kind.Date) to = printDate(to, value);
      else to = printTimestamp(to, value, unit, scale);
      if (to == UNPRINTED) break;
    }
    store<i32>(offsets + 4 * row, <i32>(to - out), 4);
  }
  return row;
}

// Making columns of the fields of CSV and JSON lines. Each function reads `count` fields that are `step` bytes apart.
// A field is a start and an end in `text`. An empty one is NULL, and an inverted start means that it has escapes.

import { copyBytes } from "./lib/copy-bytes";
import { QUOTE, unescape } from "./lib/json-text";
import { fraction, isPrinted, readLongFraction } from "./lib/long-fraction";
import { parsed } from "./lib/parse-text";
import { booleanIn, digitAt, isDay, isTime, MINUS, POINT } from "./lib/plain-cells";

const BIGINT = 0;
const DOUBLE = 1;
const WHOLE_DOUBLE = 2;
const TIMESTAMP = 3;
const DATE = 4;

/** Takes a number with no leading zero, plus or exponent, that is not a minus zero and has up to 53 bits. */
@inline function parseNumber(at: usize, end: usize, kind: i32, to: usize): bool {
  const isNegative = load<u8>(at) === MINUS;
  if (isNegative) at++;
  if (end - at > 16 || at === end || (digitAt(at) === 0 && at + 1 < end && load<u8>(at, 1) !== POINT)) return false;
  const first = at;
  let digits: i64 = 0;
  let divisor: i64 = 1;
  for (; at < end && digitAt(at) <= 9; at++) digits = 10 * digits + digitAt(at);
  if (at < end) {
    if (kind !== DOUBLE || load<u8>(at) !== POINT || at === first || ++at === end) return false;
    for (; at < end && digitAt(at) <= 9; at++, divisor *= 10) digits = 10 * digits + digitAt(at);
  }
  if (at < end || digits >> 53 || (isNegative && digits === 0)) return false;
  if (isNegative) digits = -digits;
  if (kind === BIGINT) store<i64>(to, digits);
  else store<f64>(to, <f64>digits / <f64>divisor);
  return true;
}

@inline function parseLongFraction(at: usize, end: usize, to: usize): bool {
  if (!readLongFraction(at, end) || !isPrinted) return false;
  store<f64>(to, fraction);
  return true;
}

@inline function parseDayOrTime(at: usize, end: usize, kind: i32, to: usize): bool {
  if (!(kind === DATE ? isDay(at, end) : isTime(at, end))) return false;
  store<i64>(to, parsed);
  return true;
}

@inline function parseBoolean(at: usize, end: usize, to: usize): bool {
  const value = booleanIn(at, end);
  store<u8>(to, max(value, 0));
  return value >= 0;
}

/** Writes the validity bitmap, and gives the number of NULLs. */
export function markFilled(fields: usize, step: usize, count: i32, validity: usize): i32 {
  let filled = 0;
  for (let row = 0; row < count; row += 32, validity += 4) {
    let bits = 0;
    for (let bit = 0, rest = min(32, count - row); bit < rest; bit++, fields += step)
      bits |= <i32>(load<i32>(fields) !== load<i32>(fields, 4)) << bit;
    store<i32>(validity, bits);
    filled += popcnt(bits);
  }
  return count - filled;
}

/** Parses the plainly spelt values. It writes the rows of the others to `left`, and gives their number. */
export function parseFixed(
  text: usize, fields: usize, step: usize, count: i32, kind: i32, to: usize, left: usize,
): i32 {
  const size = kind <= TIMESTAMP ? 8 : kind === DATE ? 4 : 1;
  let leftCount = 0;
  for (let row = 0; row < count; row++, fields += step, to += size) {
    const start = load<i32>(fields);
    const at = text + start;
    const end = text + load<i32>(fields, 4);
    store<i64>(to, 0);
    if (at === end) continue;
    let isParsed: bool;
    if (start < 0) isParsed = false;
    else if (kind < TIMESTAMP)
      isParsed = parseNumber(at, end, kind, to) || (kind === DOUBLE && parseLongFraction(at, end, to));
    else isParsed = kind <= DATE ? parseDayOrTime(at, end, kind, to) : parseBoolean(at, end, to);
    if (!isParsed) store<i32>(left + 4 * leftCount++, row);
  }
  return leftCount;
}

/** Gives the number of bytes written to `data`, or -1 if a value of JSON is not a string. */
export function copyStrings(
  text: usize,
  fields: usize,
  step: usize,
  count: i32,
  isJson: bool,
  offsets: usize,
  data: usize,
): i32 {
  let to = data;
  store<i32>(offsets, 0);
  for (let row = 0; row < count; row++, fields += step) {
    const start = load<i32>(fields);
    let at = text + max(start, ~start);
    let end = text + load<i32>(fields, 4);
    if (isJson && at < end) {
      if (load<u8>(at++) !== QUOTE) return -1;
      end--;
    }
    if (start >= 0) {
      copyBytes(to, at, end - at);
      to += end - at;
    } else if (isJson) to = unescape(at, end, to);
    else for (; at < end; at += load<u8>(at) === QUOTE ? 2 : 1) store<u8>(to++, load<u8>(at));
    store<i32>(offsets + 4 * row, <i32>(to - data), 4);
  }
  return <i32>(to - data);
}

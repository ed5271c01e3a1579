// Finding the values of regular JSON lines. Each `after…` function gives 0 for what is not regular.

import { afterDigits, afterMantissa, BACKSLASH, escapedBy, hexAt, isDigit, QUOTE } from "./lib/json-text";

const LF: u8 = 10;
const COMMA: u8 = 44;
const COLON: u8 = 58;
const OPEN_BRACE: u8 = 123;
const CLOSE_BRACE: u8 = 125;
const NULL: u32 = 0x6c6c756e;
const TRUE: u32 = 0x65757274;
const ALSE: u32 = 0x65736c61;

/** All ones once `afterString` has met an escape. */
let inversion = 0;

@inline function afterSpaces(at: usize): usize {
  for (let byte = load<u8>(at); byte <= 32 && (byte === 32 || byte === 9 || byte === 13); ) byte = load<u8>(++at);
  return at;
}

@inline function afterString(at: usize): usize {
  at++;
  while (true) {
    const bytes = v128.load(at);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
    const bits = i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(32))));
    if (bits === 0) {
      at += 16;
      continue;
    }
    at += ctz(bits);
    if (load<u8>(at) === QUOTE) return at + 1;
    if (load<u8>(at) !== BACKSLASH) return 0;
    if (load<u8>(at, 1) === 117 ? hexAt(at + 2) < 0 : escapedBy(load<u8>(at, 1)) === 0) return 0;
    inversion = -1;
    at += 2;
  }
}

/** An exponent of three digits is not regular: how the general parser reads it depends on the rest of the line. */
@inline function afterNumber(at: usize): usize {
  at = afterMantissa(at);
  if (at === 0 || (load<u8>(at) | 32) !== 101) return at;
  at += load<u8>(at, 1) === 43 || load<u8>(at, 1) === 45 ? 2 : 1;
  const end = afterDigits(at);
  return end > at && end - at < 3 ? end : 0;
}

/** It only matches brackets. Whoever parses the object or the array finds any other fault. */
function afterNested(at: usize): usize {
  let depth = 0;
  do {
    const byte = load<u8>(at);
    if (byte === LF) return 0;
    depth += <i32>((byte | 32) === OPEN_BRACE) - <i32>((byte | 32) === CLOSE_BRACE);
    at = byte === QUOTE ? afterString(at) : isDigit(at) ? afterNumber(at) : at + 1;
  } while (at !== 0 && depth > 0);
  inversion = 0;
  return at;
}

@inline function afterValue(at: usize): usize {
  const byte = load<u8>(at);
  if (byte === QUOTE) return afterString(at);
  if (byte <= 57) return afterNumber(at);
  if (load<u32>(at) === NULL || load<u32>(at) === TRUE) return at + 4;
  if (byte === 102 && load<u32>(at, 1) === ALSE) return at + 5;
  return (byte | 32) === OPEN_BRACE ? afterNested(at) : 0;
}

/** `bounds` holds the addresses at which a key starts and ends, with its quotes. */
@inline function afterKey(at: usize, bounds: usize): usize {
  const end = load<usize>(bounds, 4);
  let key = load<usize>(bounds);
  while (true) {
    const same = <usize>ctz(~i8x16.bitmask(i8x16.eq(v128.load(at), v128.load(key))));
    if (same >= end - key) return at + end - key;
    if (same < 16) return 0;
    key += 16;
    at += 16;
  }
}

/**
 * Writes the start and the end of each of `width` keys' values, for each line of a text that ends in a line feed. A
 * null or absent value is empty, a string has its quotes, and the start of one with an escape is inverted. It gives the
 * number of rows. It gives -1 if there are over `maxRows`, or if a line is not one object of distinct, known keys.
 */
export function splitJsonLines(text: usize, length: i32, keys: usize, width: i32, fields: usize, maxRows: i32): i32 {
  let rows = 0;
  for (let at = text; at < text + length; at++, rows++, fields += 8 * width) {
    at = afterSpaces(at);
    if (rows === maxRows || load<u8>(at) !== OPEN_BRACE) return -1;
    for (let i = 0; i < width; i++) store<i64>(fields + 8 * i, 0);
    at = afterSpaces(at + 1);
    // Most lines have their keys in one order, so the search starts after the key before.
    for (let column = -1, hasMore = load<u8>(at) !== CLOSE_BRACE; hasMore; ) {
      let colon: usize = 0;
      for (let tries = 0; colon === 0; tries++) {
        if (tries === width) return -1;
        if (++column === width) column = 0;
        colon = afterKey(at, keys + 4 * column);
      }
      colon = afterSpaces(colon);
      const field = fields + 8 * column;
      if (load<u8>(colon) !== COLON || load<i32>(field) !== 0) return -1;
      const start = afterSpaces(colon + 1);
      inversion = 0;
      const end = afterValue(start);
      if (end === 0) return -1;
      store<i32>(field, <i32>(start - text) ^ inversion);
      store<i32>(field, <i32>((load<u32>(start) === NULL ? start : end) - text), 4);
      at = afterSpaces(end);
      hasMore = load<u8>(at) === COMMA;
      if (hasMore) at = afterSpaces(at + 1);
    }
    if (load<u8>(at) !== CLOSE_BRACE) return -1;
    at = afterSpaces(at + 1);
    if (load<u8>(at) !== LF) return -1;
  }
  return rows;
}

// Functions on UTF-8 strings. Their operands come in a table, each as four words: the address of its offsets or
// integers, the step from row to row, the address that its offsets count from, and its validity.
// A function that makes strings gives their total size. It has written them only if they fit in the room it was given.
import { copyBytes } from "../lib/copy-bytes";
import { afterCharacter, isValid, startsCharacter } from "../lib/operands";
import { append, reserve, startOutput, written } from "../lib/output";
import { afterCharacters, countCharacters, find, NOT_FOUND } from "../lib/text";

const OPERAND_BYTES: usize = 16;

@inline function slotOf(table: usize, operand: i32, row: i32): usize {
  const entry = table + OPERAND_BYTES * operand;
  return load<u32>(entry) + load<u32>(entry, 4) * row;
}

@inline function integerOf(table: usize, operand: i32, row: i32): i32 {
  return load<i32>(slotOf(table, operand, row));
}

@inline function startOf(table: usize, operand: i32, row: i32): usize {
  return load<u32>(table + OPERAND_BYTES * operand, 8) + integerOf(table, operand, row);
}

@inline function endOf(table: usize, operand: i32, row: i32): usize {
  return load<u32>(table + OPERAND_BYTES * operand, 8) + load<i32>(slotOf(table, operand, row), 4);
}

@inline function appendTimes(start: usize, end: usize, times: i32): void {
  const size = end - start;
  let to = reserve(<u64>size * <u64>max(times, 0));
  if (!to || !size) return;
  if (size > 1) for (; times > 0; times--, to += size) copyBytes(to, start, size);
  else for (let done = 0; done < times; done += 16) v128.store(to + done, v128.load8_splat(start));
}

// Each of these appends the result for one row, whose first operand lies from `at` to `end`.

function concatRow(at: usize, end: usize, table: usize, row: i32, operands: i32): void {
  append(at, end);
  for (let i = 1; i < operands; i++) append(startOf(table, i, row), endOf(table, i, row));
}

function joinRow(separator: usize, end: usize, table: usize, row: i32, operands: i32): void {
  for (let i = 1, joined = 0; i < operands; i++) {
    if (!isValid(load<u32>(table + OPERAND_BYTES * i, 12), row)) continue;
    if (joined++) append(separator, end);
    append(startOf(table, i, row), endOf(table, i, row));
  }
}

function replaceRow(at: usize, end: usize, table: usize, row: i32): void {
  const part = startOf(table, 1, row), size = endOf(table, 1, row) - part;
  const replacement = startOf(table, 2, row), replacementEnd = endOf(table, 2, row);
  while (size) {
    const found = find(at, end, part, size);
    if (found == NOT_FOUND) break;
    append(at, found);
    append(replacement, replacementEnd);
    at = found + size;
  }
  append(at, end);
}

function findDelimiter(at: usize, end: usize, delimiter: usize, size: usize): usize {
  return size ? find(at, end, delimiter, size) : NOT_FOUND;
}

function fieldRow(at: usize, end: usize, table: usize, row: i32): void {
  const delimiter = startOf(table, 1, row), size = endOf(table, 1, row) - delimiter;
  let field = integerOf(table, 2, row);
  if (field < 0) {
    field += 2;
    for (let next = at; (next = findDelimiter(next, end, delimiter, size)) != NOT_FOUND; next += size) field++;
  }
  for (; field > 0; field--) {
    const found = findDelimiter(at, end, delimiter, size);
    if (field == 1) append(at, found == NOT_FOUND ? end : found);
    if (found == NOT_FOUND) return;
    at = found + size;
  }
}

const LEFT = 1;
const RIGHT = 2;

@inline function isAmong(at: usize, end: usize, set: usize, setEnd: usize): bool {
  return setEnd - set == 1 ? load<u8>(at) == load<u8>(set) : findDelimiter(set, setEnd, at, end - at) != NOT_FOUND;
}

@inline function beforeCharacter(start: usize, at: usize): usize {
  do at--;
  while (at > start && !startsCharacter(at));
  return at;
}

function trimRow(at: usize, end: usize, table: usize, row: i32, sides: i32): void {
  const set = startOf(table, 1, row), setEnd = endOf(table, 1, row);
  while (sides & LEFT && at < end && isAmong(at, afterCharacter(at, end), set, setEnd)) at = afterCharacter(at, end);
  while (sides & RIGHT && at < end && isAmong(beforeCharacter(at, end), end, set, setEnd))
    end = beforeCharacter(at, end);
  append(at, end);
}

function padRow(at: usize, end: usize, table: usize, row: i32, side: i32): void {
  const length = max(integerOf(table, 1, row), 0), cut = afterCharacters(at, end, length);
  const missing = length - countCharacters(at, cut);
  const fill = startOf(table, 2, row), fillEnd = endOf(table, 2, row), width = countCharacters(fill, fillEnd);
  if (missing <= 0 || width == 0) return append(at, cut);
  if (side == RIGHT) append(at, end);
  appendTimes(fill, fillEnd, missing / width);
  append(fill, afterCharacters(fill, fillEnd, missing % width));
  if (side == LEFT) append(at, end);
}

function sideRow(at: usize, end: usize, table: usize, row: i32, side: i32): void {
  const length = max(integerOf(table, 1, row), 0);
  if (side == LEFT) return append(at, afterCharacters(at, end, length));
  let from = end;
  for (let count = length; count > 0 && from > at; count--) from = beforeCharacter(at, from);
  append(from, end);
}

function repeatRow(at: usize, end: usize, table: usize, row: i32): void {
  appendTimes(at, end, integerOf(table, 1, row));
}

function reverseRow(at: usize, end: usize): void {
  let to = reserve(end - at);
  while (to && at < end) {
    if (end - at >= 8 && !(load<u64>(end - 8) & 0x8080808080808080)) {
      store<u64>(to, bswap(load<u64>((end -= 8))));
      to += 8;
      continue;
    }
    const last = beforeCharacter(at, end);
    for (let from = last; from < end; from++) store<u8>(to++, load<u8>(from));
    end = last;
  }
}

const enum Writer { Concat, Join, Replace, Field, Trim, Pad, Side, Repeat, Reverse }

export function write(
  writer: i32, table: usize, option: i32, validity: usize, count: i32, offsets: usize, out: usize, size: i32,
): f64 {
  startOutput(out, size);
  store<i32>(offsets, 0);
  // No vector holds 2^32 bytes, and the sum must not wrap.
  for (let row = 0; row < count && written >> 32 == 0; row++) {
    if (isValid(validity, row)) {
      const at = startOf(table, 0, row), end = endOf(table, 0, row);
      switch (writer) {
        case Writer.Concat: concatRow(at, end, table, row, option); break;
        case Writer.Join: joinRow(at, end, table, row, option); break;
        case Writer.Replace: replaceRow(at, end, table, row); break;
        case Writer.Field: fieldRow(at, end, table, row); break;
        case Writer.Trim: trimRow(at, end, table, row, option); break;
        case Writer.Pad: padRow(at, end, table, row, option); break;
        case Writer.Side: sideRow(at, end, table, row, option); break;
        case Writer.Repeat: repeatRow(at, end, table, row); break;
        case Writer.Reverse: reverseRow(at, end); break;
      }
    }
    store<i32>(offsets + 4 * row, <i32>written, 4);
  }
  return <f64>written;
}

export function lengths(table: usize, count: i32, out: usize): void {
  for (let row = 0; row < count; row++)
    store<i32>(out + 4 * row, countCharacters(startOf(table, 0, row), endOf(table, 0, row)));
}

/** Where the second operand first occurs in the first, in characters from 1. It is 0 if it does not. */
export function positions(table: usize, count: i32, out: usize): void {
  for (let row = 0; row < count; row++) {
    const start = startOf(table, 0, row), part = startOf(table, 1, row), size = endOf(table, 1, row) - part;
    const found = size ? find(start, endOf(table, 0, row), part, size) : start;
    store<i32>(out + 4 * row, found == NOT_FOUND ? 0 : countCharacters(start, found) + 1);
  }
}

export function longest(offsets: usize, count: i32): i32 {
  let most = 0;
  for (const end = offsets + 4 * count; offsets < end; offsets += 4)
    most = max(most, load<i32>(offsets, 4) - load<i32>(offsets));
  return most;
}

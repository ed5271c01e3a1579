// What the plainest cells of a text file are made of.

import { parseDate, parseTimestamp, Reading } from "./parse-text";

export const MINUS: u8 = 45;
export const POINT: u8 = 46;

@inline export function digitAt(at: usize): u32 {
  return <u32>load<u8>(at) - 48;
}

/** Whether a cell is a day as `2024-02-29`. It leaves the days since 1970 in `parsed`. */
@inline export function isDay(at: usize, end: usize): bool {
  return end - at === 10 && parseDate(at, end) === Reading.Done;
}

@inline export function endsInZ(end: usize): bool {
  return load<u8>(end - 1) === 90;
}

/** Whether a cell is as `2024-02-29 10:00:00`, with up to six decimals and a `Z`. It sets `parsed`. */
@inline export function isTime(at: usize, end: usize): bool {
  const size = end - at - <usize>endsInZ(end);
  return (size === 19 || size - 21 <= 5) && parseTimestamp(at, end, 6) === Reading.Done;
}

/** 1 for `true` and 0 for `false`, in any case, and otherwise -1. */
@inline export function booleanIn(at: usize, end: usize): i32 {
  const start = load<u32>(at) | 0x20202020;
  if (end - at === 4 && start === 0x65757274) return 1;
  return end - at === 5 && start === 0x736c6166 && (load<u8>(at, 4) | 32) === 101 ? 0 : -1;
}

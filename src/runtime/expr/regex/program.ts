/** What the matchers on UTF-8 bytes know of the programs that RE2JS compiles. */
import type { Instruction } from "../../../functions/regex/regex.ts";

export const ALT = 1;
export const ALT_MATCH = 2;
export const CAPTURE = 3;
export const ASSERT = 4;
export const FAIL = 5;
export const MATCH = 6;
/** This and all greater operations take a character. */
export const CHARACTER = 8;
const ANY = 10;
const ANY_BUT_NEWLINE = 11;

/** Stands for the character before the start of a text, or after its end. */
export const EDGE = -1;
export const NEWLINE = 10;

export const takes = (instruction: Instruction, point: number): boolean =>
  instruction.op === ANY || (instruction.op === ANY_BUT_NEWLINE ? point !== NEWLINE : instruction.matchRune(point));

export const isWordCharacter = (point: number): boolean =>
  ((point | 32) >= 97 && (point | 32) <= 122) || (point >= 48 && point <= 57) || point === 95;

/** The assertions that hold between two characters. From the lowest bit they are ^, $, \A, \z, \b and \B. */
export const assertionsBetween = (before: number, after: number): number =>
  (before === EDGE ? 5 : before === NEWLINE ? 1 : 0) |
  (after === EDGE ? 10 : after === NEWLINE ? 2 : 0) |
  (isWordCharacter(before) !== isWordCharacter(after) ? 16 : 32);

export const widthOf = (lead: number): number => (lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4);

export function pointAt(data: Uint8Array, at: number): number {
  const width = widthOf(data[at]);
  let point = width === 1 ? data[at] : data[at] & (0x7f >> width);
  for (let i = 1; i < width; i++) point = (point << 6) | (data[at + i] & 0x3f);
  return point;
}

/** The instructions that match or take a character, and are reached from `starts` without taking one. */
export function reachable(code: readonly Instruction[], starts: readonly number[], assertions: number): Instruction[] {
  const seen = new Set(starts);
  const found: Instruction[] = [];
  for (const at of seen) {
    const { op, out, arg } = code[at];
    if (op === MATCH || op >= CHARACTER) found.push(code[at]);
    else if (op !== FAIL && (op !== ASSERT || (arg & ~assertions) === 0)) seen.add(out);
    if (op === ALT || op === ALT_MATCH) seen.add(arg);
  }
  return found;
}

/** Work on strings by code point. Nothing here makes an object for each character of a long string. */
import { CHARACTER_BYTES, checkRowBytes, MAX_ROW_BYTES } from "./heap.ts";

const SURROGATE = /[\ud800-\udfff]/;

/** A longer string is processed in chunks, to avoid an array as long as the string. */
const SHORT = 2 ** 16;

export const checkLength = (length: number): void => checkRowBytes(CHARACTER_BYTES * length);

/** The UTF-16 units of the code point that starts at `at`. */
export const widthAt = (text: string, at: number): number => ((text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1);

export function lengthOf(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; at += widthAt(text, at)) count++;
  return count;
}

/** The offset that lies `count` code points after `from`, or the end. */
function advance(text: string, from: number, count: number): number {
  let at = from;
  for (let i = 0; i < count && at < text.length; i++) at += widthAt(text, at);
  return at;
}

export function slice(text: string, start: number, end: number): string {
  const first = Math.max(0, start);
  if (!SURROGATE.test(text)) return text.slice(first, Math.max(0, end));
  const from = advance(text, 0, first);
  return text.slice(from, advance(text, from, end - first));
}

export function trim(text: string, characters: string, sides: "both" | "left" | "right"): string {
  const unwanted = new Set<number | undefined>();
  for (let at = 0; at < characters.length; at += widthAt(characters, at)) unwanted.add(characters.codePointAt(at));
  let start = 0;
  let end = text.length;
  while (sides !== "right" && start < end && unwanted.has(text.codePointAt(start))) start += widthAt(text, start);
  while (sides !== "left" && end > start) {
    const last = end - widthAt(text, end - 2);
    if (!unwanted.has(text.codePointAt(last))) break;
    end = last;
  }
  return text.slice(start, end);
}

/** Splits a string into chunks, never inside a code point. */
function* splitIntoChunks(text: string): Generator<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + SHORT + widthAt(text, start + SHORT - 1) - 1;
    yield text.slice(start, end);
  }
}

export function reverse(text: string): string {
  const reversed = (part: string): string => Array.from(part).reverse().join("");
  if (text.length <= SHORT) return reversed(text);
  return Array.from(splitIntoChunks(text), reversed).reverse().join("");
}

/** The upper case of ΐ is three characters, and none is more. */
export const MAX_CASE_GROWTH = 3;

function changeCase(text: string, change: (text: string) => string): string {
  if (MAX_CASE_GROWTH * CHARACTER_BYTES * text.length > MAX_ROW_BYTES) {
    let length = 0;
    for (const part of splitIntoChunks(text)) {
      length += change(part).length;
      checkLength(length);
    }
  }
  return change(text);
}

export const upper = (text: string): string => changeCase(text, (part) => part.toUpperCase());

export const lower = (text: string): string => changeCase(text, (part) => part.toLowerCase());

/** Matches do not overlap, and `part` is not empty. */
function countMatches(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, at + part.length)) count++;
  return count;
}

export function replace(text: string, part: string, replacement: string): string {
  if (part === "") return text;
  if (text.length * (replacement.length + 1) <= SHORT) return text.split(part).join(replacement);
  checkLength(text.length + countMatches(text, part) * (replacement.length - part.length));
  const done: string[] = [];
  let between: string[] = [];
  let start = 0;
  for (let at = text.indexOf(part); at !== -1; at = text.indexOf(part, start)) {
    between.push(text.slice(start, at));
    start = at + part.length;
    if (between.length < SHORT) continue;
    done.push(between.join(replacement));
    between = [];
  }
  return done.concat(between, text.slice(start)).join(replacement);
}

/** One of the fields between delimiters, counted from 0, or from -1 at the end. Empty if there is no such field. */
export function fieldAt(text: string, delimiter: string, index: number): string {
  if (delimiter === "") return index === 0 || index === -1 ? text : "";
  const wanted = index < 0 ? countMatches(text, delimiter) + 1 + index : index;
  if (wanted < 0) return "";
  let start = 0;
  for (let i = 0; i < wanted; i++) {
    const at = text.indexOf(delimiter, start);
    if (at === -1) return "";
    start = at + delimiter.length;
  }
  const end = text.indexOf(delimiter, start);
  return text.slice(start, end === -1 ? text.length : end);
}

export function join(parts: readonly string[], separator: string): string {
  checkLength(parts.reduce((sum, part) => sum + separator.length + part.length, -separator.length));
  return parts.join(separator);
}

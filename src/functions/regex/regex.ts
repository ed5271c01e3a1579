/** Regular expressions with Java's meaning, matched by RE2JS in time linear in the text. */

import type { RE2JS } from "re2js";
import { loadRegexEngine } from "#platform";
import { messageOf, RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { widthAt } from "../text.ts";
import { invalidPattern, type Translation, translatePattern } from "./java-syntax.ts";

let engine: typeof RE2JS | undefined;

const MAX_PATTERN_LENGTH = 100_000;

/** The time limit for one text. Each search is linear, but `a*b|a` rescans a run of `a` for every match. */
const MAX_SECONDS_PER_TEXT = 10;

export interface Match {
  readonly start: number;
  readonly end: number;
  /** The text of a group, which is empty if the group took no part. It holds until the next match is found. */
  group(index: number): string;
}

export interface Instruction {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  matchRune(point: number): boolean;
}

/** A pattern as RE2JS compiles it. */
export interface Program {
  readonly inst: readonly Instruction[];
  readonly start: number;
  /** Twice the number of groups. */
  readonly numCap: number;
}

/** Whether and where a text has `\r`. Only a text that has one pays for lookbehind. */
type CarriageReturns = "none" | "some" | "final-crlf";

interface Compiled extends Translation {
  readonly program: RE2JS;
}

function compiled(pattern: string, returns: CarriageReturns): Compiled {
  const translation = translatePattern(pattern, returns === "final-crlf", returns !== "none");
  engine ??= loadRegexEngine();
  try {
    return { ...translation, program: engine.compile(translation.source, returns === "none" ? 0 : engine.LOOKBEHINDS) };
  } catch (error) {
    // The engine's message goes on to quote the translation, which the user never wrote.
    throw invalidPattern(pattern, messageOf(error).replace(/^error parsing regexp: |: `.*$/gs, ""));
  }
}

export class Regex {
  readonly pattern: string;
  readonly #plain: Compiled;
  readonly #variants: { [Returns in CarriageReturns]?: Compiled } = {};
  readonly #mayHaveEndAnchor: boolean;

  constructor(pattern: string) {
    if (pattern.length > MAX_PATTERN_LENGTH)
      throw new RowlessError("limit", "a pattern is over the limit of 100,000 characters");
    this.pattern = pattern;
    this.#plain = compiled(pattern, "none");
    this.#mayHaveEndAnchor = /\$|\\Z/.test(pattern);
  }

  #compiledFor(text: string): Compiled {
    if (!this.#mayHaveEndAnchor || !text.includes("\r")) return this.#plain;
    const returns = text.endsWith("\r\n") ? "final-crlf" : "some";
    this.#variants[returns] ??= compiled(this.pattern, returns);
    return this.#variants[returns];
  }

  /** For a text with no carriage return, as is `program`. */
  get translation(): Translation {
    return this.#plain;
  }

  get program(): Program {
    return (this.#plain.program.re2() as unknown as { prog: Program }).prog;
  }

  get groupCount(): number {
    return this.#plain.groups.length - 1;
  }

  groupCalled(name: string): number | undefined {
    return this.#plain.names.get(name);
  }

  test(text: string): boolean {
    return this.#compiledFor(text).program.test(text);
  }

  /** The matches from left to right, none overlapping another. */
  *matches(text: string): Generator<Match> {
    const { groups, endAnchors, program } = this.#compiledFor(text);
    const matcher = program.matcher(text);
    const deadline = performance.now() + 1000 * MAX_SECONDS_PER_TEXT;
    for (let from = 0; from <= text.length && matcher.find(from); ) {
      const start = matcher.start();
      let end = matcher.end();
      for (const anchor of endAnchors) if (matcher.start(anchor) >= 0) end = Math.min(end, matcher.start(anchor));
      const group = (index: number): string => {
        const first = matcher.start(groups[index]);
        return first < 0 ? "" : text.slice(first, Math.min(end, matcher.end(groups[index])));
      };
      yield { start, end, group };
      from = end > start ? end : end + widthAt(text, end);
      if (performance.now() > deadline) {
        const message = `the pattern '${clip(this.pattern, 40)}' is over the limit of ${MAX_SECONDS_PER_TEXT} seconds for one value`;
        throw new RowlessError("limit", message);
      }
    }
  }
}

const MAX_CACHED = 64;

const cache = new Map<string, Regex>();

/** The optimizer asks again and again whether a pattern is valid, and a column of patterns tends to repeat a few. */
export function regexOf(pattern: string): Regex {
  const known = cache.get(pattern);
  if (known) return known;
  const regex = new Regex(pattern);
  if (cache.size === MAX_CACHED) cache.clear();
  cache.set(pattern, regex);
  return regex;
}

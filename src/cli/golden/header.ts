/** The leading comments of a golden input: its options and its assertions. */
import { split } from "shlex";
import { messageOf, RowlessError } from "../../common/errors.ts";
import type { Source } from "../../common/source.ts";
import { type Flags, parseFlags } from "../options/flags.ts";
import { namesIn } from "../options/settings.ts";

/** Each assertion has `at`, the offset of its text. */
export interface Header {
  readonly flags: Flags;
  readonly fires: readonly { readonly rule: string; readonly at: number }[];
  readonly declines: readonly { readonly rule: string; readonly code: string; readonly at: number }[];
  readonly fails: { readonly code: string; readonly at: number } | undefined;
  /** The offset just past the leading comments. */
  readonly end: number;
}

/** Near misses are matched too: an assertion that is taken for a plain comment can never fail. */
const DIRECTIVE = /^([ \t]*--[ \t]*)(options?|fire[sd]?|decline[sd]?|fails?)([ \t]*:[ \t]*)(.*)/gim;

const KEYS = ["options", "fires", "declines", "fails"];

function endOfComments(text: string): number {
  const comment = /\s*--.*(?:\r?\n)?/y;
  let end = 0;
  while (comment.test(text)) end = comment.lastIndex;
  return end;
}

const badHeader = (message: string, at: number, hint?: string): RowlessError =>
  new RowlessError("usage", message, { at, hint });

function splitShellWords(options: string, at: number): string[] {
  try {
    return split(options);
  } catch (error) {
    throw badHeader(`cannot split the options: ${messageOf(error)}`, at);
  }
}

export function parseHeader(source: Source): Header {
  const end = endOfComments(source.text);
  const fires: Header["fires"][number][] = [];
  const declines: Header["declines"][number][] = [];
  const words: string[][] = [];
  let flagsAt: number | undefined;
  let fails: Header["fails"];
  try {
    for (const { 1: dashes, 2: typed, 3: colon, 4: value, index } of source.text.matchAll(DIRECTIVE)) {
      const key = typed.toLowerCase();
      const keyAt = index + dashes.length;
      const names = namesIn([value]);
      const at = keyAt + typed.length + colon.length;
      if (index >= end) throw badHeader(`-- ${typed}: must be among the leading comments`, keyAt);
      switch (key) {
        case "options":
          flagsAt ??= at;
          words.push(splitShellWords(value, at));
          break;
        case "fires":
          if (names.length === 0) throw badHeader("-- fires: takes the names of rules", at);
          for (const rule of names) fires.push({ rule, at: at + value.indexOf(rule) });
          break;
        case "declines":
          if (names.length !== 2) throw badHeader("-- declines: takes a rule and a code", at);
          declines.push({ rule: names[0], code: names[1], at });
          break;
        case "fails":
          if (names.length !== 1 || fails) throw badHeader("a test fails with one error code", at);
          fails = { code: names[0], at };
          break;
        default: {
          const meant = KEYS.find((known) => known.startsWith(key.slice(0, 2)));
          throw badHeader(`unknown test comment ${typed}`, keyAt, `did you mean ${meant}?`);
        }
      }
    }
    if (fails && fires.length + declines.length > 0)
      throw badHeader("an input that fails has no rules that fire or decline", fails.at);
    return { flags: parseFlags(words.flat()), fires, declines, fails, end };
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source, flagsAt) : error;
  }
}

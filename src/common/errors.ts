import { closest, distance } from "fastest-levenshtein";
import { clip, excerptAt, type Location, locationAt, printable, type Source } from "./source.ts";

/** Stable codes: a program may switch on them. `docs/errors.md` says what each means. */
export type ErrorCode =
  | "usage"
  | "io"
  | "encoding"
  | "syntax"
  | "unsupported"
  | "forbidden"
  | "limit"
  | "unknown-table"
  | "unknown-column"
  | "unknown-function"
  | "unknown-mask"
  | "unknown-index"
  | "unknown-rule"
  | "ambiguous-name"
  | "duplicate-name"
  | "type"
  | "grouping"
  | "parameter"
  | "bad-table"
  | "bad-mask"
  | "bad-plan"
  | "bad-rule"
  | "no-fixed-point"
  | "overflow"
  | "division-by-zero"
  | "bad-cast"
  | "bad-argument"
  | "too-many-rows"
  | "function"
  | "constraint"
  | "conflict"
  | "engine"
  | "aborted"
  | "internal";

export interface ErrorDetails {
  /** The offset of the fault in the text being read. `locate` turns it into a line and a column. */
  readonly at?: number;
  /** What to try instead. */
  readonly hint?: string;
  readonly cause?: unknown;
}

/** The class of every error that rowless reports. */
export class RowlessError extends Error {
  override readonly name = "RowlessError";
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  /** Where in the user's text the fault is. */
  location: Location | undefined;
  /** The line at `location`, with a caret under it. */
  excerpt: string | undefined;
  readonly #at: number | undefined;

  constructor(code: ErrorCode, message: string, { at, hint, cause }: ErrorDetails = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.hint = hint;
    this.#at = at;
  }

  /**
   * Places the error in `source`, at its own offset or else at `fallback`. An error that has a place keeps it.
   * @internal
   */
  locate(source: Source, fallback?: number): this {
    const at = this.#at ?? fallback;
    if (this.location === undefined && at !== undefined) {
      this.location = locationAt(source, at);
      this.excerpt = excerptAt(source, at);
    }
    return this;
  }
}

export function stopIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new RowlessError("aborted", "the call was aborted", { cause: signal.reason });
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Any error other than a `RowlessError` is a bug in rowless. */
export const asRowlessError = (error: unknown): RowlessError =>
  error instanceof RowlessError
    ? error
    : new RowlessError("internal", `internal error: ${printable(clip(messageOf(error), 200))}`, { cause: error });

/** A caller's value, in a few words for a message. */
export function describe(value: unknown): string {
  if (typeof value === "string") return `"${printable(clip(value, 40))}"`;
  if (typeof value === "function") return "a function";
  if (typeof value !== "object" || value === null) return printable(clip(String(value), 40));
  if (Array.isArray(value)) return value.length === 0 ? "an empty array" : "this array";
  const name: unknown = Object.getPrototypeOf(value)?.constructor?.name;
  return name && name !== "Object" ? `an instance of ${printable(String(name))}` : "an object";
}

const MAX_SUGGESTION_LENGTH = 200;

/** A hint that names the candidate nearest to a misspelt name, if one is near. */
export function didYouMean(name: string, candidates: Iterable<string>): string | undefined {
  const spellings = new Map(Array.from(candidates, (candidate) => [candidate.toLowerCase(), candidate]));
  if (spellings.size === 0 || name.length > MAX_SUGGESTION_LENGTH) return undefined;
  const typed = name.toLowerCase();
  const nearest = closest(typed, [...spellings.keys()]);
  const tolerance = Math.min(typed.length - 1, Math.max(2, Math.floor(typed.length / 3)));
  return distance(typed, nearest) <= tolerance ? `did you mean ${spellings.get(nearest)}?` : undefined;
}

/** The error for an action that a call's masks, restrictions, policies or sandbox forbid. */
export const forbidden = (message: string, details?: ErrorDetails): RowlessError =>
  new RowlessError("forbidden", message, details);

/** Splits a section into the lines of a tree. Spark does not quote literals, so one such line can span several. */
import { RowlessError } from "../../common/errors.ts";
import { checkLimit } from "../../common/limits.ts";
import { countLineBreaks, lineEnd, search } from "../text.ts";

/** From the start of a plan's first line to the next header. Text that follows the tree is part of it. */
export interface Section {
  readonly start: number;
  readonly end: number;
}

export interface TreeLine {
  /** The indentation, rails and connector. */
  readonly prefix: string;
  /** All the rest, as written, up to the line feed before the next tree line. */
  readonly body: string;
  /** The offset of `body` in the source. */
  readonly at: number;
  readonly line: number;
}

/** This pattern accepts more than Spark prints, so that a line whose spaces were mangled is refused and not taken for a literal. */
export const CONNECTOR = /\n[ \t\u00A0:]*[+:]-[ \u00A0]/g;
const INDENT = /[ \t]*/y;
export const BLANK_LINE = /\n[ \t\r]*(?:\n|$)/g;
const MARKER = /^== (Final|Current|Initial) Plan ==/;
const TRUNCATED = /\.\.\. [\d,]+ more characters|^Truncated plan of [\d,]+ characters/;

/** Which of an adaptive plan's trees the line introduces, if any. */
export const markerOn = (line: TreeLine | undefined): string | undefined => line && MARKER.exec(line.body)?.[1];

export function unclosedBrackets(text: string): number {
  let open = 0;
  for (let i = 0; i < text.length; i++) {
    const character = text[i];
    if (character === "(" || character === "[") open++;
    else if (character === ")" || character === "]") open--;
  }
  return open;
}

/** What follows the last operator is other text, unless a line break came in the middle of its brackets. */
function endOfLast(text: string, from: number): number {
  const end = lineEnd(text, from);
  if (unclosedBrackets(text.slice(from, end)) <= 0) return end;
  return search(BLANK_LINE, text, end)?.index ?? text.length;
}

export const ambiguous = (cause: string, at: number): RowlessError =>
  new RowlessError("bad-plan", `the plan is ambiguous: ${cause}`, {
    at,
    hint: "a literal or a name with line breaks in it can look like lines of the tree",
  });

/**
 * Forged lines can fit the tree, as a subquery that is not there. The literal that holds them then leaves its operator's
 * brackets open, and a later line closes them. Scan metadata that is cut short with `...` leaves them open for good.
 */
function refuseForgedLines(lines: readonly TreeLine[]): void {
  let opener: TreeLine | undefined;
  for (const line of lines) {
    const open = unclosedBrackets(line.body);
    if (open < 0 && opener) throw ambiguous(`this line closes a bracket that line ${opener.line} opens`, line.at);
    if (open > 0 && !line.body.includes("...")) opener = line;
  }
}

/** Comet puts a space before an operator that has a reason. On a root, only the line below tells it from indentation. */
function restoreReasonSpaces(lines: TreeLine[]): void {
  for (const [i, { prefix, body, at, line }] of lines.entries()) {
    if (i > 0 && !markerOn(lines[i - 1])) continue;
    const below = lines[i + 1]?.prefix.length ?? prefix.length;
    if (!prefix.endsWith(" ") || !body.includes(" [COMET: ") || (below - prefix.length) % 3 === 0) continue;
    lines[i] = { prefix: prefix.slice(0, -1), body: ` ${body}`, at: at - 1, line };
  }
}

export function splitTreeLines(source: string, { start, end }: Section, firstLine: number): TreeLine[] {
  const text = source.slice(start, end);
  const lines: TreeLine[] = [];
  const indentAt = (at: number): string => search(INDENT, text, at)?.[0] ?? "";
  let line = firstLine;
  let prefix: string | undefined = indentAt(0);

  for (let from = prefix.length; prefix !== undefined; ) {
    // The root under a marker is the one line besides the first that has no connector.
    const isMarker = MARKER.test(text.slice(from, from + 20)) && lineEnd(text, from) < text.length;
    const next = isMarker ? null : search(CONNECTOR, text, from);
    const to = isMarker ? lineEnd(text, from) : (next?.index ?? endOfLast(text, from));
    lines.push({ prefix, body: text.slice(from, to), at: start + from, line });
    checkLimit("operators", lines.length, start + from);
    line += countLineBreaks(text, from, to) + 1;
    prefix = isMarker ? indentAt(to + 1) : next?.[0].slice(1);
    from = to + 1 + (prefix?.length ?? 0);
  }

  const last = lines[lines.length - 1];
  const cut = last.body.search(TRUNCATED);
  if (cut !== -1) {
    throw new RowlessError("bad-plan", "the plan is cut off: Spark left out its end", {
      at: last.at + cut,
      hint: "raise spark.sql.maxPlanStringLength",
    });
  }
  refuseForgedLines(lines);
  restoreReasonSpaces(lines);
  return lines;
}

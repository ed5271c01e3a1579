/** Escapes users' text for Markdown. */
import { printable } from "../common/source.ts";
import { shown } from "./screen.ts";

/** A code span, in which nothing is markup, a link or a mention. It can stand in a table's cell. */
export function wholeCodeSpan(text: string): string {
  const safe = printable(text).replaceAll("|", "\\|");
  const longest = (safe.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 ? `${fence} ${safe} ${fence}` : `${fence}${safe}${fence}`;
}

/** As `wholeCodeSpan`, with a long text clipped. */
export const codeSpan = (text: string): string => wholeCodeSpan(shown(text));

export const markdownTable = (headings: readonly string[], rows: readonly (readonly string[])[]): string =>
  [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");

/** Escapes users' text for Markdown. */
import { shown } from "./screen.ts";

/** A code span, in which nothing is markup, a link or a mention. It can stand in a table's cell. */
export function codeSpan(text: string): string {
  const safe = shown(text).replaceAll("|", "\\|");
  const longest = (safe.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 ? `${fence} ${safe} ${fence}` : `${fence}${safe}${fence}`;
}

export const markdownTable = (headings: readonly string[], rows: readonly (readonly string[])[]): string =>
  [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");

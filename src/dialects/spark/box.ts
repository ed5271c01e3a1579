/** `.show()` puts a whole plan in one cell, with `\n` spelt out for each line break. */
import { RowlessError } from "../../common/errors.ts";
import { applyEdits, type Edit, lineEnd, lineStart, search } from "../text.ts";
import type { Section } from "./lines.ts";

const FOLDED = /== (?:Physical|\w+ Logical) Plan ==\\n|\|== (?:Physical|Parsed|Optimized) [\w =]{0,16}\.\.\.\|/g;

/** `\r\n` is as long as what it replaces, so an offset means the same in both texts. */
export function unfold(source: string): { text: string; rows: Section[] } {
  const rows: Edit[] = [];
  for (let found = search(FOLDED, source, 0); found; ) {
    const start = lineStart(source, found.index);
    const end = lineEnd(source, found.index);
    const row = source.slice(start, end);
    const cut = row.search(/\.\.\.\|\s*$/);
    if (cut !== -1) {
      throw new RowlessError("bad-plan", "the plan is cut off: .show() left out its end", {
        at: start + cut,
        hint: "use .show(truncate=False), or df.explain()",
      });
    }
    rows.push({ start, end, text: row.replaceAll("\\n", "\r\n") });
    found = search(FOLDED, source, end);
  }
  return { text: applyEdits(source, rows), rows };
}

/** Turns edits of the unfolded row into edits of the row. One that gets shorter is padded, so that the box stays square. */
export function fold(edits: readonly Edit[], source: string, row: Section): Edit[] {
  const folded = edits.map(({ start, end, text }) => {
    // A tree's lines end between the two characters of a line break.
    const escaped = text.replaceAll("\r\n", "\\n").replace(/\r$/, "\\");
    return { start, end, text: escaped };
  });
  const lost = folded.reduce((sum, { start, end, text }) => sum + end - start - text.length, 0);
  const line = source.slice(row.start, row.end).trimEnd();
  const border = row.start + line.length - 1;
  if (lost > 0 && line.endsWith("|")) folded.push({ start: border, end: border, text: " ".repeat(lost) });
  return folded;
}

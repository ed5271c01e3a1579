/** Draws plans as text: one operator, one tree, and two trees beside or above each other. */

import type { Line } from "./lines.ts";
import { recordedText } from "./recorded.ts";
import { type Colors, padToWidth, type Screen, shown, shownArguments, widthOf, wrapLine } from "./screen.ts";

const GAP = 4;

/** From this width on, two panes are easier to compare than a stack even if some of their lines must be broken. */
const WIDE = 140;

export const plainText = ({ op, detail }: Line): string => shown(op) + shownArguments(detail);

export function paintedText({ op, detail, layout, transition }: Line, { bold, red, yellow }: Colors): string {
  const name = bold(shown(op));
  if (transition) return red(name + shownArguments(detail));
  return (layout === "rows" ? yellow(name) : name) + shownArguments(detail);
}

/** Indentation takes at most half of the room. Past that, a line states its depth. */
export function indentOf(depth: number, columns: number): string {
  const most = Math.floor(Math.min(columns / 2, 200));
  return 2 * depth <= most ? "  ".repeat(depth) : `(${depth}) `.padStart(most);
}

export const pane = (title: string, lines: readonly Line[], columns: number, colors: Colors): string[] => [
  colors.underline(title),
  ...lines.flatMap((line) => {
    const recorded = recordedText(line.node);
    const text = paintedText(line, colors) + (recorded && colors.dim(`  (${recorded})`));
    return wrapLine(indentOf(line.depth, columns), text, columns);
  }),
];

const naturalWidth = (lines: readonly Line[]): number =>
  lines.reduce((widest, line) => Math.max(widest, 2 * line.depth + widthOf(plainText(line))), "before".length);

/** The width of the left pane, if two panes suit the screen. A pane that needs less than half gives up the rest. */
function leftWidth(before: readonly Line[], after: readonly Line[], columns: number): number | undefined {
  if (columns === Infinity) return undefined;
  const left = naturalWidth(before);
  const right = naturalWidth(after);
  const room = columns - GAP;
  if (left + right > room && columns < WIDE) return undefined;
  return Math.min(left, Math.max(room - right, Math.floor(room / 2)));
}

export function beforeAndAfter(before: readonly Line[], after: readonly Line[], { columns, colors }: Screen): string[] {
  const width = leftWidth(before, after, columns);
  if (width === undefined)
    return pane("before", before, columns, colors).concat("", pane("after", after, columns, colors));
  const left = pane("before", before, width, colors);
  const right = pane("after", after, columns - GAP - width, colors);
  return Array.from({ length: Math.max(left.length, right.length) }, (_, i) =>
    i < right.length ? padToWidth(left[i] ?? "", width + GAP) + right[i] : left[i],
  );
}

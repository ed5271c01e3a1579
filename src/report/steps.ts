/** `explain --steps`: what each firing changed. */
import { diffArrays } from "diff";
import type { CompiledPlan } from "./compiled.ts";
import { explainLines, type Line } from "./lines.ts";
import { indentOf, plainText } from "./panes.ts";
import { type Screen, shown, wrapLine } from "./screen.ts";

/** Each step prints the whole plan to compare it, so thousands of firings on thousands of operators would not end. */
const MAX_LINES_COMPARED = 1_000_000;

/** Past this many changed lines, the search for the shortest diff is given up. */
const MAX_DIFF_LENGTH = 2000;

/** Depth is ignored: an operator that goes away would otherwise change every line under it. */
const isSame = (a: Line, b: Line): boolean => a.op === b.op && a.detail === b.detail;

/** The changed lines, with one line of context on each side. */
function difference(before: Line[], after: Line[], { columns, colors }: Screen): string[] {
  const draw = (sign: string, paint: (text: string) => string, lines: readonly Line[]): string[] =>
    lines.flatMap((line) =>
      wrapLine(`  ${paint(sign)} ${indentOf(line.depth, columns)}`, paint(plainText(line)), columns),
    );
  const context = (lines: readonly Line[]): string[] => draw(" ", colors.dim, lines);
  const changes = diffArrays(before, after, { comparator: isSame, maxEditLength: MAX_DIFF_LENGTH });
  if (!changes) return draw("-", colors.red, before).concat(draw("+", colors.green, after));
  if (changes.every(({ added, removed }) => !added && !removed)) return [colors.dim("    (the plan prints the same)")];
  return changes.flatMap(({ added, removed, value }, i) => {
    if (removed) return draw("-", colors.red, value);
    if (added) return draw("+", colors.green, value);
    if (i === 0) return context(value.slice(-1));
    if (i === changes.length - 1) return context(value.slice(0, 1));
    if (value.length <= 3) return context(value);
    return [...context(value.slice(0, 1)), colors.dim("    …"), ...context(value.slice(-1))];
  });
}

/** A paragraph for each firing. */
export function formatSteps({ trace, profile }: CompiledPlan, screen: Screen): string[][] {
  const paragraphs: string[][] = [];
  let previous = explainLines(trace.before, profile);
  let compared = 0;
  for (const [i, { rule, plan }] of trace.fired.entries()) {
    if (compared > MAX_LINES_COMPARED) {
      paragraphs.push([`… and ${trace.fired.length - i} more steps; narrow them with --only`]);
      break;
    }
    const next = explainLines(plan(), profile);
    paragraphs.push([`step ${i + 1}  ${screen.colors.bold(shown(rule))}`].concat(difference(previous, next, screen)));
    compared += next.length;
    previous = next;
  }
  return paragraphs;
}

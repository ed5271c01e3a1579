/** `explain --steps`: what each firing changed. */
import { diffArrays } from "diff";
import type { Firing } from "../optimizer/trace.ts";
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

interface Run {
  readonly rule: string;
  /** Positions among the firings, both included. */
  readonly first: number;
  last: number;
}

function runsOf(fired: readonly Firing[]): Run[] {
  const runs: Run[] = [];
  for (const [i, { rule }] of fired.entries()) {
    const open = runs.at(-1);
    if (open?.rule === rule) open.last = i;
    else runs.push({ rule, first: i, last: i });
  }
  return runs;
}

/** A paragraph for each run of firings of one rule or, with `only`, for each firing of that rule. */
export function formatSteps({ trace, profile }: CompiledPlan, screen: Screen, only?: string): string[][] {
  const { fired } = trace;
  const runs =
    only === undefined
      ? runsOf(fired)
      : fired.flatMap(({ rule }, i) => (rule === only ? { rule, first: i, last: i } : []));
  if (only !== undefined && runs.length === 0) return [[`${shown(only)} did not fire`]];
  const linesAfter = (firing: number): Line[] =>
    explainLines(firing < 0 ? trace.before : fired[firing].plan(), profile, "aliases");
  const paragraphs: string[][] = [];
  let previous: Line[] = [];
  let compared = 0;
  for (const [i, { rule, first, last }] of runs.entries()) {
    if (compared > MAX_LINES_COMPARED) {
      paragraphs.push([`… and ${runs.length - i} more steps; narrow them with --steps-of or --only`]);
      break;
    }
    if (runs[i - 1]?.last !== first - 1) previous = linesAfter(first - 1);
    const next = linesAfter(last);
    const name = screen.colors.bold(shown(rule));
    const title =
      first === last ? `step ${first + 1}  ${name}` : `steps ${first + 1}–${last + 1}  ${name} ×${last - first + 1}`;
    paragraphs.push([title].concat(difference(previous, next, screen)));
    compared += next.length;
    previous = next;
  }
  return paragraphs;
}

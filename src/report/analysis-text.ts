/** The table of estimates and measurements that `explain` prints beside a plan. */

import { grouped } from "../common/source.ts";
import type { Plan } from "../plan/operators.ts";
import { type Analysis, marksOf } from "./analysis.ts";
import type { Line } from "./lines.ts";
import { indentOf, paintedText } from "./panes.ts";
import { type Screen, wrapLine } from "./screen.ts";

/** A plan's lines, each after its estimate and what it did. Empty if there is neither. */
export function analysisText(
  name: string,
  lines: readonly Line[],
  estimates: ReadonlyMap<Plan, number>,
  analyses: ReadonlyMap<Plan, Analysis> | undefined,
  { columns, colors }: Screen,
): string[] {
  const headings = [...(estimates.size > 0 ? ["estimate"] : []), ...(analyses ? ["rows", "bytes", "own ms"] : [])];
  if (headings.length === 0) return [];
  const cells = lines.map(({ node }) => {
    const estimate = estimates.get(node);
    const analysis = analyses?.get(node);
    const measured = analysis
      ? [grouped(analysis.rows), grouped(analysis.bytes), analysis.milliseconds.toFixed(2)]
      : [];
    return estimates.size > 0 ? [estimate === undefined ? "?" : grouped(estimate), ...measured] : measured;
  });
  const widths = headings.map((heading, i) =>
    cells.reduce((most, row) => Math.max(most, row[i].length), heading.length),
  );
  const figures = (row: readonly string[]): string => row.map((cell, i) => `  ${cell.padStart(widths[i])}`).join("");
  const marks = marksOf(estimates, analyses);
  const body = lines.flatMap((line, i) => {
    const own = Object.entries(analyses?.get(line.node)?.counts ?? {}).map(
      ([label, count]) => `${label}: ${grouped(count)}`,
    );
    const mark = marks.has(line.node) ? colors.bold(colors.magenta(`  ◀ ${marks.get(line.node)}`)) : "";
    const text = paintedText(line, colors) + (own.length > 0 ? colors.dim(`  (${own.join(", ")})`) : "") + mark;
    return wrapLine(`${figures(cells[i])}  ${indentOf(line.depth, columns / 2)}`, text, columns);
  });
  if (!analyses) return [colors.underline(`${name}, with estimated rows`), ...body];
  const title = lines[0].op === "Write" ? "analysis (nothing was written)" : "analysis";
  return [colors.underline(`${name}, with ${title}`), colors.dim(figures(headings))].concat(body);
}

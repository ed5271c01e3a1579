/** What `explain --analyze` adds: the work that each operator did. */

import { grouped } from "../common/source.ts";
import type { Plan } from "../plan/operators.ts";
import { inputsOf, operatorsOf } from "../plan/tree.ts";
import type { PlanMetrics } from "./compiled.ts";
import type { Line } from "./lines.ts";
import { indentOf, plainText } from "./panes.ts";
import { type Screen, wrapped } from "./screen.ts";

export interface Analysis {
  /** What the operator gave. Rows that are not in batches have no bytes. */
  rows: number;
  bytes: number;
  /** Its own time, without that of its inputs. */
  milliseconds: number;
  /** By label, such as `row groups skipped`. */
  counts: Record<string, number>;
}

/** @internal */
export function analysesOf(plan: Plan, measured: PlanMetrics): Map<Plan, Analysis> {
  // An operator that was fused into its consumer has no time, though its inputs may.
  const spent = (node: Plan): number => measured.get(node)?.milliseconds || below(node);
  const below = (node: Plan): number => inputsOf(node).reduce((sum, input) => sum + spent(input), 0);
  return new Map(
    operatorsOf(plan).map((node) => {
      const { rows = 0, bytes = 0, counts = [] } = measured.get(node.kind === "Write" ? node.input : node) ?? {};
      const milliseconds = Math.round(1000 * Math.max(0, spent(node) - below(node))) / 1000;
      return [node, { rows, bytes, milliseconds, counts: node.kind === "Write" ? {} : Object.fromEntries(counts) }];
    }),
  );
}

const HEADINGS = ["rows", "bytes", "own ms"];

/** @internal */
export function analysisText(
  lines: readonly Line[],
  analyses: ReadonlyMap<Plan, Analysis>,
  { columns, colors }: Screen,
): string[] {
  const measured = lines.flatMap((line) => {
    const analysis = analyses.get(line.node);
    return analysis ? { line, ...analysis } : [];
  });
  const cells = measured.map(({ rows, bytes, milliseconds }) => [
    grouped(rows),
    grouped(bytes),
    milliseconds.toFixed(2),
  ]);
  const widths = HEADINGS.map((heading, i) =>
    cells.reduce((most, row) => Math.max(most, row[i].length), heading.length),
  );
  const figures = (row: readonly string[]): string => row.map((cell, i) => `  ${cell.padStart(widths[i])}`).join("");
  const body = measured.flatMap(({ line, counts }, i) => {
    const own = Object.entries(counts).map(([label, count]) => `${label}: ${grouped(count)}`);
    const text = plainText(line) + (own.length > 0 ? colors.dim(`  (${own.join(", ")})`) : "");
    return wrapped(`${figures(cells[i])}  ${indentOf(line.depth, columns / 2)}`, text, columns);
  });
  const title = lines[0].op === "Write" ? "analysis (nothing was written)" : "analysis";
  return [colors.underline(title), colors.dim(figures(HEADINGS))].concat(body);
}

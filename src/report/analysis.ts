/** What `explain --analyze` adds: the work that each operator did. */

import { grouped } from "../common/source.ts";
import { Estimator } from "../optimizer/costs/estimator.ts";
import { rowsAfterKeyMasks } from "../optimizer/costs/key-masks.ts";
import type { Plan } from "../plan/operators.ts";
import { inputsOf, operatorsOf } from "../plan/tree.ts";
import type { CompiledPlan, PlanMetrics } from "./compiled.ts";

export interface Analysis {
  /** The operator's output. Bytes are counted only for batches. */
  rows: number;
  bytes: number;
  /** The operator's own time, without that of its inputs. */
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

/** @internal The rows that each operator is expected to give. Those above a table with no statistics have no entry. */
export function estimatesOf({ trace, statistics }: CompiledPlan): Map<Plan, number> {
  if (!statistics || statistics.tables.size === 0) return new Map();
  const estimator = new Estimator(statistics);
  const all = Array.from(
    rowsAfterKeyMasks(trace.after, estimator),
    ([node, rows]) => [node, Math.round(rows)] as const,
  );
  return new Map(all.filter(([, rows]) => Number.isFinite(rows)));
}

/** An estimate within this factor of the rows is too good to point out. */
const TOLERATED_ERROR = 2;

/** These read all of their input before they give a row. */
const BLOCKING: readonly Plan["kind"][] = ["Aggregate", "GroupingSets", "Sort", "TopK", "GroupTopK", "Window"];

const streamedInto = (node: Plan): Plan[] =>
  inputsOf(node).flatMap((input) => (BLOCKING.includes(input.kind) ? input : [input, ...streamedInto(input)]));

/** The operators beneath one that may not ask for all of their rows, so that too few rows are no fault of an estimate. */
function cutShortBy(node: Plan, analyses: ReadonlyMap<Plan, Analysis>): Plan[] {
  if (node.kind === "Limit") return streamedInto(node);
  if (node.kind === "TopK") return streamedInto(node).filter(({ kind }) => kind === "Scan");
  return analyses.get(node)?.counts["row groups answered by statistics"] ? [node] : [];
}

/** @internal Labels for the operator that took the most time, and for the one whose estimate is off by the largest factor. */
export function marksOf(
  estimates: ReadonlyMap<Plan, number> | undefined,
  analyses: ReadonlyMap<Plan, Analysis> | undefined,
): Map<Plan, string> {
  let slowest: { node: Plan; milliseconds: number } | undefined;
  let worst: { node: Plan; factor: number; side: string } | undefined;
  const cutShort = new Set(analyses && [...analyses.keys()].flatMap((node) => cutShortBy(node, analyses)));
  for (const [node, { rows, milliseconds }] of analyses ?? []) {
    if (milliseconds > (slowest?.milliseconds ?? 0)) slowest = { node, milliseconds };
    const estimate = estimates?.get(node);
    if (estimate === undefined || (rows < estimate && cutShort.has(node))) continue;
    const factor = Math.max(estimate, rows, 1) / Math.max(Math.min(estimate, rows), 1);
    // A tie goes to the lower operator, since those above it only inherit its error.
    if (factor >= (worst?.factor ?? TOLERATED_ERROR)) worst = { node, factor, side: estimate > rows ? "high" : "low" };
  }
  const marks = new Map<Plan, string>(slowest && [[slowest.node, "slowest"]]);
  if (!worst) return marks;
  const label = `worst estimate, ${grouped(Math.round(worst.factor))}× too ${worst.side}`;
  return marks.set(worst.node, marks.has(worst.node) ? `slowest, and ${label}` : label);
}

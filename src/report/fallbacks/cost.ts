/** What an event log says that fallbacks cost: task time, and rows converted. */
import { counted } from "../../common/source.ts";
import { recordedOf } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";

export interface Cost {
  /** The task time of the stages in which the operators ran, where a log says. */
  taskMilliseconds: number | null;
  /** The rows that the transitions around the operators converted, where a log says. */
  rows: number | null;
}

/** Null if nothing is known, which is not the same as 0. */
export const sumKnown = (values: readonly (number | null | undefined)[]): number | null =>
  values.reduce<number | null>(
    (sum, value) => (value === null || value === undefined ? sum : (sum ?? 0) + value),
    null,
  );

/** The task time of the stages that ran any of one plan's `operators`. A stage counts once. */
export function taskTimeOf(operators: Iterable<Plan>): number | null {
  const stages = new Map<number, number>();
  for (const operator of operators)
    for (const { id, milliseconds } of recordedOf(operator)?.stages ?? []) stages.set(id, milliseconds);
  return sumKnown([...stages.values()]);
}

const KEEPS_EVERY_ROW = /Project|Sort(?:Exec\w*)?$|Coalesce|Batches$|InvariantChecker$/;

/** The rows that an operator gave. If it has no such metric and passes on every row, its input's are taken. */
export function rowsThrough(node: Plan): number | null {
  if (node.kind !== "Foreign") return null;
  if (node.recorded?.rows !== undefined) return node.recorded.rows;
  const inputs = node.inputs.slice(node.innerCount);
  const keepsRows = node.standing === "uncounted" || (KEEPS_EVERY_ROW.test(node.name) && !node.name.includes("Take"));
  return keepsRows && inputs.length === 1 ? rowsThrough(inputs[0]) : null;
}

/** Sorts the most costly first: by task time, and then by rows. */
export const byCost = (a: Cost, b: Cost): number =>
  (b.taskMilliseconds ?? -1) - (a.taskMilliseconds ?? -1) || (b.rows ?? -1) - (a.rows ?? -1);

export function durationText(milliseconds: number): string {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  const seconds = milliseconds / 1000;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const costParts = ({ taskMilliseconds, rows }: Cost): string[] => [
  ...(taskMilliseconds === null ? [] : [`${durationText(taskMilliseconds)} of task time`]),
  ...(rows === null ? [] : [`${counted(rows, "row")} converted`]),
];

/** The SQL executions of event logs, ranked by what their fallbacks cost. */
import { type Coverage, coverageOf, fallbacksIn, standingsOf } from "../../optimizer/layout/coverage.ts";
import { planAsRun } from "../compiled.ts";
import type { PlanCause } from "./causes.ts";
import { byCost, sumKnown, taskTimeOf } from "./cost.ts";
import type { Place, PlacedPlan } from "./places.ts";

export interface Job extends Place {
  coverage: Coverage;
  /** The task time of all its stages. */
  taskMilliseconds: number | null;
  /** The task time of the stages that ran an operator that is not native. */
  fallbackMilliseconds: number | null;
  /** Only in a prediction: the share of the task time, from 0 to 1, in stages that would be wholly native. */
  nativeShare?: number | null;
  /** The rows converted around its causes. */
  rows: number | null;
  /** The subject of its most costly cause. */
  cause: string | null;
}

export function jobOf({ plan, place }: PlacedPlan, causes: readonly PlanCause[]): Job {
  const standings = standingsOf(planAsRun(plan), plan.profile);
  const taskMilliseconds = plan.execution?.taskMilliseconds ?? null;
  const fallbackMilliseconds = taskMilliseconds === null ? null : (taskTimeOf(fallbacksIn(standings)) ?? 0);
  const nativeShare = taskMilliseconds ? 1 - (fallbackMilliseconds ?? 0) / taskMilliseconds : null;
  return {
    ...place,
    coverage: coverageOf(standings),
    taskMilliseconds,
    fallbackMilliseconds,
    ...(plan.prediction && { nativeShare }),
    rows: sumKnown(causes.map(({ rows }) => rows)),
    cause: causes.toSorted(byCost)[0]?.subject ?? null,
  };
}

const fallbackCount = ({ coverage }: Job): number => coverage.eligible - coverage.native;

/** Sorts the worst job first. A job with no fallback comes last, whatever is known of the others. */
export const worstFirst = (a: Job, b: Job): number =>
  Math.sign(fallbackCount(b)) - Math.sign(fallbackCount(a)) ||
  byCost({ ...a, taskMilliseconds: a.fallbackMilliseconds }, { ...b, taskMilliseconds: b.fallbackMilliseconds }) ||
  fallbackCount(b) - fallbackCount(a);

/** Sorts first the job that would gain most from an engine: by its native share of task time, and then by that time. */
export const mostNativeFirst = (a: Job, b: Job): number =>
  (b.nativeShare ?? -1) - (a.nativeShare ?? -1) || byCost(a, b);

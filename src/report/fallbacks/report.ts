/** The fallbacks of many plans, grouped by root cause and ranked, and the jobs that have them. */
import { counted } from "../../common/source.ts";
import { type Coverage, coverageOf, standingsOf } from "../../optimizer/layout/coverage.ts";
import type { Plan } from "../../plan/operators.ts";
import { type Compiled, type CompiledPlan, planAsRun } from "../compiled.ts";
import { causesInPlan, type PlanCause, subjectOf } from "./causes.ts";
import { byCost, type Cost, costParts, sumKnown } from "./cost.ts";
import { type Job, jobOf, mostNativeFirst, worstFirst } from "./jobs.ts";
import { type Place, placedPlans } from "./places.ts";

export interface Cause extends Cost {
  /** The engine's own words, with column names and ids masked. */
  reason: string | null;
  /** The operators at fault, and the functions that they call. */
  subject: string;
  plans: number;
  /** The operators at fault, and the operators that fell back because of them. */
  operators: number;
  /** What the engine's manual, or the reason itself, says to change. */
  remedy: string | null;
  /** What to do next, where there is no remedy or the input gives no reason. */
  next: string | null;
  /** One for each plan, the most costly first. In plan text, the line is that of the operator at fault. */
  places: Place[];
}

/** The numbers of plans whose fallbacks say nothing about an engine. */
export interface SetAside {
  noData: number;
  noNativeOperator: number;
  unfinished: number;
}

/** What `rowless report --format json` prints. */
export interface Report {
  /** Only with `--target`: the engine and release for which the report is a prediction. */
  prediction?: string;
  plans: number;
  coverage: Coverage;
  causes: Cause[];
  /** The executions of event logs that read data, the worst first. A prediction has the most native first. */
  jobs: Job[];
  setAside: SetAside;
  /** Caveats that come from reading the plans. */
  notes: string[];
}

export interface LocatedCause extends Cause {
  /** The operators of the cause, by the position of their plan, in the order of `places`. */
  readonly operatorsByPlan: ReadonlyMap<number, readonly Plan[]>;
}

export interface LocatedReport extends Report {
  causes: LocatedCause[];
  /** The position of each job's plan. */
  readonly jobPlans: readonly number[];
}

export const costText = (cause: Cause): string =>
  [
    ...costParts(cause),
    ...(cause.plans > 0 ? [counted(cause.plans, "plan")] : []),
    counted(cause.operators, "operator"),
  ].join(", ");

interface Occurrence extends PlanCause {
  readonly position: number;
  readonly place: Place;
  readonly isInPlan: boolean;
}

function mergedCause(occurrences: readonly Occurrence[]): LocatedCause {
  const [{ reason, functions, remedy, next }] = occurrences;
  const ranked = occurrences.toSorted(byCost);
  return {
    reason,
    subject: subjectOf(
      occurrences.flatMap(({ names }) => names),
      functions,
    ),
    plans: occurrences.filter(({ isInPlan }) => isInPlan).length,
    operators: occurrences.reduce((sum, { operators }) => sum + operators.length, 0),
    taskMilliseconds: sumKnown(occurrences.map(({ taskMilliseconds }) => taskMilliseconds)),
    rows: sumKnown(occurrences.map(({ rows }) => rows)),
    remedy,
    next,
    places: ranked.map(({ place }) => place),
    operatorsByPlan: new Map(ranked.map(({ position, operators }) => [position, operators])),
  };
}

const isPlan = ({ exemption }: CompiledPlan): boolean => exemption !== "is only a list of reasons";

function whySetAside({ exemption }: CompiledPlan, { native, eligible }: Coverage): keyof SetAside | undefined {
  if (exemption) return exemption === "reads no data" ? "noData" : "unfinished";
  return native === 0 && eligible > 0 ? "noNativeOperator" : undefined;
}

const NO_ENGINE_NOTE =
  "to predict what an engine would run of a plain Spark plan, use --target. If an engine was on, give its driver's log too, with " +
  "spark.comet.explain.fallback.enabled=true, spark.gluten.sql.columnar.fallbackReporter=true or spark.rapids.sql.explain=NOT_ON_GPU";

export function buildLocatedReport(compilations: readonly Compiled[]): LocatedReport {
  const placed = placedPlans(compilations);
  const groups = new Map<string, Occurrence[]>();
  const total = { native: 0, eligible: 0 };
  const setAside = { noData: 0, noNativeOperator: 0, unfinished: 0 };
  const jobs: { job: Job; position: number }[] = [];
  for (const [position, { plan, place }] of placed.entries()) {
    const coverage = coverageOf(standingsOf(planAsRun(plan), plan.profile));
    if (isPlan(plan)) {
      total.native += coverage.native;
      total.eligible += coverage.eligible;
    }
    const aside = whySetAside(plan, coverage);
    const all = aside === "noData" ? [] : causesInPlan(plan);
    // A plan that is set aside keeps only the causes that have a reason.
    const causes = all.filter(({ reason }) => !aside || reason !== null);
    if (aside && causes.length === 0) setAside[aside]++;
    if (plan.execution && aside !== "noData") jobs.push({ job: jobOf({ plan, place }, all), position });
    for (const cause of causes) {
      const [atFault] = cause.operators;
      const line = atFault.kind === "Foreign" && !plan.execution ? atFault.line : place.line;
      const group = groups.get(cause.key) ?? [];
      group.push({ ...cause, position, isInPlan: isPlan(plan), place: { ...place, line } });
      groups.set(cause.key, group);
    }
  }
  const prediction = placed[0]?.plan.prediction;
  const order = prediction ? mostNativeFirst : worstFirst;
  const needsEngine = !prediction && groups.size === 0 && setAside.noNativeOperator > 0;
  jobs.sort((a, b) => order(a.job, b.job));
  return {
    ...(prediction && { prediction }),
    plans: placed.filter(({ plan }) => isPlan(plan)).length,
    coverage: total,
    causes: Array.from(groups.values(), mergedCause).sort(
      (a, b) => byCost(a, b) || b.plans - a.plans || b.operators - a.operators,
    ),
    jobs: jobs.map(({ job }) => job),
    jobPlans: jobs.map(({ position }) => position),
    setAside,
    notes: [...new Set(placed.flatMap(({ plan }) => plan.reportNotes ?? [])), ...(needsEngine ? [NO_ENGINE_NOTE] : [])],
  };
}

export function buildFallbackReport(compilations: readonly Compiled[]): Report {
  const { jobPlans, ...report } = buildLocatedReport(compilations);
  return { ...report, causes: report.causes.map(({ operatorsByPlan, ...cause }) => cause) };
}

/** The data of the page's overview: the causes of fallbacks, and the plans in the order of their cost. */
import { counted, printable } from "../../common/source.ts";
import { type Compiled, type CompiledPlan, planAsRun } from "../compiled.ts";
import { shareText } from "../fallbacks/causes.ts";
import { costParts, durationText } from "../fallbacks/cost.ts";
import type { Job } from "../fallbacks/jobs.ts";
import { buildLocatedReport, costText } from "../fallbacks/report.ts";
import { jobOrder, predictedText, setAsideText } from "../fallbacks/text.ts";
import { shown } from "../screen.ts";
import { shapesOf } from "./shapes.ts";

interface PageCause {
  readonly subject: string;
  readonly reason: string | null;
  readonly remedy: string | null;
  readonly next: string | null;
  readonly cost: string;
  /** Each plan's position, and those of the cause's operators in it. */
  readonly places: readonly (readonly [plan: number, operators: readonly number[]])[];
}

export interface OverviewData {
  readonly summary: string;
  readonly causes: readonly PageCause[];
  /** The plans that are no cause, and the caveats of the report. */
  readonly caveats: readonly string[];
  readonly rankingTitle: string;
  /** The executions of logs, in the report's order. */
  readonly jobs: readonly (readonly [plan: number, figures: readonly string[]])[];
}

const jobFigures = (job: Job): string[] => [
  ...costParts(job),
  ...(job.fallbackMilliseconds ? [`${durationText(job.fallbackMilliseconds)} in stages with fallbacks`] : []),
];

export function overviewDataOf(compilations: readonly Compiled[], all: readonly CompiledPlan[]): OverviewData {
  const report = buildLocatedReport(compilations);
  const positions = all.map((plan) => new Map(shapesOf(planAsRun(plan), plan.profile).map(({ node }, i) => [node, i])));
  const { plans, coverage, prediction, jobs } = report;
  return {
    summary:
      plans === 0
        ? "Reasons with no plan"
        : `${counted(plans, "plan")}: ${shareText(coverage)}${predictedText(prediction)}`,
    causes: report.causes.map((cause) => ({
      subject: shown(cause.subject),
      reason: cause.reason && printable(cause.reason),
      remedy: cause.remedy && printable(cause.remedy),
      next: cause.next && printable(cause.next),
      cost: costText(cause),
      places: Array.from(cause.operatorsByPlan, ([plan, nodes]) => [
        plan,
        nodes.map((node) => positions[plan].get(node) ?? 0),
      ]),
    })),
    caveats: [setAsideText(report), ...report.notes].filter(Boolean).map(shown),
    rankingTitle: jobs.length > 0 ? `Jobs, ${jobOrder(report)}` : "Plans, worst first",
    jobs: jobs.map((job, i) => [report.jobPlans[i], jobFigures(job)]),
  };
}

import type { Source } from "../common/source.ts";
import type { Statistics } from "../optimizer/costs/statistics.ts";
import type { Exemption } from "../optimizer/layout/coverage.ts";
import type { Profile } from "../optimizer/layout/profile.ts";
import type { Trace } from "../optimizer/trace.ts";
import type { SqlExecution } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";

/** What the operators of a plan did when it ran. Their times include those of their inputs. */
export type PlanMetrics = ReadonlyMap<
  Plan,
  {
    readonly rows: number;
    readonly bytes: number;
    readonly milliseconds: number;
    readonly counts: ReadonlyMap<string, number>;
  }
>;

/** One query, insert or physical plan of the input, and what the driver did to it. */
export interface CompiledPlan {
  readonly trace: Trace;
  readonly profile: Profile;
  readonly line: number;
  /** The dialect's notes on the plan, then the assumptions and caveats of its rewrites. */
  readonly notes: readonly string[];
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
  readonly statistics?: Statistics | undefined;
  /** The notes that bear on a report of many plans. */
  readonly reportNotes?: readonly string[] | undefined;
  /** Why the plan's native share is not a measure of the engine, if it is not. */
  readonly exemption?: Exemption | undefined;
  /** Present if the plan is from an event log. */
  readonly execution?: SqlExecution;
  /** The name of the application, if the plan is from an event log that gives it. */
  readonly application?: string | undefined;
  /** The engine and release for which the plan after is a prediction, if it is one. */
  readonly prediction?: string;
  /** Measurements of the rewritten plan, if it was run. */
  readonly measured?: PlanMetrics;
}

/** The parts of a compilation that `explain` needs. */
export interface Compiled {
  readonly source: Source;
  readonly plans: readonly CompiledPlan[];
}

/** An input that could not be read. */
export interface Unread {
  readonly file: string;
  readonly message: string;
}

/** The plan whose native share counts: an engine's as it ran, and a prediction or rowless's own as it would run. */
export const planAsRun = ({ trace, profile, prediction }: CompiledPlan): Plan =>
  profile.printed && !prediction ? trace.before : trace.after;

/** The line or execution that distinguishes a plan from the others in its file. */
export const formatPlanLocation = ({ execution, line }: CompiledPlan): string =>
  execution ? `execution ${execution.id}` : `line ${line}`;

export interface Titled {
  readonly title: string;
  readonly plan: CompiledPlan;
}

export const titledPlans = (compilations: readonly Compiled[]): Titled[] =>
  compilations.flatMap(({ source, plans }) =>
    plans.map((plan) => ({
      title: (source.file ?? "input") + (plans.length > 1 || plan.execution ? `, ${formatPlanLocation(plan)}` : ""),
      plan,
    })),
  );

import type { Source } from "../common/source.ts";
import type { Statistics } from "../optimizer/costs/statistics.ts";
import type { Profile } from "../optimizer/layout/profile.ts";
import type { Trace } from "../optimizer/trace.ts";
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
  readonly notes: readonly string[];
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
  readonly statistics?: Statistics | undefined;
  /** Of the plan after, if it was run. */
  readonly measured?: PlanMetrics;
}

/** As much of a compilation as there is to explain. */
export interface Compiled {
  readonly source: Source;
  readonly plans: readonly CompiledPlan[];
}

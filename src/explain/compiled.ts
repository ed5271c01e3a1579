import type { Profile } from "../layout/profile.ts";
import type { Plan } from "../plan/operators.ts";
import type { Trace } from "../rewrite/trace.ts";
import type { Source } from "../source.ts";

/** One query, insert or physical plan of the input, and what the driver did to it. */
export interface CompiledPlan {
  readonly trace: Trace;
  readonly profile: Profile;
  readonly line: number;
  readonly notes: readonly string[];
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
}

/** As much of a compilation as there is to explain. */
export interface Compiled {
  readonly source: Source;
  readonly plans: readonly CompiledPlan[];
}

import type { Profile } from "../layout/profile.ts";
import type { Trace } from "../rewrite/trace.ts";
import type { Source } from "../source.ts";

/** One query, insert or physical plan of the input, and what the driver did to it. */
export interface CompiledPlan {
  readonly trace: Trace;
  readonly profile: Profile;
  readonly line: number;
}

/** As much of a compilation as there is to explain. */
export interface Compiled {
  readonly source: Source;
  readonly plans: readonly CompiledPlan[];
}

/** The compiler, as the library, the commands and the golden runner use it. */
import type { Profile } from "../layout/profile.ts";
import type { Plan } from "../plan/operators.ts";
import type { Trace } from "../rewrite/trace.ts";
import type { Source } from "../source.ts";
import type { Dialect } from "./settings.ts";

export { compile } from "./compile.ts";
export { allRules } from "./rule-set.ts";
export type { Dialect, OutsideMask, Settings } from "./settings.ts";

export interface CompiledPlan {
  readonly trace: Trace;
  readonly profile: Profile;
  readonly line: number;
  /** What the dialect has to say of the plan, then the assumptions and caveats of its rewrites. */
  readonly notes: readonly string[];
  /** A typed plan as it was written, before the transitions and checks that it lacks were added. */
  readonly written?: Plan;
}

export interface Compilation {
  readonly source: Source;
  readonly dialect: Dialect;
  /** One for each query, insert or physical plan. */
  readonly plans: readonly CompiledPlan[];
  /** The optimized text. Paths are absolute, unless `relativeTo` names a folder. */
  print(options?: { readonly relativeTo?: string }): string;
}

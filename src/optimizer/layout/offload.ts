/** The what-if of `--offload`: the same planner, with a columnar twin as one more mode of a row operator. */
import { operatorName } from "../../plan/foreign.ts";
import type { Profile } from "./profile.ts";

/** The row operators that may be assumed to have a twin. */
export type Offload = "all" | ReadonlySet<string> | null;

export function withTwins(profile: Profile, offload: Offload): Profile {
  const { twinOf } = profile;
  if (!offload || !twinOf) return profile;
  return {
    ...profile,
    modesOf(operator) {
      const twin = twinOf(operator);
      const name = operatorName(operator);
      // A twin of the same name is a wrapper, such as a query stage, that follows its input.
      const allowed = twin && (offload === "all" || offload.has(name) || twin.name === name);
      return allowed ? [...profile.modesOf(operator), twin] : profile.modesOf(operator);
    },
  };
}

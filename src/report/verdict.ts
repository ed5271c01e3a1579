/** What `check` holds against a plan. */

import { counted } from "../common/source.ts";
import { findingsOf } from "../optimizer/layout/findings.ts";
import { countTransitions } from "../optimizer/layout/transitions.ts";
import type { Plan } from "../plan/operators.ts";
import type { CompiledPlan } from "./compiled.ts";

export interface Fault {
  readonly line: number;
  readonly code: "missing" | "needless" | "too-many";
  readonly message: string;
}

/** A plan is judged as its author wrote it. SQL has no transitions of its own, so it answers for those that would run. */
const judged = ({ trace, profile, written }: CompiledPlan): Plan =>
  profile.printed ? trace.before : (written ?? trace.after);

export function verdictOf(compiled: CompiledPlan, limit = Infinity): Fault[] {
  const { profile, line } = compiled;
  const plan = judged(compiled);
  const faults = findingsOf(plan, profile).map(
    ({ node, code, message }): Fault => ({ line: node.kind === "Foreign" ? node.line : line, code, message }),
  );
  const count = countTransitions(plan, profile);
  if (count > limit)
    faults.push({ line, code: "too-many", message: `${counted(count, "transition")}, and the limit is ${limit}` });
  return faults.sort((a, b) => a.line - b.line);
}

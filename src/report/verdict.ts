/** The findings that make `check` fail a plan. */

import { counted } from "../common/source.ts";
import { coverageOf, standingsOf } from "../optimizer/layout/coverage.ts";
import { findingsOf } from "../optimizer/layout/findings.ts";
import { countTransitions } from "../optimizer/layout/transitions.ts";
import type { Plan } from "../plan/operators.ts";
import type { CompiledPlan } from "./compiled.ts";
import { planAsRun } from "./compiled.ts";
import { shareText } from "./fallbacks/causes.ts";

export interface Fault {
  readonly line: number;
  readonly code: "missing" | "needless" | "too-many" | "too-few-native";
  readonly message: string;
}

export interface Gates {
  readonly maxTransitions?: number | undefined;
  /** A percentage. */
  readonly minNative?: number | undefined;
}

/** Plan text is checked as written. SQL has no transitions of its own, so the plan that would run is checked. */
const planToCheck = (compiled: CompiledPlan): Plan => compiled.written ?? planAsRun(compiled);

export function verdictOf(
  compiled: CompiledPlan,
  { maxTransitions: limit = Infinity, minNative }: Gates = {},
): Fault[] {
  const { profile, line } = compiled;
  const plan = planToCheck(compiled);
  const faults = findingsOf(plan, profile).map(
    ({ node, code, message }): Fault => ({
      line: node.kind === "Foreign" && !compiled.execution ? node.line : line,
      code,
      message,
    }),
  );
  const count = countTransitions(plan, profile);
  if (count > limit)
    faults.push({ line, code: "too-many", message: `${counted(count, "transition")}, and the limit is ${limit}` });
  if (minNative !== undefined && !compiled.exemption) {
    const coverage = coverageOf(standingsOf(planAsRun(compiled), profile));
    if (100 * coverage.native < minNative * coverage.eligible)
      faults.push({
        line,
        code: "too-few-native",
        message: `${shareText(coverage)}, and the least allowed is ${minNative}%`,
      });
  }
  return faults.sort((a, b) => a.line - b.line);
}

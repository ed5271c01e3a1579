/** A plan as the lines that `explain` shows. */
import type { Profile } from "../optimizer/layout/profile.ts";
import { isTransition, layoutsOf } from "../optimizer/layout/transitions.ts";
import { operatorName } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";
import { type Naming, planLines } from "../plan/print/plan.ts";

export interface Line {
  readonly node: Plan;
  readonly depth: number;
  readonly op: string;
  /** What is printed after the operator's name. */
  readonly detail: string;
  readonly layout: string;
  readonly transition: boolean;
}

/** Each operator before its inputs. */
export function explainLines(plan: Plan, profile: Profile, naming?: Naming): Line[] {
  const layouts = layoutsOf(plan, profile);
  return planLines(plan, undefined, naming).map(({ node, depth, text }) => {
    const op = operatorName(node);
    return {
      node,
      depth,
      op,
      detail: text.slice(op.length),
      layout: layouts.get(node) ?? "unknown",
      transition: isTransition(node, profile),
    };
  });
}

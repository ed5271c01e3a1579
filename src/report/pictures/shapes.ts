/** The operator shapes that both the HTML page and the Mermaid diagram draw. */

import { causesOf, hasFixedLayout, rowsOnly } from "../../optimizer/layout/causes.ts";
import { fallbacksIn, rootCausesOf, standingsOf } from "../../optimizer/layout/coverage.ts";
import { type Profile, ROWS, UNKNOWN_LAYOUT } from "../../optimizer/layout/profile.ts";
import { isTransition, layoutsOf } from "../../optimizer/layout/transitions.ts";
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { planLines } from "../../plan/print/plan.ts";
import { calledFunctions } from "../fallbacks/causes.ts";
import { shown, shownArguments } from "../screen.ts";

/** The colour of an operator. `foreign` is for batches other than Arrow's, such as Velox's. */
export type Tone = "arrow" | "foreign" | "rows" | "unknown" | "transition";

export interface Shape {
  readonly node: Plan;
  /** The position of its consumer in the list, and -1 at the root. */
  readonly parent: number;
  readonly op: string;
  readonly detail: string;
  /** The arguments before they were clipped and made safe to show. */
  readonly wholeDetail: string;
  readonly layout: string;
  readonly tone: Tone;
}

function toneOf(layout: string): Tone {
  if (layout === ROWS || /\brows?\b/.test(layout)) return "rows";
  if (layout === UNKNOWN_LAYOUT) return "unknown";
  return layout === "arrow" ? "arrow" : "foreign";
}

/** Each operator before its inputs. */
export function shapesOf(plan: Plan, profile: Profile): Shape[] {
  const layouts = layoutsOf(plan, profile);
  const path: number[] = [];
  return planLines(plan).map(({ node, depth, text }, i) => {
    path[depth] = i;
    const op = operatorName(node);
    const layout = layouts.get(node) ?? UNKNOWN_LAYOUT;
    const wholeDetail = text.slice(op.length).trim();
    return {
      node,
      parent: path[depth - 1] ?? -1,
      op: shown(op),
      detail: shownArguments(wholeDetail),
      wholeDetail,
      layout,
      tone: isTransition(node, profile) ? "transition" : toneOf(layout),
    };
  });
}

/** Why each transition is there. */
export const transitionReasons = (plan: Plan, profile: Profile): Map<Plan, string> =>
  new Map(causesOf(plan, profile).map(({ transition, reason }) => [transition, shown(reason)]));

/** Why each operator that is not native is so: its own cause, or the operator that it follows. */
export function fallbackCauses(plan: Plan, profile: Profile): Map<Plan, string> {
  const causes = new Map<Plan, string>();
  if (!profile.printed) {
    for (const node of fallbacksIn(standingsOf(plan, profile)))
      causes.set(node, hasFixedLayout(node, profile) ? shown(rowsOnly(node).reason) : "follows the rows beside it");
    return causes;
  }
  for (const root of rootCausesOf(plan, profile)) {
    const [first, ...followers] = root.operators;
    const subject = (root.diagnosis.name ?? operatorName(first)) + calledFunctions(root);
    const reason = (first.kind === "Foreign" && first.reason) || root.diagnosis.cause;
    causes.set(first, shown(reason ?? `fell back${calledFunctions(root)}, and the input gives no reason`));
    for (const follower of followers) causes.set(follower, shown(`follows ${subject}`));
  }
  return causes;
}

export const NO_PLANS = "The input has no query, insert or plan to explain.";

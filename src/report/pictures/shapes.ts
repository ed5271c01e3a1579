/** The operator shapes that both the HTML page and the Mermaid diagram draw. */

import { causesOf } from "../../optimizer/layout/causes.ts";
import { type Profile, ROWS, UNKNOWN_LAYOUT } from "../../optimizer/layout/profile.ts";
import { isTransition, layoutsOf } from "../../optimizer/layout/transitions.ts";
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { planLines } from "../../plan/print/plan.ts";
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

export const NO_PLANS = "The input has no query, insert or plan to explain.";

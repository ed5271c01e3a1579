/** What `explain` says of a plan besides its trees, for the text and the JSON alike. All of it is of the plan after. */
import { causesOf } from "../optimizer/layout/causes.ts";
import { hiddenTransitions, offloadSavings, rowIslands } from "../optimizer/layout/insights.ts";
import { operatorName } from "../plan/foreign.ts";
import type { CompiledPlan } from "./compiled.ts";

export interface Saving {
  operator: string;
  /** The engine's columnar form of the operator, if it has one. */
  twin: string | null;
  occurrences: number;
  /** Transitions. */
  saves: number;
}

export interface Facts {
  /** Why each transition of `after` is there. `fallback` is the engine's own reason for leaving the operator on rows. */
  causes: { transition: string; operator: string; reason: string; fallback?: string }[];
  /** Conversions inside operators, which `transitions` does not count. */
  hidden: { operator: string; reason: string }[];
  /** The names in each group of row operators that has batches on both sides. */
  islands: string[][];
  /** What offloading each kind of operator would save, the most first. */
  offload: Saving[];
}

/** Stands for the operator of a transition that no operator needs. */
const RESULT = "result";

/** Adds up the savings of like operators. */
export function ranked(savings: readonly Saving[]): Saving[] {
  const totals = new Map<string, Saving>();
  for (const { operator, twin, occurrences, saves } of savings) {
    const key = `${operator}\n${twin}`;
    const total = totals.get(key) ?? { operator, twin, occurrences: 0, saves: 0 };
    totals.set(key, { ...total, occurrences: total.occurrences + occurrences, saves: total.saves + saves });
  }
  return [...totals.values()].filter(({ saves }) => saves > 0).sort((a, b) => b.saves - a.saves);
}

export function factsOf({ trace: { after }, profile }: CompiledPlan): Facts {
  const causes = causesOf(after, profile).map(({ transition, operator, reason, fallback }) => ({
    transition: operatorName(transition),
    operator: operator ? operatorName(operator) : RESULT,
    reason,
    ...(fallback ? { fallback } : {}),
  }));
  if (!profile.printed) return { causes, hidden: [], islands: [], offload: [] };
  return {
    causes,
    hidden: hiddenTransitions(after, profile).map(({ node, reason }) => ({ operator: operatorName(node), reason })),
    islands: rowIslands(after, profile).map(({ operators }) => operators.map(operatorName)),
    offload: ranked(offloadSavings(after, profile)),
  };
}

/** The facts about a plan that `explain` reports besides its trees, in every format. */

import { causesOf } from "../optimizer/layout/causes.ts";
import { type Coverage, coverageOf, fallbacksIn, standingsOf } from "../optimizer/layout/coverage.ts";
import { hiddenTransitions, offloadSavings, rowIslands } from "../optimizer/layout/insights.ts";
import { operatorName, recordedOf } from "../plan/foreign.ts";
import type { CompiledPlan } from "./compiled.ts";
import { planAsRun } from "./compiled.ts";

export interface Saving {
  operator: string;
  /** The engine's columnar form of the operator, if it has one. */
  twin: string | null;
  occurrences: number;
  /** Transitions. */
  saves: number;
}

export interface Facts {
  /** The share of operators that are native, transitions and wrappers aside. An engine's plan is counted before any rewrite. */
  coverage: Coverage;
  /** Each counted operator that is not native, with the engine's own reason. */
  fallbacks: { operator: string; reason: string | null }[];
  /** Why each transition of `after` is there. `fallback` is the engine's own reason for leaving the operator on rows. */
  causes: { transition: string; operator: string; reason: string; fallback?: string; rows: number | null }[];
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
export function rankSavings(savings: readonly Saving[]): Saving[] {
  const totals = new Map<string, Saving>();
  for (const { operator, twin, occurrences, saves } of savings) {
    const key = `${operator}\n${twin}`;
    const total = totals.get(key) ?? { operator, twin, occurrences: 0, saves: 0 };
    totals.set(key, { ...total, occurrences: total.occurrences + occurrences, saves: total.saves + saves });
  }
  return [...totals.values()].filter(({ saves }) => saves > 0).sort((a, b) => b.saves - a.saves);
}

export function factsOf(compiled: CompiledPlan): Facts {
  const { profile } = compiled;
  const { after } = compiled.trace;
  const standings = standingsOf(planAsRun(compiled), profile);
  const coverage = coverageOf(standings);
  const fallbacks = fallbacksIn(standings).map((node) => ({
    operator: operatorName(node),
    reason: (node.kind === "Foreign" && node.reason) || null,
  }));
  const causes = causesOf(after, profile).map(({ transition, operator, reason, fallback }) => ({
    transition: operatorName(transition),
    operator: operator ? operatorName(operator) : RESULT,
    reason,
    ...(fallback ? { fallback } : {}),
    rows: recordedOf(transition)?.rows ?? null,
  }));
  if (!profile.printed) return { coverage, fallbacks, causes, hidden: [], islands: [], offload: [] };
  return {
    coverage,
    fallbacks,
    causes,
    hidden: hiddenTransitions(after, profile).map(({ node, reason }) => ({ operator: operatorName(node), reason })),
    islands: rowIslands(after, profile).map(({ operators }) => operators.map(operatorName)),
    offload: rankSavings(offloadSavings(after, profile)),
  };
}

/** Whether each plan got better or worse between two runs. */
import { type Coverage, coverageOf, fallbacksIn, standingsOf } from "../../optimizer/layout/coverage.ts";
import { countTransitions } from "../../optimizer/layout/transitions.ts";
import { operatorName } from "../../plan/foreign.ts";
import { type CompiledPlan, planAsRun } from "../compiled.ts";
import { type PlanFile, pairFiles, pairPlans } from "./pairing.ts";

export type Verdict = "same" | "better" | "worse" | "added" | "removed";

export interface PlanSummary {
  readonly coverage: Coverage;
  readonly transitions: number;
  /** An adaptive plan that has not finished lacks some of its transitions and fallbacks. */
  readonly isUnfinished: boolean;
  /** The masked reason of each fallback, by the operator's name. */
  readonly fallbacks: ReadonlyMap<string, readonly (string | null)[]>;
}

/** Operators of one name that became native or fell back. The reasons are those for which they fall back, or did. */
export interface Move {
  readonly operator: string;
  readonly count: number;
  readonly reasons: readonly string[];
}

export interface PlanChange {
  readonly name: string;
  readonly verdict: Verdict;
  readonly before?: PlanSummary;
  readonly after?: PlanSummary;
  readonly fellBack: readonly Move[];
  readonly recovered: readonly Move[];
}

/** Whether the old plan finished and the new one did not, so that the new one may be worse than it looks. */
export const isCutShort = ({ before, after }: Pick<PlanChange, "before" | "after">): boolean =>
  before?.isUnfinished === false && after?.isUnfinished === true;

function summarizePlan(compiled: CompiledPlan): PlanSummary {
  const { profile } = compiled;
  const plan = planAsRun(compiled);
  const standings = standingsOf(plan, profile);
  const fallbacks = new Map<string, (string | null)[]>();
  for (const node of fallbacksIn(standings)) {
    const reasons = fallbacks.get(operatorName(node)) ?? [];
    reasons.push(profile.diagnose?.(node).cause ?? null);
    fallbacks.set(operatorName(node), reasons);
  }
  const isUnfinished = compiled.exemption === "has not finished";
  return { coverage: coverageOf(standings), isUnfinished, transitions: countTransitions(plan, profile), fallbacks };
}

/** The fallbacks that `to` has more of than `from`. */
function movesBetween(from: PlanSummary, to: PlanSummary): Move[] {
  return [...to.fallbacks].flatMap(([operator, reasons]) => {
    const earlier = from.fallbacks.get(operator) ?? [];
    const countIn = (all: readonly (string | null)[], reason: string): number =>
      all.filter((each) => each === reason).length;
    const grown = [...new Set(reasons)]
      .filter((each) => each !== null)
      .filter((each) => countIn(reasons, each) > countIn(earlier, each));
    const count = reasons.length - earlier.length;
    return count > 0 ? [{ operator, count, reasons: grown }] : [];
  });
}

function comparePlans(name: string, old: CompiledPlan | undefined, current: CompiledPlan | undefined): PlanChange {
  const before = old && summarizePlan(old);
  const after = current && summarizePlan(current);
  if (!before || !after)
    return { name, verdict: before ? "removed" : "added", before, after, fellBack: [], recovered: [] };
  const notNative = ({ coverage }: PlanSummary): number => coverage.eligible - coverage.native;
  const growth = notNative(after) - notNative(before) || after.transitions - before.transitions;
  const verdict = growth > 0 ? "worse" : growth < 0 && !isCutShort({ before, after }) ? "better" : "same";
  return {
    name,
    verdict,
    before,
    after,
    fellBack: movesBetween(before, after),
    recovered: movesBetween(after, before),
  };
}

function planDisplayName({ name, plans }: PlanFile, position: number): string {
  const { execution } = plans[position];
  return name + (execution ? `, execution ${execution.id}` : position > 0 ? `, plan ${position + 1}` : "");
}

/** A plan is named by its new file, or by its old one if it is gone. `isPair` compares two files whatever their names. */
export function changesBetween(old: readonly PlanFile[], current: readonly PlanFile[], isPair: boolean): PlanChange[] {
  const files = isPair ? new Map([[current[0], old[0]]]) : pairFiles(old, current);
  const compared = new Set<CompiledPlan>();
  const present = current.flatMap((file) => {
    const pairs = pairPlans(files.get(file)?.plans ?? [], file.plans);
    for (const plan of pairs.values()) compared.add(plan);
    return file.plans.map((plan, i) => comparePlans(planDisplayName(file, i), pairs.get(plan), plan));
  });
  const removed = old.flatMap((file) =>
    file.plans.flatMap((plan, i) =>
      compared.has(plan) ? [] : comparePlans(planDisplayName(file, i), plan, undefined),
    ),
  );
  return [...present, ...removed];
}

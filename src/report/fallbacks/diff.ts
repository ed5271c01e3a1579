/** Whether each plan got better or worse between two runs. */
import { type Coverage, coverageOf, fallbacksIn, standingsOf } from "../../optimizer/layout/coverage.ts";
import { countTransitions } from "../../optimizer/layout/transitions.ts";
import { operatorName } from "../../plan/foreign.ts";
import { type CompiledPlan, planAsRun } from "../compiled.ts";

export type Verdict = "same" | "better" | "worse" | "added" | "removed";

/** The plans of one file or log, by its path inside the folder that holds it. */
export type NamedPlans = readonly (readonly [name: string, plans: readonly CompiledPlan[]])[];

export interface PlanSummary {
  readonly coverage: Coverage;
  readonly transitions: number;
  /** The masked reason of each fallback, by the operator's name. */
  readonly fallbacks: ReadonlyMap<string, readonly (string | null)[]>;
}

/** Operators of one name that changed sides. The reasons are those for which they fall back, or did. */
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

function summaryOf(compiled: CompiledPlan): PlanSummary {
  const { profile } = compiled;
  const plan = planAsRun(compiled);
  const standings = standingsOf(plan, profile);
  const fallbacks = new Map<string, (string | null)[]>();
  for (const node of fallbacksIn(standings)) {
    const reasons = fallbacks.get(operatorName(node)) ?? [];
    reasons.push(profile.diagnose?.(node).cause ?? null);
    fallbacks.set(operatorName(node), reasons);
  }
  return { coverage: coverageOf(standings), transitions: countTransitions(plan, profile), fallbacks };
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

function changeOf(name: string, old: CompiledPlan | undefined, current: CompiledPlan | undefined): PlanChange {
  const before = old && summaryOf(old);
  const after = current && summaryOf(current);
  if (!before || !after)
    return { name, verdict: before ? "removed" : "added", before, after, fellBack: [], recovered: [] };
  const notNative = ({ coverage }: PlanSummary): number => coverage.eligible - coverage.native;
  const growth = notNative(after) - notNative(before) || after.transitions - before.transitions;
  const verdict = growth > 0 ? "worse" : growth < 0 ? "better" : "same";
  return {
    name,
    verdict,
    before,
    after,
    fellBack: movesBetween(before, after),
    recovered: movesBetween(after, before),
  };
}

/** Execution ids differ from run to run, so a plan is known by its description and by how many had that before it. */
function keyed(plans: readonly CompiledPlan[], byDescription: boolean): Map<string, CompiledPlan> {
  const counts = new Map<string, number>();
  return new Map(
    plans.map((plan) => {
      const description = (byDescription && plan.execution?.description) || "";
      counts.set(description, (counts.get(description) ?? 0) + 1);
      return [`${counts.get(description)} ${description}`, plan];
    }),
  );
}

function changesIn(file: string, old: readonly CompiledPlan[], current: readonly CompiledPlan[]): PlanChange[] {
  const descriptions = new Set(old.map(({ execution }) => execution?.description));
  const byDescription = current.some(({ execution }) => descriptions.has(execution?.description));
  const before = keyed(old, byDescription);
  const after = keyed(current, byDescription);
  return Array.from(new Set([...after.keys(), ...before.keys()]), (key, i) => {
    const execution = (after.get(key) ?? before.get(key))?.execution;
    const place = execution ? `, execution ${execution.id}` : i > 0 ? `, plan ${i + 1}` : "";
    return changeOf(file + place, before.get(key), after.get(key));
  });
}

/** Files are paired by name. The name of an event log is its application's id, so a lone log is paired with a lone log. */
export function changesBetween(old: NamedPlans, current: NamedPlans, isPair: boolean): PlanChange[] {
  const isLoneLog = (files: NamedPlans): boolean =>
    files.length === 1 && files[0][1].some(({ execution }) => execution);
  if (isPair || (isLoneLog(old) && isLoneLog(current))) return changesIn(current[0][0], old[0][1], current[0][1]);
  const before = new Map(old);
  const after = new Map(current);
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((name) =>
    changesIn(name, before.get(name) ?? [], after.get(name) ?? []),
  );
}

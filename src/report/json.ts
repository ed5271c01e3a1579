import type { Profile } from "../optimizer/layout/profile.ts";
import { countTransitions } from "../optimizer/layout/transitions.ts";
import { recordedOf } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";
import { type Analysis, analysesOf, estimatesOf } from "./analysis.ts";
import type { Compiled, CompiledPlan } from "./compiled.ts";
import { type Facts, factsOf, rankSavings, type Saving } from "./facts.ts";
import { explainLines } from "./lines.ts";
import type { Gates } from "./verdict.ts";
import { verdictOf } from "./verdict.ts";

export interface ExplainedNode {
  op: string;
  /** The operator's arguments, as plan text prints them. */
  detail: string;
  /** What the operator gives: "rows", "arrow", another engine's batches, or "unknown". */
  layout: string;
  /** The rows that it is expected to give. Only in the plan after, and where its tables have statistics. */
  estimate?: number;
  /** Only from `rowless explain --analyze`, in the plan after. */
  analysis?: Analysis;
  /** Only from an event log. Null where the log has no such metric. */
  recorded?: { rows: number | null; milliseconds: number | null };
  children: ExplainedNode[];
}

export interface ExplainedPlan extends Facts {
  file?: string;
  line: number;
  /** Only from an event log. */
  execution?: { id: number };
  /** Only with `--target`: the engine and release for which `after`, `coverage` and `fallbacks` are predicted. */
  prediction?: string;
  before: ExplainedNode;
  after: ExplainedNode;
  /** Transition operators, those of subqueries included. */
  transitions: { before: number; after: number };
  /** One entry for each firing, in order. */
  fired: { rule: string }[];
  declined: { rule: string; code: string; reason: string }[];
  /** Assumptions, caveats and advice. */
  notes: string[];
  /** What `check` reports. */
  findings: {
    file?: string;
    line: number;
    code: "missing" | "needless" | "too-many" | "too-few-native";
    message: string;
  }[];
}

/** What `rowless explain --format json` prints: an entry for each query, insert or physical plan. */
export interface Explanation {
  plans: ExplainedPlan[];
  /** The `offload` of all the plans, added up. */
  offload: Saving[];
}

function toExplainedNode(
  plan: Plan,
  profile: Profile,
  estimates?: ReadonlyMap<Plan, number>,
  analyses?: ReadonlyMap<Plan, Analysis>,
): ExplainedNode {
  const path: ExplainedNode[] = [];
  for (const { node, depth, op, detail, layout } of explainLines(plan, profile)) {
    const recorded = recordedOf(node);
    path[depth] = {
      op,
      detail: detail.trim(),
      layout,
      ...(estimates?.has(node) && { estimate: estimates.get(node) }),
      ...(analyses && { analysis: analyses.get(node) }),
      ...(recorded && { recorded: { rows: recorded.rows ?? null, milliseconds: recorded.time?.milliseconds ?? null } }),
      children: [],
    };
    if (depth > 0) path[depth - 1].children.push(path[depth]);
  }
  return path[0];
}

function explainPlan(plan: CompiledPlan, file: string | undefined, gates: Gates): ExplainedPlan {
  const { trace, profile, line, notes, measured, execution } = plan;
  const place = file === undefined ? {} : { file };
  return {
    ...place,
    line,
    ...(execution && { execution: { id: execution.id } }),
    ...(plan.prediction && { prediction: plan.prediction }),
    before: toExplainedNode(trace.before, profile),
    after: toExplainedNode(trace.after, profile, estimatesOf(plan), measured && analysesOf(trace.after, measured)),
    transitions: { before: countTransitions(trace.before, profile), after: countTransitions(trace.after, profile) },
    fired: trace.fired.map(({ rule }) => ({ rule })),
    declined: trace.declined.map(({ rule, code, reason }) => ({ rule, code, reason })),
    ...factsOf(plan),
    notes: [...notes],
    findings: verdictOf(plan, gates).map((fault) => ({ ...place, ...fault })),
  };
}

/** @internal */
export function explanationOfAll(all: readonly Compiled[], gates: Gates = {}): Explanation {
  const plans = all.flatMap(({ source, plans }) => plans.map((plan) => explainPlan(plan, source.file, gates)));
  return { plans, offload: rankSavings(plans.flatMap(({ offload }) => offload)) };
}

/** @internal */
export const explanationOf = (compiled: Compiled): Explanation => explanationOfAll([compiled]);

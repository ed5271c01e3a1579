import type { Profile } from "../optimizer/layout/profile.ts";
import { countTransitions } from "../optimizer/layout/transitions.ts";
import type { Plan } from "../plan/operators.ts";
import { type Analysis, analysesOf, estimatesOf } from "./analysis.ts";
import type { Compiled, CompiledPlan } from "./compiled.ts";
import { type Facts, factsOf, ranked, type Saving } from "./facts.ts";
import { linesOf } from "./lines.ts";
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
  children: ExplainedNode[];
}

export interface ExplainedPlan extends Facts {
  file?: string;
  line: number;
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
  findings: { file?: string; line: number; code: "missing" | "needless" | "too-many"; message: string }[];
}

/** What `rowless explain --format json` prints: an entry for each query, insert or physical plan. */
export interface Explanation {
  plans: ExplainedPlan[];
  /** The `offload` of all the plans, added up. */
  offload: Saving[];
}

function treeOf(
  plan: Plan,
  profile: Profile,
  estimates?: ReadonlyMap<Plan, number>,
  analyses?: ReadonlyMap<Plan, Analysis>,
): ExplainedNode {
  const path: ExplainedNode[] = [];
  for (const { node, depth, op, detail, layout } of linesOf(plan, profile)) {
    path[depth] = {
      op,
      detail: detail.trim(),
      layout,
      ...(estimates?.has(node) && { estimate: estimates.get(node) }),
      ...(analyses && { analysis: analyses.get(node) }),
      children: [],
    };
    if (depth > 0) path[depth - 1].children.push(path[depth]);
  }
  return path[0];
}

function explainPlan(plan: CompiledPlan, file: string | undefined, limit: number): ExplainedPlan {
  const { trace, profile, line, notes, measured } = plan;
  const place = file === undefined ? {} : { file };
  return {
    ...place,
    line,
    before: treeOf(trace.before, profile),
    after: treeOf(trace.after, profile, estimatesOf(plan), measured && analysesOf(trace.after, measured)),
    transitions: { before: countTransitions(trace.before, profile), after: countTransitions(trace.after, profile) },
    fired: trace.fired.map(({ rule }) => ({ rule })),
    declined: trace.declined.map(({ rule, code, reason }) => ({ rule, code, reason })),
    ...factsOf(plan),
    notes: [...notes],
    findings: verdictOf(plan, limit).map((fault) => ({ ...place, ...fault })),
  };
}

/** @internal */
export function explanationOfAll(all: readonly Compiled[], limit = Infinity): Explanation {
  const plans = all.flatMap(({ source, plans }) => plans.map((plan) => explainPlan(plan, source.file, limit)));
  return { plans, offload: ranked(plans.flatMap(({ offload }) => offload)) };
}

/** @internal */
export const explanationOf = (compiled: Compiled): Explanation => explanationOfAll([compiled]);

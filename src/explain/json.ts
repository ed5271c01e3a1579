import { causesOf } from "../layout/causes.ts";
import { findingsOf } from "../layout/findings.ts";
import type { Profile } from "../layout/profile.ts";
import { countTransitions } from "../layout/transitions.ts";
import { operatorName } from "../plan/foreign.ts";
import type { Plan } from "../plan/operators.ts";
import type { Compiled, CompiledPlan } from "./compiled.ts";
import { linesOf } from "./lines.ts";

export interface ExplainedNode {
  op: string;
  /** The operator's arguments, as plan text prints them. */
  detail: string;
  /** What the operator gives: "rows", "arrow", another engine's batches, or "unknown". */
  layout: string;
  children: ExplainedNode[];
}

export interface ExplainedPlan {
  before: ExplainedNode;
  after: ExplainedNode;
  /** Transition operators, those of subqueries included. */
  transitions: { before: number; after: number };
  /** One entry for each firing, in order. */
  fired: { rule: string }[];
  declined: { rule: string; code: string; reason: string }[];
  /** Why each transition of `after` is there. */
  causes: { transition: string; operator: string; reason: string }[];
  /** The faults of `before`. */
  findings: { file?: string; line: number; code: "missing" | "needless" | "too-many"; message: string }[];
}

/** What `rowless explain --format json` prints: an entry for each query, insert or physical plan. */
export interface Explanation {
  plans: ExplainedPlan[];
}

/** Stands for the operator of a transition that no operator needs. */
const RESULT = "result";

function treeOf(plan: Plan, profile: Profile): ExplainedNode {
  const path: ExplainedNode[] = [];
  for (const { depth, op, detail, layout } of linesOf(plan, profile)) {
    path[depth] = { op, detail: detail.trim(), layout, children: [] };
    if (depth > 0) path[depth - 1].children.push(path[depth]);
  }
  return path[0];
}

function explainPlan({ trace, profile, line }: CompiledPlan, file: string | undefined): ExplainedPlan {
  return {
    before: treeOf(trace.before, profile),
    after: treeOf(trace.after, profile),
    transitions: { before: countTransitions(trace.before, profile), after: countTransitions(trace.after, profile) },
    fired: trace.fired.map(({ rule }) => ({ rule })),
    declined: trace.declined.map(({ rule, code, reason }) => ({ rule, code, reason })),
    causes: causesOf(trace.after, profile).map(({ transition, operator, reason }) => ({
      transition: operatorName(transition),
      operator: operator ? operatorName(operator) : RESULT,
      reason,
    })),
    findings: findingsOf(trace.before, profile).map(({ node, code, message }) => ({
      ...(file === undefined ? {} : { file }),
      line: node.kind === "Foreign" ? node.line : line,
      code,
      message,
    })),
  };
}

/** @internal */
export const explanationOf = ({ source, plans }: Compiled): Explanation => ({
  plans: plans.map((plan) => explainPlan(plan, source.file)),
});

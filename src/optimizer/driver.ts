import { messageOf, RowlessError } from "../common/errors.ts";
import { unenforced, withMissingChecks } from "../plan/analysis/proofs.ts";
import { validatePlan } from "../plan/analysis/validate.ts";
import { cteNamer } from "../plan/ctes.ts";
import { newColumn } from "../plan/expr.ts";
import type { IndexDefinition } from "../plan/indexes.ts";
import { partition } from "../plan/lists.ts";
import { memoized } from "../plan/memoized.ts";
import type { Plan } from "../plan/operators.ts";
import { printConstraint } from "../plan/print/constraint.ts";
import { sameColumns } from "../plan/select.ts";
import { outputOf } from "../plan/tree.ts";
import { Estimator } from "./costs/estimator.ts";
import type { Statistics } from "./costs/statistics.ts";
import { NO_STATISTICS } from "./costs/statistics.ts";
import { detachTransitions, reattachTransitions } from "./detach-transitions.ts";
import { FixedPoint, type Observer, type RuleTable, ruleTable } from "./fixed-point.ts";
import type { Offload } from "./layout/offload.ts";
import type { Profile } from "./layout/profile.ts";
import { addTransitions } from "./layout/transitions.ts";
import { type RequiredMasks, unmaskedReadIn } from "./mask-guard.ts";
import { applyPolicy } from "./policies.ts";
import type { RuleContext } from "./rule.ts";
import { PHASES, type Rule } from "./rule.ts";
import type { Declined, Firing, Note, Trace } from "./trace.ts";

export interface RewriteOptions {
  readonly rules: readonly Rule[];
  readonly profile: Profile;
  /** Check the plan after every firing, and name the rule that broke it. */
  readonly validate?: boolean;
  /** The masks from outside. With `validate`, the rewritten plan must still obey them. */
  readonly masks?: RequiredMasks;
  readonly offload?: Offload;
  /** Those of the tables that the plan reads. */
  readonly indexes?: readonly IndexDefinition[];
  readonly statistics?: Statistics;
  readonly exact?: boolean;
  readonly probes?: number;
}

const LAYOUT = PHASES.indexOf("layout");

const stagesOf = memoized((rules: readonly Rule[]) => {
  const [policies, rewrites] = partition(rules, (rule) => rule.changesRows === true);
  const [layout, logical] = partition(rewrites, (rule) => rule.phase === "layout");
  return { policies, logical: ruleTable(logical), layout: ruleTable(layout) };
});

function validateFiring(replaced: Plan, replacement: Plan, whole: () => Plan): string | undefined {
  if (replacement instanceof Promise) return "it returned a promise, and a rule cannot be async";
  if (typeof replacement.kind !== "string") return "it returned neither an operator nor a decline";
  try {
    const fault = validatePlan(whole());
    if (fault) return fault;
    const sameTarget =
      replaced.kind !== "Write" ||
      (replacement.kind === "Write" && replacement.table === replaced.table && replacement.change === replaced.change);
    if (!sameTarget) return "the plan does not write to its table any more";
    const names = (node: Plan): string =>
      `[${outputOf(node)
        .map((column) => column.name)
        .join(", ")}]`;
    return sameColumns(outputOf(replaced), outputOf(replacement))
      ? undefined
      : `${replaced.kind} gave the columns ${names(replaced)}, and its replacement gives other columns, ${names(replacement)}`;
  } catch (error) {
    return `its result is not a well-formed plan (${messageOf(error)})`;
  }
}

const broke = (rule: string, fault: string): RowlessError =>
  new RowlessError("bad-rule", `rule ${rule} broke the plan: ${fault}`);

/** The constraint, if any, that a plan could write past. */
function leakIn(plan: Plan): string | undefined {
  const [constraint] = plan.kind === "Write" ? unenforced(plan) : [];
  return constraint && `nothing enforces ${printConstraint(constraint)}`;
}

/** Blames the firing after which the plan never obeys the masks again, since a later rule may mend an earlier draft. */
function checkMasks({ after, fired }: Trace, masks: RequiredMasks): void {
  const fault = unmaskedReadIn(after, masks);
  if (!fault) return;
  const lastSound = fired.findLastIndex((firing) => !unmaskedReadIn(firing.plan(), masks));
  const culprit = fired[lastSound + 1];
  throw culprit
    ? broke(culprit.rule, fault)
    : new RowlessError("bad-rule", `a rule changed the plan in place: ${fault}`);
}

/** Rewrites a lowered plan by the rules, phase by phase. */
export function rewrite(before: Plan, options: RewriteOptions): Trace {
  const { rules, profile, validate = false, offload = null, indexes = [], exact = false, probes = null } = options;
  const { policies, logical, layout } = stagesOf(rules);
  const fired: Firing[] = [];
  const declined = new Map<string, Declined>();
  const notes: Note[] = [];
  const pending: string[] = [];
  const note = (text: string): void => void pending.push(text);
  const complete = (plan: Plan): Plan => addTransitions(reattachTransitions(plan), profile);

  const observer: Observer = {
    fired(rule, replaced, replacement, whole) {
      const fault = validate && validateFiring(replaced, replacement, whole);
      if (fault) throw broke(rule.name, fault);
      if (pending.length > 0) for (const text of pending.splice(0)) notes.push({ rule: rule.name, text });
      fired.push({ rule: rule.name, plan: () => complete(whole()) });
    },
    declined(decline) {
      declined.set(`${decline.rule} ${decline.code} ${decline.reason}`, decline);
    },
  };
  const estimator = new Estimator(options.statistics ?? NO_STATISTICS);
  const context: RuleContext = {
    newColumn,
    newName: cteNamer(before),
    estimator,
    profile,
    offload,
    note,
    indexes,
    exact,
    probes,
    freezes: validate,
  };
  const run = (plan: Plan, start: Plan, table: RuleTable, first: number, last: number): Plan => {
    const result = new FixedPoint(start, table, context, observer).run(first, last);
    return result === start ? plan : complete(result);
  };
  const runLogical = (plan: Plan): Plan => run(plan, detachTransitions(plan, profile), logical, 0, LAYOUT - 1);

  let baseline = before;
  for (const policy of policies) {
    const start = detachTransitions(baseline, profile);
    const result = applyPolicy(policy, start, context, observer);
    // The policy may have changed what proved a constraint.
    if (result !== start) baseline = complete(result.kind === "Write" ? withMissingChecks(result) : result);
  }
  const policyFirings = fired.length;

  let after = runLogical(baseline);
  if (after.kind === "Write") {
    // A typed plan may have owed its safety to a proof that the rewritten query is too changed to show.
    const guarded = withMissingChecks(after);
    if (guarded !== after) after = runLogical(complete(guarded));
  }
  after = run(after, after, layout, LAYOUT, LAYOUT);

  const leak = validate && fired.length > 0 && leakIn(after);
  if (leak) throw broke(fired.find((firing) => leakIn(firing.plan()))?.rule ?? fired[fired.length - 1].rule, leak);
  const trace = { before, baseline, policyFirings, after, fired, declined: [...declined.values()], notes };
  if (validate && options.masks) checkMasks(trace, options.masks);
  return trace;
}

/** Applies rules to each operator until none fires. */

import { RowlessError } from "../common/errors.ts";
import type { Plan, PlanKind } from "../plan/operators.ts";
import { inputsOf, mapInputs, operatorsOf } from "../plan/tree.ts";
import { applyRule } from "./apply-rule.ts";
import { transitionChainOn, withoutTransitionChain, withTransitionChain } from "./detach-transitions.ts";
import { type Decline, PHASES, type Rule, type RuleContext } from "./rule.ts";
import type { Declined } from "./trace.ts";

/** Returns the whole plan, with `node` at the walk's current position. */
export type Place = (node: Plan) => Plan;

export interface Observer {
  /** A user's rule may look at anything, so it is offered every operator that changes. */
  readonly hasUserRules?: boolean;
  /** Sees a firing before it is taken, and may turn it into a decline. */
  review?(rule: Rule, replaced: Plan, replacement: Plan, place: Place): Decline | undefined;
  fired(rule: Rule, replaced: Plan, replacement: Plan, whole: () => Plan): void;
  declined(declined: Declined): void;
}

interface Entry {
  readonly rule: Rule;
  readonly phase: number;
}

/** Rules by the operator that they are offered, each list in phase order. */
export type RuleTable = ReadonlyMap<PlanKind | "root", readonly Entry[]>;

export function ruleTable(rules: readonly Rule[]): RuleTable {
  const table = new Map<PlanKind | "root", Entry[]>();
  for (const [phase, name] of PHASES.entries()) {
    for (const rule of rules.filter((rule) => rule.phase === name)) {
      for (const kind of rule.on === "root" ? [rule.on] : rule.on) {
        table.set(kind, [...(table.get(kind) ?? []), { rule, phase }]);
      }
    }
  }
  return table;
}

const NO_ENTRIES: readonly Entry[] = [];

const SPARE_FIRINGS = 500;
const FIRINGS_PER_OPERATOR = 50;
const RECENT_FIRINGS = 24;

export class FixedPoint {
  /** For each subtree, the last phase in which it was found to need nothing. Identity says that it has not changed. */
  readonly #settledIn = new Map<Plan, number>();
  /** The latest declines of each operator. Declines on an operator that is later rewritten are not reported. */
  readonly #declines = new Map<Plan, Declined[]>();
  /** For a plan that has only been annotated since, the root rules that it has yet to pass. */
  readonly #rootRulesLeft = new Map<Plan, readonly Entry[]>();
  readonly #recent: string[] = [];
  #firings = 0;
  #cap = SPARE_FIRINGS;
  #phase = 0;

  constructor(
    private readonly start: Plan,
    private readonly rules: RuleTable,
    private readonly context: RuleContext,
    private readonly observer: Observer,
  ) {}

  /**
   * Runs the phases from `first` to `last`. Each keeps the rules of those before it in play, since a late rewrite can
   * open an early one. So the result is a fixed point of them all, and optimizing it again changes nothing.
   */
  run(first: number, last: number): Plan {
    let plan = this.start;
    for (this.#phase = first; this.#phase <= last; this.#phase++) {
      for (let next: Plan | undefined = plan; next; next = this.#offerRoot(plan)) {
        plan = this.#rewrite(next, (root) => root);
      }
    }
    if (this.#declines.size > 0) for (const node of operatorsOf(plan)) this.#report(node);
    return plan;
  }

  #offerRoot(plan: Plan): Plan | undefined {
    if (!this.rules.has("root")) return undefined;
    const chain = transitionChainOn(plan);
    if (!chain) return this.#offer(plan, "root", 0, (root) => root);
    const bare = withoutTransitionChain(plan);
    const replacement = this.#offer(bare, "root", 0, (root) => withTransitionChain(root, chain));
    this.#report(bare);
    return replacement && withTransitionChain(replacement, chain);
  }

  #rewrite(start: Plan, place: Place): Plan {
    let node = start;
    /** The operator as it was before its inputs changed, if nothing else of it has. */
    let earlier: Plan | undefined;
    for (;;) {
      const settledIn = this.#settledIn.get(node) ?? -1;
      if (settledIn === this.#phase) return node;
      if (transitionChainOn(node)) return this.#rewriteBeneathChain(node, place);
      const replacement = this.#offer(node, node.kind, settledIn + 1, place, earlier);
      const next = replacement ?? this.#rewriteInputs(node, place);
      earlier = replacement ? undefined : node;
      if (next === node) this.#settledIn.set(node, this.#phase);
      node = next;
    }
  }

  /** The transitions above an operator stay above whatever replaces it. */
  #rewriteBeneathChain(carrier: Plan, place: Place): Plan {
    const chain = transitionChainOn(carrier) ?? [];
    const bare = withoutTransitionChain(carrier);
    this.#inherit(bare, carrier);
    const settled = this.#rewrite(bare, (node) => place(withTransitionChain(node, chain)));
    const result = settled === bare ? carrier : withTransitionChain(settled, chain);
    this.#inherit(result, settled);
    return result;
  }

  #inherit(copy: Plan, original: Plan): void {
    this.#settledIn.set(copy, this.#settledIn.get(original) ?? -1);
    const declines = this.#declines.get(original);
    if (declines) this.#declines.set(copy, declines);
  }

  #rewriteInputs(node: Plan, place: Place): Plan {
    if (inputsOf(node).length === 0) return node;
    const settled: Plan[] = [];
    return mapInputs(node, (input, index) => {
      const inPlace: Place = (replacement) =>
        place(mapInputs(node, (sibling, i) => (i < index ? settled[i] : i === index ? replacement : sibling)));
      settled[index] = this.#rewrite(input, inPlace);
      return settled[index];
    });
  }

  #offer(node: Plan, key: PlanKind | "root", fromPhase: number, place: Place, earlier?: Plan): Plan | undefined {
    const entries = (key === "root" && this.#rootRulesLeft.get(node)) || this.rules.get(key) || NO_ENTRIES;
    for (let i = 0; i < entries.length; i++) {
      const { rule, phase } = entries[i];
      if (phase < fromPhase) continue;
      if (phase > this.#phase) break;
      if (earlier && rule.ignoresInputs) {
        const standing = this.#declines.get(earlier)?.filter((declined) => declined.rule === rule.name);
        if (standing?.length) this.#declines.set(node, [...(this.#declines.get(node) ?? []), ...standing]);
        continue;
      }
      const offered = applyRule(rule, node, this.context);
      if (!offered || offered === node) continue;
      const outcome = (offered.kind !== "Decline" && this.observer.review?.(rule, node, offered, place)) || offered;
      if (outcome.kind === "Decline") {
        const declined = { rule: rule.name, code: outcome.code, reason: outcome.reason };
        this.#declines.set(node, [...(this.#declines.get(node) ?? []), declined]);
        continue;
      }
      this.#count(rule);
      // An operator that keeps its kind is offered to the same rules again, and they will say what still holds.
      if (outcome.kind !== node.kind || key === "root") this.#report(node);
      this.observer.fired(rule, node, outcome, () => place(outcome));
      if (rule.onlyAnnotates && !this.observer.hasUserRules) {
        this.#rootRulesLeft.set(outcome, entries.slice(i));
        this.#inheritThroughout(outcome, node);
      }
      return outcome;
    }
    return undefined;
  }

  /** The two plans have the same shape, and differ only in annotations. */
  #inheritThroughout(copy: Plan, original: Plan): void {
    if (copy === original) return;
    this.#inherit(copy, original);
    this.context.estimator.inheritRows(copy, original);
    const originals = inputsOf(original);
    for (const [i, input] of inputsOf(copy).entries()) this.#inheritThroughout(input, originals[i]);
  }

  #report(node: Plan): void {
    for (const declined of this.#declines.get(node) ?? []) this.observer.declined(declined);
  }

  #count(rule: Rule): void {
    this.#recent[this.#firings++ % RECENT_FIRINGS] = rule.name;
    if (this.#firings === SPARE_FIRINGS) {
      // A filter may pass each operator under it, and so may each of the filters above those.
      const size = operatorsOf(this.start).length;
      this.#cap += size * (FIRINGS_PER_OPERATOR + Math.min(size, 1000));
    }
    if (this.#firings <= this.#cap) return;
    const names = [...new Set(this.#recent)].sort().join(", ");
    throw new RowlessError("no-fixed-point", `no fixed point after ${this.#cap} firings; still firing: ${names}`, {
      hint: "a rule must not undo another, or match its own result",
    });
  }
}

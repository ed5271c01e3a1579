/** Policies: the rules that are meant to change a plan's rows. */

import { partition } from "../common/lists.ts";
import { and, conjunctsOf, newColumn, twinOf } from "../expr/expr.ts";
import { canFail, maxCardinality } from "../plan/analysis/properties.ts";
import { filter, type Plan, scan } from "../plan/operators.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { mapInputs } from "../plan/tree.ts";
import { applyRule } from "./apply-rule.ts";
import { chained, chainOn, unchained } from "./detach-transitions.ts";
import type { Observer, Place } from "./fixed-point.ts";
import type { Rule, RuleContext } from "./rule.ts";

/** A policy may AND its test after a filter's own terms, one of which could then fail on a hidden row. */
function withNewTermsFirst(node: Plan, outcome: Plan): Plan {
  if (node.kind !== "Filter" || outcome.kind !== "Filter" || !canFail(node.predicate)) return outcome;
  const old = conjunctsOf(node.predicate);
  if (outcome.input === node) return filter(filter(node.input, outcome.predicate), node.predicate);
  if (outcome.predicate?.kind !== "And") return outcome;
  const [kept, added] = partition(outcome.predicate.terms, (term) => old.includes(term));
  return { ...outcome, predicate: and([...added, ...kept]) };
}

/** The most rows that a plan may give, if all that a policy did was to put a limit on its whole result. */
export const capOf = (policy: Rule, before: Plan, after: Plan): number | undefined =>
  policy.on === "root" && after.kind === "Limit" && after.input === before ? maxCardinality(after) : undefined;

/**
 * Offers each operator to a policy once, from the leaves up. What the policy builds is not offered to it again, so it
 * need not recognize its own work.
 */
export function applyPolicy(policy: Rule, plan: Plan, context: RuleContext, observer: Observer): Plan {
  const visit = (node: Plan, place: Place): Plan => {
    const chain = chainOn(node);
    if (chain) {
      const bare = unchained(node);
      const visited = visit(bare, (replacement) => place(chained(replacement, chain)));
      return visited === bare ? node : chained(visited, chain);
    }
    if (policy.on === "root") return offer(node, place);
    const visited: Plan[] = [];
    const rebuilt = mapInputs(node, (input, index) => {
      visited[index] = visit(input, (replacement) =>
        place(mapInputs(node, (sibling, i) => (i === index ? replacement : i < index ? visited[i] : sibling))),
      );
      return visited[index];
    });
    return policy.on.includes(node.kind) ? offer(rebuilt, place) : rebuilt;
  };

  const offer = (node: Plan, place: Place): Plan => {
    const outcome = applyRule(policy, node, context);
    if (!outcome || outcome === node) return node;
    if (outcome.kind === "Decline") {
      observer.declined({ rule: policy.name, code: outcome.code, reason: outcome.reason });
      return node;
    }
    const result = withNewTermsFirst(node, outcome);
    observer.fired(policy, node, result, () => place(result));
    return result;
  };

  return visit(plan, (root) => root);
}

const UNOBSERVED: Observer = { fired: () => {}, declined: () => {} };

/** What the policies make of a bare read of a table. Undefined if they leave its rows alone. */
export function policyView(table: TableDefinition, policies: readonly Rule[]): Plan | undefined {
  const read = scan(table, table.columns.map(twinOf));
  // A policy is a user's rule, and sees only the public part of the context.
  const context = { newColumn, freezes: true } as RuleContext;
  let view: Plan = read;
  for (const policy of policies) {
    const result = applyPolicy(policy, view, context, UNOBSERVED);
    // A limit on the whole result hides no row of any one table.
    if (capOf(policy, view, result) === undefined) view = result;
  }
  return view === read ? undefined : view;
}

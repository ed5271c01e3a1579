/**
 * Rules ignore transitions. While they run, each chain of transitions is taken out of the tree and rides on the operator
 * beneath it, under a symbol that `{ ...node }` copies, so that it outlives that operator's rebuilding.
 */

import type { Plan } from "../plan/operators.ts";
import { inputsOf, mapInputs } from "../plan/tree.ts";
import type { Profile } from "./layout/profile.ts";
import { isTransition } from "./layout/transitions.ts";

const ABOVE = Symbol("transitions above");

/** Transitions from the lowest up. Their own inputs are stale. */
export type Chain = readonly Plan[];

type Carrier = Plan & { readonly [ABOVE]?: Chain };

export const transitionChainOn = (node: Carrier): Chain | undefined => node[ABOVE];

export const withoutTransitionChain = (node: Plan): Carrier => ({ ...node, [ABOVE]: undefined });

/** Puts `chain` above any transitions that the node already carries. */
export const withTransitionChain = (node: Carrier, chain: Chain): Carrier => ({
  ...node,
  [ABOVE]: node[ABOVE]?.concat(chain) ?? chain,
});

export function detachTransitions(plan: Plan, profile: Profile): Plan {
  const visit = (node: Plan): Plan =>
    isTransition(node, profile) ? withTransitionChain(visit(inputsOf(node)[0]), [node]) : mapInputs(node, visit);
  return visit(plan);
}

export function reattachTransitions(node: Plan): Plan {
  const chain = transitionChainOn(node);
  if (!chain) return mapInputs(node, reattachTransitions);
  return chain.reduce(
    (input, transition) => mapInputs(transition, () => input),
    reattachTransitions(withoutTransitionChain(node)),
  );
}

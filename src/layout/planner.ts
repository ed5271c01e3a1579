/**
 * Chooses the cheapest mode for each operator over the whole tree, and the cheapest route on each edge.
 *
 * It is a dynamic program in two passes. Going up, each subtree is priced once for each mode of its top operator. Going
 * down, each operator takes the mode that is cheapest for what its consumer wants. Both passes are linear in the plan.
 */
import type { Plan } from "../plan/operators.ts";
import { inputsOf, mapInputs } from "../plan/tree.ts";
import { chainCost, chainFrom, type Link } from "./edges.ts";
import { type Layout, type Mode, type Profile, type Route, takenAt } from "./profile.ts";

interface Priced {
  readonly chain: readonly Link[];
  readonly operator: Plan;
  readonly inputs: readonly Priced[];
  /** Each mode of the operator, with the cost of the whole subtree when it runs that way. */
  readonly options: readonly { readonly mode: Mode; readonly cost: number }[];
}

interface Choice {
  readonly mode: Mode;
  /** Null to keep the chain that is there. */
  readonly route: Route | null;
  readonly cost: number;
}

export interface Replanned {
  /** The plan that was given, if nothing in it could be cheaper. */
  readonly plan: Plan;
  /** The transitions that were taken off their edges. */
  readonly removed: ReadonlySet<Plan>;
}

function price(top: Plan, profile: Profile): Priced {
  const { chain, producer: operator } = chainFrom(top, profile);
  const inputs: Priced[] = [];
  for (const input of inputsOf(operator)) inputs.push(price(input, profile));
  const options = profile.modesOf(operator).map((mode) => ({
    mode,
    cost: inputs.reduce((sum, input, i) => sum + choose(input, takenAt(mode, i), profile).cost, mode.cost),
  }));
  return { chain, operator, inputs, options };
}

function choose({ chain, options }: Priced, wanted: Layout, profile: Profile): Choice {
  let best: Choice = { mode: options[0].mode, route: null, cost: Infinity };
  for (const { mode, cost } of options) {
    const current = chainCost(chain, mode.gives, wanted, profile);
    const cheapest = profile.graph.route(mode.gives, wanted);
    // Where an engine's chain does not add up, beside a barrier or not, the text proves nothing about it.
    const held = profile.printed && current === Infinity;
    const route = !held && cheapest && cheapest.cost < current ? cheapest : null;
    const total = cost + (held ? 0 : (route?.cost ?? current));
    if (total < best.cost) best = { mode, route, cost: total };
  }
  return best;
}

export function planLayouts(plan: Plan, profile: Profile): Replanned {
  const removed = new Set<Plan>();
  const over = (input: Plan, { node }: Link): Plan => mapInputs(node, () => input);

  /** A transition that stays is the same node as before, so that it is printed as it was written. */
  const reroute = (operator: Plan, chain: readonly Link[], route: Route): Plan => {
    for (const { node } of chain) removed.add(node);
    return route.steps.reduce((input, step) => {
      const kept = chain.find(({ transition }) => transition === step);
      if (!kept) return profile.newTransition(step, input);
      removed.delete(kept.node);
      return over(input, kept);
    }, operator);
  };

  const build = (priced: Priced, wanted: Layout): Plan => {
    const { mode, route } = choose(priced, wanted, profile);
    const operator = mapInputs(priced.operator, (_, i) => build(priced.inputs[i], takenAt(mode, i)));
    return route ? reroute(operator, priced.chain, route) : priced.chain.reduceRight(over, operator);
  };

  return { plan: build(price(plan, profile), profile.root), removed };
}

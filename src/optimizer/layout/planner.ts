/**
 * Chooses the cheapest mode for each operator over the whole tree, and the cheapest route on each edge.
 *
 * It is a dynamic program in two passes. Going up, each subtree is priced once for each mode of its top operator. Going
 * down, each operator takes the mode that is cheapest for what its consumer wants. Both passes are linear in the plan.
 */
import type { Foreign } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { inputsOf, mapInputs } from "../../plan/tree.ts";
import { chainCost, chainFrom, type Link } from "./edges.ts";
import { type Layout, type Mode, type Profile, type Route, takenAt } from "./profile.ts";

interface Priced {
  readonly chain: readonly Link[];
  readonly operator: Plan;
  /** Set on an engine's edge whose transitions do not lead from one layout to the other: what the consumer must keep taking. */
  readonly heldAt: Layout | null;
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
  /** The cheapest plan. It is the input plan itself if nothing could be improved. */
  readonly plan: Plan;
  /** The transitions that were taken off their edges. */
  readonly removed: ReadonlySet<Plan>;
  /** The printed operators that gave way to a twin. */
  readonly swaps: readonly { readonly operator: Foreign; readonly twin: string }[];
}

function price(top: Plan, wanted: Layout, profile: Profile): Priced {
  const { chain, producer: operator } = chainFrom(top, profile);
  const inputs: Priced[] = [];
  const modes = profile.modesOf(operator);
  for (const input of inputsOf(operator)) inputs.push(price(input, takenAt(modes[0], inputs.length), profile));
  const options = modes.map((mode) => ({
    mode,
    cost: inputs.reduce((sum, input, i) => sum + choose(input, takenAt(mode, i), profile).cost, mode.cost),
  }));
  // An engine's transitions that do not join the two layouts may be doing a job that no profile knows, so they are kept.
  const held = profile.printed && chainCost(chain, modes[0].gives, wanted, profile) === Infinity;
  return { chain, operator, heldAt: held ? wanted : null, inputs, options };
}

function choose({ chain, heldAt, options }: Priced, wanted: Layout, profile: Profile): Choice {
  if (heldAt !== null)
    return { mode: options[0].mode, route: null, cost: wanted === heldAt ? options[0].cost : Infinity };
  let best: Choice = { mode: options[0].mode, route: null, cost: Infinity };
  for (const { mode, cost } of options) {
    const current = chainCost(chain, mode.gives, wanted, profile);
    const cheapest = profile.graph.route(mode.gives, wanted);
    const route = cheapest && cheapest.cost < current ? cheapest : null;
    const total = cost + (route?.cost ?? current);
    if (total < best.cost) best = { mode, route, cost: total };
  }
  return best;
}

/** An engine can have several names for one conversion. Of those, the one that the plan already has is kept. */
function asPrinted(route: Route, chain: readonly Link[], given: Layout, wanted: Layout, profile: Profile): Route {
  if (route.steps.length !== 1) return route;
  const link = chain.findLast((link) => chainCost([link], given, wanted, profile) === route.cost);
  return link ? { steps: [link.transition], cost: route.cost } : route;
}

export function planLayouts(plan: Plan, profile: Profile): Replanned {
  const removed = new Set<Plan>();
  const swaps: { operator: Foreign; twin: string }[] = [];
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

  const inMode = (operator: Plan, { name, gives, takes }: Mode): Plan => {
    if (name === undefined || operator.kind !== "Foreign") return operator;
    if (name !== operator.name) swaps.push({ operator, twin: name });
    return { ...operator, name, gives, takes, reason: undefined, constraints: undefined };
  };

  const build = (priced: Priced, wanted: Layout): Plan => {
    const { mode, route } = choose(priced, wanted, profile);
    const operator = mapInputs(inMode(priced.operator, mode), (_, i) => build(priced.inputs[i], takenAt(mode, i)));
    if (!route) return priced.chain.reduceRight(over, operator);
    return reroute(operator, priced.chain, asPrinted(route, priced.chain, mode.gives, wanted, profile));
  };

  return { plan: build(price(plan, profile.root, profile), profile.root), removed, swaps };
}

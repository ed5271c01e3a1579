/** A plan seen as operators joined by edges, with the transitions lying on the edges. */
import type { Plan } from "../../plan/operators.ts";
import { inputsOf } from "../../plan/tree.ts";
import { type Layout, type Profile, type Transition, takenAt, UNKNOWN_LAYOUT } from "./profile.ts";
import { currentModes, transitionOf } from "./transitions.ts";

export interface Link {
  readonly node: Plan;
  readonly transition: Transition;
}

/** The transitions from `top` down, and the operator under them. */
export function chainFrom(top: Plan, profile: Profile): { readonly chain: readonly Link[]; readonly producer: Plan } {
  const chain: Link[] = [];
  let node = top;
  for (let transition = transitionOf(node, profile); transition; transition = transitionOf(node, profile)) {
    chain.push({ node, transition });
    node = inputsOf(node)[0];
  }
  return { chain, producer: node };
}

/** What it costs to hand data over with no transition between: Infinity if that cannot be done. */
export function handoverCost(given: Layout, wanted: Layout, profile: Profile): number {
  const route = profile.graph.route(given, wanted);
  return route?.steps.length === 0 ? route.cost : Infinity;
}

/** Infinity if the chain does not lead from `given` to `wanted`. */
export function chainCost(chain: readonly Link[], given: Layout, wanted: Layout, profile: Profile): number {
  let cost = 0;
  let above = wanted;
  for (const { transition } of chain) {
    cost += transition.cost + handoverCost(transition.to, above, profile);
    above = transition.from;
  }
  return cost + handoverCost(given, above, profile);
}

export interface Edge {
  /** The operator that reads the edge, or null at the root. */
  readonly consumer: Plan | null;
  /** The edge from the consumer to its own consumer. */
  readonly above: Edge | null;
  readonly wanted: Layout;
  /** The edge's transitions, from the top down. */
  readonly chain: readonly Link[];
  readonly producer: Plan;
  readonly given: Layout;
}

/** The edge above each operator, in pre-order. */
export function edgesOf(plan: Plan, profile: Profile): Edge[] {
  const modes = currentModes(plan, profile);
  const edges: Edge[] = [];
  const visit = (top: Plan, above: Edge | null, wanted: Layout): void => {
    const { chain, producer } = chainFrom(top, profile);
    const mode = modes.get(producer);
    const given = mode?.gives ?? UNKNOWN_LAYOUT;
    const edge = { consumer: above?.producer ?? null, above, wanted, chain, producer, given };
    edges.push(edge);
    for (const [i, input] of inputsOf(producer).entries()) visit(input, edge, mode ? takenAt(mode, i) : given);
  };
  visit(plan, null, profile.root);
  return edges;
}

/** The operator at either end of the edge whose layout is not known. */
export function barrierOn({ consumer, wanted, producer, given }: Edge): Plan | null {
  if (given === UNKNOWN_LAYOUT) return producer;
  return wanted === UNKNOWN_LAYOUT ? consumer : null;
}

/** The share of a plan that runs natively, and the root causes of the rest. */
import type { Plan } from "../../plan/operators.ts";
import { inputsOf, operatorsOf } from "../../plan/tree.ts";
import { type Diagnosis, type Profile, ROWS, UNEXPLAINED } from "./profile.ts";
import { isTransition, layoutsOf, transitionOf } from "./transitions.ts";

export interface Coverage {
  native: number;
  eligible: number;
}

/** Whether each operator that counts is native, in the order printed. Transitions and wrappers do not count. */
export function standingsOf(plan: Plan, profile: Profile): Map<Plan, boolean> {
  const layouts = layoutsOf(plan, profile);
  const standings = new Map<Plan, boolean>();
  for (const node of operatorsOf(plan)) {
    const standing = node.kind === "Foreign" ? node.standing : undefined;
    if (standing === "uncounted" || isTransition(node, profile)) continue;
    standings.set(node, standing ? standing === "native" : layouts.get(node) !== ROWS);
  }
  return standings;
}

export const fallbacksIn = (standings: ReadonlyMap<Plan, boolean>): Plan[] =>
  [...standings.keys()].filter((node) => !standings.get(node));

export const coverageOf = (standings: ReadonlyMap<Plan, boolean>): Coverage => ({
  native: standings.size - fallbacksIn(standings).length,
  eligible: standings.size,
});

/** An operator that fell back, with those that followed it only because their input was no longer native. */
export interface RootCause {
  readonly diagnosis: Diagnosis;
  /** The one at fault comes first. */
  readonly operators: Plan[];
  /** The transitions into and out of the operators. */
  readonly transitions: Plan[];
}

export const isExplained = ({ cause, udfs }: Diagnosis): boolean => cause !== null || udfs.length > 0;

/** Connected operators of which none has a reason make one cause, since none of them can be told from the others. */
export function rootCausesOf(plan: Plan, profile: Profile): RootCause[] {
  const standings = standingsOf(plan, profile);
  const causes = new Set<RootCause>();

  /** What reaches a consumer from one input: the rows of a fallback, or rows that a transition made from batches. */
  type Arrival = { readonly cause?: RootCause | undefined; readonly transition?: Plan };

  const consumers: Plan[] = [];

  const merge = (cause: RootCause, other: RootCause): void => {
    for (const operator of other.operators) cause.operators.push(operator);
    for (const transition of other.transitions) cause.transitions.push(transition);
    causes.delete(other);
  };

  const causeFor = (node: Plan, below: readonly RootCause[]): RootCause => {
    const diagnosis = profile.diagnose?.(node, consumers) ?? UNEXPLAINED;
    if (isExplained(diagnosis) || below.length === 0) return { diagnosis, operators: [], transitions: [] };
    const explained = below.find((cause) => isExplained(cause.diagnosis));
    if (explained) return explained;
    for (const other of below.slice(1)) merge(below[0], other);
    return below[0];
  };

  const visit = (node: Plan): Arrival => {
    const innerCount = node.kind === "Foreign" ? (node.innerCount ?? 0) : 0;
    consumers.push(node);
    const arrivals = inputsOf(node).map(visit).slice(innerCount);
    consumers.pop();
    const transition = transitionOf(node, profile);
    if (transition) {
      arrivals[0]?.cause?.transitions.push(node);
      return transition.to !== ROWS ? {} : arrivals[0]?.cause ? arrivals[0] : { transition: node };
    }
    if (!standings.has(node)) return arrivals[0] ?? {};
    if (standings.get(node)) return {};
    const below = arrivals.flatMap((arrival) => arrival.cause ?? []);
    const followers = below.filter(({ diagnosis, operators }) => diagnosis.followsConsumer && operators.length === 1);
    const cause = causeFor(
      node,
      below.filter((other) => !followers.includes(other)),
    );
    causes.add(cause);
    cause.operators.push(node);
    for (const follower of followers) merge(cause, follower);
    for (const arrival of arrivals) if (arrival.transition) cause.transitions.push(arrival.transition);
    return { cause };
  };

  visit(plan);
  return [...causes];
}

/** Why a plan's native share says nothing about its engine. */
export type Exemption = "reads no data" | "has not finished" | "is only a list of reasons";

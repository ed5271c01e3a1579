/** The layouts of a plan as it stands, and the transitions that they call for. */
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { inputsOf, mapInputs } from "../../plan/tree.ts";
import { type Layout, type Mode, type Profile, type Transition, takenAt } from "./profile.ts";

export const transitionOf = (node: Plan, profile: Profile): Transition | undefined =>
  profile.graph.transitions.get(operatorName(node));

export const isTransition = (node: Plan, profile: Profile): boolean => transitionOf(node, profile) !== undefined;

export function countTransitions(plan: Plan, profile: Profile): number {
  let count = isTransition(plan, profile) ? 1 : 0;
  for (const input of inputsOf(plan)) count += countTransitions(input, profile);
  return count;
}

function modesOf(node: Plan, profile: Profile): readonly Mode[] {
  const transition = transitionOf(node, profile);
  return transition ? [{ gives: transition.to, takes: [transition.from], cost: 0 }] : profile.modesOf(node);
}

/** An operator with a choice runs on whatever its first input gives. */
function modeOn(modes: readonly Mode[], given: Layout | undefined): Mode {
  for (const mode of modes) if (mode.takes[0] === given) return mode;
  return modes[0];
}

/** Adds each transition that is missing, the root's too, and removes none. Gives back `plan` itself if none is. */
export function addTransitions(plan: Plan, profile: Profile): Plan {
  if (profile.printed) return plan;
  /** The layout of the subtree visited last. Returning it would allocate a pair for each operator of each compile. */
  let given = profile.root;

  const convert = (input: Plan, wanted: Layout): Plan => {
    if (given === wanted) return input;
    const steps = profile.graph.route(given, wanted)?.steps ?? [];
    return steps.reduce((below, step) => profile.newTransition(step, below), input);
  };

  const visit = (node: Plan): Plan => {
    const modes = modesOf(node, profile);
    let mode = modes[0];
    const rebuilt = mapInputs(node, (input, i) => {
      const visited = visit(input);
      if (i === 0) mode = modeOn(modes, given);
      return convert(visited, takenAt(mode, i));
    });
    given = mode.gives;
    return rebuilt;
  };

  return convert(visit(plan), profile.root);
}

/** The way that each node, transitions included, runs in the plan as it stands. */
export function currentModes(plan: Plan, profile: Profile): Map<Plan, Mode> {
  const modes = new Map<Plan, Mode>();
  const visit = (node: Plan): Layout => {
    const mode = modeOn(modesOf(node, profile), inputsOf(node).map(visit)[0]);
    modes.set(node, mode);
    return mode.gives;
  };
  visit(plan);
  return modes;
}

/** The layout that each node gives. */
export function layoutsOf(plan: Plan, profile: Profile): Map<Plan, Layout> {
  const layouts = new Map<Plan, Layout>();
  for (const [node, mode] of currentModes(plan, profile)) layouts.set(node, mode.gives);
  return layouts;
}

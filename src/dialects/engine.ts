/** Another engine, as a table of data, and the profile that the layout planner gets for one of its plans. */
import { type Layout, type Mode, type Profile, type TransitionGraph, UNKNOWN_LAYOUT } from "../layout/profile.ts";
import type { Plan } from "../plan/operators.ts";

/** The text does not say which layout it is, so the node on the other side of the edge is believed. */
export const EITHER = "either";
/** The operator hands on whatever its children give. */
export const INHERITED = "inherited";

export interface OperatorEntry {
  /** How many children it has, not counting inner ones. Absent if that varies. */
  readonly children?: number | "some";
  /** A layout, `EITHER` or `INHERITED`; or how to read one of those from the arguments. */
  readonly gives: Layout | ((args: string) => Layout);
  /** A layout or `EITHER`. Absent for an operator that takes what it gives. */
  readonly takes?: Layout;
  /** Its inner children are logical plans, which have no layout. */
  readonly holdsLogicalPlans?: boolean;
}

export interface Engine {
  readonly name: string;
  readonly graph: TransitionGraph;
  /** By the first word of the printed name. Transitions are in `graph`, and any other operator is a barrier. */
  readonly operators: ReadonlyMap<string, OperatorEntry>;
}

export function entryOf(name: string, { graph, operators }: Engine): OperatorEntry | undefined {
  const transition = graph.transitions.get(name);
  if (transition) return { children: 1, gives: transition.to, takes: transition.from };
  return operators.get(name) ?? operators.get(name.split(" ", 1)[0]);
}

/** A printed operator has the one mode that was inferred for it. */
function modesOf(operator: Plan): readonly Mode[] {
  const { gives, takes } = operator.kind === "Foreign" ? operator : { gives: UNKNOWN_LAYOUT, takes: [UNKNOWN_LAYOUT] };
  return [{ gives, takes, cost: 0 }];
}

/** `root` is what the plan gives as printed: the text does not show who consumes it. */
export const profileOf = ({ name, graph }: Engine, root: Layout): Profile => ({
  name,
  graph,
  root,
  printed: true,
  modesOf,
  newTransition: ({ name, from, to }, input) => ({
    kind: "Foreign",
    name,
    args: "",
    inputs: [input],
    line: input.kind === "Foreign" ? input.line : 1,
    gives: to,
    takes: [from],
  }),
});

export interface EnginePlans {
  readonly plans: readonly { readonly plan: Plan; readonly profile: Profile; readonly line: number }[];
  /** The source with each plan replaced by the one at its position in `after`, and all else as it was. */
  readonly print: (after: readonly Plan[]) => string;
}

/** Another engine, as a table of data, and the profile that the layout planner gets for one of its plans. */
import {
  type Layout,
  type Mode,
  type Profile,
  ROWS,
  type TransitionGraph,
  UNKNOWN_LAYOUT,
} from "../optimizer/layout/profile.ts";
import type { Plan } from "../plan/operators.ts";

/** The text does not give the layout, so it is taken from the node on the other side of the edge. */
export const EITHER = "either";
/** The operator outputs the same layout as its children. */
export const INHERITED = "inherited";

export interface OperatorEntry {
  /** The operator's number of children, not counting inner ones. Absent if that varies. */
  readonly children?: number | "some";
  /** A layout, `EITHER` or `INHERITED`; or how to read one of those from the arguments. */
  readonly gives: Layout | ((args: string) => Layout);
  /** A layout or `EITHER`. Absent for an operator that takes what it gives. */
  readonly takes?: Layout;
  /** The layout that the operator takes from a child of a given name, in place of `takes`. */
  readonly takesFrom?: Readonly<Record<string, Layout>>;
  /** The conversion that the operator does internally, worded to follow its name. */
  readonly hides?: string;
  /** The operator's inner children are logical plans, which have no layout. */
  readonly holdsLogicalPlans?: boolean;
  /** The operator only marks a stage or stands for a subtree, so it is neither native nor a fallback. */
  readonly isWrapper?: boolean;
}

/** What an engine's own manual says about fallbacks. */
export interface Manual {
  /** How to make the engine print its reasons. */
  readonly toGetReasons: string;
  /** Where to look when a reason has no remedy. */
  readonly supportTables: string;
  /** The first that matches is taken. The subject is the operator's name and arguments, a line break, and the reason. */
  readonly remedies: readonly (readonly [subject: RegExp, remedy: string])[];
  /** What the engine can do about Delta's row checker. */
  readonly deltaChecker?: string;
}

export interface EngineProfile {
  readonly name: string;
  readonly graph: TransitionGraph;
  /** By the first word of the printed name. Transitions are in `graph`, and any other operator is a barrier. */
  readonly operators: ReadonlyMap<string, OperatorEntry>;
  /** The entry for a name that is not in `operators` but follows the engine's naming, such as `Comet…`. */
  readonly byConvention?: (name: string) => OperatorEntry | undefined;
  /** Whether an operator is the engine's own. `gives` is the layout that was inferred for it. */
  readonly owns?: (name: string, gives: Layout) => boolean;
  /** What the engine prints ahead of the name of each operator that it runs. */
  readonly mark?: string;
  readonly manual?: Manual | undefined;
  /** A layout that row operators accept in place of rows, as Gluten's writers accept carrier rows. */
  readonly passesForRows?: Layout;
  readonly native?: {
    readonly layout: Layout;
    /** The columnar operator that stands in for each of Spark's. */
    readonly twins: ReadonlyMap<string, string>;
    /** Present if the engine can check NOT NULL on its batches. */
    readonly notNullCaveat?: string;
  };
}

export function findOperatorEntry(
  name: string,
  { graph, operators, byConvention }: EngineProfile,
): OperatorEntry | undefined {
  const transition = graph.transitions.get(name);
  if (transition) return { children: 1, gives: transition.to, takes: transition.from };
  const [word] = name.split(" ", 1);
  return operators.get(name) ?? operators.get(word) ?? byConvention?.(word);
}

/** A printed operator has the one mode that was inferred for it. */
function modesOf(operator: Plan): readonly Mode[] {
  const { gives, takes } = operator.kind === "Foreign" ? operator : { gives: UNKNOWN_LAYOUT, takes: [UNKNOWN_LAYOUT] };
  return [{ gives, takes, cost: 0 }];
}

/** All the swaps of a plan must cost less than one transition, and more than zero so that a useless swap is not made. */
const SWAP_COST = 2 ** -20;

function twinOf(operator: Plan, engine: EngineProfile): Mode | undefined {
  if (operator.kind !== "Foreign" || operator.shared || !engine.native) return undefined;
  const { layout, twins, notNullCaveat } = engine.native;
  // An engine that checks NOT NULL on its batches has no twin for a checker of anything else.
  if (notNullCaveat && operator.constraints && operator.constraints.kind !== "not-null") return undefined;
  const entry = findOperatorEntry(operator.name, engine);
  if (!entry || (operator.gives !== ROWS && !entry.hides)) return undefined;
  const name = twins.get(operator.name) ?? (entry.gives === INHERITED || entry.hides ? operator.name : undefined);
  // Subqueries are the first inputs, and keep their output layout.
  const inner = typeof entry.children === "number" ? operator.takes.length - entry.children : 0;
  // An adaptive plan that has not run has row operators right on batches, and no transitions to save.
  if (!name || operator.takes.slice(inner).some((taken) => taken !== ROWS && !entry.hides)) return undefined;
  return {
    name,
    gives: layout,
    takes: operator.takes.map((taken, i) => (i < inner ? taken : layout)),
    cost: SWAP_COST,
  };
}

function nativeParts(engine: EngineProfile): Pick<Profile, "twinOf" | "hiddenIn" | "notNullCheck"> {
  if (!engine.native) return {};
  const { layout, notNullCaveat: caveat } = engine.native;
  return {
    twinOf: (operator) => twinOf(operator, engine),
    hiddenIn: (operator) => (operator.kind === "Foreign" ? findOperatorEntry(operator.name, engine)?.hides : undefined),
    notNullCheck: caveat ? { layout, caveat } : undefined,
  };
}

function handsOn(operator: Plan, engine: EngineProfile): boolean {
  if (operator.kind !== "Foreign" || operator.inputs.length !== 1) return false;
  const entry = findOperatorEntry(operator.name, engine);
  return entry?.gives === INHERITED || (entry?.gives === EITHER && entry.isWrapper === true);
}

/** `root` is the plan's output layout as printed, because the text does not show the plan's consumer. */
export const buildLayoutProfile = (engine: EngineProfile, root: Layout): Profile => ({
  ...nativeParts(engine),
  name: engine.name,
  graph: engine.graph,
  root,
  printed: true,
  modesOf,
  isWrapper: (operator) => handsOn(operator, engine),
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

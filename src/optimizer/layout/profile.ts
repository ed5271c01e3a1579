/** An engine as the layout planner sees it: layouts, the ways its operators run, and what conversions cost. */
import type { Plan } from "../../plan/operators.ts";

/** How data is held between two operators: `ROWS`, or the name of one engine's batches. */
export type Layout = string;

export const ROWS: Layout = "rows";

/** The layout of an operator that no profile knows. No route leads to it or from it, which makes it a barrier. */
export const UNKNOWN_LAYOUT: Layout = "unknown";

/** One way to run an operator. */
export interface Mode {
  readonly gives: Layout;
  /** The layout taken from each input. The last entry also applies to all later inputs. */
  readonly takes: readonly Layout[];
  readonly cost: number;
  /** What a printed operator is called when it runs this way, if that is not how it was printed. */
  readonly name?: string;
}

/** An edge of the transition graph. It has no name if one layout can be read as the other with no operator between. */
export interface Conversion {
  readonly name: string | null;
  readonly from: Layout;
  readonly to: Layout;
  readonly cost: number;
}

export interface Route {
  /** The transitions to put on a plan's edge, from the bottom up. */
  readonly steps: readonly Transition[];
  readonly cost: number;
}

export type Transition = Conversion & { readonly name: string };

export interface TransitionGraph {
  readonly transitions: ReadonlyMap<string, Transition>;
  /** The cheapest route, if there is any. */
  readonly route: (from: Layout, to: Layout) => Route | undefined;
}

/** What an engine's dialect makes of an operator that is not native. */
export interface Diagnosis {
  /** The engine's reason, with column names and ids masked. Null if it gave none, or only blamed the operator's input. */
  readonly cause: string | null;
  /** The user-defined functions that the operator exists to call. */
  readonly udfs: readonly string[];
  /** The other functions that it calls, leaving out those that every engine has. */
  readonly calls: readonly string[];
  /** What to call the operator, if that is more than its name. */
  readonly name?: string;
  readonly remedy: string | null;
  /** What to do next, where there is no remedy or it rests on a guess. */
  readonly next: string | null;
  /** Whether the operator is native only if its consumer is. */
  readonly followsConsumer?: boolean;
}

export const UNEXPLAINED: Diagnosis = { cause: null, udfs: [], calls: [], remedy: null, next: null };

export interface Profile {
  readonly name: string;
  readonly graph: TransitionGraph;
  /** The layout of a plan's result. */
  readonly root: Layout;
  /** True for another engine's plan, which is a record of what ran: a transition that it lacks is reported, not added. */
  readonly printed: boolean;
  /** The ways to run an operator that is not a transition, the preferred one first. */
  readonly modesOf: (operator: Plan) => readonly Mode[];
  readonly newTransition: (transition: Transition, input: Plan) => Plan;
  /** Whether an operator, such as a query stage, only hands on its one input. It is never the cause of a transition. */
  readonly isWrapper?: (operator: Plan) => boolean;
  /** How the engine's columnar twin of a row operator would run. */
  readonly twinOf?: (operator: Plan) => Mode | undefined;
  /** What an operator does that amounts to a transition, worded to follow its name. */
  readonly hiddenIn?: (operator: Plan) => string | undefined;
  /** `consumers` are the operators above it, from the root down. */
  readonly diagnose?: (operator: Plan, consumers?: readonly Plan[]) => Diagnosis;
  /** The batches on which the engine can check NOT NULL, and what a user must know of that. */
  readonly notNullCheck?: { readonly layout: Layout; readonly caveat: string };
}

export const takenAt = ({ takes }: Mode, input: number): Layout => takes[Math.min(input, takes.length - 1)];

const isTransition = (conversion: Conversion): conversion is Transition => conversion.name !== null;

const STAY: Route = { steps: [], cost: 0 };

/** Works out every cheapest route once, by Floyd-Warshall. Of two that cost the same, the shorter wins. */
export function transitionGraph(conversions: readonly Conversion[]): TransitionGraph {
  const layouts = [...new Set(conversions.flatMap(({ from, to }) => [from, to]))];
  const routes = new Map(layouts.map((layout) => [layout, new Map<Layout, Route>()]));
  const route = (from: Layout, to: Layout): Route | undefined =>
    from === to && from !== UNKNOWN_LAYOUT ? STAY : routes.get(from)?.get(to);
  const offer = (from: Layout, to: Layout, steps: readonly Transition[], cost: number): void => {
    const best = route(from, to);
    const isBetter = !best || cost < best.cost || (cost === best.cost && steps.length < best.steps.length);
    if (isBetter) routes.get(from)?.set(to, { steps, cost });
  };

  for (const edge of conversions) offer(edge.from, edge.to, isTransition(edge) ? [edge] : [], edge.cost);
  for (const via of layouts) {
    for (const from of layouts) {
      for (const to of layouts) {
        const first = route(from, via);
        const second = route(via, to);
        if (first && second) offer(from, to, first.steps.concat(second.steps), first.cost + second.cost);
      }
    }
  }
  return { transitions: new Map(conversions.filter(isTransition).map((edge) => [edge.name, edge])), route };
}

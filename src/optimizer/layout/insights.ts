/** What the count of transitions does not show. */
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { operatorsOf } from "../../plan/tree.ts";
import { type Edge, edgesOf } from "./edges.ts";
import { type Offload, withTwins } from "./offload.ts";
import { planLayouts } from "./planner.ts";
import { type Profile, ROWS, UNKNOWN_LAYOUT } from "./profile.ts";
import { countTransitions } from "./transitions.ts";

/** Operators that convert their input themselves, with no transition printed. */
export function hiddenTransitions(plan: Plan, profile: Profile): { node: Plan; reason: string }[] {
  return operatorsOf(plan).flatMap((node) => {
    const hidden = profile.hiddenIn?.(node);
    return hidden ? [{ node, reason: `${operatorName(node)} ${hidden}` }] : [];
  });
}

interface Island {
  readonly operators: Plan[];
  readonly feedsBatches: boolean;
  readsBatches: boolean;
}

const givesBatches = ({ given }: Edge): boolean => given !== ROWS && given !== UNKNOWN_LAYOUT;

/** Connected row operators with batches both below and above them, each island from the top down. */
export function rowIslands(plan: Plan, profile: Profile): { operators: Plan[] }[] {
  const islandAt = new Map<Edge | null, Island>();
  for (const edge of edgesOf(plan, profile)) {
    const { above, chain, producer } = edge;
    const outer = islandAt.get(above);
    if (outer && chain.length > 0 && givesBatches(edge)) outer.readsBatches = true;
    if (edge.given !== ROWS) continue;
    const converted = chain.length > 0 ? edge.wanted !== ROWS : Boolean(above && profile.hiddenIn?.(above.producer));
    const island = outer ?? { operators: [], feedsBatches: converted, readsBatches: false };
    island.operators.push(producer);
    islandAt.set(edge, island);
  }
  return [...new Set(islandAt.values())]
    .filter(({ feedsBatches, readsBatches }) => feedsBatches && readsBatches)
    .map(({ operators }) => ({ operators }));
}

/** The most kinds of island that are tried, since each costs one planning of the whole plan. */
const MAX_ISLAND_KINDS = 20;

export interface Saving {
  readonly operator: string;
  readonly twin: string | null;
  readonly occurrences: number;
  /** The number of transitions saved if this operator alone is offloaded. */
  readonly saves: number;
}

/**
 * One for each kind of row operator that has a twin or lies on an island, the greatest saving first. An island of
 * several kinds has one of its own, with their names joined by commas, if it saves more than they do one by one.
 */
export function offloadSavings(plan: Plan, profile: Profile): Saving[] {
  if (!profile.twinOf) return [];
  const islands = rowIslands(plan, profile).map(({ operators }) => operators);
  const stranded = new Set(islands.flat());
  const kinds = new Map<string, { twin: string | null; occurrences: number }>();
  for (const node of operatorsOf(plan)) {
    const name = operatorName(node);
    const twin = profile.twinOf(node)?.name ?? null;
    if (twin === name || (twin === null && !stranded.has(node))) continue;
    kinds.set(name, { twin, occurrences: (kinds.get(name)?.occurrences ?? 0) + 1 });
  }
  const left = (offload: Offload): number =>
    countTransitions(planLayouts(plan, withTwins(profile, offload)).plan, profile);
  const baseline = left(new Set());
  const singles = Array.from(kinds, ([operator, kind]) => ({
    operator,
    ...kind,
    saves: kind.twin === null ? 0 : baseline - left(new Set([operator])),
  }));

  const mixes = new Map<string, number>();
  for (const island of islands) {
    const names = [...new Set(island.map(operatorName))].filter((name) => kinds.has(name)).sort();
    if (names.length > 1 && names.every((name) => kinds.get(name)?.twin))
      mixes.set(names.join(), (mixes.get(names.join()) ?? 0) + 1);
  }
  const wholes = [...mixes].slice(0, MAX_ISLAND_KINDS).flatMap(([operator, occurrences]): Saving[] => {
    const names = operator.split(",");
    const saves = baseline - left(new Set(names));
    const apart = singles.reduce((sum, single) => sum + (names.includes(single.operator) ? single.saves : 0), 0);
    const twin = names.map((name) => kinds.get(name)?.twin).join();
    return saves > apart ? [{ operator, twin, occurrences, saves }] : [];
  });
  return [...singles, ...wholes].sort((a, b) => b.saves - a.saves || b.occurrences - a.occurrences);
}

/** The search for the cheapest tree of joins. A set of relations is a number, with a bit for each. */
import type { JoinTree } from "./join-graph.ts";

/** A set of relations must fit in a positive 32-bit integer. */
export const MAX_RELATIONS = 30;

/** Dynamic programming gives way to a greedy search after this many pairs: a chain of 30, a star of 11 or a clique of 9. */
const MAX_PAIRS = 10_000;

export interface JoinModel {
  /** For each relation, those that an equality links it to. */
  readonly neighbours: readonly number[];
  /** The estimated rows of a set of relations, which must not depend on the join order. */
  rowsOf(set: number): number;
}

export interface Candidate {
  readonly set: number;
  readonly tree: JoinTree;
  readonly rows: number;
  readonly cost: number;
}

export const leafOf = (relation: number, model: JoinModel): Candidate => ({
  set: 1 << relation,
  tree: relation,
  rows: model.rowsOf(1 << relation),
  cost: 0,
});

/** The cost of a join: its output rows plus the rows of its build side. */
const costOf = (a: Candidate, b: Candidate, rows: number): number => a.cost + b.cost + rows + Math.min(a.rows, b.rows);

/** Joins two candidates, with the smaller on the right as the build side. */
export const joinedCandidate = (a: Candidate, b: Candidate, rows: number): Candidate => ({
  set: a.set | b.set,
  tree: a.rows < b.rows ? [b.tree, a.tree] : [a.tree, b.tree],
  rows,
  cost: costOf(a, b, rows),
});

function neighboursOf(set: number, { neighbours }: JoinModel): number {
  let found = 0;
  for (let rest = set; rest !== 0; rest &= rest - 1) found |= neighbours[31 - Math.clz32(rest & -rest)];
  return found & ~set;
}

/** Visits each pair of connected sets that are linked, after all the pairs inside them, until `visit` returns false. */
function forEachPair(model: JoinModel, visit: (left: number, right: number) => boolean): boolean {
  const grow = (set: number, excluded: number, found: (larger: number) => boolean): boolean => {
    const next = neighboursOf(set, model) & ~excluded;
    for (let more = next & -next; more !== 0; more = (more - next) & next) if (!found(set | more)) return false;
    for (let more = next & -next; more !== 0; more = (more - next) & next)
      if (!grow(set | more, excluded | next, found)) return false;
    return true;
  };
  const pairUp = (left: number): boolean => {
    const excluded = left | ((left & -left) - 1);
    const partners = neighboursOf(left, model) & ~excluded;
    const found = (right: number): boolean => visit(left, right);
    for (let rest = partners; rest !== 0; ) {
      const first = 1 << (31 - Math.clz32(rest));
      if (!found(first) || !grow(first, excluded | rest, found)) return false;
      rest &= ~first;
    }
    return true;
  };
  for (let first = 1 << (model.neighbours.length - 1); first !== 0; first >>= 1)
    if (!pairUp(first) || !grow(first, 2 * first - 1, pairUp)) return false;
  return true;
}

/** Moerkotte and Neumann's DPccp. Gives the best tree of each connected part, or undefined if there are too many pairs. */
function byDynamicProgramming(leaves: readonly Candidate[], model: JoinModel): Candidate[] | undefined {
  // A relation with n neighbours is the hub of a star, which alone has this many pairs.
  const widest = Math.max(...model.neighbours.map((set) => set.toString(2).replaceAll("0", "").length));
  if (widest * 2 ** (widest - 1) > MAX_PAIRS) return undefined;
  let pairs = 0;
  if (!forEachPair(model, () => ++pairs <= MAX_PAIRS)) return undefined;
  const best = new Map(leaves.map((leaf) => [leaf.set, leaf]));
  forEachPair(model, (left, right) => {
    const a = best.get(left) as Candidate;
    const b = best.get(right) as Candidate;
    const known = best.get(left | right);
    const rows = known?.rows ?? model.rowsOf(left | right);
    if (!known || costOf(a, b, rows) < known.cost) best.set(left | right, joinedCandidate(a, b, rows));
    return true;
  });
  return [...best.values()].filter(({ set }) => neighboursOf(set, model) === 0);
}

/** Repeatedly makes the join with the fewest rows. A cross product is made only when no other join is left. */
function greedyJoinOrder(start: readonly Candidate[], model: JoinModel): Candidate {
  let parts = start;
  while (parts.length > 1) {
    const mustLink = parts.some(({ set }) => neighboursOf(set, model) !== 0);
    let next: Candidate | undefined;
    for (const [i, a] of parts.entries()) {
      const partners = mustLink ? neighboursOf(a.set, model) : -1;
      for (const b of parts.slice(i + 1)) {
        if ((partners & b.set) === 0) continue;
        const rows = model.rowsOf(a.set | b.set);
        if (!next || rows < next.rows || (rows === next.rows && costOf(a, b, rows) < next.cost))
          next = joinedCandidate(a, b, rows);
      }
    }
    const made = next as Candidate;
    parts = [...parts.filter(({ set }) => (set & made.set) === 0), made];
  }
  return parts[0];
}

export function cheapestJoin(model: JoinModel): Candidate {
  const leaves = model.neighbours.map((_, relation) => leafOf(relation, model));
  return greedyJoinOrder(byDynamicProgramming(leaves, model) ?? leaves, model);
}

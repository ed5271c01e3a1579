/** Combining the values of each row's frame, in at most n log n steps whatever the frames are. */
import type { Partitions, Spans } from "./partitions.ts";

export interface Fold<State> {
  /** Null for a row that does not count. */
  readonly stateOf: (row: number) => State | null;
  /** It must be associative. The rows of `a` come before those of `b`. */
  readonly combine: (a: State, b: State) => State;
}

type Give<State> = (position: number, state: State | null) => void;

/** Frames that only grow are folded as they do. Any others are read off a segment tree. */
export function foldFrames<State>(
  { rows, starts }: Partitions,
  { from, to }: Spans,
  fold: Fold<State>,
  give: Give<State>,
): void {
  const combine = (a: State | null, b: State | null): State | null =>
    a === null || b === null ? (a ?? b) : fold.combine(a, b);

  const running = (start: number, end: number): void => {
    let state: State | null = null;
    for (let position = start, next = start; position < end; position++) {
      while (next < to[position]) state = combine(state, fold.stateOf(rows[next++]));
      give(position, state);
    }
  };

  const byTree = (start: number, end: number): void => {
    const size = end - start;
    const tree = new Array<State | null>(2 * size).fill(null);
    for (let i = 0; i < size; i++) tree[size + i] = fold.stateOf(rows[start + i]);
    for (let i = size - 1; i > 0; i--) tree[i] = combine(tree[2 * i], tree[2 * i + 1]);
    for (let position = start; position < end; position++) {
      let left: State | null = null;
      let right: State | null = null;
      for (
        let low = size + from[position] - start, high = size + to[position] - start;
        low < high;
        low >>>= 1, high >>>= 1
      ) {
        if (low & 1) left = combine(left, tree[low++]);
        if (high & 1) right = combine(tree[--high], right);
      }
      give(position, combine(left, right));
    }
  };

  for (let i = 1; i < starts.length; i++) {
    const start = starts[i - 1];
    let onlyGrows = true;
    for (let position = start; onlyGrows && position < starts[i]; position++)
      onlyGrows = from[position] === start && (position === start || to[position] >= to[position - 1]);
    (onlyGrows ? running : byTree)(start, starts[i]);
  }
}

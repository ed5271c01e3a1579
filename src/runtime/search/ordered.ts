/** A search whose rows are sorted by keys of their own: a function of the distance, and any that break its ties. */

import { concatBatches } from "../../columnar/concat.ts";
import { valuesOf } from "../../columnar/values.ts";
import type { Batch } from "../../columnar/vector.ts";
import { subexpressionsIn } from "../../plan/analysis/uses.ts";
import type { Search } from "../../plan/operators.ts";
import { sortKeysOf } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches, Execution, Pipeline, Segment } from "../execution.ts";
import { compileVector } from "../expr/index.ts";
import { collected, streamSegment } from "../pipeline/batches.ts";
import { firstInOrder } from "../sort/index.ts";

type Searcher<Node> = (node: Node, k: number, execution: Execution) => Batches;

/** How many more rows than k each try asks for. */
const SURPLUS = [4, 256];

/**
 * Whether the first k rows by the keys are sure to be among those found, which come nearest first. They are not if a row
 * beyond could tie with the k-th, or if rounding gave two distances one key, whose rows then belong in the input's order.
 */
function holdsFirst(
  { input, distance, order = [], k }: Search,
  found: Batch,
  isAll: boolean,
  execution: Execution,
): boolean {
  const [distances, keys] = [distance, order[0].expr].map((expr) =>
    valuesOf(compileVector(expr, outputOf(input), execution)(found)),
  );
  const ties = (a: number, b: number): boolean => keys[a] === keys[b] || Object.is(keys[a], keys[b]);
  if (keys.some((_, i) => i > 0 && ties(i - 1, i) && distances[i - 1] !== distances[i])) return false;
  return isAll || !ties(k - 1, found.length - 1);
}

async function* inOwnOrder<Node extends Search>(node: Node, search: Searcher<Node>, execution: Execution): Batches {
  const { input, k } = node;
  const sorted = (rows: Pipeline | Segment[]): Batches =>
    collected(firstInOrder(node, sortKeysOf(node), k, rows, execution), execution);
  // A second try reads the input again, and so would call a user's function twice for a row.
  const tries = k === 0 || subexpressionsIn(input, "UserCall").length > 0 ? [] : SURPLUS;
  for (const surplus of tries) {
    const parts: Batch[] = [];
    for await (const batch of search(node, k + surplus, execution)) parts.push(batch);
    const found = concatBatches(parts, outputOf(node));
    if (holdsFirst(node, found, found.length < k + surplus, execution))
      return yield* sorted([streamSegment(parts, execution)]);
  }
  execution.count(node, "sorted for ties", 1);
  yield* sorted(execution.pipeline(input));
}

export const searchBatches = <Node extends Search>(
  node: Node,
  search: Searcher<Node>,
  execution: Execution,
): Batches => (node.order ? inOwnOrder(node, search, execution) : search(node, node.k, execution));

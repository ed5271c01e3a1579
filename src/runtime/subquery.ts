/** `Subquery` and `Cte`, which define names for the plan beneath them. */

import { readerOf } from "../columnar/values.ts";
import { type Batch, type ColumnVector, sizeOfBatch } from "../columnar/vector.ts";
import type { Value } from "../expr/types.ts";
import type { Cte, Plan, Subquery } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Execution } from "./execution.ts";
import { tooManyRows } from "./join/probe.ts";
import { Resident } from "./resident.ts";
import { planKeyOf, SUBQUERY_KEYS } from "./reuse/keys.ts";
import { ValueSet } from "./value-set.ts";

/** Starts an operator's input, on batches or on rows. */
type Start<Part> = (execution: Execution) => AsyncIterable<Part>;

/** Listing more values than this for the cache would hold the event loop. */
const MAX_KEPT_VALUES = 2 ** 22;

/** Fills a set with a plan's values. A later query gets them from the cache, and need not run the plan. */
async function fill(set: ValueSet, plan: Plan, execution: Execution): Promise<void> {
  const { cache } = execution;
  const key = cache && (await planKeyOf(plan, execution));
  const kept = key ? cache.get<readonly ColumnVector[]>(`subquery ${key}`) : undefined;
  if (key) execution.count(plan, kept ? "result hits" : "result misses", 1);
  if (!kept) for await (const { columns } of execution.batches(plan)) set.add(columns[0]);
  for (const vector of kept ?? []) {
    set.add(vector);
    await execution.pause();
  }
  if (!key) return;
  SUBQUERY_KEYS.set(set, key);
  if (kept || set.table.size > MAX_KEPT_VALUES) return;
  cache.set(`subquery ${key}`, set.members, sizeOfBatch({ length: set.table.size, columns: set.members }));
}

async function scalarOf(plan: Plan, execution: Execution): Promise<Value> {
  let value: Value | undefined;
  for await (const { length, columns } of execution.batches(plan)) {
    if (value !== undefined || length > 1) throw tooManyRows();
    value = readerOf(columns[0])(0);
  }
  return value ?? null;
}

export async function* afterSubqueries<Part>(
  node: Subquery,
  execution: Execution,
  start: Start<Part>,
): AsyncGenerator<Part> {
  const sets: ValueSet[] = [];
  try {
    let inner = execution;
    for (const { name, plan, isScalar } of node.queries) {
      if (isScalar) {
        inner = inner.within({ variables: new Map([[name, await scalarOf(plan, inner)]]) });
        continue;
      }
      const set = new ValueSet(outputOf(plan)[0].type, execution.memory.account(node.kind));
      sets.push(set);
      await fill(set, plan, inner);
      inner = inner.within({ subqueries: new Map([[name, set]]) });
    }
    yield* start(inner);
  } finally {
    for (const set of sets) set.free();
  }
}

export async function* withCte<Part>(node: Cte, execution: Execution, start: Start<Part>): AsyncGenerator<Part> {
  const resident = new Resident(node, execution);
  let batches: Promise<Batch[]> | undefined;
  const read = (): Promise<Batch[]> => {
    batches ??= resident.batches(execution.pipeline(node.query), outputOf(node.query));
    return batches;
  };
  try {
    yield* start(execution.within({ ctes: new Map([[node.name, read]]) }));
  } finally {
    resident.free();
  }
}

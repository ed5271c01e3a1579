/** `Subquery` and `Cte`, which define names for the plan beneath them. */

import { piecesOf } from "../columnar/gather.ts";
import { readerOf } from "../columnar/values.ts";
import type { Batch } from "../columnar/vector.ts";
import type { Value } from "../expr/types.ts";
import type { Cte, Plan, Subquery } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import type { Execution } from "./execution.ts";
import { tooManyRows } from "./join/probe.ts";
import { Resident } from "./resident.ts";
import { planKeyOf, SUBQUERY_KEYS } from "./reuse/keys.ts";
import type { ValueSet } from "./value-set.ts";
import { Members } from "./value-set.ts";

/** Starts an operator's input, on batches or on rows. */
type Start<Part> = (execution: Execution) => AsyncIterable<Part>;

async function valueSetOf(plan: Plan, holder: Plan, execution: Execution): Promise<ValueSet> {
  const { cache } = execution;
  const key = cache && (await planKeyOf(plan, execution));
  const kept = key ? cache.get<Members>(`subquery ${key}`) : undefined;
  if (key) execution.count(plan, kept ? "result hits" : "result misses", 1);
  if (kept) return kept;
  const members = new Members(outputOf(plan)[0].type);
  for await (const batch of execution.batches(plan)) {
    for (const { columns } of piecesOf(batch)) members.add(columns[0]);
    execution.memory.hold(holder, members.bytes);
  }
  if (key) {
    SUBQUERY_KEYS.set(members, key);
    cache.set(`subquery ${key}`, members, members.bytes);
  }
  return members;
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
  const holders = node.queries.map(() => ({ ...node }));
  try {
    let inner = execution;
    for (const [i, { name, plan, isScalar }] of node.queries.entries()) {
      inner = inner.within(
        isScalar
          ? { variables: new Map([[name, await scalarOf(plan, inner)]]) }
          : { subqueries: new Map([[name, await valueSetOf(plan, holders[i], inner)]]) },
      );
    }
    yield* start(inner);
  } finally {
    for (const holder of holders) execution.memory.hold(holder, 0);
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

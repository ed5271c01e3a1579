/** `Subquery` and `Cte`, which define names for the plan beneath them. */

import { readerOf } from "../columnar/values.ts";
import type { Batch, ColumnVector } from "../columnar/vector.ts";
import type { Expr } from "../expr/expr.ts";
import type { Value } from "../expr/types.ts";
import type { Cte, Plan, Subquery } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import { type Execution, type SourceReader, type StepKind, step } from "./execution.ts";
import { tooManyRows } from "./join/probe.ts";
import { computing, pieceOf, resultOfPiece, startOnce } from "./pipeline/computing.ts";
import { Resident } from "./resident.ts";
import { buildToKeep, type Lease, leaseFrom } from "./reuse/kept-tables.ts";
import { planKeyOf, SUBQUERY_KEYS } from "./reuse/keys.ts";
import { ValueSet } from "./value-set.ts";

/** Starts an operator's input, on batches or on rows. */
type Start<Part> = (execution: Execution) => AsyncIterable<Part>;

/** A set cannot pause while it grows, so a worker adds to a larger one. */
const MAX_VALUES_ON_MAIN_THREAD = 2 ** 19;

interface Addition {
  readonly set: ValueSet;
  readonly values: ColumnVector;
  /** Its one element is set when the work starts. */
  readonly started: Int32Array;
}

export const ADD_TO_SET: StepKind<null, SourceReader<Addition, ValueSet>> = {
  name: "add to set",
  start: () =>
    computing(({ set, values, started }) => {
      startOnce(started, "adding to a set");
      set.add(values);
      return set;
    }),
};

/** The set that it was given is no longer valid. */
async function addedOnWorker(
  set: ValueSet,
  values: ColumnVector,
  exprs: readonly Expr[],
  execution: Execution,
): Promise<ValueSet> {
  const piece = pieceOf({ set, values, started: new Int32Array(new SharedArrayBuffer(4)) }, values.length);
  return resultOfPiece(step(ADD_TO_SET, null, execution, { exprs }), { ...piece, mustLeaveMainThread: true });
}

async function valueSetOf(plan: Plan, execution: Execution): Promise<Lease<ValueSet>> {
  const { cache } = execution;
  const key = cache && (await planKeyOf(plan, execution));
  const kept = key ? leaseFrom<ValueSet>(cache, `subquery ${key}`) : undefined;
  if (key) execution.count(plan, kept ? "result hits" : "result misses", 1);
  if (kept) return kept;
  return buildToKeep("Subquery", key && `subquery ${key}`, execution, async (account) => {
    let set = new ValueSet(outputOf(plan)[0].type, account);
    for await (const { columns } of execution.batches(plan))
      if (set.table.size <= MAX_VALUES_ON_MAIN_THREAD) set.add(columns[0]);
      else set = await addedOnWorker(set, columns[0], outputOf(plan), execution);
    if (key) SUBQUERY_KEYS.set(set, key);
    return set;
  });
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
  const sets: Lease<ValueSet>[] = [];
  try {
    let inner = execution;
    for (const { name, plan, isScalar } of node.queries) {
      if (isScalar) {
        inner = inner.within({ variables: new Map([[name, await scalarOf(plan, inner)]]) });
        continue;
      }
      const set = await valueSetOf(plan, inner);
      sets.push(set);
      inner = inner.within({ subqueries: new Map([[name, set.value]]) });
    }
    yield* start(inner);
  } finally {
    for (const set of sets) set.release();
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

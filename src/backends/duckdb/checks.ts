/** The checks at the top of a write run in rowless, on the rows that DuckDB gives, and so report what a local run does. */

import type { Plan, Write } from "../../plan/operators.ts";
import type { Constraint } from "../../plan/tables.ts";
import { outputOf } from "../../plan/tree.ts";
import type { Batches } from "../../runtime/execution.ts";
import { budgetInBytes, MemoryBudget } from "../../runtime/memory.ts";
import { Run } from "../../runtime/run.ts";
import { userFunctions } from "../../runtime/user-functions.ts";
import type { Inputs } from "../backend.ts";

const PASSING_KINDS = [
  "RowInvariantCheck",
  "ColumnarNotNullCheck",
  "ColumnarCheck",
  "ColumnarToRow",
  "RowToColumnar",
] as const;

const passesRowsOn = (node: Plan): node is Extract<Plan, { kind: (typeof PASSING_KINDS)[number] }> =>
  PASSING_KINDS.some((kind) => kind === node.kind);

export function runChecksLocally(
  { input }: Write,
  batchesOf: (query: Plan) => Batches,
  { snapshots, masks, parameter }: Inputs,
  signal: AbortSignal | undefined,
): Batches {
  const checks: (readonly Constraint[])[] = [];
  let query = input;
  while (passesRowsOn(query)) {
    if ("constraints" in query) checks.push(query.constraints);
    query = query.input;
  }
  const rows: Plan = { kind: "Values", columns: outputOf(query), rows: [] };
  const top = checks.reduceRight(
    (input: Plan, constraints): Plan => ({ kind: "ColumnarCheck", input, constraints }),
    rows,
  );
  const run = new Run({
    snapshots,
    masks,
    parameter: (wanted) => parameter(wanted) ?? null,
    userFunction: userFunctions({}),
    memory: new MemoryBudget(budgetInBytes()),
    signal,
  });
  return run.within({ sources: new Map([[rows, () => batchesOf(query)]]) }).batches(top);
}

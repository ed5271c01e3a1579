/** Runs hand-built plans over batches, with no table behind them. */
import { type Row, rowsOf } from "../../src/columnar/values.ts";
import type { Batch } from "../../src/columnar/vector.ts";
import { RowlessError } from "../../src/common/errors.ts";
import type { Plan } from "../../src/plan/operators.ts";
import { checkBatches, checkRows } from "../../src/runtime/check/index.ts";
import { filterBatches, projectBatches } from "../../src/runtime/compute.ts";
import type { Execution } from "../../src/runtime/execution.ts";
import { MemoryBudget } from "../../src/runtime/memory.ts";
import { filterRows, projectRows, toBatches, toRows } from "../../src/runtime/rows.ts";
import { userFunctions } from "../../src/runtime/user-functions.ts";
import { distanceKernel } from "../../src/search/vector/distance.ts";

export interface Outcome {
  readonly rows: Row[];
  /** The code and the message of the error that came after the rows. */
  readonly error?: string;
}

export function described(error: unknown): string {
  if (error instanceof RowlessError) return `${error.code}: ${error.message}`;
  throw error;
}

export const onRows = (input: Plan, operator: (input: Plan) => Plan): Plan => ({
  kind: "RowToColumnar",
  input: operator({ kind: "ColumnarToRow", input }),
});

/** The plan's leaf gives `batches`. */
export async function outcomeOver(plan: Plan, batches: readonly Batch[], bodies = {}): Promise<Outcome> {
  const execution = {
    environment: { distance: distanceKernel, userFunction: userFunctions(bodies) },
    memory: new MemoryBudget(Number.POSITIVE_INFINITY),
    async *batches(node: Plan) {
      if (node.kind === "Filter") yield* filterBatches(node, execution);
      else if (node.kind === "Project") yield* projectBatches(node, execution);
      else if (node.kind === "RowToColumnar") yield* toBatches(node, execution);
      else if (node.kind === "ColumnarCheck" || node.kind === "ColumnarNotNullCheck")
        yield* checkBatches(node, execution);
      else yield* batches;
    },
    async *rows(node: Plan) {
      if (node.kind === "Filter") yield* filterRows(node, execution);
      else if (node.kind === "Project") yield* projectRows(node, execution);
      else if (node.kind === "RowInvariantCheck") yield* checkRows(node, execution);
      else if (node.kind === "ColumnarToRow") yield* toRows(node, execution);
    },
  } as unknown as Execution;
  const rows: Row[] = [];
  try {
    for await (const batch of execution.batches(plan)) for (const row of rowsOf(batch)) rows.push(row);
    return { rows };
  } catch (error) {
    return { rows, error: described(error) };
  }
}

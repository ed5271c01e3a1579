/** Runs hand-built plans over batches, with no table behind them. */
import { type Row, rowsOf } from "../../src/columnar/values.ts";
import type { Batch } from "../../src/columnar/vector.ts";
import { RowlessError } from "../../src/common/errors.ts";
import type { Plan } from "../../src/plan/operators.ts";
import { operatorsOf } from "../../src/plan/tree.ts";
import type { Execution } from "../../src/runtime/execution.ts";
import { MemoryBudget } from "../../src/runtime/memory.ts";
import { Run } from "../../src/runtime/run.ts";
import { Masks } from "../../src/runtime/scan/masks.ts";
import { userFunctions } from "../../src/runtime/user-functions.ts";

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

/** A run in which each of some operators gives the batches that are listed for it. */
export function executionOver(
  inputs: Iterable<readonly [Plan, readonly Batch[]]>,
  memory = new MemoryBudget(Number.POSITIVE_INFINITY),
  bodies = {},
): Execution {
  const sourceOf = (batches: readonly Batch[]) =>
    async function* () {
      yield* batches;
    };
  const sources = new Map(Array.from(inputs, ([node, batches]) => [node, sourceOf(batches)]));
  const context = { snapshots: new Map(), masks: new Masks(new Map()), parameter: () => null, memory };
  return new Run({ ...context, userFunction: userFunctions(bodies) }).within({ sources });
}

/** The plan's leaf gives `batches`. */
export async function outcomeOver(plan: Plan, batches: readonly Batch[], bodies = {}): Promise<Outcome> {
  const execution = executionOver([[operatorsOf(plan).at(-1), batches]], undefined, bodies);
  const rows: Row[] = [];
  try {
    for await (const batch of execution.batches(plan)) for (const row of rowsOf(batch)) rows.push(row);
    return { rows };
  } catch (error) {
    return { rows, error: described(error) };
  } finally {
    execution.memory.release();
  }
}

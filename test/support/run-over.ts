import type { Batch } from "../../src/columnar/vector.ts";
import type { Plan } from "../../src/plan/operators.ts";
import type { Execution } from "../../src/runtime/execution.ts";
import { MemoryBudget } from "../../src/runtime/memory.ts";
import { Run } from "../../src/runtime/run.ts";
import { Masks } from "../../src/runtime/scan/masks.ts";
import { userFunctions } from "../../src/runtime/user-functions.ts";

/** A run in which some plans give these batches in place of their own. */
export function runOver(
  inputs: Iterable<readonly [Plan, readonly Batch[]]>,
  memory = new MemoryBudget(2 ** 30),
): Execution {
  const sourceOf = (batches: readonly Batch[]) =>
    async function* () {
      yield* batches;
    };
  const context = { snapshots: new Map(), masks: new Masks(new Map()), parameter: () => null, memory };
  const sources = new Map(Array.from(inputs, ([plan, batches]) => [plan, sourceOf(batches)]));
  return new Run({ ...context, userFunction: userFunctions({}) }).within({ sources });
}

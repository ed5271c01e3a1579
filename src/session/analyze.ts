import type { Compilation } from "../compiler/index.ts";
import type { Plan } from "../plan/operators.ts";
import type { OperatorMetrics } from "../runtime/execution.ts";
import { Cache } from "../runtime/reuse/cache.ts";
import { DryRun } from "./dry-run.ts";
import type { RunOptions } from "./run-options.ts";

/** Runs each optimized plan, and writes nothing. Gives the metrics of each plan's operators, in the script's order. */
export async function analyze(
  compilation: Compilation,
  options: RunOptions = {},
): Promise<Map<Plan, OperatorMetrics>[]> {
  const dryRun = new DryRun(compilation, { cache: new Cache(), ...options });
  const all: Map<Plan, OperatorMetrics>[] = [];
  for await (const step of dryRun.plans()) {
    const metrics = new Map<Plan, OperatorMetrics>();
    await dryRun.at(step, async () => {
      const { batches } = await dryRun.start(step.compiled.trace.after, { metrics });
      await dryRun.absorb(step, batches);
    });
    all.push(metrics);
  }
  return all;
}

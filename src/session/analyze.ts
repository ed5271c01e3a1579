import type { Compilation } from "../compiler/index.ts";
import type { Plan } from "../plan/operators.ts";
import type { Measures } from "../runtime/execution.ts";
import { Rehearsal } from "./dry-run.ts";
import type { RunOptions } from "./job.ts";

/** Runs each optimized plan, and writes nothing. Gives the measures of each plan's operators, in the script's order. */
export async function analyze(compilation: Compilation, options: RunOptions = {}): Promise<Map<Plan, Measures>[]> {
  const rehearsal = new Rehearsal(compilation, options);
  const all: Map<Plan, Measures>[] = [];
  for await (const step of rehearsal.plans()) {
    const measures = new Map<Plan, Measures>();
    await rehearsal.at(step, async () => {
      const { batches } = await rehearsal.start(step.compiled.trace.after, { measures });
      await rehearsal.absorb(step, batches);
    });
    all.push(measures);
  }
  return all;
}

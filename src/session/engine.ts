/** What a script does on an engine besides running. */

import type { SparkBackend } from "../backends/spark/backend.ts";
import { type Compilation, compile } from "../compiler/index.ts";
import { DryRun } from "./dry-run.ts";
import type { RunOptions } from "./job.ts";

/** The physical plan that Spark makes of each query and insert, read as any Spark plan is. Nothing runs. */
export async function sparkPlansOf(
  compilation: Compilation,
  engine: SparkBackend,
  options: RunOptions,
): Promise<Compilation> {
  const [rehearsal, texts] = [new DryRun(compilation, { ...options, engine }), [] as string[]];
  for await (const step of rehearsal.plans()) {
    const plan = step.compiled.trace.after;
    texts.push(
      await rehearsal.at(step, async () => engine.explain(plan, await rehearsal.inputsOf(plan), options.signal)),
    );
  }
  const { offload, onWarning } = compilation.settings;
  return texts.length === 0
    ? compilation
    : compile({ text: texts.join("\n"), file: "<Spark>" }, { dialect: "spark", offload, onWarning });
}

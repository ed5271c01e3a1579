import type { Engine } from "../backends/backend.ts";
import { type Compilation, compile } from "../compiler/index.ts";
import { DryRun } from "./dry-run.ts";
import type { RunOptions } from "./run-options.ts";

/** The physical plan that an engine makes of each query and insert, read as a pasted plan would be. Nothing runs. */
export async function explainOnEngine(
  compilation: Compilation,
  engine: Engine,
  options: RunOptions,
): Promise<Compilation> {
  const physicalText = engine.connection.explain?.bind(engine.connection);
  if (!physicalText) return compilation;
  const dryRun = new DryRun(compilation, { ...options, engine });
  const texts: string[] = [];
  for await (const step of dryRun.plans()) {
    const plan = step.compiled.trace.after;
    const explain = async (): Promise<string> => physicalText(plan, await dryRun.inputsOf(plan), options.signal);
    texts.push(await dryRun.at(step, explain));
  }
  if (texts.length === 0) return compilation;
  const { offload, target, onWarning } = compilation.settings;
  const { title, planDialect } = engine.backend;
  return compile({ text: texts.join("\n"), file: `<${title}>` }, { dialect: planDialect, offload, target, onWarning });
}

import type { Engine } from "../backends/backend.ts";
import { RowlessError } from "../common/errors.ts";
import type { Compilation } from "../compiler/index.ts";
import { allRules, ruleNamed } from "../compiler/rule-set.ts";
import type { Compiled } from "../report/compiled.ts";
import { explanationOfAll } from "../report/json.ts";
import { explanationTextOfAll } from "../report/text.ts";
import { type EngineFlags, withEngine } from "./engine.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { withProgress } from "./progress.ts";
import { screenFor, writeJson, writeVerbatim } from "./terminal.ts";

interface ExplainFlags extends InputFlags, EngineFlags {
  readonly format: "text" | "json" | "mermaid" | "html";
  readonly steps?: boolean;
  readonly stepsOf?: string;
  readonly analyze?: boolean;
}

async function withMetrics(compilation: Compilation): Promise<Compiled> {
  // An event log is the record of a run already.
  if (compilation.dialect === "event-log") return compilation;
  const { analyze } = await import("../session/analyze.ts");
  const measured = await withProgress((attendant) => analyze(compilation, attendant));
  return { ...compilation, plans: compilation.plans.map((plan, i) => ({ ...plan, measured: measured[i] })) };
}

async function onEngine(compilation: Compilation, engine: Engine): Promise<Compiled> {
  const { explainOnEngine } = await import("../session/backend-plans.ts");
  return withProgress((attendant) => explainOnEngine(compilation, engine, attendant));
}

export async function explain(files: readonly string[], flags: ExplainFlags): Promise<void> {
  const { format, steps, analyze } = flags;
  let { stepsOf } = flags;
  if ((steps || stepsOf !== undefined) && format !== "text")
    throw new RowlessError("usage", `${steps ? "--steps" : "--steps-of"} goes only with --format text`);
  if (analyze && format === "mermaid")
    throw new RowlessError("usage", "--analyze goes only with --format text, json or html");
  if (analyze && flags.engine !== undefined)
    throw new RowlessError("usage", "--analyze runs plans locally, so it cannot go with --engine");
  const all: Compiled[] = [];
  const unread = await withEngine(flags, async (engine) => {
    const add = async (compilation: Compilation): Promise<void> => {
      if (stepsOf !== undefined) stepsOf = ruleNamed(stepsOf, allRules(compilation.settings.rules));
      all.push(engine ? await onEngine(compilation, engine) : analyze ? await withMetrics(compilation) : compilation);
    };
    return compileEach(files, flags, add, { engine, estimates: true });
  });
  if (all.length === 0) return;
  switch (format) {
    case "text":
      process.stdout.write(explanationTextOfAll(all, screenFor(process.stdout), { steps, stepsOf }));
      break;
    case "json":
      writeJson(explanationOfAll(all));
      break;
    case "mermaid":
      writeVerbatim((await import("../report/pictures/index.ts")).mermaidOf(all));
      break;
    case "html":
      writeVerbatim((await import("../report/pictures/index.ts")).htmlOf(all, { unread }));
      break;
  }
}

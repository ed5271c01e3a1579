import type { Compilation } from "../compile/index.ts";
import { RowlessError } from "../errors.ts";
import type { Compiled } from "../explain/compiled.ts";
import { explanationOfAll } from "../explain/json.ts";
import { explanationTextOfAll } from "../explain/text.ts";
import { attend } from "./attend.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { screenFor, writeJson, writeVerbatim } from "./terminal.ts";

interface ExplainFlags extends InputFlags {
  readonly format: "text" | "json" | "mermaid" | "html";
  readonly steps?: boolean;
  readonly analyze?: boolean;
}

async function analyzed(compilation: Compilation): Promise<Compiled> {
  const { analyze } = await import("../session/analyze.ts");
  const measured = await attend((attendant) => analyze(compilation, attendant));
  return { ...compilation, plans: compilation.plans.map((plan, i) => ({ ...plan, measured: measured[i] })) };
}

export async function explain(files: readonly string[], flags: ExplainFlags): Promise<void> {
  const { format, steps, analyze } = flags;
  if (steps && format !== "text") throw new RowlessError("usage", "--steps goes only with --format text");
  if (analyze && format !== "text" && format !== "json")
    throw new RowlessError("usage", "--analyze goes only with --format text or json");
  const all: Compiled[] = [];
  await compileEach(files, flags, async (compilation) => {
    all.push(analyze ? await analyzed(compilation) : compilation);
  });
  if (all.length === 0) return;
  switch (format) {
    case "text":
      process.stdout.write(explanationTextOfAll(all, screenFor(process.stdout), { steps }));
      break;
    case "json":
      writeJson(explanationOfAll(all));
      break;
    case "mermaid":
      writeVerbatim((await import("../explain/pictures/index.ts")).mermaidOf(all));
      break;
    case "html":
      writeVerbatim((await import("../explain/pictures/index.ts")).htmlOf(all));
      break;
  }
}

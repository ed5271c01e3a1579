import { RowlessError } from "../errors.ts";
import type { Compiled } from "../explain/compiled.ts";
import { explanationOfAll } from "../explain/json.ts";
import { explanationTextOfAll } from "../explain/text.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { screenFor, writeJson, writeVerbatim } from "./terminal.ts";

interface ExplainFlags extends InputFlags {
  readonly format: "text" | "json" | "mermaid" | "html";
  readonly steps?: boolean;
}

export async function explain(files: readonly string[], flags: ExplainFlags): Promise<void> {
  const { format, steps } = flags;
  if (steps && format !== "text") throw new RowlessError("usage", "--steps goes only with --format text");
  const all: Compiled[] = [];
  await compileEach(files, flags, (compilation) => all.push(compilation));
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

import { RowlessError } from "../errors.ts";
import { explanationOf } from "../explain/json.ts";
import { explanationText } from "../explain/text.ts";
import { compileInput, type InputFlags } from "./input.ts";
import { screenFor, writeVerbatim } from "./terminal.ts";

interface ExplainFlags extends InputFlags {
  readonly format: "text" | "json";
  readonly steps?: boolean;
}

export async function explain(file: string | undefined, flags: ExplainFlags): Promise<void> {
  const { format, steps } = flags;
  if (steps && format !== "text") throw new RowlessError("usage", "--steps goes only with --format text");
  const compilation = await compileInput(file, flags);
  if (format === "text") process.stdout.write(explanationText(compilation, screenFor(process.stdout), { steps }));
  // Indenting would multiply the size of a deep plan by its depth, so it is kept for people.
  else writeVerbatim(`${JSON.stringify(explanationOf(compilation), null, process.stdout.isTTY ? 2 : 0)}\n`);
}

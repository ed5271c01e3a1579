import type { SqlFormat } from "../backends/index.ts";
import { SQL_FORMATS } from "../backends/index.ts";
import { compileInput, type InputFlags } from "./input.ts";
import { warn, writeVerbatim } from "./terminal.ts";

interface OptimizeFlags extends InputFlags {
  readonly format: "text" | SqlFormat;
}

export async function optimize(file: string | undefined, flags: OptimizeFlags): Promise<void> {
  const backend = flags.format === "text" ? undefined : SQL_FORMATS[flags.format];
  const disable = [...(flags.disable ?? []), ...(backend?.unsuitedRules ?? [])];
  const compilation = await compileInput(file, { ...flags, disable });
  writeVerbatim(
    backend ? await (await import("../session/sql-text.ts")).printEngineSql(compilation, backend) : compilation.print(),
  );
  // The plan's text does not show what a rewrite assumed, so each assumption is printed as a warning.
  for (const text of new Set(compilation.plans.flatMap(({ trace }) => trace.notes.map(({ text }) => text)))) warn(text);
}

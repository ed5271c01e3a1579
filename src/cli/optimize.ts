import { compileInput, type InputFlags } from "./input.ts";
import { warn, writeVerbatim } from "./terminal.ts";

export async function optimize(file: string | undefined, flags: InputFlags): Promise<void> {
  const compilation = await compileInput(file, flags);
  writeVerbatim(compilation.print());
  // What a rewrite assumes cannot be seen in its text.
  for (const text of new Set(compilation.plans.flatMap(({ trace }) => trace.notes.map(({ text }) => text)))) warn(text);
}

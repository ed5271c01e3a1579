import type { Backend, Inputs } from "../backends/backend.ts";
import type { SqlFormat } from "../backends/index.ts";
import { SQL_FORMATS } from "../backends/index.ts";
import { asRowlessError, RowlessError } from "../common/errors.ts";
import type { Compilation } from "../compiler/index.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { compileInput, type InputFlags } from "./input.ts";
import { warn, writeVerbatim } from "./terminal.ts";

interface OptimizeFlags extends InputFlags {
  readonly format: "text" | SqlFormat;
}

async function asSql({ script, plans, source, dialect }: Compilation, backend: Backend): Promise<string> {
  if (!script)
    throw new RowlessError("unsupported", `the text of a ${dialect} plan cannot be printed as ${backend.title} SQL`);
  const texts: string[] = [];
  const written = new Set<TableDefinition>();
  const parameter: Inputs["parameter"] = (wanted) => script.parameters.get(wanted);
  for (const [i, { at }] of script.statements.filter(({ kind }) => kind === "Plan").entries()) {
    const plan = plans[i].trace.after;
    try {
      texts.push(await backend.sqlOf(plan, { written, parameter, onWarning: warn }));
    } catch (error) {
      throw asRowlessError(error).locate(source, at);
    }
    if (plan.kind === "Write") written.add(plan.table);
  }
  return texts.join("\n");
}

export async function optimize(file: string | undefined, flags: OptimizeFlags): Promise<void> {
  const backend = flags.format === "text" ? undefined : SQL_FORMATS[flags.format];
  const disable = [...(flags.disable ?? []), ...(backend?.unsuitedRules ?? [])];
  const compilation = await compileInput(file, { ...flags, disable });
  writeVerbatim(backend ? await asSql(compilation, backend) : compilation.print());
  // What a rewrite assumes cannot be seen in its text.
  for (const text of new Set(compilation.plans.flatMap(({ trace }) => trace.notes.map(({ text }) => text)))) warn(text);
}

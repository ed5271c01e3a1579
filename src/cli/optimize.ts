import { asRowlessError, RowlessError } from "../common/errors.ts";
import { type Compilation, LOCAL_ONLY } from "../compiler/index.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { compileInput, type InputFlags } from "./input.ts";
import { warn, writeVerbatim } from "./terminal.ts";

interface OptimizeFlags extends InputFlags {
  readonly format: "text" | "spark-sql";
}

async function asSparkSql({ script, plans, source, dialect }: Compilation): Promise<string> {
  if (!script) throw new RowlessError("unsupported", `the text of a ${dialect} plan cannot be printed as Spark SQL`);
  const { sparkSqlOf } = await import("../backends/spark/print.ts");
  const [texts, written] = [[] as string[], new Set<TableDefinition>()];
  for (const [i, { at }] of script.statements.filter(({ kind }) => kind === "Plan").entries()) {
    const plan = plans[i].trace.after;
    const text = sparkSqlOf(plan, written, ({ name }) => script.parameters.values.get(name)?.value, warn);
    texts.push(await text.catch((error) => Promise.reject(asRowlessError(error).locate(source, at))));
    if (plan.kind === "Write") written.add(plan.table);
  }
  return texts.join("\n");
}

export async function optimize(file: string | undefined, flags: OptimizeFlags): Promise<void> {
  const forSpark = flags.format === "spark-sql";
  const compilation = await compileInput(
    file,
    forSpark ? { ...flags, disable: [...(flags.disable ?? []), ...LOCAL_ONLY] } : flags,
  );
  writeVerbatim(forSpark ? await asSparkSql(compilation) : compilation.print());
  // What a rewrite assumes cannot be seen in its text.
  for (const text of new Set(compilation.plans.flatMap(({ trace }) => trace.notes.map(({ text }) => text)))) warn(text);
}

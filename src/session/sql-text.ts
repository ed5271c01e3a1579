/** A script's plans as the SQL of another engine. */

import type { Backend, Inputs } from "../backends/backend.ts";
import { asRowlessError, RowlessError } from "../common/errors.ts";
import type { Compilation } from "../compiler/compilation.ts";
import type { MaskSet } from "../expr/masks.ts";
import type { TableDefinition } from "../plan/tables.ts";
import { externalMask } from "./missing-input.ts";

export async function printEngineSql(
  { script, plans, source, dialect, settings }: Compilation,
  backend: Backend,
): Promise<string> {
  if (!script)
    throw new RowlessError("unsupported", `the text of a ${dialect} plan cannot be printed as ${backend.title} SQL`);
  const texts: string[] = [];
  const written = new Set<TableDefinition>();
  const parameter: Inputs["parameter"] = (wanted) => script.parameters.get(wanted);
  const external = (set: MaskSet): ReturnType<typeof externalMask> => externalMask(set, script, settings);
  for (const [i, { at }] of script.statements.filter(({ kind }) => kind === "Plan").entries()) {
    const plan = plans[i].trace.after;
    try {
      texts.push(await backend.sqlOf(plan, { written, parameter, external, onWarning: settings.onWarning }));
    } catch (error) {
      throw asRowlessError(error).locate(source, at);
    }
    if (plan.kind === "Write") written.add(plan.table);
  }
  return texts.join("\n");
}

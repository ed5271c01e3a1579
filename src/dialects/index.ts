/** Other engines' plan text, to plans and back. */
import { RowlessError } from "../errors.ts";
import type { Source } from "../source.ts";
import type { Dialect } from "./detect.ts";
import type { EnginePlans } from "./engine.ts";
import { readLancePlans } from "./lance/index.ts";
import type { LanceMask } from "./lance/masks.ts";
import { readSparkPlans } from "./spark/index.ts";

export { type Dialect, detectDialect } from "./detect.ts";
export type { EnginePlans } from "./engine.ts";

export function readEnginePlans(
  source: Source,
  dialect: Exclude<Dialect, "sql">,
  masks: readonly LanceMask[] = [],
): EnginePlans {
  try {
    if (dialect === "spark") return readSparkPlans(source.text);
    return readLancePlans(source.text, masks);
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source) : error;
  }
}

/** Other engines' plan text, to plans and back. */
import { RowlessError } from "../errors.ts";
import type { Source } from "../source.ts";
import type { Dialect } from "./detect.ts";
import type { EnginePlans } from "./engine.ts";
import { readSparkPlans } from "./spark/index.ts";
import { startOfContent } from "./text.ts";

export { type Dialect, detectDialect } from "./detect.ts";
export type { EnginePlans } from "./engine.ts";

export function readEnginePlans(source: Source, dialect: Exclude<Dialect, "sql">): EnginePlans {
  try {
    if (dialect === "spark") return readSparkPlans(source.text);
    throw new RowlessError("unsupported", "Lance plans are not supported", { at: startOfContent(source.text) });
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source) : error;
  }
}

/** Other engines' plan text, to plans and back. */
import { stripVTControlCharacters } from "node:util";
import { RowlessError } from "../common/errors.ts";
import type { Source } from "../common/source.ts";
import { operatorsOf } from "../plan/tree.ts";
import type { Dialect } from "./detect.ts";
import type { EnginePlans } from "./engine-profile.ts";
import { readLancePlans } from "./lance/index.ts";
import type { LanceMask } from "./lance/masks.ts";
import { readSparkPlans } from "./spark/index.ts";

export { type Dialect, detectDialect } from "./detect.ts";
export type { EnginePlans } from "./engine-profile.ts";

const sizeOf = ({ plans }: EnginePlans): number => plans.reduce((sum, { plan }) => sum + operatorsOf(plan).length, 0);

/** Colour is harmless in a log line or a literal, but ahead of an operator's name it would hide that operator. */
function readChecked(text: string, read: (text: string) => EnginePlans): EnginePlans {
  if (!text.includes("\n") && /\r\s*\S/.test(text))
    throw new RowlessError("encoding", "the lines end in a bare carriage return", { hint: "save it with LF or CRLF" });
  const at = text.indexOf("\x1b[");
  if (at === -1) return read(text);
  const plainSize = sizeOf(read(stripVTControlCharacters(text)));
  try {
    const plans = read(text);
    if (sizeOf(plans) === plainSize) return plans;
  } catch (error) {
    if (!(error instanceof RowlessError)) throw error;
  }
  throw new RowlessError("encoding", "the plan has a terminal's colour codes in it", {
    at,
    hint: "copy it as plain text",
  });
}

export function readEnginePlans(
  source: Source,
  dialect: Exclude<Dialect, "sql">,
  masks: readonly LanceMask[] = [],
): EnginePlans {
  try {
    return readChecked(source.text, (text) =>
      dialect === "spark" ? readSparkPlans(text) : readLancePlans(text, masks),
    );
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source) : error;
  }
}

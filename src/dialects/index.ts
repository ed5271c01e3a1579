/** Other engines' plan text, to plans and back. */
import { stripVTControlCharacters } from "node:util";
import { RowlessError } from "../common/errors.ts";
import type { Source } from "../common/source.ts";
import { operatorsOf } from "../plan/tree.ts";
import type { EngineDialect, EnginePlans, MaskBytes } from "./dialect.ts";
import { LANCE_DIALECT } from "./lance/index.ts";
import { SPARK_DIALECT } from "./spark/index.ts";
import { startOfContent } from "./text.ts";

/** Detection tries the dialects from the last to the first, so a narrower one goes further down. */
const ENGINE_DIALECTS = {
  spark: SPARK_DIALECT,
  lance: LANCE_DIALECT,
} as const satisfies Record<string, EngineDialect>;

export type EngineDialectName = keyof typeof ENGINE_DIALECTS;

/** `sql` is rowless's own language: SQL and plan text. */
export type Dialect = "sql" | EngineDialectName;

const ENGINE_DIALECT_NAMES = Object.keys(ENGINE_DIALECTS) as EngineDialectName[];

export const DIALECTS: readonly Dialect[] = ["sql", ...ENGINE_DIALECT_NAMES];

const SCRIPT_START = /^(?:(?:select|with|insert|create|drop|plan|values)\b|[(;]|\/\*|$)/i;

export function detectDialect(text: string): Dialect {
  const content = text.slice(startOfContent(text));
  const startsAsScript = SCRIPT_START.test(content);
  const found = ENGINE_DIALECT_NAMES.findLast((name) => {
    const { detect, detectAfterSql } = ENGINE_DIALECTS[name];
    return startsAsScript ? detectAfterSql?.(text) : detect(content);
  });
  return found ?? "sql";
}

export const takesMasks = (dialect: EngineDialectName): boolean => ENGINE_DIALECTS[dialect].takesMasks;

export const withoutVolatile = (text: string, dialect: Dialect = "sql"): string =>
  dialect === "sql" ? text : ENGINE_DIALECTS[dialect].withoutVolatile(text);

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
  dialect: EngineDialectName,
  masks: readonly MaskBytes[] = [],
): EnginePlans {
  try {
    return readChecked(source.text, (text) => ENGINE_DIALECTS[dialect].read(text, masks));
  } catch (error) {
    throw error instanceof RowlessError ? error.locate(source) : error;
  }
}

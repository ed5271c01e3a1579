/** Parses other engines' plan text into plans, and prints those plans back. */

import stripAnsi from "strip-ansi";
import { RowlessError } from "../common/errors.ts";
import type { Source } from "../common/source.ts";
import type { Plan } from "../plan/operators.ts";
import { operatorsOf } from "../plan/tree.ts";
import type { EngineDialect, EnginePlans, MaskDigest } from "./dialect.ts";
import { LANCE_DIALECT } from "./lance/index.ts";
import { startsAsEventLog } from "./spark/event-log/detect.ts";
import { SPARK_DIALECT } from "./spark/index.ts";
import { lineStart, startOfContent } from "./text.ts";

/** Detection tries the dialects from the last to the first, so a more specific dialect is listed later. */
const ENGINE_DIALECTS = {
  spark: SPARK_DIALECT,
  lance: LANCE_DIALECT,
} as const satisfies Record<string, EngineDialect>;

export type EngineDialectName = keyof typeof ENGINE_DIALECTS;

/** `sql` is rowless's own language: SQL and plan text. */
export type Dialect = "sql" | EngineDialectName | "event-log";

const ENGINE_DIALECT_NAMES = Object.keys(ENGINE_DIALECTS) as EngineDialectName[];

export const DIALECTS: readonly Dialect[] = ["sql", ...ENGINE_DIALECT_NAMES, "event-log"];

const SCRIPT_START =
  /^(?:(?:select|with|insert|delete|update|merge|alter|optimize|vacuum|create|drop|describe|plan|values)\b|[(;]|\/\*|$)/i;

const stripColours = (text: string): string => (text.includes("\x1b[") ? stripAnsi(text) : text);

export function detectDialect(text: string): Dialect {
  if (startsAsEventLog(text)) return "event-log";
  const content = stripColours(text.slice(startOfContent(text)));
  const startsAsScript = SCRIPT_START.test(content);
  const found = ENGINE_DIALECT_NAMES.findLast((name) => {
    const { detect, detectAfterSql } = ENGINE_DIALECTS[name];
    return startsAsScript ? detectAfterSql?.(text) : detect(content);
  });
  return found ?? "sql";
}

/** The dialect of a text that was taken for SQL and is not: a plan with prefixes on its lines, or a mangled one. */
export function resembledDialect(text: string): EngineDialectName | undefined {
  return ENGINE_DIALECT_NAMES.find((name) => {
    const { resembles, unwrap, detect } = ENGINE_DIALECTS[name];
    const plain = stripColours(text);
    const unwrapped = unwrap?.(plain) ?? plain;
    return resembles?.(plain) || (unwrapped !== plain && !SCRIPT_START.test(plain) && detect(unwrapped));
  });
}

export const takesMasks = (dialect: EngineDialectName): boolean => ENGINE_DIALECTS[dialect].takesMasks;

export const withoutVolatile = (text: string, dialect: Dialect = "sql"): string =>
  dialect === "sql" || dialect === "event-log" ? text : ENGINE_DIALECTS[dialect].withoutVolatile(text);

const countOperators = ({ plans }: EnginePlans): number =>
  plans.reduce((sum, { plan }) => sum + operatorsOf(plan).length, 0);

/** A text that had to be cleaned is printed as it came, unless a rule changed one of its plans. */
function readCleaned(source: Source, text: string, dialect: EngineDialect, masks: readonly MaskDigest[]): EnginePlans {
  try {
    const { plans, print } = dialect.read(text, masks);
    const isUnchanged = (after: readonly Plan[]): boolean =>
      masks.length === 0 && plans.every(({ plan }, i) => plan === after[i]);
    return { plans, print: (after) => (isUnchanged(after) ? source.text : print(after)) };
  } catch (error) {
    throw error instanceof RowlessError ? error.locate({ ...source, text }) : error;
  }
}

export function readEnginePlans(
  source: Source,
  name: EngineDialectName,
  masks: readonly MaskDigest[] = [],
): EnginePlans {
  if (!source.text.includes("\n") && /\r\s*\S/.test(source.text))
    throw new RowlessError("encoding", "the lines end in a bare carriage return", { hint: "save it with LF or CRLF" });
  const dialect: EngineDialect = ENGINE_DIALECTS[name];
  const read = (text: string): EnginePlans => readCleaned(source, dialect.unwrap?.(text) ?? text, dialect, masks);
  const plain = read(stripColours(source.text));
  // Colour codes that are only in the literals of a plan are the user's own text, and stay.
  const at = source.text.indexOf("\x1b[");
  if (at === -1 || !/\w [^\n]*[[(=#]/.test(source.text.slice(lineStart(source.text, at), at).slice(-200))) return plain;
  try {
    const coloured = read(source.text);
    return countOperators(coloured) === countOperators(plain) ? coloured : plain;
  } catch (error) {
    if (error instanceof RowlessError) return plain;
    throw error;
  }
}

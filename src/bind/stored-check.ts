/** Reading the SQL of a CHECK that some engine stored. */
import { parseExpression } from "../../grammar/index.ts";
import type * as syntax from "../../grammar/syntax.ts";
import { printString } from "../plan/print/names.ts";
import { type Field, nameKey } from "../plan/types.ts";

const PART = new RegExp(
  [
    // A string as `printStoredCheck` spells one with a quote or a backslash.
    /(?<!\w)\('(?<spelt>[^'\\]*(?:' \|\| chr\((?:39|92)\) \|\| '[^'\\]*)+)'\)/,
    /'(?:[^'\\]|\\.)*'|`[^`]*`/,
    /(?<dot>\.\s*)?"(?<quoted>(?:[^"\\]|\\.|"")*)"/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gs",
);

/** To delta-rs `"x"` is a name, and to Spark it is a string. It is taken for the column if there is one. */
export function parseStoredCheck(sql: string, fields: readonly Field[]): syntax.Expr {
  const isColumn = (text: string): boolean => fields.some(({ name }) => nameKey(name) === nameKey(text));
  const plain = sql.replace(PART, (part: string, spelt?: string, dot?: string, quoted?: string) => {
    if (spelt !== undefined)
      return printString(spelt.replace(/' \|\| chr\((\d+)\) \|\| '/g, (_, code) => String.fromCharCode(code)));
    if (quoted === undefined || dot !== undefined || isColumn(quoted.replaceAll('""', '"'))) return part;
    return `'${quoted.replace(/\\.|""|'/gs, (mark) => (mark === "'" ? "\\'" : mark === '""' ? '"' : mark))}'`;
  });
  return parseExpression(plain);
}

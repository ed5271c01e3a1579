/** Reading the SQL of a CHECK that some engine stored. */

import { parseExpression } from "../../../../grammar/index.ts";
import type * as syntax from "../../../../grammar/syntax.ts";
import { printString } from "../../../expr/print-names.ts";
import * as types from "../../../expr/types.ts";
import { type Field, nameKey } from "../../../expr/types.ts";
import { withRlike } from "./datafusion-regex.ts";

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

const ARROW_TYPES: readonly (readonly [RegExp, types.DataType])[] = [
  [/^Int8$/, types.TINYINT],
  [/^Int16$/, types.SMALLINT],
  [/^Int32$/, types.INT],
  [/^Int64$/, types.BIGINT],
  [/^Float32$/, types.FLOAT],
  [/^Float64$/, types.DOUBLE],
  [/^(Large)?Utf8(View)?$/, types.STRING],
  [/^Date32$/, types.DATE],
  [/^Timestamp\((Microsecond|µs), (Some\()?"UTC"\)+$/, types.TIMESTAMP],
  [/^Timestamp\((Microsecond, None|µs)\)$/, { ...types.TIMESTAMP, zoned: false }],
];

/** delta-rs stores a cast, a field and a subscript as calls of DataFusion's own functions. */
function fromDataFusion(call: syntax.Call): syntax.Expr {
  const { name, args, at } = call;
  const [operand, second] = args;
  if (name.text === "array_element") return { ...call, name: { ...name, text: "element_at" } };
  if (args.length !== 2 || second.kind !== "String") return call;
  if (name.text === "get_field")
    return { kind: "GetField", at, operand, name: { text: second.value, quoted: true, at } };
  const type = name.text === "arrow_cast" && ARROW_TYPES.find(([pattern]) => pattern.test(second.value))?.[1];
  return type ? { kind: "Cast", at, operand, type, lenient: false } : call;
}

function withSparkCalls(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(withSparkCalls);
  if (node?.constructor !== Object) return node;
  const copy = Object.fromEntries(Object.entries(node as object).map(([key, part]) => [key, withSparkCalls(part)]));
  return copy.kind === "Call" ? fromDataFusion(copy as unknown as syntax.Call) : copy;
}

/** To delta-rs `"x"` is a name, and to Spark it is a string. It is taken for the column if there is one. */
export function parseStoredCheck(sql: string, fields: readonly Field[]): syntax.Expr {
  const isColumn = (text: string): boolean => fields.some(({ name }) => nameKey(name) === nameKey(text));
  const plain = withRlike(sql).replace(PART, (part: string, spelt?: string, dot?: string, quoted?: string) => {
    if (spelt !== undefined)
      return printString(spelt.replace(/' \|\| chr\((\d+)\) \|\| '/g, (_, code) => String.fromCharCode(code)));
    if (quoted === undefined || dot !== undefined || isColumn(quoted.replaceAll('""', '"'))) return part;
    return `'${quoted.replace(/\\.|""|'/gs, (mark) => (mark === "'" ? "\\'" : mark === '""' ? '"' : mark))}'`;
  });
  return withSparkCalls(parseExpression(plain)) as syntax.Expr;
}

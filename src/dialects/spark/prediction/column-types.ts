/** Infers types from a printed plan, which states them only in its scans' schemas and in its casts. */
import type { Foreign } from "../../../plan/foreign.ts";
import { expressionsIn, splitOutsideBrackets } from "./expressions.ts";

/** The type of an expression as Spark spells it, or undefined if the plan does not show it. A decimal may lack its digits. */
export type TypeOf = (expression: string) => string | undefined;

const RESULT_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^(?:makedecimal|checkoverflow|promote_precision)$/, "decimal"],
  [/^(?:unscaledvalue|count|size|length|datediff|year|month|rank|dense_rank|row_number|unix_timestamp)$/, "bigint"],
  [/^(?:stddev|var_|variance|covar_|corr$|sqrt|cbrt|exp$|ln$|log|pow|rand|a?(?:sin|cos|tan)|percent_rank)/, "double"],
  [/^(?:concat_ws|substr|substring|upper|lower|trim|date_format|get_json_object|regexp_replace)$/, "string"],
  [/^(?:array|split|collect_list|collect_set)$/, "array"],
  [/^(?:map|map_from_arrays|map_from_entries|str_to_map)$/, "map"],
  [/^(?:struct|named_struct)$/, "struct"],
];
const KEEPS_TYPE =
  /^(?:sum|min|max|first|last|lag|lead|abs|round|coalesce|greatest|least|known\w+|normalizenanandzero)$/;
/** Inference gives up after this many steps, which also ends a cycle of aliases whose ids are masked. */
const MAX_STEPS = 200;

function* schemaFields(args: string): Generator<[name: string, type: string]> {
  const schema = /\bReadSchema: struct<(.*)/.exec(args)?.[1] ?? "";
  for (const field of splitOutsideBrackets(schema, "[,]", ["(<", ")>"])) {
    const [, name, type] = /^`?([^:`]+)`?:([a-z].*)/.exec(field) ?? [];
    if (name !== undefined && !/^\w*\.\.\./.test(type)) yield [name, type.includes("<") ? type : type.split(">", 1)[0]];
  }
}

export function columnTypesOf(operators: readonly Foreign[]): TypeOf {
  const stored = new Map<string, string | undefined>();
  const defined = new Map<string, string>();
  for (const { args } of operators) {
    // Two tables can give one name different types, and then the name says nothing.
    for (const [name, type] of schemaFields(args))
      stored.set(name, stored.has(name) && stored.get(name)?.slice(0, 4) !== type.slice(0, 4) ? undefined : type);
    for (const [column, expression] of expressionsIn(args).aliases) defined.set(column, expression);
  }

  let steps = 0;
  const firstKnown = (expressions: readonly string[]): string | undefined => {
    for (const expression of expressions) {
      const type = infer(expression.trim());
      if (type) return type;
    }
    return undefined;
  };

  const inferCall = (name: string, inside: string): string | undefined => {
    if (name.endsWith("cast")) return splitOutsideBrackets(inside, " as ").at(-1);
    if (name === "") return infer(inside);
    const args = splitOutsideBrackets(inside, ", ");
    if (name !== "avg" && !KEEPS_TYPE.test(name)) return RESULT_TYPES.find(([names]) => names.test(name))?.[1];
    const type = firstKnown(args);
    return name === "avg" && type && !/^(?:decimal|interval)/.test(type) ? "double" : type;
  };

  function infer(text: string): string | undefined {
    if (++steps > MAX_STEPS) return undefined;
    const definition = defined.get(text);
    if (definition !== undefined) return infer(definition);
    if (/^(?:CASE WHEN|if) /.test(text)) {
      const words = splitOutsideBrackets(text, " ");
      return firstKnown(words.filter((_, i) => /^(?:THEN|ELSE|else)$/.test(words[i - 1]) || words[i - 2] === "if"));
    }
    // Spark casts both operands of an arithmetic operator to one type.
    const operands = splitOutsideBrackets(text, " [-+*/%] | windowspecdefinition(?=\\()");
    if (operands.length > 1) return firstKnown(operands);
    const [, name, inside] = /^(\w*)\((.*)\)(?:#\w+)?$/s.exec(text) ?? [];
    if (name !== undefined) return inferCall(name.toLowerCase(), inside);
    if (/#\d+L$/.test(text)) return "bigint";
    return stored.get(/^([^#]+)#\w+$/.exec(text)?.[1] ?? "");
  }

  return (expression) => {
    steps = 0;
    return infer(expression.replace(/^distinct /, ""));
  };
}

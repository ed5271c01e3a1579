/** Reads the calls and the column definitions out of the expressions that an operator prints. */

export interface Call {
  /** In lower case, and without the prefix of an aggregate's mode. */
  readonly name: string;
  readonly args: readonly string[];
  /** Whether it is an aggregate that reads rows, as against one that merges the buffers of an earlier aggregate. */
  readonly isPartial: boolean;
}

export interface Expressions {
  readonly calls: readonly Call[];
  /** Each column that an `AS` defines, with its expression. */
  readonly aliases: readonly (readonly [column: string, expression: string])[];
}

/** What prints like a call and is part of the plan's own syntax, or is an expression that every engine evaluates. */
const SYNTAX = new Set(
  `some list arraybuffer vector decimal decimaltype char varchar existencejoin hashedrelationbroadcastmode
   hashpartitioning rangepartitioning roundrobinpartitioning dynamicpruningexpression lambdafunction
   windowspecdefinition specifiedwindowframe unboundedpreceding$ unboundedfollowing$ currentrow$
   cast ansi_cast coalesce isnull isnotnull unscaledvalue makedecimal checkoverflow promote_precision
   knownnotnull knownnullable knownfloatingpointnormalized normalizenanandzero empty2null`.split(/\s+/),
);

export const isSyntax = ({ name }: Call): boolean => SYNTAX.has(name);

const MODE = /^(?:partial|merge|finalmerge)_/;
/** The arguments of a call that reads no column and yet was not folded, such as `count(1)` or `rand(42)`. */
const UNFOLDED = /^(?:|-?\d+|Some\(-?\d+\))$/;
const TOKEN = /(?<![\w$.#])[A-Za-z_][\w$]*\(|[()[\],#]/g;

interface Group {
  readonly name: string;
  readonly firstCall: number;
  readonly items: string[];
  itemStart: number;
  readsColumn: boolean;
}

function callOf({ name, items }: Group): Call {
  const lower = name.toLowerCase();
  // Spark lowers some functions to a static method, which Spark 3 prints as an argument and Spark 4 after its class.
  const method = lower === "staticinvoke" ? items[2] : lower === "static_invoke" && /\.(\w+)\(/.exec(items[0])?.[1];
  return {
    name: (method || lower).toLowerCase().replace(MODE, ""),
    args: items,
    isPartial: lower.startsWith("partial_"),
  };
}

/**
 * Spark quotes neither strings nor column names. So `sum(price)#7` is told from a call by the id that follows it, and
 * the string `a(b)` by having no column inside: Spark would have folded such a call to a literal.
 */
export function expressionsIn(text: string): Expressions {
  const calls: Call[] = [];
  const aliases: [string, string][] = [];
  const open: Group[] = [];
  const endItem = (group: Group, at: number): void => {
    const item = text.slice(group.itemStart, at).trim();
    const as = /#\w+$/.test(item.slice(-24)) ? item.indexOf(" AS ") : -1;
    if (as !== -1) aliases.push([item.slice(as + " AS ".length), item.slice(0, as)]);
    group.items.push(item);
    group.itemStart = at + 1;
  };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const group = open.at(-1);
    if (token.endsWith("(") || token === "[") {
      const itemStart = index + token.length;
      open.push({ name: token.slice(0, -1), firstCall: calls.length, items: [], itemStart, readsColumn: false });
    } else if (!group) continue;
    else if (token === "#") group.readsColumn = true;
    else if (token === ",") endItem(group, index);
    else {
      endItem(group, index);
      open.pop();
      if (group.readsColumn && open.length > 0) open[open.length - 1].readsColumn = true;
      if (token === ")" && text[index + 1] === "#") calls.length = group.firstCall;
      else if (group.name && (group.readsColumn || UNFOLDED.test(group.items[0]))) calls.push(callOf(group));
    }
  }
  return { calls, aliases };
}

/** Splits at each match of `separator` that is outside all brackets. `separator` must be a pattern's source. */
export function splitOutsideBrackets(text: string, separator: string, brackets = ["([", ")]"]): string[] {
  const [opening, closing] = brackets;
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  const either = new RegExp(`${separator}|[${(opening + closing).replace(/./g, "\\$&")}]`, "g");
  for (const { 0: token, index } of text.matchAll(either)) {
    if (opening.includes(token)) depth++;
    else if (closing.includes(token)) depth--;
    else if (depth === 0) {
      parts.push(text.slice(start, index));
      start = index + token.length;
    }
  }
  return [...parts, text.slice(start)];
}

/** The columns with plain names that a text refers to, each with its id. */
export const columnsIn = (text: string): string[] => text.match(/(?<![\p{L}\p{N}_])[\p{L}\p{N}_]+#\w+/gu) ?? [];

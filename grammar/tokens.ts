/** The token types. */
import { createToken, type IToken, type ITokenConfig, Lexer, type TokenType } from "chevrotain";
import { RESERVED } from "../src/expr/print-names.ts";
import * as scanners from "./scanners.ts";

type Scanner = (text: string, at: number, before: IToken[]) => scanners.Scanned<unknown> | null;

/** A plain object, since `createToken` walks the categories anew for each of a hundred keywords. The lexer completes it. */
const category = (name: string, label: string, categories: TokenType[] = []): TokenType => ({
  name,
  LABEL: label,
  PATTERN: Lexer.NA,
  CATEGORIES: categories,
});

function scanned(config: ITokenConfig, starts: string | readonly (string | number)[], scan: Scanner): TokenType {
  const isStart = (character: string): boolean => typeof starts !== "string" || starts.includes(character);
  const pattern = (text: string, at: number, before: IToken[]): [string] | null => {
    // chevrotain's check of the vocabulary tries each pattern on each symbol, whatever it starts with.
    const found = isStart(text[at]) ? scan(text, at, before) : null;
    if (found === null) return null;
    const match: [string] & { payload?: unknown } = [text.slice(at, found.end)];
    match.payload = found.payload;
    return match;
  };
  return createToken({ ...config, pattern, start_chars_hint: [...starts], line_breaks: false });
}

/** A name or a keyword, reserved or not. */
export const AnyWord = category("AnyWord", "a name");
export const Identifier = category("Identifier", "a name", [AnyWord]);
export const InfixOperator = category("InfixOperator", "an operator");
export const Sign = category("Sign", "a sign");
/** Put before each operator of plan text. Its payload is the line's indentation. */
export const Line = category("Line", "a new line");

/** The lexer files characters past Latin-1 in buckets of 255, so every 128th stands for the rest. */
const WORD_STARTS = [
  ..."ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_",
  ...Array.from({ length: 128 }, (_, i) => 128 + i),
  ...Array.from({ length: 510 }, (_, i) => 383 + i * 128),
];

export const Word = scanned({ name: "Word", categories: Identifier }, WORD_STARTS, scanners.scanWord);
export const QuotedName = scanned({ name: "QuotedName", categories: Identifier }, '"`', scanners.scanQuotedName);
export const UnicodeName = scanned({ name: "UnicodeName", categories: Identifier }, "uU", scanners.scanUnicodeName);
export const Text = scanned({ name: "Text", label: "a string" }, "'", scanners.scanString);
export const Bytes = scanned({ name: "Bytes" }, "xX", scanners.scanBytes);
export const Numeral = scanned({ name: "Numeral", label: "a number" }, "0123456789.", scanners.scanNumber);
/** `$` starts a variable's name. `$1` is another engine's parameter, and is refused with a hint. */
export const Dollar = createToken({ name: "Dollar", label: '"$"', pattern: /\$(?![\d\s])/ });
export const Ordinal = createToken({ name: "Ordinal", pattern: /#\d+/ });

export const BulkArray = scanned({ name: "BulkArray" }, "[", scanners.scanLiteralList);
export const BulkList = scanned({ name: "BulkList" }, "(", (text, at, before) => {
  const last = wordOf(before.at(-1));
  const mode = last === "values" ? wordOf(before.at(-2)) : undefined;
  return last === "in" || mode === "allow" || mode === "block" ? scanners.scanLiteralList(text, at) : null;
});

const SYMBOLS: TokenType[] = [];

function symbol(name: string, pattern: string, ...categories: TokenType[]): TokenType {
  const type = createToken({ name, pattern, label: `"${pattern}"`, categories });
  SYMBOLS.push(type);
  return type;
}

// Each symbol is listed before any symbol that is a prefix of it.
export const NullSafeEquals = symbol("NullSafeEquals", "<=>", InfixOperator);
export const LessOrEqual = symbol("LessOrEqual", "<=", InfixOperator);
export const GreaterOrEqual = symbol("GreaterOrEqual", ">=", InfixOperator);
export const NotEquals = symbol("NotEquals", "<>", InfixOperator);
export const BangEquals = symbol("BangEquals", "!=", InfixOperator);
export const DoubleEquals = symbol("DoubleEquals", "==", InfixOperator);
export const Concat = symbol("Concat", "||", InfixOperator);
export const DoubleColon = symbol("DoubleColon", "::");
export const Less = symbol("Less", "<", InfixOperator);
export const Greater = symbol("Greater", ">", InfixOperator);
export const Equals = symbol("Equals", "=", InfixOperator);
export const Plus = symbol("Plus", "+", InfixOperator, Sign);
export const Minus = symbol("Minus", "-", InfixOperator, Sign);
export const Star = symbol("Star", "*", InfixOperator);
export const Slash = symbol("Slash", "/", InfixOperator);
export const Percent = symbol("Percent", "%", InfixOperator);
export const Open = symbol("Open", "(");
export const Close = symbol("Close", ")");
export const OpenBracket = symbol("OpenBracket", "[");
export const CloseBracket = symbol("CloseBracket", "]");
export const Comma = symbol("Comma", ",");
export const Dot = symbol("Dot", ".");
export const Colon = symbol("Colon", ":");
export const Semicolon = symbol("Semicolon", ";");

// biome-ignore format: a list of words reads best as a paragraph
const WORDS = [
  "ALL", "ALLOW", "AND", "AS", "ASC", "BETWEEN", "BLOCK", "BY", "CASE", "CAST", "CHECK", "CONSTRAINT", "CREATE", "CROSS",
  "DESC", "DISTINCT", "DIV", "DROP", "ELSE", "END", "ESCAPE", "EXISTS", "EXTERNAL", "EXTRACT", "FALSE", "FIRST", "FOR",
  "FROM", "FUNCTION", "GROUP", "HAVING", "IF", "ILIKE", "IN", "INDEX", "INNER", "INSERT", "INTO", "IS", "JOIN", "LAST",
  "LEFT", "LIKE", "LIMIT", "LOCATION", "MASK", "NOT", "NULL", "NULLS", "OFFSET", "ON", "OR", "ORDER", "OUTER",
  "PARTITIONED", "PLAN", "RETURNS", "SELECT", "SUBQUERY", "TABLE", "THEN", "TO", "TRUE", "TRY_CAST", "UNION", "UNKNOWN",
  "USING", "VALUES", "WHEN", "WHERE", "WITH",
  "ANTI", "DESCRIBE", "FULL", "REGEXP", "RIGHT", "RLIKE", "SEMI",
  "ARRAY", "MAP", "STRUCT", "OPAQUE", "VECTOR",
  "Aggregate", "AnnSearch", "ColumnarCheck", "ColumnarNotNullCheck", "ColumnarToRow", "Filter", "FlatKnn", "MaskFilter", "Project",
  "RowInvariantCheck", "RowToColumnar", "Scan", "Sort", "Take", "TopK", "Write",
  "Apply", "Cte", "CteScan", "Explode", "GroupingSets", "GroupTopK", "Window",
  "address", "build", "deletions", "derive", "guard", "indexed", "k", "probes", "refine", "sets", "unindexed",
] as const;

function keyword(word: string): TokenType {
  const roles = [RESERVED.has(word) ? AnyWord : Identifier];
  if (word === "AND" || word === "OR" || word === "DIV") roles.push(InfixOperator);
  return category(word, word, roles);
}

/** The keywords. The lexer reads each as a `Word`, and one look-up then gives it its type. */
export const K = Object.fromEntries(WORDS.map((word) => [word, keyword(word)])) as Readonly<
  Record<(typeof WORDS)[number], TokenType>
>;

export const KEYWORDS: ReadonlyMap<string, TokenType> = new Map(WORDS.map((word) => [word.toLowerCase(), K[word]]));

/** An unquoted word in lower case, or undefined for any other token. */
export function wordOf(token: IToken | undefined): string | undefined {
  const type = token?.tokenType;
  return type === Word || (type !== undefined && KEYWORDS.get(token?.payload) === type) ? token?.payload : undefined;
}

export const VOCABULARY: TokenType[] = [
  createToken({ name: "Space", pattern: /\s+/, group: Lexer.SKIPPED }),
  createToken({ name: "LineComment", pattern: /--[^\n\r]*/, group: Lexer.SKIPPED }),
  scanned({ name: "Hint", group: "hints" }, "/", scanners.scanHint),
  scanned({ name: "BlockComment", group: Lexer.SKIPPED }, "/", scanners.scanBlockComment),
  ...[Bytes, UnicodeName, Word, QuotedName, Text, Numeral, Dollar, Ordinal, BulkArray, BulkList],
  ...SYMBOLS,
  ...KEYWORDS.values(),
  ...[AnyWord, Identifier, InfixOperator, Sign, Line],
];

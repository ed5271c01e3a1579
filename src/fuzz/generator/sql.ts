/** One piece of SQL in two dialects. */
export interface Sql {
  readonly ours: string;
  readonly duck: string;
}

type Piece = Sql | string | number | bigint;

const inDialect = (piece: Piece, dialect: keyof Sql): string =>
  typeof piece === "object" ? piece[dialect] : String(piece);

export const either = (ours: Piece, duck: Piece): Sql => ({
  ours: inDialect(ours, "ours"),
  duck: inDialect(duck, "duck"),
});

export function sql(text: TemplateStringsArray, ...pieces: Piece[]): Sql {
  const write = (dialect: keyof Sql): string =>
    text.map((part, index) => part + inDialect(pieces[index] ?? "", dialect)).join("");
  return { ours: write("ours"), duck: write("duck") };
}

export const list = (pieces: readonly Piece[], separator = ", "): Sql => ({
  ours: pieces.map((piece) => inDialect(piece, "ours")).join(separator),
  duck: pieces.map((piece) => inDialect(piece, "duck")).join(separator),
});

/**
 * Arithmetic on a `small` never overflows, and a `wide` holds the edges of BIGINT. Doubles are quarters, so that their
 * sums are exact in any order.
 */
export type Kind = "small" | "wide" | "double" | "decimal" | "string" | "boolean" | "date";

export const TYPES: Readonly<Record<Kind, string>> = {
  small: "INT",
  wide: "BIGINT",
  double: "DOUBLE",
  decimal: "DECIMAL(18, 2)",
  string: "STRING",
  boolean: "BOOLEAN",
  date: "DATE",
};

export const KINDS = Object.keys(TYPES) as Kind[];

const castsTo = (type: string, texts: string): string[] => texts.split(" ").map((text) => `CAST('${text}' AS ${type})`);

/** U+FF5E is below the emoji in UTF-8 and above it in UTF-16. */
export const LITERALS: Readonly<Record<Kind, readonly string[]>> = {
  small: ["0", "0", "1", "1", "2", "3", "5", "(-1)", "(-3)"],
  wide: castsTo(
    "BIGINT",
    "0 1 -1 2147483648 4294967296 4294967297 9007199254740992 9007199254740993 9223372036854775807 -9223372036854775808",
  ),
  double: castsTo("DOUBLE", "0.0 -0.0 1 1.5 -2.25 3 100.75 NaN Infinity -Infinity"),
  decimal: castsTo("DECIMAL(18, 2)", "0 1 1.5 -1.5 2.49 -0.01 42949672.96"),
  string: ["''", "'a'", "'a'", "'ab'", "'B'", "'12'", "'-3'", "'0'", "'é'", "'～'", "'😀'", "'a%'", "'a long one, ab'"],
  boolean: ["TRUE", "FALSE"],
  date: ["1969-12-31", "1970-01-01", "2000-02-29", "2024-01-31", "2024-12-30"].map((day) => `DATE '${day}'`),
};

export const nullOf = (kind: Kind): string => `CAST(NULL AS ${TYPES[kind]})`;

export interface Typed {
  readonly sql: Sql;
  readonly kind: Kind;
}

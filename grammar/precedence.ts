/** How tightly operators bind, as in Spark, and the node that each one makes. */
import type { IToken, TokenType } from "chevrotain";
import type { Comparison } from "../src/expr/expr.ts";
import type { BinaryOperator, Expr } from "./syntax.ts";
import * as T from "./tokens.ts";
import { K } from "./tokens.ts";

export const Level = { or: 1, and: 2, not: 3, test: 4, comparison: 5, sum: 6, product: 7, sign: 8 } as const;

export interface Infix {
  readonly level: number;
  readonly build: (at: number, left: Expr, right: Expr) => Expr;
}

const junction = (kind: "And" | "Or", level: number): Infix => ({
  level,
  build: (at, left, right) => {
    if (left.kind !== kind) return { kind, at, terms: [left, right] };
    // The chain grows in place: a copy for each term would make 10,000 ORs quadratic.
    (left.terms as Expr[]).push(right);
    return left;
  },
});

const compare = (op: Comparison): Infix => ({
  level: Level.comparison,
  build: (at, left, right) => ({ kind: "Compare", at, op, left, right }),
});

const binary = (op: BinaryOperator, level: number): Infix => ({
  level,
  build: (at, left, right) => ({ kind: "Binary", at, op, left, right }),
});

const nullSafeEquals: Infix = {
  level: Level.comparison,
  build: (at, operand, other) => ({ kind: "Distinct", at, operand, negated: true, other, isOperator: true }),
};

const INFIX: ReadonlyMap<TokenType, Infix> = new Map([
  [K.OR, junction("Or", Level.or)],
  [K.AND, junction("And", Level.and)],
  [T.Equals, compare("=")],
  [T.DoubleEquals, compare("=")],
  [T.NotEquals, compare("<>")],
  [T.BangEquals, compare("<>")],
  [T.Less, compare("<")],
  [T.LessOrEqual, compare("<=")],
  [T.Greater, compare(">")],
  [T.GreaterOrEqual, compare(">=")],
  [T.NullSafeEquals, nullSafeEquals],
  [T.Plus, binary("+", Level.sum)],
  [T.Minus, binary("-", Level.sum)],
  [T.Concat, binary("||", Level.sum)],
  [T.Star, binary("*", Level.product)],
  [T.Slash, binary("/", Level.product)],
  [T.Percent, binary("%", Level.product)],
  [K.DIV, binary("div", Level.product)],
]);

const NEGATABLE: ReadonlySet<TokenType> = new Set([K.IN, K.BETWEEN, K.LIKE, K.ILIKE, K.RLIKE, K.REGEXP]);

/** The level of the operator or test that starts with these two tokens. 0 if none does. */
export function levelOf({ tokenType }: IToken, next: IToken): number {
  const isTest = tokenType === K.IS || NEGATABLE.has(tokenType === K.NOT ? next.tokenType : tokenType);
  return isTest ? Level.test : (INFIX.get(tokenType)?.level ?? 0);
}

/** An operator that waits for its right operand. */
export interface Pending {
  readonly token: IToken;
  readonly level: number;
  /** Null for a prefix operator. */
  readonly left: Expr | null;
  /** The height of `left`. */
  readonly height: number;
  /** Whether the operator counts as a level of nesting. */
  readonly nests: boolean;
}

export function complete({ token: { tokenType, startOffset: at }, left }: Pending, operand: Expr): Expr {
  if (left !== null) return (INFIX.get(tokenType) as Infix).build(at, left, operand);
  if (tokenType === K.NOT) return { kind: "Not", at, operand };
  return { kind: "Unary", at, op: tokenType === T.Minus ? "-" : "+", operand };
}

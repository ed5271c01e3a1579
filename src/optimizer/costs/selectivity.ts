/** The share of rows that pass a predicate. Values are taken to be spread evenly, and columns to be independent. */

import type { Compare, Expr } from "../../expr/expr.ts";
import { conjunctsOf, MIRRORED } from "../../expr/expr.ts";
import { sameExpr } from "../../expr/tree.ts";
import { isFloating } from "../../expr/types.ts";
import type { ColumnStatistics } from "./statistics.ts";

/** The stored column that a plan's column comes from. */
export interface Origin extends ColumnStatistics {
  readonly tableRows: number;
  /** The most distinct values that it can have. */
  readonly distinct: number;
  /** Whether `distinct` comes of its values, and not only of the number of rows. */
  readonly isCounted: boolean;
  /** The number of integers in its range. Infinite if it has none. */
  readonly width: number;
}

/** Of `x IN SUBQUERY s`, it describes the values of `s`. */
export type OriginOf = (expr: Expr) => Origin | undefined;

/** The default selectivities, for predicates that statistics do not cover. */
const EQUAL = 0.05;
const RANGE = 1 / 3;
const OTHER = 0.25;
/** However large a subquery is, `NOT IN` is taken to leave some rows. */
const MOST_IN_SET = 0.9;
/** A column that has no NULL in its table may have gained some from an outer join. */
const LEAST_NULL = 0.05;

const clamped = (share: number): number => Math.min(1, Math.max(0, share));

function equalShare(origin: Origin | undefined): number {
  if (!origin) return EQUAL;
  return origin.isCounted ? 1 / origin.distinct : Math.max(EQUAL, 1 / origin.distinct);
}

/** For a column compared with a literal: the shares of its rows that lie below the first value which passes, and the last. */
function spanOf(
  { op: written, left, right }: Compare,
  originOf: OriginOf,
): { id: number; from: number; to: number } | undefined {
  const isMirrored = left.kind === "Literal";
  const column = isMirrored ? right : left;
  const bound = isMirrored ? left : right;
  const op = isMirrored ? MIRRORED[written] : written;
  const range = originOf(column)?.range;
  if (!range || column.kind !== "Column" || bound.kind !== "Literal" || op === "=" || op === "<>") return undefined;
  const step = isFloating(column.type) ? 0 : 1;
  const value = Number(bound.value) + (op === "<=" || op === ">" ? step : 0);
  const below = (value - range[0]) / (range[1] - range[0] + step);
  if (Number.isNaN(below)) return undefined;
  return op.startsWith("<")
    ? { id: column.id, from: 0, to: clamped(below) }
    : { id: column.id, from: clamped(below), to: 1 };
}

/** Whether two terms are `x >= a` and `x < b`, or the like, as BETWEEN and a prefix give. Such a range is mostly narrow. */
const closesRange = (upper: Expr, lower: Expr | undefined): boolean =>
  upper.kind === "Compare" &&
  lower?.kind === "Compare" &&
  (upper.op === "<" || upper.op === "<=") &&
  lower.op.startsWith(">") &&
  sameExpr(upper.left, lower.left);

/** Two bounds on one column are one range, and not two independent tests. */
function shareOfAll(terms: readonly Expr[], originOf: OriginOf): number {
  const spans = new Map<number, { from: number; to: number }>();
  let share = 1;
  for (const [i, term] of terms.entries()) {
    const span = term.kind === "Compare" ? spanOf(term, originOf) : undefined;
    if (span) {
      const { from, to } = spans.get(span.id) ?? span;
      spans.set(span.id, { from: Math.max(from, span.from), to: Math.min(to, span.to) });
    } else if (closesRange(term, terms[i - 1])) share *= EQUAL / RANGE;
    else share *= shareOfTerm(term, originOf);
  }
  for (const { from, to } of spans.values()) share *= clamped(to - from);
  return share;
}

function shareOfTerm(term: Expr, originOf: OriginOf): number {
  switch (term.kind) {
    case "Literal":
      return term.value === true ? 1 : 0;
    case "Or":
      return 1 - term.terms.reduce((missed, branch) => missed * (1 - selectivityOf(branch, originOf)), 1);
    case "Not":
      return 1 - selectivityOf(term.operand, originOf);
    case "IsNull":
      return originOf(term.operand)?.nullShare || LEAST_NULL;
    case "InSubquery": {
      const [set, operand] = [originOf(term), originOf(term.operand)];
      return set && operand ? Math.min(MOST_IN_SET, set.distinct / operand.distinct) : OTHER;
    }
    case "InList":
      return clamped(term.values.length * equalShare(originOf(term.operand)));
    case "Compare": {
      if (term.op !== "=" && term.op !== "<>") return RANGE;
      const equal = equalShare(originOf(term.left) ?? originOf(term.right));
      return term.op === "=" ? equal : 1 - equal;
    }
    default:
      return OTHER;
  }
}

export const selectivityOf = (predicate: Expr, originOf: OriginOf): number =>
  shareOfAll(conjunctsOf(predicate), originOf);

/** One side of a join's equality. */
export interface KeySide {
  readonly origin: Origin | undefined;
  /** The rows of the relation that it is a column of. */
  readonly rows: number;
}

/**
 * The number of values that equal keys share, so that one pair in so many matches. The side with the fewest distinct
 * values has them all in common with the others, unless the smallest table, whose key it is likely to be, has more.
 * A column with as many integers in its range as its table has rows is a key, whatever the size of that table.
 */
export function domainSizeOf(sides: readonly KeySide[]): number {
  const key = sides.find(({ origin }) => origin && origin.width === origin.tableRows);
  if (key?.origin) {
    const referenced = Math.min(...sides.map(({ origin }) => origin?.width ?? Infinity));
    return Math.max(1, referenced, Math.min(key.origin.width, key.rows));
  }
  const known = sides.map(({ origin, rows }) => ({
    rows,
    tableRows: origin?.tableRows ?? rows,
    distinct: origin?.distinct ?? rows,
  }));
  const smallest = known.reduce((a, b) =>
    b.tableRows < a.tableRows || (b.tableRows === a.tableRows && b.rows < a.rows) ? b : a,
  );
  return Math.max(1, Math.min(...known.map(({ distinct }) => distinct)), Math.min(smallest.distinct, smallest.rows));
}

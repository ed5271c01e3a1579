/** The frame of a window. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import type { Expr, Literal } from "../../../expr/expr.ts";
import { literal } from "../../../expr/expr.ts";
import type { DataType } from "../../../expr/types.ts";
import { BIGINT, isFloating, isInteger, isNumeric } from "../../../expr/types.ts";
import { evaluateConstant } from "../../../functions/evaluate.ts";
import type { SortKey } from "../../../plan/operators.ts";
import type { Frame, FrameBound, FrameOffset } from "../../../plan/windows.ts";
import { showType, typeError } from "./coercion.ts";

type BindConstant = (syntax: Syntax.Expr) => Expr;

const RANKS = { preceding: 0, current: 1, following: 2 } as const;

export function bindFrame(written: Syntax.Frame, orderBy: readonly SortKey[], bind: BindConstant): Frame {
  const { mode, start, end, at } = written;
  const isUnbounded = ({ direction, amount }: Syntax.FrameBound, side: string): boolean =>
    direction === side && !amount;
  if (isUnbounded(start, "following") || isUnbounded(end, "preceding") || RANKS[start.direction] > RANKS[end.direction])
    throw typeError("this frame starts after it ends", at);
  const bound = ({ direction, amount }: Syntax.FrameBound): FrameBound => {
    if (direction === "current") return { kind: "current" };
    if (!amount) return { kind: "unbounded" };
    return { kind: direction, ...(mode === "rows" ? rowsOffset(amount, bind) : rangeOffset(amount, orderBy, bind)) };
  };
  return { mode, start: bound(start), end: bound(end) };
}

type Offset = Omit<FrameOffset, "kind">;

function constantOf(
  written: Syntax.Expr,
  bind: BindConstant,
  suits: (type: DataType) => boolean,
  what: string,
): Literal {
  const expr = bind(written);
  const value = suits(expr.type) ? evaluateConstant(expr) : undefined;
  if ((typeof value === "number" && Number.isFinite(value) && value >= 0) || (typeof value === "bigint" && value >= 0n))
    return literal(value, expr.type);
  throw typeError(`this frame's offset must be ${what} that is constant, and 0 or more`, written.at);
}

const rowsOffset = (written: Syntax.Expr, bind: BindConstant): Offset => ({
  amount: constantOf(written, bind, isInteger, "a whole number"),
});

function rangeOffset(written: Syntax.Expr, orderBy: readonly SortKey[], bind: BindConstant): Offset {
  const { at } = written;
  if (orderBy.length !== 1) throw typeError("RANGE with an offset needs exactly one key in its ORDER BY", at);
  const { type } = orderBy[0].expr;
  const isTime = type.kind === "date" || type.kind === "timestamp";
  if (isTime && written.kind === "Interval") {
    const { months, microseconds } = written;
    if (months < 0n || microseconds < 0n || (months > 0n && microseconds > 0n))
      throw typeError("a frame's interval must be 0 or more, and in years and months or in smaller units", at);
    return months > 0n
      ? { amount: literal(months, BIGINT), unit: "month" }
      : { amount: literal(microseconds, BIGINT), unit: "microsecond" };
  }
  if (type.kind === "date") return rowsOffset(written, bind);
  if (isNumeric(type)) return { amount: constantOf(written, bind, isFloating(type) ? isNumeric : isExact, "a number") };
  throw typeError(`RANGE cannot take this offset from ${showType(type)}`, at, isTime ? "write an INTERVAL" : undefined);
}

const isExact = (type: DataType): boolean => isNumeric(type) && !isFloating(type);

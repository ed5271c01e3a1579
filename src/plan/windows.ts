/** Calls of window functions, and their frames. */
import type { Column, Expr, Literal } from "../expr/expr.ts";
import { sameExpr, sameExprs } from "../expr/tree.ts";
import type { AggregateName } from "../functions/aggregate.ts";
import type { IntervalUnit } from "../functions/calendar.ts";
import type { WindowFunctionName } from "../functions/window.ts";
import type { SortKey } from "./operators.ts";

export interface WindowSpec {
  readonly partitionBy: readonly Expr[];
  readonly orderBy: readonly SortKey[];
}

export interface FrameOffset {
  readonly kind: "preceding" | "following";
  /** The size of the offset, which is never negative or NULL. */
  readonly amount: Literal;
  /** Set if the amount is an interval. */
  readonly unit?: IntervalUnit;
}

export type FrameBound = { readonly kind: "unbounded" | "current" } | FrameOffset;

export interface Frame {
  readonly mode: "rows" | "range";
  readonly start: FrameBound;
  readonly end: FrameBound;
}

/** Up to the last row that ties with the current one. With no order, that is the whole partition. */
export const DEFAULT_FRAME: Frame = { mode: "range", start: { kind: "unbounded" }, end: { kind: "current" } };

export interface WindowCall {
  readonly column: Column;
  readonly name: WindowFunctionName | AggregateName;
  /** None for `count(*)`. */
  readonly args: readonly Expr[];
  readonly distinct: boolean;
  readonly ignoresNulls: boolean;
  readonly frame: Frame;
}

export const isOffset = (bound: FrameBound): bound is FrameOffset => "amount" in bound;

export const isDefaultFrame = ({ mode, start, end }: Frame): boolean =>
  mode === "range" && start.kind === "unbounded" && end.kind === "current";

export function isWholePartition({ mode, start, end }: Frame, { orderBy }: WindowSpec): boolean {
  const reachesEdge = ({ kind }: FrameBound): boolean =>
    kind === "unbounded" || (kind === "current" && mode === "range" && orderBy.length === 0);
  return reachesEdge(start) && reachesEdge(end);
}

export const sameKeys = (a: readonly SortKey[], b: readonly SortKey[]): boolean =>
  a.length === b.length &&
  a.every(
    (key, i) =>
      key.descending === b[i].descending && key.nullsFirst === b[i].nullsFirst && sameExpr(key.expr, b[i].expr),
  );

export const sameSpec = (a: WindowSpec, b: WindowSpec): boolean =>
  sameExprs(a.partitionBy, b.partitionBy) && sameKeys(a.orderBy, b.orderBy);

const sameBound = (a: FrameBound, b: FrameBound): boolean =>
  a.kind === b.kind && (!isOffset(a) || (isOffset(b) && a.unit === b.unit && sameExpr(a.amount, b.amount)));

export const sameWindowCall = (a: Omit<WindowCall, "column">, b: Omit<WindowCall, "column">): boolean =>
  a.name === b.name &&
  a.distinct === b.distinct &&
  a.ignoresNulls === b.ignoresNulls &&
  a.frame.mode === b.frame.mode &&
  sameBound(a.frame.start, b.frame.start) &&
  sameBound(a.frame.end, b.frame.end) &&
  sameExprs(a.args, b.args);

/** A call of a function that takes nothing, such as `row_number()`. */
export const rankingCall = (column: Column, name: WindowFunctionName): WindowCall => ({
  column,
  name,
  args: [],
  distinct: false,
  ignoresNulls: false,
  frame: DEFAULT_FRAME,
});

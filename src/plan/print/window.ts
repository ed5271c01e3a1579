/** Window calls as SQL. `write` spells an expression, so that other engines' SQL can share the rest. */

import type { Expr } from "../../expr/expr.ts";
import type { SortKey } from "../operators.ts";
import {
  DEFAULT_FRAME,
  type Frame,
  type FrameBound,
  isDefaultFrame,
  isOffset,
  type WindowCall,
  type WindowSpec,
} from "../windows.ts";
import { printBuiltInName } from "./built-in-names.ts";
import { printInterval } from "./interval.ts";

type Write = (expr: Expr) => string;

export const printKeys = (keys: readonly SortKey[], write: Write): string =>
  keys
    .map(
      ({ expr, descending, nullsFirst }) =>
        `${write(expr)}${descending ? " DESC" : ""}${nullsFirst ? " NULLS FIRST" : ""}`,
    )
    .join(", ");

function printBound(bound: FrameBound, unbounded: string, write: Write): string {
  if (!isOffset(bound)) return bound.kind === "current" ? "CURRENT ROW" : `UNBOUNDED ${unbounded}`;
  const amount = bound.unit ? printInterval(bound.amount.value as bigint, bound.unit) : write(bound.amount);
  return `${amount} ${bound.kind.toUpperCase()}`;
}

/** Prints a window's frame, or nothing for the default frame. */
export const printFrame = (frame: Frame, write: Write): string =>
  isDefaultFrame(frame)
    ? ""
    : `${frame.mode.toUpperCase()} BETWEEN ${printBound(frame.start, "PRECEDING", write)} AND ${printBound(frame.end, "FOLLOWING", write)}`;

export function printOver({ partitionBy, orderBy }: WindowSpec, write: Write, frame = DEFAULT_FRAME): string {
  const clauses = [
    partitionBy.length > 0 && `PARTITION BY ${partitionBy.map((expr) => write(expr)).join(", ")}`,
    orderBy.length > 0 && `ORDER BY ${printKeys(orderBy, write)}`,
    printFrame(frame, write),
  ];
  return `OVER (${clauses.filter(Boolean).join(" ")})`;
}

/** Prints a window call without its `OVER`. */
export function printWindowFunction(
  { name, args, distinct, ignoresNulls }: Omit<WindowCall, "column">,
  write: Write,
): string {
  const list = name === "count" && args.length === 0 ? "*" : args.map((arg) => write(arg)).join(", ");
  return `${printBuiltInName(name)}(${distinct ? "DISTINCT " : ""}${list})${ignoresNulls ? " IGNORE NULLS" : ""}`;
}

export const printWindowCall = (call: Omit<WindowCall, "column">, spec: WindowSpec, write: Write): string =>
  `${printWindowFunction(call, write)} ${printOver(spec, write, call.frame)}`;

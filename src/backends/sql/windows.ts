/** `Window` and `GroupTopK` as the items of a `SELECT`, over relations whose columns are their expressions. */

import type { Expr } from "../../expr/expr.ts";
import { compare, literal, newColumn, onlyIf } from "../../expr/expr.ts";
import { INT } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import { isWindowFunctionName, windowFunctionOf } from "../../functions/window.ts";
import { type Window, windowOver } from "../../plan/operators.ts";
import { printFrame } from "../../plan/print/window.ts";
import type { WindowCall, WindowSpec } from "../../plan/windows.ts";
import { isWholePartition, rankingCall } from "../../plan/windows.ts";
import type { SqlDialect } from "./dialect.ts";
import { type Order, orderBy } from "./order.ts";

const WHOLE = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

/** Whether the order in which tied rows come can change a call's result, and can be stated without changing its frame. */
export function breaksTies(call: WindowCall, spec: WindowSpec): boolean {
  const { name, frame } = call;
  const isWhole = isWholePartition(frame, spec);
  if (!isWindowFunctionName(name)) return frame.mode === "rows" && !isWhole;
  const { seesTies, usesFrame } = windowFunctionOf(name);
  const isFirstOfAll =
    name === "first_value" && frame.start.kind === "unbounded" && frame.end.kind === "current" && !call.ignoresNulls;
  return seesTies && (!usesFrame || frame.mode === "rows" || isWhole || isFirstOfAll);
}

/** `ties` is the order of the input. */
export function windowCallSql(
  call: WindowCall,
  spec: WindowSpec,
  ties: Order,
  write: (expr: Expr) => string,
  dialect: SqlDialect,
): string {
  const { name, frame } = call;
  const usesFrame = !isWindowFunctionName(name) || windowFunctionOf(name).usesFrame;
  const isWhole = usesFrame && isWholePartition(frame, spec);
  const own = spec.orderBy.map((key) => ({ ...key, name: write(key.expr), type: key.expr.type }));
  const order = isWhole && !isWindowFunctionName(name) ? [] : [...own, ...(breaksTies(call, spec) ? ties : [])];
  const partition =
    spec.partitionBy.length > 0 ? `PARTITION BY ${spec.partitionBy.map((key) => write(key)).join(", ")}` : "";
  const amount = (offset: Expr): string =>
    frame.mode === "rows" ? `${Math.min(Number(literalValue(offset)), 2 ** 31 - 1)}` : write(offset);
  const needsOrder = order.length === 0 && (isWindowFunctionName(name) || !isWhole);
  const clauses = `${partition}${needsOrder ? " ORDER BY TRUE" : orderBy(order)}`;
  const bounds = isWhole ? (order.length > 0 || needsOrder ? WHOLE : "") : usesFrame ? printFrame(frame, amount) : "";
  const over = ` OVER (${`${clauses} ${bounds}`.trim()})`;
  if (isWindowFunctionName(name)) return dialect.windowFunction(call, write, over);
  const [arg] = call.args;
  return dialect.aggregate({
    name,
    operand: arg ? write(arg) : "*",
    operandType: arg?.type,
    type: call.column.type,
    over,
  });
}

/** Spark has no DISTINCT over a window, so each such call is given only the first copy of each value in its partition. */
export function withoutDistinctCalls(node: Window): Window {
  let { input } = node;
  const calls = node.calls.map((call) => {
    if (!call.distinct) return call;
    const copy = newColumn("copy", INT);
    input = windowOver(input, { partitionBy: [...node.partitionBy, ...call.args], orderBy: [] }, [
      rankingCall(copy, "row_number"),
    ]);
    return { ...call, distinct: false, args: [onlyIf(compare("=", copy, literal(1, INT)), call.args[0])] };
  });
  return { ...node, input, calls };
}

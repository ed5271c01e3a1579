/** Calls with `OVER`. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { didYouMean, RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import { clip } from "../../../common/source.ts";
import type { Expr } from "../../../expr/expr.ts";
import { literal } from "../../../expr/expr.ts";
import { INT, isInteger, nameKey } from "../../../expr/types.ts";
import type { AggregateName } from "../../../functions/aggregate.ts";
import { evaluateConstant } from "../../../functions/evaluate.ts";
import type { WindowFunctionName } from "../../../functions/window.ts";
import { isWindowFunctionName, windowFunctionOf } from "../../../functions/window.ts";
import { DEFAULT_FRAME, isWholePartition } from "../../../plan/windows.ts";
import { checkComparable } from "../columns.ts";
import { checkNoDoubt } from "../doubt.ts";
import { aggregateNamed, typedAggregate } from "./aggregates.ts";
import { misuse, typeError, unify } from "./coercion.ts";
import type { Bind, BoundWindowCall, ExprContext } from "./context.ts";
import { bindFrame } from "./frames.ts";
import { refusalOf, refusalOfForm } from "./unsupported.ts";

const ALIASES: ReadonlyMap<string, WindowFunctionName> = new Map([
  ["first", "first_value"],
  ["last", "last_value"],
]);

export const windowFunctionNamed = (name: string): WindowFunctionName | undefined =>
  isWindowFunctionName(name) ? name : ALIASES.get(name);

/** A window with all that it takes from named ones. `through` are the names that led to it. */
function resolved(
  window: Syntax.Window,
  named: Syntax.Select["windows"],
  through: readonly string[] = [],
): Syntax.Window {
  if (!window.base) return window;
  const { text, at } = window.base;
  const key = nameKey(text);
  const found = named.filter(({ name }) => nameKey(name.text) === key);
  if (found.length > 1) throw new RowlessError("duplicate-name", `window ${clip(text)} is defined twice`, { at });
  if (through.includes(key)) throw typeError(`window ${clip(text)} is defined by itself`, at);
  checkLimit("nesting", through.length, at);
  if (found.length === 0) {
    const hint =
      didYouMean(
        text,
        named.map(({ name }) => name.text),
      ) ?? "define it in a WINDOW clause";
    throw new RowlessError("syntax", `unknown window ${clip(text)}`, { at, hint });
  }
  const base = resolved(found[0].window, named, [...through, key]);
  const { partitionBy, orderBy, frame } = window;
  if (partitionBy.length > 0 || (orderBy.length > 0 && base.orderBy.length > 0) || (frame && base.frame))
    throw typeError(`a window that builds on ${clip(text)} can only add an ORDER BY or a frame that it lacks`, at);
  return { ...base, orderBy: orderBy.length > 0 ? orderBy : base.orderBy, frame: frame ?? base.frame };
}

type Typed = Pick<BoundWindowCall, "name" | "args" | "type">;

function typedWindowFunction(name: WindowFunctionName, call: Syntax.Call, context: ExprContext, bind: Bind): Typed {
  const { at } = call;
  const { takes, parameters, required, returns } = windowFunctionOf(name);
  if (call.star || call.distinct || call.filter) throw typeError(`${name} takes no *, DISTINCT or FILTER`, at);
  if (call.ignoresNulls !== undefined && returns !== "value") throw typeError(`${name} has no NULL to ignore`, at);
  const given = call.args.map((arg) => bind(arg, context));
  if (given.length < required || given.length > parameters.length)
    throw refusalOfForm(name, given, at) ?? misuse(name, takes, given, at);
  const args = given.slice();
  if (parameters[2] === "default" && given.length === 3) [args[0], args[2]] = unify([given[0], given[2]], name, at);
  const position = parameters.indexOf("count");
  if (position >= 0 && position < given.length) {
    const count = isInteger(given[position].type) ? evaluateConstant(given[position]) : undefined;
    const least = parameters.includes("default") ? -(2 ** 31) + 1 : 1;
    if (count === undefined || count === null || Number(count) < least || Number(count) >= 2 ** 31)
      throw misuse(name, takes, given, at);
    args[position] = literal(Number(count), INT);
  }
  return { name, args, type: returns === "value" ? args[0].type : returns };
}

function typedCall(name: string, call: Syntax.Call, context: ExprContext, bind: Bind): Typed {
  const own = windowFunctionNamed(name);
  if (own) return typedWindowFunction(own, call, context, bind);
  const aggregate = typedAggregate(aggregateNamed(name) as AggregateName, call, context, bind);
  return { name: aggregate.name, args: aggregate.argument ? [aggregate.argument] : [], type: aggregate.type };
}

/** `name` is that of a window function or of an aggregate. */
export function bindWindowCall(name: string, call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { at, distinct } = call;
  if (!call.over)
    throw refusalOf(name, at) ?? typeError(`${name} needs a window`, at, `write ${name}(…) OVER (ORDER BY …)`);
  if (name === "collect_list")
    throw new RowlessError("unsupported", "collect_list over a window is not supported", { at });
  if (!context.window)
    throw new RowlessError("grouping", `a window function is not allowed in ${context.clause}`, { at });
  const inner: ExprContext = { ...context, clause: "a window function", window: undefined, aliasesFirst: false };
  const typed = typedCall(name, call, inner, bind);
  const window = resolved(call.over, context.namedWindows ?? []);
  const keyOf = (written: Syntax.Expr, clause: string): Expr => {
    const key = bind(written, inner);
    checkComparable(key, clause, written.at);
    if (clause.includes("ORDER BY")) checkNoDoubt(key, written.at);
    return key;
  };
  const spec = {
    partitionBy: window.partitionBy.map((key) => keyOf(key, "PARTITION BY")),
    orderBy: window.orderBy.map((key) => ({ ...key, expr: keyOf(key.expr, "ORDER BY") })),
  };
  const written = window.frame && bindFrame(window.frame, spec.orderBy, (amount) => bind(amount, inner));
  const usesFrame = !isWindowFunctionName(typed.name) || windowFunctionOf(typed.name).usesFrame;
  const frame = (usesFrame && written) || DEFAULT_FRAME;
  if (distinct && !isWholePartition(frame, spec))
    throw new RowlessError("unsupported", "DISTINCT is supported only over a whole partition", { at });
  return context.window({ ...typed, distinct, ignoresNulls: call.ignoresNulls === true, frame, spec, at });
}

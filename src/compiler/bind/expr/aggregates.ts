/** Calls of aggregate functions, and of `grouping`. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { Expr } from "../../../expr/expr.ts";
import { literal, onlyIf } from "../../../expr/expr.ts";
import { columnsIn } from "../../../expr/tree.ts";
import { BIGINT, DOUBLE, INT, isNumeric, TINYINT } from "../../../expr/types.ts";
import type { AggregateName } from "../../../functions/aggregate.ts";
import { AGGREGATE_ALIASES, aggregateOf, isAggregateName } from "../../../functions/aggregate.ts";
import { isComparable } from "../../../functions/compare.ts";
import { checkNoDoubt } from "../doubt.ts";
import { asCondition, convert, misuse, typeError } from "./coercion.ts";
import type { AggregateCall, Bind, ExprContext } from "./context.ts";
import { refusalOfForm } from "./unsupported.ts";

export const aggregateNamed = (name: string): AggregateName | undefined =>
  isAggregateName(name) ? name : AGGREGATE_ALIASES.get(name);

/** Every aggregate skips NULL, so `FILTER (WHERE c)` is `CASE WHEN c THEN … END` around the argument. */
export function typedAggregate(
  name: AggregateName,
  call: Syntax.Call,
  context: ExprContext,
  bind: Bind,
): AggregateCall {
  const { distinct, star, at } = call;
  if (call.ignoresNulls !== undefined) throw typeError(`${name} always skips NULL, and takes no word on that`, at);
  const args = call.args.map((arg) => bind(arg, context));
  const entry = aggregateOf(name);
  if (args[0] && (entry.isArithmetic || name === "min" || name === "max")) checkNoDoubt(args[0], at);
  const given = args[0]?.type;
  const isText = given?.kind === "string" || given?.kind === "null";
  const needsDouble = entry.isArithmetic && (isText || (entry.takesDoubles && given && isNumeric(given)));
  const value = needsDouble ? convert(args[0], DOUBLE) : (args[0] ?? null);
  const type = args.length === (star ? 0 : 1) ? entry.returns(value?.type ?? null) : undefined;
  if (type === undefined || (distinct && !(value && isComparable(value.type)))) {
    const takes = distinct ? "one value that can be compared" : entry.takes;
    throw star
      ? typeError(`${name} takes ${takes}, not *`, at)
      : (refusalOfForm(name, args, at) ?? misuse(name, takes, args, at));
  }
  const condition = call.filter && asCondition(bind(call.filter, context), "FILTER", call.filter.at);
  const argument = condition ? onlyIf(condition, value ?? literal(1, INT)) : value;
  return { name, argument, distinct, type, at };
}

const inArgument = (context: ExprContext): ExprContext => ({
  ...context,
  clause: "an aggregate's argument",
  aggregate: undefined,
  grouping: undefined,
  window: undefined,
  alias: undefined,
  lateralAlias: (name, at, needsStruct) => {
    if (!context.lateralAlias?.(name, at, needsStruct)) return undefined;
    const message = `the alias ${clip(name)} is not allowed in an aggregate's argument`;
    throw new RowlessError("grouping", message, { at, hint: "write out its expression" });
  },
});

/** An aggregate of nothing but an outer query's columns belongs to that query. */
export function bindAggregate(name: AggregateName, call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { aggregate, outer, clause } = context;
  const refusal = (): RowlessError =>
    new RowlessError("grouping", `${name}() is not allowed in ${clause}`, { at: call.at });
  if (!aggregate && !outer) throw refusal();
  let usesOuter = false;
  const watched: ExprContext["outer"] = (bindOuter) => {
    const found = outer?.(bindOuter);
    usesOuter ||= found !== undefined;
    return found;
  };
  const typed = typedAggregate(name, call, { ...inArgument(context), outer: outer && watched }, bind);
  if (outer && usesOuter && columnsIn(typed.argument as Expr).length === 0)
    return outer((around) => bindAggregate(name, call, around, bind)) as Expr;
  if (!aggregate) throw refusal();
  return aggregate(typed);
}

const MAX_GROUPING_KEYS = 63;

export function bindGrouping(name: string, call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { at } = call;
  if (!context.grouping) throw new RowlessError("grouping", `${name}() is not allowed in ${context.clause}`, { at });
  const keys = call.args.map((arg) => bind(arg, inArgument(context)));
  if (keys.length > MAX_GROUPING_KEYS || (name === "grouping" && keys.length === 0))
    throw typeError(`${name} takes 1 to ${MAX_GROUPING_KEYS} keys of the GROUP BY`, at);
  return context.grouping(keys, name === "grouping" && keys.length === 1 ? TINYINT : BIGINT, at);
}

/** `max_by` and `min_by`, which are bound to `max` and `min` of a struct. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { type Expr, isNull, literal, not, onlyIf } from "../../../expr/expr.ts";
import { type DataType, STRING, type StructType } from "../../../expr/types.ts";
import { isComparable } from "../../../functions/compare.ts";
import { checkNoDoubt } from "../doubt.ts";
import { bindAggregate } from "./aggregates.ts";
import { misuse, typeError } from "./coercion.ts";
import type { Bind, ExprContext } from "./context.ts";
import { bindWindowCall } from "./windows.ts";

/** The struct of a key and a value, or NULL if the key is. */
function keyed(key: Expr, value: Expr): Expr {
  const fields = Object.entries({ key, value }).map(([name, { type }]) => ({ name, type, notNull: false }));
  const type: DataType = { kind: "struct", fields };
  const args = [literal("key", STRING), key, literal("value", STRING), value];
  return onlyIf(not(isNull(key)), { kind: "Call", type, name: "named_struct", args });
}

/** `max_by(x, y)` is the `x` of the greatest struct `(y, x)`, so a tie is settled by `x` and not by the order of rows. */
export function bindExtremeBy(name: "max_by" | "min_by", call: Syntax.Call, context: ExprContext, bind: Bind): Expr {
  const { at } = call;
  const takes = "two values that can be compared";
  if (call.args.length !== 2) throw typeError(`${name} takes ${takes}`, at);
  const [value, key] = call.args;
  const bindPair: Bind = (syntax, inner) => {
    if (syntax !== value) return bind(syntax, inner);
    const args = [bind(value, inner), bind(key, inner)];
    if (!args.every(({ type }) => isComparable(type))) throw misuse(name, takes, args, at);
    checkNoDoubt(args[1], at);
    return keyed(args[1], args[0]);
  };
  const extreme = name === "max_by" ? "max" : "min";
  const pair = (call.over ? bindWindowCall : bindAggregate)(extreme, { ...call, args: [value] }, context, bindPair);
  return { kind: "GetField", type: (pair.type as StructType).fields[1].type, operand: pair, index: 1 };
}

/** Builders for rule authors, of expressions that only the binder builds otherwise. */
import { didYouMean, RowlessError } from "../common/errors.ts";
import { clip } from "../common/source.ts";
import { type Call, cast, type Expr, newColumn, type Parameter } from "../expr/expr.ts";
import { printType } from "../expr/print-type.ts";
import { type DataType, DOUBLE, isNumeric } from "../expr/types.ts";
import { AGGREGATE_ALIASES, AGGREGATES, aggregateOf, isAggregateName } from "../functions/aggregate.ts";
import { FUNCTIONS } from "../functions/scalar.ts";
import type { Aggregation } from "../plan/operators.ts";

/** A call of a built-in function or operator, with its arguments cast to the types that it takes. */
export function call(name: string, ...args: Expr[]): Call {
  const entry = FUNCTIONS.get(name.toLowerCase());
  if (!entry) {
    const hint = didYouMean(name, FUNCTIONS.keys());
    throw new RowlessError("bad-rule", `${clip(name)} is not a built-in function`, { hint });
  }
  const signature = entry.signature(args);
  if (!signature) {
    const given = clip(args.map(({ type }) => printType(type)).join(", "));
    throw new RowlessError("bad-rule", `${entry.name} takes ${entry.takes}, not (${given})`);
  }
  const converted = args.map((arg, i) => cast(arg, signature.parameters[i]));
  return { kind: "Call", type: signature.returns, name: entry.name, args: converted };
}

/** A built-in aggregate function of `argument`, which is null for `count(*)`. It gives a new column, called `as`. */
export function aggregation(name: string, argument: Expr | null, as: string, { distinct = false } = {}): Aggregation {
  const lower = name.toLowerCase();
  const known = AGGREGATE_ALIASES.get(lower) ?? lower;
  if (!isAggregateName(known)) {
    const hint = didYouMean(name, Object.keys(AGGREGATES));
    throw new RowlessError("bad-rule", `${clip(name)} is not a built-in aggregate function`, { hint });
  }
  const { takes, takesDoubles, returns } = aggregateOf(known);
  const converted = argument && takesDoubles && isNumeric(argument.type) ? cast(argument, DOUBLE) : argument;
  const type = returns(converted?.type ?? null);
  if (!type) {
    const given = argument ? clip(printType(argument.type)) : "*";
    throw new RowlessError("bad-rule", `${known} takes ${takes}, not ${given}`);
  }
  return { column: newColumn(as, type), name: known, argument: converted, distinct };
}

/** `:name`, whose value the caller must give. A value of another type is converted, if that loses nothing. */
export const parameter = (name: string, type: DataType): Parameter => ({ kind: "Parameter", type, name });

/** `x op ANY (query)` in three-valued logic, from aggregates of the query's one column. */

import type { Column, Comparison, Expr } from "../../../expr/expr.ts";
import { and, compare, FALSE, isNull, newColumn, not, or, TRUE, UNKNOWN } from "../../../expr/expr.ts";
import { BOOLEAN } from "../../../expr/types.ts";
import type { Aggregation, Plan } from "../../../plan/operators.ts";
import { aggregate } from "../../../plan/operators.ts";
import { outputOf } from "../../../plan/tree.ts";
import { countAggregation, isZero } from "./subqueries.ts";

export interface AnyAggregate {
  /** The aggregate of the subquery, which gives one row. */
  readonly plan: Plan;
  /** The result, given whether some row compares as true. */
  readonly result: (operand: Expr, isHit: Expr) => Expr;
}

export const extremeOf = (name: "min" | "max", argument: Expr): Aggregation => ({
  column: newColumn(name, argument.type),
  name,
  argument,
  distinct: false,
});

/** If no row matches, the result is NULL when some comparison was, and otherwise FALSE. `more` are extra aggregations. */
export function aggregateForAny(query: Plan, more: readonly Aggregation[]): AnyAggregate {
  const rows = countAggregation("row_count", null);
  const present = countAggregation("value_count", outputOf(query)[0]);
  return {
    plan: aggregate(query, [], [rows, present, ...more]),
    result(operand, isHit) {
      const hasNoNull = and([not(isNull(operand)), compare("=", rows.column, present.column)]);
      const branches = [
        { when: isHit, result: TRUE },
        { when: or([isZero(rows.column), hasNoNull]), result: FALSE },
      ];
      return { kind: "Case", type: BOOLEAN, operand: null, branches, otherwise: UNKNOWN };
    },
  };
}

/** The aggregates (min, max or both) that suffice to decide whether any value compares as true. */
export function extremesFor(op: Exclude<Comparison, "=">, column: Column): Aggregation[] {
  if (op === "<>") return [extremeOf("min", column), extremeOf("max", column)];
  return [extremeOf(op.startsWith("<") ? "max" : "min", column)];
}

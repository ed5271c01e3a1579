/** `(a, b) IN (…)`. Two rows are equal if each pair of values is, and unequal if some pair is not. Otherwise it is NULL. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { itemsOf } from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { counted } from "../../../common/source.ts";
import { and, type Expr, or, UNKNOWN } from "../../../expr/expr.ts";
import { userCallIn } from "../../../expr/tree.ts";
import type { SubqueryUse } from "./context.ts";
import { comparison } from "./predicates.ts";

/** A row is compared more than once, and a call of a user's function may not be copied. */
export function refuseCallInRow(at: number): never {
  const message = "a user's function or a subquery in the values of (a, b) IN (…) is not supported";
  throw new RowlessError("unsupported", message, { at, hint: "compute it in a WITH query" });
}

export function rowsEqual(left: readonly Expr[], right: readonly Expr[], at: number): Expr {
  if (left.length !== right.length) {
    const message = `cannot compare a row of ${counted(left.length, "value")} with ${counted(right.length, "value")}`;
    throw new RowlessError("type", message, { at });
  }
  return and(left.map((value, i) => comparison("=", value, right[i], at)));
}

export function bindRowIn(
  test: Syntax.InList | Syntax.InQuery,
  row: Syntax.RowValue,
  bind: (expr: Syntax.Expr) => Expr,
  bindSubquery: (use: SubqueryUse) => Expr,
): Expr {
  const values = row.items.map(bind);
  if (values.some(userCallIn)) refuseCallInRow(row.at);
  if (test.kind === "InList") {
    const rows = itemsOf(test.items).map((item) => ({ at: item.at, items: item.kind === "Row" ? item.items : [item] }));
    return or(rows.map(({ at, items }) => rowsEqual(values, items.map(bind), at)));
  }
  const hasMatch = (orUnknown: boolean): Expr =>
    bindSubquery({ form: "exists", query: test.query, at: test.at, matching: { values, orUnknown } });
  return or([hasMatch(false), and([UNKNOWN, hasMatch(true)])]);
}

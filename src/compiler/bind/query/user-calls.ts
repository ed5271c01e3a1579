/**
 * A user's function runs only on rows, so only in a `Filter`, a `Project` or a row check. These build the other
 * operators with their calls moved into one of those. An expression moves whole, so a call keeps the guards around it.
 * A subquery that is yet to be placed looks like such a call, and is moved the same way.
 */

import { and, type Column, conjunctsOf, type Expr, newColumn } from "../../../expr/expr.ts";
import { userCallIn } from "../../../expr/tree.ts";
import {
  type Aggregation,
  type Assignment,
  aggregate,
  filterBy,
  join,
  type Plan,
  project,
  type SortKey,
  sort,
  union,
  type Values,
  values,
} from "../../../plan/operators.ts";
import { extend } from "../../../plan/select.ts";
import { nameFor } from "../columns.ts";

export const callsUser = (expr: Expr): boolean => userCallIn(expr) !== undefined;

export function hoist(expr: Expr, hoisted: Assignment[], as?: Column): Expr {
  if (!callsUser(expr)) return expr;
  const column = as ?? newColumn(nameFor(expr), expr.type);
  hoisted.push({ column, expr });
  return column;
}

/** Sorts by keys that may call a user's function. The result may have more columns than the input. */
export function sortOn(input: Plan, keys: readonly SortKey[]): Plan {
  if (keys.length === 0) return input;
  const hoisted: Assignment[] = [];
  const plain = keys.map((key) => ({ ...key, expr: hoist(key.expr, hoisted) }));
  return sort(extend(input, hoisted), plain);
}

export function aggregateOn(input: Plan, groups: readonly Assignment[], aggregations: readonly Aggregation[]): Plan {
  const hoisted: Assignment[] = [];
  const plainGroups = groups.map(({ column, expr }) => ({ column, expr: hoist(expr, hoisted, column) }));
  const plain = aggregations.map((item) => ({ ...item, argument: item.argument && hoist(item.argument, hoisted) }));
  return aggregate(extend(input, hoisted), plainGroups, plain);
}

/** The terms before the first that passes the test, and the rest. Reordering them could take a term past its guard. */
export function splitAtFirst(predicate: Expr, test: (term: Expr) => boolean): [readonly Expr[], readonly Expr[]] {
  const terms = conjunctsOf(predicate);
  const first = terms.findIndex(test);
  return first < 0 ? [terms, []] : [terms.slice(0, first), terms.slice(first)];
}

export function innerJoinOn(left: Plan, right: Plan, condition: Expr): Plan {
  const [plain, rest] = splitAtFirst(condition, callsUser);
  return filterBy(join("inner", left, right, and(plain)), rest);
}

/** What a `SELECT` without `FROM` reads. */
export const oneRow = (): Plan => values([], [[]]);

export function valuesWithUserCalls(columns: readonly Column[], rows: Values["rows"]): Plan {
  if (!rows.some((row) => row.some(callsUser))) return values(columns, rows);
  const fresh = (): Column[] => columns.map(({ name, type }) => newColumn(name, type));
  const parts: Plan[] = [];
  let run: (readonly Expr[])[] = [];
  for (const row of rows) {
    if (row.some(callsUser)) {
      const items = fresh().map((column, i) => ({ column, expr: row[i] }));
      parts.push(project(oneRow(), items));
      run = [];
    } else {
      if (run.length === 0) parts.push(values(fresh(), run));
      run.push(row);
    }
  }
  return parts.length === 1 ? parts[0] : union(columns, parts);
}

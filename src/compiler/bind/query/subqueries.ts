/**
 * Subqueries in expressions. One that needs nothing of the row becomes a definition at the top of the plan. Any other is
 * held as a call whose arguments are what it needs, until `placeSubqueries` puts an `Apply` beneath its operator.
 */

import type { Query } from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { counted } from "../../../common/source.ts";
import type { Comparison, Expr, UserCall } from "../../../expr/expr.ts";
import { compare, FALSE, literal, newColumn, not, notDistinct, variable } from "../../../expr/expr.ts";
import { findExpr, mapOperands, operandsOf, sameExpr } from "../../../expr/tree.ts";
import { BIGINT, BOOLEAN } from "../../../expr/types.ts";
import { canFail, isConstant, maxCardinality, planCanFail } from "../../../plan/analysis/properties.ts";
import { subexpressionsIn } from "../../../plan/analysis/uses.ts";
import { freeVariablesOf } from "../../../plan/analysis/variables.ts";
import type { Aggregation, Binding, Plan } from "../../../plan/operators.ts";
import { aggregate, filter, limit, project } from "../../../plan/operators.ts";
import { outputOf } from "../../../plan/tree.ts";
import { convertColumns } from "../columns.ts";
import { checkNoDoubt } from "../doubt.ts";
import type { ExprContext, SubqueryUse } from "../expr/context.ts";
import { againstColumn } from "../expr/predicates.ts";
import { refuseCallInRow, rowsEqual } from "../expr/row-values.ts";
import type { QueryContext, QueryStatement } from "./context.ts";

export interface PendingSubquery extends UserCall {
  readonly subquery: {
    readonly form: SubqueryUse["form"];
    /** For `"any"`, whose operand is the last argument. */
    readonly op: Comparison;
    readonly plan: Plan;
    /** The variable that stands for each of the other arguments. */
    readonly names: readonly string[];
    readonly isCorrelated: boolean;
    readonly canFail: boolean;
    readonly at: number;
  };
}

export const isPending = (expr: Expr): expr is PendingSubquery => "subquery" in expr;

export const hasSubquery = (expr: Expr): boolean => findExpr(expr, isPending) !== undefined;

/** Whether an expression can fail. `canFail` would not do, since it takes every pending subquery for a user's function. */
export function mayFail(expr: Expr): boolean {
  if (isPending(expr)) return expr.subquery.canFail || expr.args.some(mayFail);
  if (!hasSubquery(expr)) return canFail(expr);
  return (
    operandsOf(expr).some(mayFail) ||
    canFail(mapOperands(expr, (part) => (hasSubquery(part) ? newColumn("", part.type) : part)))
  );
}

/** Returns the variable through which a subquery reads a value of the outer query. */
export function bindOuterValue(expr: Expr, bindings: Binding[], { definitions }: QueryStatement): Expr {
  let binding = bindings.find((other) => sameExpr(other.expr, expr));
  if (!binding) {
    const stem = expr.kind === "Column" && /^\w{1,40}$/.test(expr.name) ? expr.name : "value";
    binding = { name: definitions.newName(stem), expr };
    bindings.push(binding);
  }
  return variable(binding.name, expr.type);
}

export const countAggregation = (name: string, argument: Expr | null): Aggregation => ({
  column: newColumn(name, BIGINT),
  name: "count",
  argument,
  distinct: false,
});

export const isZero = (count: Expr): Expr => compare("=", count, literal(0n, BIGINT));

/** A query of one row, which says whether `plan` has any. */
export function existsQuery(plan: Plan): Plan {
  const count = countAggregation("matches", null);
  const found = compare(">", count.column, literal(0n, BIGINT));
  return project(aggregate(plan, [], [count]), [{ column: newColumn("found", BOOLEAN), expr: found }]);
}

const capture = (expr: Expr, captured: Binding[], statement: QueryStatement): Expr =>
  isConstant(expr) ? expr : bindOuterValue(expr, captured, statement);

/** Binds a query that may use the columns of `around`, and adds those that it does use to `captured`. */
export function bindInnerQuery(
  query: Query,
  at: number,
  around: ExprContext,
  captured: Binding[],
  queryContext: QueryContext,
): Plan {
  const { statement } = queryContext;
  const outer: ExprContext["outer"] = (bind) => {
    const expr = bind(around);
    return expr && capture(expr, captured, statement);
  };
  const plan = statement.bindQuery(query, { ...queryContext, outer });
  statement.measure(plan, at);
  return plan;
}

export function bindSubquery(use: SubqueryUse, context: ExprContext, queryContext: QueryContext): Expr {
  const { statement } = queryContext;
  const { definitions } = statement;
  const { form, at } = use;
  const captured: Binding[] = [];
  let plan = bindInnerQuery(use.query, at, context, captured, queryContext);
  const columns = outputOf(plan);
  if (form !== "exists" && columns.length !== 1) {
    const subject = form === "scalar" ? "a subquery that stands for one value" : "a query after IN, ANY or ALL";
    throw new RowlessError("type", `${subject} must give 1 column, not ${counted(columns.length, "column")}`, { at });
  }
  if (use.form === "exists" && use.matching) {
    if (subexpressionsIn(plan, "UserCall").some((call) => !isPending(call))) refuseCallInRow(at);
    const values = use.matching.values.map((value) => capture(value, captured, statement));
    const isEqual = rowsEqual(values, columns, at);
    plan = filter(plan, use.matching.orUnknown ? not(notDistinct(isEqual, FALSE)) : isEqual);
  }
  // EXISTS does not compute its select list.
  if (form === "exists" && plan.kind === "Project") plan = plan.input;
  if (use.form === "any" && use.op !== "=" && use.op !== "<>")
    for (const side of [use.operand, columns[0]]) checkNoDoubt(side, at);
  const operand = use.form === "any" ? againstColumn(use.operand, columns[0].type, at) : undefined;
  if (operand) plan = convertColumns(plan, [operand.type]);

  const op = use.form === "any" ? use.op : "=";
  const type = form === "scalar" ? columns[0].type : BOOLEAN;
  const isCorrelated = definitions.isCorrelated(plan);
  const canFail = planCanFail(plan) || (form === "scalar" && maxCardinality(plan) > 1);
  if (!isCorrelated && operand && op === "=")
    return { kind: "InSubquery", type, operand, name: definitions.addSubquery("set", plan) };
  if (!isCorrelated && !operand && !canFail) return definedOnce(form, plan, statement);

  const free = freeVariablesOf(plan);
  const bindings = captured.filter(({ name }) => free.has(name));
  const args = bindings.map(({ expr }) => expr).concat(operand ?? []);
  const subquery = { form, op, plan, names: bindings.map(({ name }) => name), isCorrelated, canFail, at };
  let name = definitions.newName("subquery");
  while (statement.binder.functions.has(name)) name = definitions.newName("subquery");
  statement.hasPendingSubqueries = true;
  const pending: PendingSubquery = { kind: "UserCall", type, name, args, subquery };
  return pending;
}

/** The variable that holds the value of a scalar or `EXISTS` subquery which uses no outer column. */
export function definedOnce(form: SubqueryUse["form"], plan: Plan, { definitions }: QueryStatement): Expr {
  const query = form === "exists" ? existsQuery(limit(plan, 1)) : plan;
  return variable(definitions.addSubquery("scalar", query), outputOf(query)[0].type);
}

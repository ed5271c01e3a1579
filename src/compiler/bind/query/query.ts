/** Queries: `WITH`, set operations, `VALUES` and `LIMIT`. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { optionOrFlag } from "../../../common/option-names.ts";
import { clip, counted } from "../../../common/source.ts";
import { doubtOf } from "../../../expr/doubt.ts";
import { type Expr, literal, newColumn, twinOf } from "../../../expr/expr.ts";
import { transformExpr } from "../../../expr/tree.ts";
import { type DataType, isInteger, nameKey, sameType } from "../../../expr/types.ts";
import { commonType } from "../../../functions/coercion.ts";
import { evaluateConstant } from "../../../functions/evaluate.ts";
import { subexpressionsIn } from "../../../plan/analysis/uses.ts";
import { cteScan, type Plan, union } from "../../../plan/operators.ts";
import { outputOf } from "../../../plan/tree.ts";
import { addressTablesOf } from "../addresses.ts";
import type { Binder } from "../binder.ts";
import { checkComparable, convertColumns } from "../columns.ts";
import { convert, showType } from "../expr/coercion.ts";
import { bindExpr } from "../expr/index.ts";
import { Scope } from "../scope.ts";
import { bindBm25Totals } from "./bm25.ts";
import { contextOver, type QueryContext, QueryStatement, withTables } from "./context.ts";
import { bindFrom, subqueryRelation, withColumnAliases } from "./from.ts";
import { placeSubqueries } from "./place-subqueries.ts";
import { bindSelect, type OrderAndLimit } from "./select.ts";
import { distinctRows, setOperation } from "./set-operations.ts";
import { bindSubquery } from "./subqueries.ts";
import { oneRow, valuesWithUserCalls } from "./user-calls.ts";

/** Binds the queries of one statement, and puts their subqueries on top. */
export function bindTopLevel(binder: Binder, bind: (queryContext: QueryContext) => Plan): Plan {
  const statement = new QueryStatement(binder, bindQuery, bindSubquery, bindBm25Totals);
  return binder.expressions.attempt(() =>
    statement.definitions.around(placeSubqueries(bind({ statement, outer: undefined }), statement)),
  );
}

const NO_ENDING: OrderAndLimit = { orderBy: [], count: null, offset: 0 };

export const isBare = (query: syntax.Query): boolean =>
  query.orderBy.length === 0 && query.limit === null && query.offset === null;

export const bindQuery = (query: syntax.Query, around: QueryContext): Plan =>
  placeSubqueries(bindClauses(query, around), around.statement);

function bindClauses(query: syntax.Query, around: QueryContext): Plan {
  const queryContext = query.with.length === 0 ? around : bindWith(query.with, around);
  const { body, orderBy, limit, offset, at } = query;
  if (isBare(query)) return bindBody(body, queryContext);
  const { binder } = queryContext.statement;
  const ending = {
    orderBy,
    count: limit && bindCount(limit, "LIMIT", binder),
    offset: offset ? bindCount(offset, "OFFSET", binder) : 0,
  };
  if (body.kind === "Select") return bindSelect(body, bindFrom(body.from, queryContext), ending, queryContext);
  const rows = subqueryRelation(
    bindBody(body, queryContext),
    body.kind === "Values" ? body.alias?.name.text : undefined,
  );
  const items = [{ kind: "Star", at, qualifier: [] }] as const;
  const all = {
    kind: "Select",
    at,
    distinct: false,
    items,
    where: null,
    groupBy: [],
    having: null,
    windows: [],
    qualify: null,
  } as const;
  return bindSelect(all, rows, ending, queryContext);
}

function bindBody(body: syntax.QueryBody, queryContext: QueryContext): Plan {
  switch (body.kind) {
    case "Query":
      return bindQuery(body, queryContext);
    case "Select":
      return bindSelect(body, bindFrom(body.from, queryContext), NO_ENDING, queryContext);
    case "Union":
      return bindUnion(body, queryContext);
    case "SetOperation": {
      const [left, right] = bindBranches([body.left, body.right], body.op, queryContext);
      return setOperation(body, left, right);
    }
    case "Values":
      return bindValues(body, queryContext);
  }
}

function bindWith(tables: readonly syntax.CommonTable[], around: QueryContext): QueryContext {
  const queryContext = withTables(around);
  const seen = new Set<string>();
  for (const { name, columns, query } of tables) {
    const plan = bindQuery(query, queryContext);
    if (columns) withColumnAliases(Scope.of(outputOf(plan)).entries, columns);
    // A `WITH` query may shadow one of an outer `WITH`, but not one of the same `WITH`.
    if (!seen.has(nameKey(name.text))) queryContext.tables.remove(name.text);
    seen.add(nameKey(name.text));
    queryContext.statement.measure(plan, name.at);
    queryContext.tables.add(
      { name: name.text, plan: readOfCommon(name.text, plan, around.statement), columns },
      name.at,
    );
  }
  return queryContext;
}

/**
 * A query that calls a user's function is computed once, so that all its uses see the same rows. One that gives row
 * addresses is not, because a mask can be put only to an address whose scan is in sight.
 */
function readOfCommon(name: string, plan: Plan, { binder, definitions }: QueryStatement): Plan {
  const varies = binder.functions.size > 0 && subexpressionsIn(plan, "UserCall").length > 0;
  if (!varies || definitions.isCorrelated(plan)) return plan;
  const columns = outputOf(plan);
  const givesAddress = columns.some((column) => addressTablesOf(column, plan).some((table) => table !== null));
  return givesAddress ? plan : cteScan(definitions.addCte(name, plan), columns);
}

/** Widens `types` to hold one more row or branch. */
function widen(
  types: DataType[],
  next: readonly { readonly type: DataType }[],
  clause: string,
  at: (position: number) => number,
): void {
  if (next.length !== types.length) {
    const part = clause === "VALUES" ? "row" : "query";
    const message = `this ${part} of ${clause} has ${counted(next.length, "column")}, but the first has ${types.length}`;
    throw new RowlessError("type", message, { at: at(-1) });
  }
  for (let i = 0; i < types.length; i++) {
    if (sameType(types[i], next[i].type) && !doubtOf(next[i].type)) continue;
    const common = commonType(types[i], next[i].type);
    if (!common) {
      const both = `${showType(types[i])} and ${showType(next[i].type)}`;
      throw new RowlessError("type", `column ${i + 1} of ${clause} mixes ${both}`, { at: at(i), hint: "add a CAST" });
    }
    types[i] = common;
  }
}

/** The inputs of a set operation, with their columns brought to common types. */
function bindBranches(written: readonly syntax.QueryBody[], clause: string, queryContext: QueryContext): Plan[] {
  const { at } = written[0];
  queryContext.statement.count(1, at);
  const inputs = written.map((input) => bindBody(input, queryContext));
  const types = outputOf(inputs[0]).map(({ type }) => type);
  for (let i = 1; i < inputs.length; i++) widen(types, outputOf(inputs[i]), clause, () => written[i].at);
  if (clause !== "UNION ALL") for (const type of types) checkComparable({ type }, clause, at);
  return inputs.map((input) => convertColumns(input, types));
}

function bindUnion({ inputs: written, all }: syntax.Union, queryContext: QueryContext): Plan {
  const inputs = bindBranches(written, all ? "UNION ALL" : "UNION", queryContext);
  const rows = union(
    outputOf(inputs[0]).map(twinOf),
    inputs.flatMap((input) => (input.kind === "Union" ? input.inputs : input)),
  );
  return all ? rows : distinctRows(rows);
}

export function bindRows(rows: readonly syntax.Row[], queryContext: QueryContext): Expr[][] {
  const context = contextOver(oneRow(), Scope.EMPTY, "VALUES", queryContext);
  return rows.map((row) => row.items.map((item) => bindExpr(item, context)));
}

function bindValues({ rows: written, alias, at }: syntax.Values, queryContext: QueryContext): Plan {
  queryContext.statement.count(1, at);
  const rows = bindRows(written, queryContext);
  for (const row of rows)
    for (const cell of row) queryContext.statement.binder.environment.parameters.checkTyped(cell, at);
  const types = rows[0].map(({ type }) => type);
  for (let i = 1; i < rows.length; i++) {
    widen(types, rows[i], "VALUES", (position) => (written[i].items[position] ?? written[i]).at);
  }
  for (const row of rows) for (let i = 0; i < row.length; i++) row[i] = convert(row[i], types[i]);
  const numbered = Scope.of(types.map((type, i) => newColumn(`col${i + 1}`, type))).entries;
  const named = withColumnAliases(numbered, alias?.columns ?? null);
  return valuesWithUserCalls(
    named.map(({ column, name }) => (name === undefined ? column : newColumn(name, column.type))),
    rows,
  );
}

/** Binds the count of `LIMIT` or `OFFSET`. It shapes the plan, so a parameter in it must have its value now. */
function bindCount(written: syntax.Expr, clause: "LIMIT" | "OFFSET", { environment: { parameters } }: Binder): number {
  const { at } = written;
  const bound = bindExpr(written, { scope: Scope.EMPTY, clause, parameters });
  const expr = transformExpr(bound, (part) => {
    if (part.kind !== "Parameter") return part;
    const given = parameters.values.get(part.name);
    parameters.counts.add(part.name);
    if (given) return literal(given.value, given.type);
    const name = clip(part.name);
    const hint = `give it one, as in ${optionOrFlag(`params: { ${name}: 10 }`, `--param ${name}=10`)}`;
    throw new RowlessError("parameter", `${clause} needs the value of :${name} to make a plan`, { at, hint });
  });
  const value = isInteger(expr.type) ? evaluateConstant(expr) : undefined;
  if ((typeof value !== "number" && typeof value !== "bigint") || value < 0) {
    throw new RowlessError("type", `${clause} takes a constant whole number, 0 or more`, { at });
  }
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

/** One `SELECT`, with the `ORDER BY` and `LIMIT` that follow it. */
import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import type { Expr } from "../../../plan/expr.ts";
import { columnsIn, idsOf, usesOnly } from "../../../plan/expr-tree.ts";
import { type Assignment, filter, filterBy, limit, type Plan, passOn, type SortKey } from "../../../plan/operators.ts";
import { nameKey } from "../../../plan/types.ts";
import { assignmentsOf, checkComparable, type NamedExpr, projectTo } from "../columns.ts";
import type { ExprContext } from "../expr/context.ts";
import { bindCondition, bindExpr } from "../expr/index.ts";
import { Computed } from "./computed.ts";
import { contextOver, type QueryContext } from "./context.ts";
import { Grouping } from "./grouping.ts";
import type { BoundRelation } from "./join.ts";
import { aliasesOf, bindItems, itemAt } from "./select-list.ts";
import { aggregateOn, callsUser, extend, sortOn, splitAtFirst } from "./user-calls.ts";

export interface OrderAndLimit {
  readonly orderBy: readonly syntax.SortKey[];
  readonly count: number | null;
  readonly offset: number;
}

/** A select list that is not computed yet, and the rows that it is over. */
interface Selection {
  readonly input: Plan;
  readonly items: readonly Assignment[];
}

export function bindSelect(
  select: Omit<syntax.Select, "from">,
  rows: BoundRelation,
  ending: OrderAndLimit,
  queryContext: QueryContext,
): Plan {
  const over = contextOver(rows.plan, rows.scope, "WHERE", queryContext);
  const input = select.where ? filter(rows.plan, bindCondition(select.where, over)) : rows.plan;

  const counter = queryContext.statement.binder.expressions;
  counter.addOperator(0, select.at);
  const grouping = new Grouping(select.items);
  const { aggregate, label } = grouping;
  let listed = bindItems(select.items, rows, { ...over, clause: "SELECT", aggregate }, label, counter);
  const grouped = select.groupBy.length > 0 || select.having !== null || grouping.aggregations.length > 0;
  if (grouped) {
    grouping.groupBy(select.groupBy, listed, over, counter);
    listed = listed.map((item) => ({ ...item, expr: grouping.regroup(item.expr, item.at) }));
  }
  if (select.distinct) for (const { expr, at } of listed) checkComparable(expr, "DISTINCT", at);
  const items = assignmentsOf(listed);
  if (!grouped && !select.distinct && ending.orderBy.length === 0) return projectTo(cut(input, ending), items);

  // An alias stands for its expression, but one that may vary stands for its column, to be evaluated once.
  const varying = items.filter(({ expr }) => callsUser(expr));
  const aliases = items.map(({ column, expr }): NamedExpr => {
    return { name: column.name, expr: varying.length > 0 && callsUser(expr) ? column : expr };
  });
  const above: ExprContext = { ...over, aggregate: grouped ? aggregate : undefined, aliasesFirst: true };
  const varyingIds = idsOf(varying.map(({ column }) => column));
  const itemCalled = aliasesOf(aliases, counter);
  const regroup = (expr: Expr, at: number): Expr => (grouped ? grouping.regroup(expr, at, varyingIds) : expr);

  let having: Expr | undefined;
  if (select.having) {
    // In `SELECT sum(x) AS x … HAVING x > 1` it is the alias that is meant, unless x is grouped.
    const alias = (name: string, at: number): Expr | undefined => {
      const found = itemCalled(name, at);
      return found && grouping.groups.some(({ expr }) => isCalled(expr, name)) ? undefined : found;
    };
    having = regroup(bindCondition(select.having, { ...above, clause: "HAVING", alias }), select.having.at);
  }

  const ordering: ExprContext = { ...above, clause: "ORDER BY", alias: itemCalled };
  const keys = ending.orderBy.map(({ expr: written, descending, nullsFirst }): SortKey => {
    const expr = regroup(itemAt(written, aliases, "ORDER BY", counter) ?? bindExpr(written, ordering), written.at);
    checkComparable(expr, "ORDER BY", written.at);
    return { expr, descending, nullsFirst };
  });

  let selection: Selection = {
    input: grouped ? aggregateOn(input, grouping.groups, grouping.aggregations) : input,
    items,
  };
  if (having) selection = filterGroups(selection, having, varying);
  return select.distinct ? distinct(selection, keys, ending) : ordered(selection, keys, ending, varyingIds);
}

const isCalled = (expr: Expr, name: string): boolean => expr.kind === "Column" && nameKey(expr.name) === nameKey(name);

const cut = (input: Plan, { count, offset }: OrderAndLimit): Plan =>
  count === null && offset === 0 ? input : limit(input, count, offset);

/** An item that `HAVING` tests and that may vary is computed first, so that the value tested is the value given. */
function filterGroups({ input, items }: Selection, having: Expr, varying: readonly Assignment[]): Selection {
  const used = idsOf(columnsIn(having));
  const early = varying.filter(({ column }) => used.has(column.id));
  const earlyIds = idsOf(early.map(({ column }) => column));
  const [before, after] = splitAtFirst(having, (term) => columnsIn(term).some(({ id }) => earlyIds.has(id)));
  return {
    input: filterBy(extend(filterBy(input, before), early), after),
    items: items.map((item) => (earlyIds.has(item.column.id) ? passOn(item.column) : item)),
  };
}

/** Sorts and cuts beneath the select list, which is then computed only for the rows that are left. */
function ordered(
  { input, items }: Selection,
  keys: readonly SortKey[],
  ending: OrderAndLimit,
  varyingIds: ReadonlySet<number>,
): Plan {
  const varies = ({ expr }: SortKey): boolean =>
    callsUser(expr) || columnsIn(expr).some(({ id }) => varyingIds.has(id));
  if (!keys.some(varies)) return projectTo(cut(sortOn(input, keys), ending), items);

  const columns = items.map(({ column }) => column);
  const listed = new Computed(items);
  const reused = keys.map((key) => ({ ...key, expr: listed.reuse(key.expr) }));
  const needed = new Map(reused.flatMap(({ expr }) => columnsIn(expr)).map((column) => [column.id, passOn(column)]));
  for (const { id } of columns) needed.delete(id);
  const computed = projectTo(input, items.concat([...needed.values()]));
  return projectTo(cut(sortOn(computed, reused), ending), columns.map(passOn));
}

function distinct({ input, items }: Selection, keys: readonly SortKey[], ending: OrderAndLimit): Plan {
  const columns = items.map(({ column }) => column);
  const ids = idsOf(columns);
  const listed = new Computed(items);
  const reused = keys.map((key, i) => {
    const expr = listed.reuse(key.expr);
    if (usesOnly(expr, ids)) return { ...key, expr };
    const { at } = ending.orderBy[i].expr;
    throw new RowlessError("grouping", "with DISTINCT, ORDER BY can use only what is in the select list", { at });
  });
  return projectTo(cut(sortOn(aggregateOn(input, items, []), reused), ending), columns.map(passOn));
}

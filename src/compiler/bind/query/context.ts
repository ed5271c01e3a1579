/** What a query can see of the statement around it. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { checkLimit } from "../../../common/limits.ts";
import type { Expr } from "../../../expr/expr.ts";
import { copyPlan } from "../../../plan/copy.ts";
import type { Plan } from "../../../plan/operators.ts";
import type { TableDefinition } from "../../../plan/tables.ts";
import { addressTablesOf, checkAddressTables } from "../addresses.ts";
import type { Binder } from "../binder.ts";
import { Namespace } from "../catalog.ts";
import { withoutShadowing } from "../expr/calls.ts";
import type { ExprContext, SubqueryUse } from "../expr/context.ts";
import type { Scope } from "../scope.ts";
import { checkSize, expressionsIn, type Size } from "../size.ts";
import { Definitions } from "./definitions.ts";

/** A query of a `WITH`. */
export interface CommonTable {
  readonly name: string;
  /** What each use reads: the query itself, or a `CteScan` of it. */
  readonly plan: Plan;
  readonly columns: readonly syntax.Name[] | null;
}

/** What all the queries of one statement share. */
export class QueryStatement {
  readonly binder: Binder;
  readonly bindQuery: (query: syntax.Query, queryContext: QueryContext) => Plan;
  readonly bindSubquery: (use: SubqueryUse, context: ExprContext, queryContext: QueryContext) => Expr;
  readonly bindBm25Totals: (column: Expr, text: Expr, input: Plan, statement: QueryStatement, at: number) => Expr;
  /** The variable that holds the statistics of each keyword search bound so far. */
  readonly bm25Totals: { table: TableDefinition; name: string; text: Expr; totals: Expr }[] = [];
  readonly definitions = new Definitions();
  /** Whether some subquery has been bound that `placeSubqueries` must see. */
  hasPendingSubqueries = false;
  /** The queries whose subqueries have been placed. */
  readonly placed = new Set<Plan>();
  #sizes: Map<Plan, Size> | undefined;
  readonly #claimed = new Set<Plan>();
  #operators = 0;

  constructor(
    binder: Binder,
    bindQuery: QueryStatement["bindQuery"],
    bindSubquery: QueryStatement["bindSubquery"],
    bindBm25Totals: QueryStatement["bindBm25Totals"],
  ) {
    this.bindBm25Totals = bindBm25Totals;
    this.bindSubquery = bindSubquery;
    this.binder = binder;
    this.bindQuery = bindQuery;
  }

  /** Counts expressions before operators are made, so that `WITH` queries which double each other are refused early. */
  count(operators: number, at: number): void {
    this.#operators += operators;
    checkLimit("operators", this.#operators, at);
  }

  /** Returns the plan itself at its first use and a copy after that, because no column may have two sources. */
  claim(plan: Plan, at: number): Plan {
    if (!this.#claimed.has(plan)) {
      this.#claimed.add(plan);
      return plan;
    }
    this.count(this.measure(plan, at).operators, at);
    this.binder.expressions.add(expressionsIn(plan), at);
    return copyPlan(plan);
  }

  measure(plan: Plan, at: number): Size {
    this.#sizes ??= new Map();
    const size = checkSize(plan, at, this.#sizes);
    this.#sizes.set(plan, size);
    return size;
  }
}

export interface QueryContext {
  readonly statement: QueryStatement;
  readonly tables?: Namespace<CommonTable>;
  /** Set inside a subquery. */
  readonly outer: ExprContext["outer"];
}

export const withTables = (queryContext: QueryContext): Required<QueryContext> => ({
  ...queryContext,
  tables: new Namespace("WITH query", queryContext.tables),
});

/** The context of an expression over the rows of `input`. */
export function contextOver(input: Plan, scope: Scope, clause: string, queryContext: QueryContext): ExprContext {
  const { binder } = queryContext.statement;
  return {
    scope,
    outer: queryContext.outer,
    clause,
    parameters: binder.environment.parameters,
    functions: binder.restrictionsBeingBound.size > 0 ? withoutShadowing(binder.functions) : binder.functions,
    // A spread that only replaces properties is several times faster than one that adds them.
    alias: undefined,
    aliasesFirst: false,
    lateralAlias: undefined,
    aggregate: undefined,
    grouping: undefined,
    window: undefined,
    namedWindows: undefined,
    subquery: (use, context) => queryContext.statement.bindSubquery(use, context, queryContext),
    bm25Totals: (column, text, at) =>
      queryContext.statement.bindBm25Totals(column, text, input, queryContext.statement, at),
    mask: (text, address, at) => {
      const mask = binder.mask({ text, at });
      checkAddressTables(mask, addressTablesOf(address, input), at);
      return mask;
    },
  };
}

/** What a query can see of the statement around it. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { checkLimit } from "../../../common/limits.ts";
import { clip, counted } from "../../../common/source.ts";
import { findExpr } from "../../../plan/expr-tree.ts";
import type { Plan } from "../../../plan/operators.ts";
import { exprsOf, operatorsOf, outputOf } from "../../../plan/tree.ts";
import { checkOrigins, originsOf } from "../addresses.ts";
import type { Binder } from "../binder.ts";
import { Namespace } from "../catalog.ts";
import { convertColumns } from "../columns.ts";
import type { BoundSubquery, ExprContext } from "../expr/context.ts";
import { type ColumnName, Scope } from "../scope.ts";
import { checkSize, type Size } from "../size.ts";

/** A query of a `WITH`. Its first use takes `plan` itself, and each later one a copy. */
export interface CommonTable {
  readonly name: string;
  readonly plan: Plan;
  readonly columns: readonly syntax.Name[] | null;
  readonly size: Size;
  used: boolean;
}

/** What all the queries of one statement share. */
export class QueryStatement {
  readonly binder: Binder;
  readonly bindQuery: (query: syntax.Query, queryContext: QueryContext) => Plan;
  readonly subqueries: { readonly name: string; readonly plan: Plan }[] = [];
  #sizes: Map<Plan, Size> | undefined;
  #operators = 0;

  constructor(binder: Binder, bindQuery: QueryStatement["bindQuery"]) {
    this.binder = binder;
    this.bindQuery = bindQuery;
  }

  /** Called before operators are made, so that `WITH` queries that double each other are refused early. */
  count(operators: number, at: number): void {
    this.#operators += operators;
    checkLimit("operators", this.#operators, at);
  }

  measure(plan: Plan, at: number): Size {
    this.#sizes ??= new Map();
    const size = checkSize(plan, at, this.#sizes);
    this.#sizes.set(plan, size);
    return size;
  }

  /** Puts the subqueries at the top. Those of a `WITH` query that nothing uses are left out. */
  withSubqueries(input: Plan): Plan {
    if (this.subqueries.length === 0) return input;
    const used = new Set<string>();
    const note = (plan: Plan): void => {
      for (const expr of operatorsOf(plan).flatMap(exprsOf)) {
        findExpr(expr, (part) => {
          if (part.kind === "InSubquery") used.add(part.name);
          return false;
        });
      }
    };
    note(input);
    for (const { name, plan } of this.subqueries.toReversed()) if (used.has(name)) note(plan);
    const queries = this.subqueries.filter(({ name }) => used.has(name));
    return queries.length === 0 ? input : { kind: "Subquery", input, queries };
  }
}

export interface QueryContext {
  readonly statement: QueryStatement;
  readonly tables?: Namespace<CommonTable>;
  /** The scopes of the queries whose `IN (SELECT …)` this is inside. */
  readonly outer: readonly Scope[];
}

export const withTables = (queryContext: QueryContext): Required<QueryContext> => ({
  ...queryContext,
  tables: new Namespace("WITH query", queryContext.tables),
});

/** Tells a column of an outer query from a misspelt one. */
class SubqueryScope extends Scope {
  readonly #outer: readonly Scope[];

  constructor(own: Scope, outer: readonly Scope[]) {
    super(own.entries);
    this.#outer = outer;
  }

  override unknown(wanted: ColumnName): RowlessError {
    if (!this.#outer.some((scope) => scope.find(wanted))) return super.unknown(wanted);
    const hint = `${clip(wanted.name)} is a column of the outer query; write a join instead`;
    return new RowlessError("unsupported", "correlated subqueries are not supported", { at: wanted.at, hint });
  }
}

/** The context of an expression over the rows of `input`. */
export function contextOver(input: Plan, scope: Scope, clause: string, queryContext: QueryContext): ExprContext {
  const { binder } = queryContext.statement;
  return {
    scope: queryContext.outer.length === 0 ? scope : new SubqueryScope(scope, queryContext.outer),
    clause,
    parameters: binder.environment.parameters,
    functions: binder.functions,
    // A spread that only replaces properties is several times faster than one that adds them.
    alias: undefined,
    aliasesFirst: false,
    aggregate: undefined,
    subquery: (query, at) => bindSubquery(query, { ...queryContext, outer: [...queryContext.outer, scope] }, at),
    mask: (text, address, at) => {
      const mask = binder.mask({ text, at });
      checkOrigins(mask, originsOf(address, input), at);
      return mask;
    },
  };
}

function bindSubquery(query: syntax.Query, queryContext: QueryContext, at: number): BoundSubquery {
  const { subqueries, bindQuery } = queryContext.statement;
  const plan = bindQuery(query, queryContext);
  const columns = outputOf(plan);
  if (columns.length !== 1) {
    throw new RowlessError("type", `a query after IN must give 1 column, not ${counted(columns.length, "column")}`, {
      at,
    });
  }
  return {
    type: columns[0].type,
    use: (type) => {
      const name = `s${subqueries.length + 1}`;
      subqueries.push({ name, plan: convertColumns(plan, [type]) });
      return name;
    },
  };
}

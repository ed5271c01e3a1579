import type { Expr } from "../../expr/expr.ts";
import { and, isVariable, notDistinct, TRUE } from "../../expr/expr.ts";
import { columnsIn, findExpr } from "../../expr/tree.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { freeVariablesOf } from "../../plan/analysis/variables.ts";
import type { Apply, Plan, Scan } from "../../plan/operators.ts";

/** What the query of one `Apply` uses of the row that it runs for. */
export class Correlation {
  /** The value of each variable that the query uses, over the `Apply`'s input. */
  readonly values: ReadonlyMap<string, Expr>;

  constructor({ query, bindings }: Apply) {
    const used = freeVariablesOf(query);
    this.values = new Map(bindings.filter(({ name }) => used.has(name)).map(({ name, expr }) => [name, expr]));
  }

  isIn(plan: Plan): boolean {
    return [...freeVariablesOf(plan)].some((name) => this.values.has(name));
  }

  isInExpr(expr: Expr): boolean {
    return findExpr(expr, (part) => isVariable(part) && this.values.has(part.name)) !== undefined;
  }
}

/** The scan without its refine, and giving every field that the refine uses. */
export function withoutRefine(scan: Scan): Scan {
  const columns = scan.columns.concat(scan.refine ? columnsIn(scan.refine) : []);
  return { ...scan, refine: null, columns: [...new Map(columns.map((column) => [column.id, column])).values()] };
}

/** Whether all the terms are true. As in a filter, none is evaluated after one that is NULL. */
export const allTrue = (terms: readonly Expr[]): Expr =>
  and(terms.some(canFail) ? terms.map((term) => notDistinct(term, TRUE)) : terms);

import { and, type Column, type Expr, or } from "../../../expr/expr.ts";
import { ExprIndex } from "../../../expr/expr-index.ts";
import { mapOperands, sameExpr } from "../../../expr/tree.ts";
import type { Assignment } from "../../../plan/operators.ts";

/** Expressions that already have a column, such as groups. */
export class Computed {
  readonly #items = new ExprIndex<Assignment>();
  readonly #junctions: Assignment[] = [];

  constructor(items: readonly Assignment[] = []) {
    for (const item of items) this.add(item);
  }

  add(item: Assignment): void {
    this.#items.add(item);
    if (item.expr.kind === "And" || item.expr.kind === "Or") this.#junctions.push(item);
  }

  columnOf(expr: Expr): Column | undefined {
    return this.#items.find(expr)?.column;
  }

  /**
   * Puts columns in place of the largest parts that have one. Literals stay, because a function may need one, as
   * `round` does for its scale.
   */
  reuse(expr: Expr): Expr {
    if (expr.kind === "Literal" || this.#items.isEmpty) return expr;
    return this.columnOf(expr) ?? mapOperands(this.#reuseRuns(expr), (operand) => this.reuse(operand));
  }

  /** `(a AND b) AND c` is flat, so the group `a AND b` is a run of its terms and no operand. */
  #reuseRuns(expr: Expr): Expr {
    if (expr.kind !== "And" && expr.kind !== "Or") return expr;
    let { terms } = expr;
    for (const { column, expr: run } of this.#junctions) {
      if (run.kind !== expr.kind) continue;
      const within = terms;
      const start = within.findIndex((_, i) =>
        run.terms.every((term, j) => within[i + j] && sameExpr(term, within[i + j])),
      );
      if (start >= 0) terms = within.toSpliced(start, run.terms.length, column);
    }
    return terms === expr.terms ? expr : (expr.kind === "And" ? and : or)(terms);
  }
}

import { and, type Column, type Expr, or } from "../plan/expr.ts";
import { mapOperands, operandsOf, sameExpr } from "../plan/expr-tree.ts";
import type { Assignment } from "../plan/operators.ts";

/** Equal for expressions that are the same, and seldom for others. */
function hashOf(expr: Expr): number {
  let hash = expr.kind === "Column" ? expr.id : expr.kind.length;
  const text = expr.kind === "Literal" && typeof expr.value !== "object" ? String(expr.value) : "";
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  for (const operand of operandsOf(expr)) hash = (Math.imul(hash, 65_599) + hashOf(operand)) | 0;
  return hash;
}

/** Expressions that already have a column, such as groups. A lookup takes the same time however many there are. */
export class Computed {
  readonly #byHash = new Map<number, Assignment[]>();
  readonly #junctions: Assignment[] = [];

  constructor(items: readonly Assignment[] = []) {
    for (const item of items) this.add(item);
  }

  add(item: Assignment): void {
    const hash = hashOf(item.expr);
    const alike = this.#byHash.get(hash);
    if (alike) alike.push(item);
    else this.#byHash.set(hash, [item]);
    if (item.expr.kind === "And" || item.expr.kind === "Or") this.#junctions.push(item);
  }

  columnOf(expr: Expr): Column | undefined {
    return this.#byHash.get(hashOf(expr))?.find((item) => sameExpr(item.expr, expr))?.column;
  }

  /**
   * Puts columns in place of the largest parts that have one. Literals stay, because a function may need one, as
   * `round` does for its scale.
   */
  reuse(expr: Expr): Expr {
    if (expr.kind === "Literal" || this.#byHash.size === 0) return expr;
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

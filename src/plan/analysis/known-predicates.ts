import type { Expr } from "../../expr/expr.ts";
import { ExprIndex } from "../../expr/expr-index.ts";
import { columnsIn, idsOf, sameExpr, userCallIn } from "../../expr/tree.ts";
import { rejectsNull } from "./properties.ts";
import { followsFromRanges, rangeTestOf } from "./ranges.ts";

/**
 * Predicates that are true of a row, indexed so that a question about one does not visit the others.
 *
 * Two calls of a user's function look alike and may differ, so a test of one says nothing of the other.
 */
export class KnownPredicates {
  static readonly NONE = new KnownPredicates([]);

  readonly #terms: readonly Expr[];
  readonly #byExpr: ExprIndex<{ readonly expr: Expr }>;
  readonly #byColumn = new Map<number, Expr[]>();

  constructor(terms: readonly Expr[]) {
    this.#terms = terms;
    this.#byExpr = new ExprIndex(terms.map((expr) => ({ expr })));
    for (const term of terms) {
      for (const id of idsOf(columnsIn(term))) {
        const others = this.#byColumn.get(id);
        if (others) others.push(term);
        else this.#byColumn.set(id, [term]);
      }
    }
  }

  includes(term: Expr): boolean {
    return this.#byExpr.find(term) !== undefined && !userCallIn(term);
  }

  /** Whether the range that they leave a column lies within the one that the term asks for. */
  bound(term: Expr): boolean {
    const test = this.#terms.length > 0 ? rangeTestOf(term) : null;
    const known = test && this.#byColumn.get(test.column.id);
    return known ? followsFromRanges(term, known, (column) => this.rejectNull(column)) : false;
  }

  /** Whether some known predicate rejects a null in `expr`. */
  rejectNull(expr: Expr): boolean {
    if (this.#terms.length === 0 || userCallIn(expr)) return false;
    const [column] = columnsIn(expr);
    const candidates = column ? (this.#byColumn.get(column.id) ?? []) : this.#terms;
    return candidates.some((term) => rejectsNull(term, (part) => sameExpr(part, expr)));
  }
}

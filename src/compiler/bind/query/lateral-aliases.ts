/** The aliases of a select list, as its later items see them: the `total` of `qty * price AS total, total * 2`. */

import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import { type Expr, newColumn } from "../../../expr/expr.ts";
import { sameExpr } from "../../../expr/tree.ts";
import { nameKey } from "../../../expr/types.ts";
import { weightOf } from "../../../plan/analysis/moving.ts";
import type { Assignment, Plan } from "../../../plan/operators.ts";
import { extend } from "../../../plan/select.ts";
import type { ExpressionCounter } from "../size.ts";
import { ambiguousItem, copyItemExpr } from "./select-list.ts";
import { callsUser } from "./user-calls.ts";

/** A heavier alias gets its own column where possible, since `a + a AS b, b + b AS c, …` doubles with each copy. */
const MAX_COPIED_WEIGHT = 64;

/** A select item with an alias. Its expression is replaced by a column once an earlier `Project` computes it. */
interface AliasedItem {
  readonly name: string;
  expr: Expr;
}

/**
 * An alias stands for its expression. One that calls a user's function or holds a subquery must be evaluated once, so
 * it is computed ahead of the select list, and stands for that column.
 */
export class LateralAliases {
  readonly #byName = new Map<string, AliasedItem[]>();
  readonly #ahead: (Assignment & { readonly at: number })[] = [];
  readonly #counter: ExpressionCounter;
  readonly #canComputeAhead: (expr: Expr) => boolean;

  constructor(counter: ExpressionCounter, canComputeAhead: (expr: Expr) => boolean) {
    this.#counter = counter;
    this.#canComputeAhead = canComputeAhead;
  }

  add(item: AliasedItem): void {
    const key = nameKey(item.name);
    const namesakes = this.#byName.get(key);
    if (namesakes) namesakes.push(item);
    else this.#byName.set(key, [item]);
  }

  readonly find = (name: string, at: number, needsStruct: boolean): Expr | undefined => {
    const namesakes = this.#byName.get(nameKey(name)) ?? [];
    const item = namesakes.find(({ expr }) => !needsStruct || expr.type.kind === "struct");
    if (!item) return undefined;
    const { expr } = item;
    const varies = callsUser(expr);
    if (namesakes.some((other) => other !== item && (varies || !sameExpr(other.expr, expr))))
      throw ambiguousItem(name, at);
    if ((varies || weightOf(expr) > MAX_COPIED_WEIGHT) && this.#canComputeAhead(expr)) {
      const column = newColumn(item.name, expr.type);
      this.#ahead.push({ column, expr, at });
      item.expr = column;
    } else if (varies) throw cannotComputeAhead(name, at);
    return copyItemExpr(item.expr, this.#counter, at);
  };

  /** The rows, with a column for each alias that is computed ahead. */
  over(input: Plan): Plan {
    return this.#ahead.reduce((below, { column, expr }) => extend(below, [{ column, expr }]), input);
  }

  /** Throws if an alias was precomputed in a select list that turns out to aggregate. */
  checkNoneAhead(): void {
    if (this.#ahead.length > 0) throw cannotComputeAhead(this.#ahead[0].column.name, this.#ahead[0].at);
  }
}

function cannotComputeAhead(name: string, at: number): RowlessError {
  const message = `using the alias ${clip(name)} in its own select list is not supported beside aggregates or over a window function`;
  return new RowlessError("unsupported", message, { at, hint: "select it in a subquery, and use it outside" });
}

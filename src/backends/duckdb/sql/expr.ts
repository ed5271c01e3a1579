/** The parts of an expression that DuckDB's SQL writes in its own way. */

import { RowlessError } from "../../../common/errors.ts";
import type { Call, Cast, Compare, Junction } from "../../../expr/expr.ts";
import { functionOf } from "../../../functions/scalar.ts";
import { canFail } from "../../../plan/analysis/properties.ts";
import { ExprWriter, type NameResolver } from "../../sql/expr.ts";
import { castSpelling } from "./casts.ts";
import { DUCKDB_FUNCTIONS, ordersDifferently } from "./functions.ts";
import { type PortableSql, type Spelling, Variables } from "./spelling.ts";
import { castTo, fieldSql, literalSql, unsupportedOnDuckDb } from "./text.ts";

/** Writes an expression that has no exact DuckDB SQL. `operands` are its operands as SQL. */
export type Fallback = (
  expr: Call | Cast | Compare,
  operands: readonly string[],
  plain: PortableSql | undefined,
) => string;

/** The limit on an expression's SQL, which doubles in length with each nested `AND` or `OR` that needs a guard. */
const MAX_TEXT = 2 ** 26;

export class DuckDbExprWriter extends ExprWriter {
  protected readonly literal = literalSql;
  protected readonly field = fieldSql;
  protected readonly unsupported = unsupportedOnDuckDb;
  readonly #fallback: Fallback;
  readonly #variables = new Variables();

  constructor(names: NameResolver, fallback: Fallback) {
    super(names);
    this.#fallback = fallback;
  }

  protected cast(cast: Cast, operand: string): string {
    const target = { to: cast.type, lenient: false, variables: this.#variables };
    return this.#exactOrFallback(cast, [operand], castSpelling(operand, cast.operand.type, target));
  }

  protected call(call: Call, args: readonly string[]): string {
    const spelling = DUCKDB_FUNCTIONS[functionOf(call).name](args, call, this.#variables);
    const text = this.#exactOrFallback(call, args, spelling);
    return ["boolean", "string"].includes(call.type.kind) ? `(${text})` : castTo(call.type, text);
  }

  protected override compare(expr: Compare, left: string, right: string): string {
    const differs = ordersDifferently(expr.left.type) && !["=", "<>"].includes(expr.op);
    return this.#exactOrFallback(expr, [left, right], differs ? undefined : super.compare(expr, left, right));
  }

  /** DuckDB evaluates every term of its own `AND` and `OR`, in any order, so a `CASE` guards the terms that can fail. */
  protected override junction(expr: Junction, terms: readonly string[]): string {
    const all = super.junction(expr, terms);
    const guards = terms.slice(0, Math.max(0, expr.terms.findLastIndex(canFail)));
    const decided = expr.kind === "And" ? "FALSE" : "TRUE";
    const exits = guards.map((text) => ` WHEN ${text} IS ${decided} THEN ${decided}`);
    return exits.length === 0 ? all : checkLength(`(CASE${exits.join("")} ELSE ${all} END)`);
  }

  #exactOrFallback(expr: Call | Cast | Compare, operands: readonly string[], spelling: Spelling): string {
    return checkLength(typeof spelling === "string" ? spelling : this.#fallback(expr, operands, spelling));
  }
}

function checkLength(text: string): string {
  if (text.length <= MAX_TEXT) return text;
  throw new RowlessError("limit", "an expression is over the limit of 64 MB as DuckDB SQL");
}

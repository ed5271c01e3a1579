/** Expressions in DuckDB's SQL, with the meaning that they have in rowless. */

import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { Call, Cast, Compare, Expr, Junction, Parameter } from "../../../expr/expr.ts";
import { operandsOf } from "../../../expr/tree.ts";
import type { StructType, Value } from "../../../expr/types.ts";
import { isListTest, withListInlined } from "../../../functions/list-membership.ts";
import { canFail } from "../../../plan/analysis/properties.ts";
import { balanced } from "../../sql/chain.ts";
import type { ExprWriter, Names } from "../../sql/dialect.ts";
import { castSpelling } from "./casts.ts";
import { callSpelling, ordersDifferently } from "./functions.ts";
import { type Plain, type Spelling, Variables } from "./spelling.ts";
import { castTo, fieldOf, literalOf, unrunnable } from "./text.ts";

/** Writes what has no exact spelling. `operands` are the texts of the expression's. */
export type Fallback = (expr: Call | Cast | Compare, operands: readonly string[], plain: Plain | undefined) => string;

/** Each level of guarded terms doubles the text. */
const MAX_TEXT = 2 ** 26;

export class DuckDbExprWriter implements ExprWriter {
  readonly #names: Names;
  readonly #fallback: Fallback;
  readonly #variables = new Variables();

  constructor(names: Names, fallback: Fallback) {
    this.#names = names;
    this.#fallback = fallback;
  }

  write(expr: Expr): string {
    switch (expr.kind) {
      case "Column":
        return this.#names.column(expr);
      case "Literal":
        return literalOf(expr.value, expr.type);
      case "Parameter":
        return this.#names.parameter(expr);
      case "Cast": {
        const target = { to: expr.type, lenient: false, variables: this.#variables };
        return this.#spelled(expr, ([operand]) => castSpelling(operand, expr.operand.type, target));
      }
      case "Compare":
        return this.#spelled(expr, ([left, right]) =>
          ordersDifferently(expr.left.type) && !["=", "<>"].includes(expr.op)
            ? undefined
            : `(${left} ${expr.op} ${right})`,
        );
      case "And":
      case "Or":
        return this.#junction(expr);
      case "Not":
        return `(NOT ${this.write(expr.operand)})`;
      case "IsNull":
        return `(${this.write(expr.operand)} IS NULL)`;
      case "InList": {
        const items = (expr.hasNull ? [...expr.values, null] : expr.values).map((it) =>
          literalOf(it, expr.operand.type),
        );
        const operand = this.write(expr.operand);
        return items.length === 0 ? `if(${operand} IS NULL, NULL, FALSE)` : `(${operand} IN (${items.join(", ")}))`;
      }
      case "InMask":
      case "InSubquery":
        return this.#names.membership(expr);
      case "Case": {
        const branches = expr.branches.map(
          ({ when, result }) => ` WHEN ${this.write(when)} THEN ${this.write(result)}`,
        );
        const operand = expr.operand ? ` ${this.write(expr.operand)}` : "";
        return `(CASE${operand}${branches.join("")} ELSE ${this.write(expr.otherwise)} END)`;
      }
      case "Coalesce":
        return `coalesce(${expr.args.map((arg) => this.write(arg)).join(", ")})`;
      case "GetField":
        return fieldOf(this.write(expr.operand), (expr.operand.type as StructType).fields[expr.index]);
      case "Call": {
        const list = isListTest(expr) ? this.#names.parameterValue(expr.args[1] as Parameter) : undefined;
        if (list) return this.write(withListInlined(expr, list as Value[]));
        const text = this.#spelled(expr, (args) => callSpelling(args, expr, this.#variables));
        return ["boolean", "string"].includes(expr.type.kind) ? `(${text})` : castTo(expr.type, text);
      }
      case "UserCall":
        throw unrunnable(`the JavaScript function ${clip(expr.name)}`);
    }
  }

  /** A fence beneath the expression does this. */
  pinned(expr: Expr): string {
    return this.write(expr);
  }

  #spelled(expr: Call | Cast | Compare, spell: (operands: readonly string[]) => Spelling): string {
    const operands = operandsOf(expr).map((operand) => this.write(operand));
    const spelling = spell(operands);
    return checked(typeof spelling === "string" ? spelling : this.#fallback(expr, operands, spelling));
  }

  /** DuckDB evaluates every term of its own `AND` and `OR`, in any order. */
  #junction({ kind, terms }: Junction): string {
    const texts = terms.map((term) => this.write(term));
    const all = balanced(texts, kind.toUpperCase());
    const guards = texts.slice(0, Math.max(0, terms.findLastIndex(canFail)));
    const decided = kind === "And" ? "FALSE" : "TRUE";
    const exits = guards.map((text) => ` WHEN ${text} IS ${decided} THEN ${decided}`);
    return exits.length === 0 ? all : checked(`(CASE${exits.join("")} ELSE ${all} END)`);
  }
}

function checked(text: string): string {
  if (text.length <= MAX_TEXT) return text;
  throw new RowlessError("limit", "an expression is over the limit of 64 MB as DuckDB SQL");
}

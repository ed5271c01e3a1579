/** The walk that writes an expression as SQL. Each dialect's subclass writes the parts in which engines differ. */

import { clip } from "../../common/source.ts";
import type {
  Call,
  Cast,
  Column,
  Compare,
  Expr,
  InMask,
  InSubquery,
  Junction,
  Parameter,
  UserCall,
} from "../../expr/expr.ts";
import { findExpr } from "../../expr/tree.ts";
import type { DataType, Field, StructType, Value } from "../../expr/types.ts";
import { isListTest, withListInlined } from "../../functions/list-membership.ts";
import type { Plan } from "../../plan/operators.ts";
import { exprsOf, outputOf } from "../../plan/tree.ts";
import { balanced } from "./balanced.ts";

/** Writes the parts of an expression that depend on the plan around it. */
export interface NameResolver {
  column(column: Column): string;
  parameter(parameter: Parameter): string;
  /** Returns undefined if the SQL is printed without a value for the parameter. */
  parameterValue(parameter: Parameter): Value | undefined;
  membership(test: InMask | InSubquery): string;
}

export abstract class ExprWriter {
  readonly #names: NameResolver;

  constructor(names: NameResolver) {
    this.#names = names;
  }

  /** The text has the meaning that the expression has in rowless, and needs no parentheses as an operand. */
  write(expr: Expr): string {
    switch (expr.kind) {
      case "Column":
        return this.#names.column(expr);
      case "Literal":
        return this.literal(expr.value, expr.type);
      case "Parameter":
        return this.#names.parameter(expr);
      case "Cast":
        return this.cast(expr, this.write(expr.operand));
      case "Compare":
        return this.compare(expr, this.write(expr.left), this.write(expr.right));
      case "And":
      case "Or":
        return this.junction(expr, this.#writeAll(expr.terms));
      case "Not":
        return `(NOT ${this.write(expr.operand)})`;
      case "IsNull":
        return `(${this.write(expr.operand)} IS NULL)`;
      case "InList":
        return this.inList(
          this.write(expr.operand),
          expr.hasNull ? [...expr.values, null] : expr.values,
          expr.operand.type,
        );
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
        return `coalesce(${this.#writeAll(expr.args).join(", ")})`;
      case "GetField":
        return this.field(this.write(expr.operand), (expr.operand.type as StructType).fields[expr.index]);
      case "Call": {
        const list = isListTest(expr) ? this.#names.parameterValue(expr.args[1] as Parameter) : undefined;
        return list ? this.write(withListInlined(expr, list as Value[])) : this.call(expr, this.#writeAll(expr.args));
      }
      case "UserCall":
        throw this.unsupported(userFunctionTitle(expr));
    }
  }

  #writeAll(exprs: readonly Expr[]): string[] {
    return exprs.map((expr) => this.write(expr));
  }

  protected abstract literal(value: Value, type: DataType): string;
  protected abstract field(struct: string, field: Field): string;
  protected abstract cast(cast: Cast, operand: string): string;
  protected abstract call(call: Call, args: readonly string[]): string;
  protected abstract unsupported(what: string): Error;

  protected compare({ op }: Compare, left: string, right: string): string {
    return `(${left} ${op} ${right})`;
  }

  protected junction({ kind }: Junction, terms: readonly string[]): string {
    return balanced(terms, kind.toUpperCase());
  }

  protected inList(operand: string, values: readonly Value[], type: DataType): string {
    if (values.length === 0) return `if(${operand} IS NULL, NULL, FALSE)`;
    return `(${operand} IN (${values.map((value) => this.literal(value, type)).join(", ")}))`;
  }
}

const userFunctionTitle = ({ name }: UserCall): string => `the JavaScript function ${clip(name)}`;

/** Throws if the operator calls a JavaScript function, or has a value of a type for which `typeText` throws. */
export function checkExprs(
  node: Plan,
  typeText: (type: DataType) => string,
  unsupported: (what: string) => Error,
): void {
  for (const { type } of outputOf(node)) typeText(type);
  for (const expr of exprsOf(node)) {
    findExpr(expr, (part) => {
      if (part.kind === "UserCall") throw unsupported(userFunctionTitle(part));
      return !typeText(part.type);
    });
  }
}

/**
 * Expressions on batches. They give what `compileExpr` gives for each row, and fail if it fails for any. When several
 * rows would fail the error may be any one's: `longestSuccess` finds the first.
 */
import { vectorOf } from "../../batch/values.ts";
import type { Batch, Selection, Vector } from "../../batch/vector.ts";
import { type Case, type Column, compare, type Expr, termsOf } from "../../plan/expr.ts";
import { findExpr, operandsOf } from "../../plan/expr-tree.ts";
import { castCanFail } from "../../plan/scalar/cast.ts";
import { compileExpr } from "../../plan/scalar/evaluate.ts";
import { isNumeric } from "../../plan/types.ts";
import type { Execution } from "../execution.ts";
import { applier } from "./apply.ts";
import { choice, firstPresent } from "./choice.ts";
import { Frame, spread, type Term, within } from "./frame.ts";
import { type Condition, junction, passing } from "./logic.ts";
import { positionIn } from "./row.ts";

const varies = ({ kind }: Expr): boolean => kind === "Column" || kind === "UserCall";

const isCostly = (part: Expr): boolean =>
  part.kind === "Cast"
    ? !isNumeric(part.type) || castCanFail(part.operand.type, part.type)
    : part.kind === "Call" || part.kind === "UserCall";

class Compiler {
  readonly #columns: readonly Column[];
  readonly #execution: Execution;

  constructor(columns: readonly Column[], execution: Execution) {
    this.#columns = columns;
    this.#execution = execution;
  }

  term(expr: Expr): Term {
    if (!findExpr(expr, varies)) return this.#constant(expr);
    switch (expr.kind) {
      case "Column": {
        const position = positionIn(this.#columns, expr);
        return (frame) => frame.column(position);
      }
      case "And":
      case "Or":
        return junction(expr.kind, this.conditions(expr.terms));
      case "Case":
        return this.#case(expr);
      case "Coalesce":
        return firstPresent(this.#terms(expr.args), expr.type);
      default: {
        const [operands, apply] = [this.#terms(operandsOf(expr)), applier(expr, this.#execution)];
        return (frame) => {
          const values: Vector[] = [];
          for (const operand of operands) values.push(operand(frame));
          return apply(values, frame.length);
        };
      }
    }
  }

  conditions(terms: readonly Expr[]): Condition[] {
    return terms.map((expr) => ({ term: this.term(expr), harmless: !findExpr(expr, isCostly) }));
  }

  #terms(exprs: readonly Expr[]): Term[] {
    const terms: Term[] = [];
    for (const expr of exprs) terms.push(this.term(expr));
    return terms;
  }

  /** It may fail, so it waits for a row to reach it. */
  #constant(expr: Expr): Term {
    let vector: Vector | undefined;
    return () => {
      vector ??= vectorOf([compileExpr(expr, this.#execution.environment)([])], expr.type);
      return vector;
    };
  }

  #case({ operand, branches, otherwise, type }: Case): Term {
    const compiled = branches.map(({ when, result }) => ({
      when: this.term(when),
      equals: operand && applier(compare("=", operand, when), this.#execution),
      result: this.term(result),
    }));
    return choice(operand && this.term(operand), compiled, this.term(otherwise), type);
  }
}

/** `columns` names the batch's columns by position. */
export function compileVector(expr: Expr, columns: readonly Column[], execution: Execution): (batch: Batch) => Vector {
  const term = new Compiler(columns, execution).term(expr);
  return (batch) => (batch.length === 0 ? vectorOf([], expr.type) : spread(term(new Frame(batch, null)), batch.length));
}

/** Gives those of `rows` that pass, as a Filter decides. Null only if all of the batch's rows do. */
export function compilePredicate(
  predicate: Expr,
  columns: readonly Column[],
  execution: Execution,
): (batch: Batch, rows?: Selection) => Selection {
  const conditions = new Compiler(columns, execution).conditions(termsOf(predicate));
  return (batch, rows = null) => within(rows, passing(conditions, new Frame(batch, rows)));
}

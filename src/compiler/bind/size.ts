/** Holds plans and types to the limits on their size while they grow. */
import { checkLimit } from "../../common/limits.ts";
import { memoized } from "../../common/memoized.ts";
import type { DataType } from "../../expr/types.ts";
import { weightOf } from "../../plan/analysis/moving.ts";
import type { Plan } from "../../plan/operators.ts";
import type { TableDefinition } from "../../plan/tables.ts";
import { exprsOf, inputsOf } from "../../plan/tree.ts";

export interface Size {
  readonly operators: number;
  readonly depth: number;
}

/** Checks a plan against the size limits. `known` caches the sizes of subtrees that were measured before. */
export function checkSize(plan: Plan, at: number, known?: ReadonlyMap<Plan, Size>): Size {
  let operators = 0;
  let depth = 0;
  const visit = (node: Plan, above: number): void => {
    const size = known?.get(node);
    operators += size?.operators ?? 1;
    depth = Math.max(depth, above + (size?.depth ?? 1));
    checkLimit("depth", depth, at);
    if (!size) for (const input of inputsOf(node)) visit(input, above + 1);
  };
  visit(plan, 0);
  checkLimit("operators", operators, at);
  return { operators, depth };
}

/** An operator, with what the optimizer records of it, takes about as much memory as this many expressions. */
const OPERATOR_WEIGHT = 4;

/** The columns and expressions that a copy of the plan would hold. */
export function expressionsIn(plan: Plan): number {
  let count = OPERATOR_WEIGHT + ("columns" in plan ? plan.columns.length : 0);
  for (const expr of exprsOf(plan)) count += weightOf(expr);
  for (const input of inputsOf(plan)) count += expressionsIn(input);
  return count;
}

/** A write has a value for each column of its table, and its own copy of each constraint. */
export const expressionsToWrite = ({ columns, constraints }: TableDefinition): number =>
  constraints.reduce((sum, { expr }) => sum + weightOf(expr), columns.length);

/**
 * Counts the columns and expressions of a script's plans, which are all in memory at once. It is told of those that
 * one token can stand for many of, as `*`, a table's name or an alias does. The limit on tokens bounds the rest.
 */
export class ExpressionCounter {
  #count = 0;

  add(expressions: number, at: number): void {
    this.#count += expressions;
    checkLimit("expressions", this.#count, at);
  }

  addOperator(columns: number, at: number): void {
    this.add(OPERATOR_WEIGHT + columns, at);
  }

  /** A statement that needs a table's schema is abandoned and bound again, and must count only once. */
  attempt(bind: () => Plan): Plan {
    const before = this.#count;
    try {
      return bind();
    } catch (error) {
      this.#count = before;
      throw error;
    }
  }
}

/** Memoized, because `named_struct('l', a, 'r', a)` shares the type of `a`, and so doubles a type at no cost. */
const fieldsIn: (type: DataType) => number = memoized((type) => {
  if (type.kind === "array") return 1 + fieldsIn(type.element);
  return type.kind === "struct" ? type.fields.reduce((sum, field) => sum + 1 + fieldsIn(field.type), 0) : 0;
});

export const checkTypeSize = (type: DataType, at: number): void => checkLimit("typeFields", fieldsIn(type), at);

/** Whether hiding rows of some tables could make a plan give more rows, as it does to `id NOT IN (SELECT …)`. */

import { type Expr, isVariable } from "../../expr/expr.ts";
import { operandsOf } from "../../expr/tree.ts";
import { isNumeric } from "../../expr/types.ts";
import { JOIN_TYPES } from "../join-types.ts";
import type { Aggregate, Apply, Join, Plan } from "../operators.ts";
import type { TableDefinition } from "../tables.ts";
import { exprsOf, inputsOf, outputOf } from "../tree.ts";

/**
 * How a value or a set of rows may change when rows are hidden, as a union of these bits. A set of rows rises when it
 * gains a row. A boolean rises when it becomes true, and falls when it becomes false.
 */
type Change = number;

const SAME = 0;
const RISES = 1;
const FALLS = 2;
const BECOMES_NULL = 4;
const UNKNOWN = RISES | FALLS | BECOMES_NULL;

const reversed = (change: Change): Change =>
  (change & BECOMES_NULL) | (change & RISES ? FALLS : SAME) | (change & FALLS ? RISES : SAME);

const unknownIfAny = (changes: readonly Change[]): Change => (changes.some(Boolean) ? UNKNOWN : SAME);

const unionOf = (changes: readonly Change[]): Change => changes.reduce((all, change) => all | change, SAME);

/** For an operand of `=`, of which only a change to NULL has a known effect. */
const unordered = (change: Change): Change => (change & (RISES | FALLS) ? UNKNOWN : change);

class Analysis {
  readonly #isHidden: (table: TableDefinition) => boolean;
  /** By a column's id, or by the name of a subquery, a variable or a `Cte`. */
  readonly #changes = new Map<number | string, Change>();

  constructor(isHidden: (table: TableDefinition) => boolean) {
    this.#isHidden = isHidden;
  }

  rows(node: Plan): Change {
    switch (node.kind) {
      case "Scan":
        return (this.#isHidden(node.table) ? FALLS : SAME) | (node.refine ? this.#passing(node.refine) : SAME);
      case "Filter":
        return this.rows(node.input) | this.#passing(node.predicate);
      case "MaskFilter":
      case "Sort":
      case "ColumnarToRow":
      case "RowToColumnar":
        return this.rows(node.input);
      case "Project": {
        const rows = this.rows(node.input);
        for (const { column, expr } of node.items) this.#changes.set(column.id, this.#value(expr));
        return rows;
      }
      case "Aggregate":
        return this.#aggregate(node);
      case "Join":
      case "Apply":
        return this.#join(node);
      case "Union":
        return unionOf(node.inputs.map((input) => this.#rowsWithValues(input)));
      case "Subquery":
        for (const { name, plan, isScalar } of node.queries) {
          const change = isScalar ? this.#optional(this.rows(plan), plan)[0] : this.#rowsWithValues(plan);
          this.#changes.set(name, change);
        }
        return this.rows(node.input);
      case "Cte":
        this.#changes.set(node.name, this.#rowsWithValues(node.query));
        return this.rows(node.input);
      case "CteScan":
        return this.#changes.get(node.name) ?? SAME;
      default: {
        const inputs = inputsOf(node).map((input) => this.#rowsWithValues(input));
        const fetched = node.kind === "Take" && this.#isHidden(node.table) ? UNKNOWN : SAME;
        return unknownIfAny([...inputs, fetched, ...exprsOf(node).map((expr) => this.#value(expr))]);
      }
    }
  }

  /** A row whose values change counts as one row lost and another gained. */
  #rowsWithValues(node: Plan): Change {
    return this.rows(node) | unknownIfAny(outputOf(node).map((column) => this.#value(column)));
  }

  /** The columns of a plan of at most one row, which become NULL when that row is hidden. */
  #optional(rows: Change, node: Plan): Change[] {
    const gone = rows & RISES ? UNKNOWN : rows & FALLS ? BECOMES_NULL : SAME;
    return outputOf(node).map((column) => gone | this.#value(column));
  }

  #passing(predicate: Expr): Change {
    const change = this.#value(predicate);
    return (change & RISES) | (change & (FALLS | BECOMES_NULL) ? FALLS : SAME);
  }

  #aggregate({ input, groups, aggregations }: Aggregate): Change {
    // `EXISTS` counts the rows of a `LIMIT 1`, and a count does not depend on which rows a limit picks.
    const isCount = groups.length === 0 && aggregations.every(({ argument }) => argument === null);
    const rows = this.rows(isCount && input.kind === "Limit" ? input.input : input);
    const keys = unknownIfAny(groups.map(({ expr }) => this.#value(expr)));
    for (const { column, name, argument } of aggregations) {
      const isLossOnly = !(rows & RISES) && !keys && !(argument && this.#value(argument));
      const loss = name === "count" ? FALLS : name === "max" ? FALLS : name === "min" ? RISES : UNKNOWN;
      const emptied = name === "count" ? SAME : BECOMES_NULL;
      this.#changes.set(column.id, !isLossOnly ? UNKNOWN : rows === SAME ? SAME : loss | emptied);
    }
    return groups.length === 0 ? SAME : rows | keys;
  }

  #join(node: Join | Apply): Change {
    const [leftPlan, rightPlan] = inputsOf(node);
    const left = this.rows(leftPlan);
    if (node.kind === "Apply") for (const { name, expr } of node.bindings) this.#changes.set(name, this.#value(expr));
    const matches = this.rows(rightPlan) | this.#passing(node.kind === "Join" ? node.condition : node.guard);
    const traits = JOIN_TYPES[node.type];
    if (traits.failsOnSecondMatch) {
      const changes = this.#optional(matches, rightPlan);
      for (const [i, { id }] of outputOf(rightPlan).entries()) this.#changes.set(id, changes[i]);
      return left;
    }
    // Losing a partner makes a padded row in its place.
    if ((traits.right.isPadded && matches) || (traits.left.isPadded && left | matches)) return UNKNOWN;
    return left | (traits.left.keepsUnmatched ? reversed(matches) : matches);
  }

  #value(expr: Expr): Change {
    if (expr.kind === "Column") return this.#changes.get(expr.id) ?? SAME;
    if (isVariable(expr)) return this.#changes.get(expr.name) ?? SAME;
    const operands = operandsOf(expr).map((operand) => this.#value(operand));
    switch (expr.kind) {
      case "And":
      case "Or":
        return unionOf(operands);
      case "Not":
        return reversed(operands[0]);
      case "InSubquery":
        return unknownIfAny(operands) | (this.#changes.get(expr.name) ?? SAME);
      case "Cast":
        return isNumeric(expr.type) && isNumeric(expr.operand.type) ? operands[0] : unordered(operands[0]);
      case "Compare": {
        const [left, right] = operands;
        if (expr.op === "=" || expr.op === "<>" || expr.left.type.kind === "boolean") return unordered(left | right);
        return expr.op[0] === ">" ? left | reversed(right) : reversed(left) | right;
      }
      default:
        return unknownIfAny(operands);
    }
  }
}

/** False only if it is proved that the plan gains no row when the hidden tables lose some. */
export const couldWiden = (plan: Plan, isHidden: (table: TableDefinition) => boolean): boolean =>
  (new Analysis(isHidden).rows(plan) & RISES) !== 0;

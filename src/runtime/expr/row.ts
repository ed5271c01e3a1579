/** Expressions on rows. */

import type { Row } from "../../columnar/values.ts";
import { RowlessError } from "../../common/errors.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import { compileExpr, compileExprs, type Evaluator } from "../../functions/evaluate.ts";
import type { Execution } from "../execution.ts";

const POSITIONS = new WeakMap<readonly Column[], ReadonlyMap<number, number>>();

/** Kept for each list, or a projection of n columns would take n² steps to compile. */
export function positionIn(columns: readonly Column[], { id, name }: Column): number {
  const positions = POSITIONS.get(columns) ?? new Map(columns.map((column, i) => [column.id, i]));
  POSITIONS.set(columns, positions);
  const position = positions.get(id);
  if (position === undefined) throw new RowlessError("internal", `the column ${name} is not in its operator's input`);
  return position;
}

export const compileRow = (expr: Expr, columns: readonly Column[], { environment }: Execution): Evaluator =>
  compileExpr(expr, { ...environment, position: (column) => positionIn(columns, column) });

export const compileRowProjection = (
  exprs: readonly Expr[],
  columns: readonly Column[],
  { environment }: Execution,
): ((row: Row) => Row) => compileExprs(exprs, { ...environment, position: (column) => positionIn(columns, column) });

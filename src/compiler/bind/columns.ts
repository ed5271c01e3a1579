/** Naming, converting and projecting the columns of a query. */

import { RowlessError } from "../../common/errors.ts";
import { clip } from "../../common/source.ts";
import { doubtOf } from "../../expr/doubt.ts";
import { type Column, type Expr, literal, newColumn } from "../../expr/expr.ts";
import { type DataType, STRING, sameType } from "../../expr/types.ts";
import { isComparable } from "../../functions/compare.ts";
import { type Assignment, isPassedOn, type Plan, passOn, project } from "../../plan/operators.ts";
import { printExpr } from "../../plan/print/expr.ts";
import { MAX_NAME_LENGTH } from "../../plan/print/plan.ts";
import { outputOf } from "../../plan/tree.ts";
import { convert, showType } from "./expr/coercion.ts";

export interface NamedExpr {
  readonly name: string;
  readonly expr: Expr;
}

/** The default name of a select item that has no alias. */
export function nameFor(expr: Expr, label = (column: Column): string => column.name): string {
  if (expr.kind === "Column") return label(expr);
  if (expr.kind === "GetField" && expr.operand.type.kind === "struct") return expr.operand.type.fields[expr.index].name;
  return clip(printExpr(expr, label), MAX_NAME_LENGTH);
}

/** A column under its own name is passed on, but only once: no operator gives one id twice. */
export function assignmentsOf(items: readonly NamedExpr[]): Assignment[] {
  const passed = new Set<number>();
  return items.map(({ name, expr }) => {
    if (expr.kind !== "Column" || expr.name !== name || passed.has(expr.id)) {
      return { column: newColumn(name, expr.type), expr };
    }
    passed.add(expr.id);
    return passOn(expr);
  });
}

/** A `Project`, unless it would change nothing. */
export function projectTo(input: Plan, items: readonly Assignment[]): Plan {
  if (!items.every(isPassedOn)) return project(input, items);
  const given = outputOf(input);
  const same =
    given.length === items.length &&
    given.every(({ id, type }, i) => id === items[i].column.id && doubtOf(type) === doubtOf(items[i].column.type));
  return same ? input : project(input, items);
}

/** Projects a query's columns anew, in its own `Project` if it ends in one. `change` must use each at most once. */
export function reproject(plan: Plan, change: (columns: readonly NamedExpr[]) => readonly NamedExpr[]): Plan {
  const [input, items] = plan.kind === "Project" ? [plan.input, plan.items] : [plan, outputOf(plan).map(passOn)];
  return projectTo(input, assignmentsOf(change(items.map(({ column, expr }) => ({ name: column.name, expr })))));
}

export function convertColumns(plan: Plan, types: readonly DataType[]): Plan {
  if (outputOf(plan).every(({ type }, i) => sameType(type, types[i]) && (doubtOf(type) || !doubtOf(types[i]))))
    return plan;
  return reproject(plan, (columns) => columns.map(({ name, expr }, i) => ({ name, expr: convert(expr, types[i]) })));
}

export function checkComparable({ type }: Pick<Expr, "type">, clause: string, at: number): void {
  if (isComparable(type)) return;
  throw new RowlessError("type", `${clause} cannot compare values of type ${showType(type)}`, { at });
}

/** The value that Delta stores for a string in a partition column. */
export const nullIfEmpty = (text: Expr): Expr =>
  text.kind === "Literal"
    ? literal(text.value || null, STRING)
    : { kind: "Call", name: "nullif", type: STRING, args: [text, literal("", STRING)] };

import type { Expr } from "../../expr/expr.ts";
import { printName } from "../../expr/print-names.ts";
import { printType } from "../../expr/print-type.ts";
import { operandsOf } from "../../expr/tree.ts";
import type { Constraint } from "../tables.ts";
import { type Label, printExpr } from "./expr.ts";

export function printConstraint(constraint: Constraint, label?: Label): string {
  const expr = printExpr(constraint.expr, label);
  switch (constraint.kind) {
    case "NotNull":
      return `${expr} NOT NULL`;
    case "Check":
      return `CONSTRAINT ${printName(constraint.name)} CHECK (${expr})`;
    case "Length":
      return `${expr} ${printType(constraint.type)}`;
  }
}

const isPath = (expr: Expr): boolean => expr.kind === "Column" || (expr.kind === "GetField" && isPath(expr.operand));

/** The columns and nested fields that an expression reads, sorted by their text, as a violation lists them. */
export function pathsIn(expr: Expr): [text: string, path: Expr][] {
  const found = new Map<string, Expr>();
  const visit = (part: Expr): void =>
    void (isPath(part) ? found.set(printExpr(part), part) : operandsOf(part).map(visit));
  visit(expr);
  return [...found].sort(([a], [b]) => (a < b ? -1 : 1));
}

import type { Constraint } from "../tables.ts";
import { type Label, printExpr } from "./expr.ts";
import { printName } from "./names.ts";
import { printType } from "./type.ts";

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

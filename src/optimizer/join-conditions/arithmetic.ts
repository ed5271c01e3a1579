/** The expressions on both sides of a join that interval arithmetic can bound, given the ranges of one side's values. */
import type { Expr } from "../../expr/expr.ts";
import { operandsOf, userCallIn } from "../../expr/tree.ts";
import { type DataType, isNumeric } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import { isCall } from "./bands.ts";
import { type Sides, sideOf } from "./keys.ts";

const isMeasurable = (type: DataType): boolean =>
  isNumeric(type) || ["date", "timestamp", "boolean"].includes(type.kind);

/** Whether it uses one side only, and may be computed for all rows of that side. */
export const isCoordinate = (expr: Expr, sides: Sides): boolean =>
  sideOf(expr, sides) !== undefined && (sides.withFallibleKeys ? !userCallIn(expr) : !canFail(expr));

function hasIntervalForm(expr: Expr): boolean {
  // A float becomes a decimal by way of its shortest text, which is farther from it than a double's is.
  if (expr.kind === "Cast")
    return (
      isNumeric(expr.type) &&
      isNumeric(expr.operand.type) &&
      (expr.operand.type.kind !== "float" || expr.type.kind !== "decimal")
    );
  if (isCall(expr, "power")) return literalValue(expr.args[1]) === 2;
  if (expr.kind !== "Call") return ["Compare", "And", "Or", "Not", "IsNull", "Case", "Coalesce"].includes(expr.kind);
  return isCall(expr, "+", "-", "*", "/", "datediff", "negative", "abs", "sqrt", "greatest", "least", "between");
}

export const isBounded = (expr: Expr, sides: Sides): boolean =>
  isMeasurable(expr.type) &&
  (isCoordinate(expr, sides) || (hasIntervalForm(expr) && operandsOf(expr).every((part) => isBounded(part, sides))));

/** Whether the ranges of many rows' values can show that a term holds for none of them. */
export function rulesOutRanges(term: Expr, sides: Sides): boolean {
  if (term.kind === "And") return term.terms.some((part) => rulesOutRanges(part, sides));
  if (term.kind === "Or") return term.terms.every((part) => sideOf(part, sides) || rulesOutRanges(part, sides));
  return !sideOf(term, sides) && !(term.kind === "Compare" && term.op === "<>") && isBounded(term, sides);
}

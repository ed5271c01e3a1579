/** Adding intervals to dates and timestamps. No type holds an interval, so one stands only beside `+` or `-`. */

import type * as Syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { type Expr, literal } from "../../../expr/expr.ts";
import { BIGINT, type DataType, INT, TIMESTAMP } from "../../../expr/types.ts";
import { MICROSECONDS_IN } from "../../../functions/calendar.ts";
import { isCount } from "../../../functions/families/arithmetic.ts";
import { builtIn } from "./calls.ts";
import { convert, showType, typeError } from "./coercion.ts";
import type { Bind, ExprContext } from "./context.ts";

/** `sign * factors[0] * … * interval`. */
interface Term {
  readonly interval: Syntax.Interval;
  readonly sign: bigint;
  readonly factors: readonly Syntax.Expr[];
}

const negate = (term: Term): Term => ({ ...term, sign: -term.sign });

/** The terms of an expression whose value is an interval. Undefined for any other. */
function intervalTerms(syntax: Syntax.Expr): Term[] | undefined {
  if (syntax.kind === "Interval") return [{ interval: syntax, sign: 1n, factors: [] }];
  if (syntax.kind === "Unary")
    return intervalTerms(syntax.operand)?.map((term) => (syntax.op === "-" ? negate(term) : term));
  if (syntax.kind !== "Binary") return undefined;
  const right = intervalTerms(syntax.right);
  if (syntax.op === "*") {
    const factor = right ? syntax.left : syntax.right;
    const terms = right ?? intervalTerms(syntax.left);
    // Each term would need a copy of the factor.
    return terms?.length === 1 ? [{ ...terms[0], factors: [...terms[0].factors, factor] }] : undefined;
  }
  if (!right || (syntax.op !== "+" && syntax.op !== "-")) return undefined;
  return intervalTerms(syntax.left)?.concat(syntax.op === "-" ? right.map(negate) : right);
}

export const strayInterval = (at: number): RowlessError =>
  new RowlessError("unsupported", "an interval can only be added to or subtracted from a date or a timestamp", { at });

function addTerm(start: Expr, { interval, sign }: Term, factors: readonly Expr[], at: number): Expr {
  const amountOf = (count: bigint, type: DataType): Expr => {
    const constant = convert(literal(sign * count, BIGINT), type);
    const all = sign * count === 1n && factors.length > 0 ? factors : [...factors, constant];
    return all.map((factor) => convert(factor, type)).reduce((a, b) => builtIn("*", [a, b], at));
  };
  const { months, microseconds, hasTime } = interval;
  const isDate = start.type.kind === "date" && !hasTime;
  let sum = isDate || start.type.kind === "timestamp" ? start : convert(start, TIMESTAMP);
  if (months !== 0n) sum = builtIn(isDate ? "add_months" : "+ month", [sum, amountOf(months, INT)], at);
  if (microseconds === 0n) return sum;
  return isDate
    ? builtIn("date_add", [sum, amountOf(microseconds / MICROSECONDS_IN.day, INT)], at)
    : builtIn("+ microsecond", [sum, amountOf(microseconds, BIGINT)], at);
}

/** Binds a date or timestamp plus or minus an interval. Undefined if neither side is an interval. */
export function bindIntervalSum(
  { op, left, right, at }: Syntax.Binary,
  context: ExprContext,
  bind: Bind,
): Expr | undefined {
  if (op !== "+" && op !== "-") return undefined;
  const onRight = intervalTerms(right);
  const terms = op === "-" ? onRight?.map(negate) : (onRight ?? intervalTerms(left));
  if (terms === undefined) return undefined;
  let sum = bind(onRight ? left : right, context);
  if (!["date", "timestamp", "string", "null"].includes(sum.type.kind))
    throw typeError(`an interval is added to a date or a timestamp, not to ${showType(sum.type)}`, at);
  for (const term of terms) {
    const factors = term.factors.map((factor) => bind(factor, context));
    const misfit = factors.find((factor) => !isCount(factor));
    if (misfit) throw typeError(`an interval is multiplied by an integer, not by ${showType(misfit.type)}`, at);
    sum = addTerm(sum, term, factors, at);
  }
  return sum;
}

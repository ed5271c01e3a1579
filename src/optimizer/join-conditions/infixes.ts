/** The term of a join's condition by which a text of one side must contain a text of the other. */
import { type Expr, literal, mirrored } from "../../expr/expr.ts";
import { INT, STRING } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import { call } from "../builders.ts";
import { isCall } from "./bands.ts";
import { guardsOf } from "./guards.ts";
import { endsWild, folded, startsWild } from "./implied-terms.ts";
import { bySide, type Sides } from "./keys.ts";

export interface Infix {
  readonly whole: Expr;
  readonly part: Expr;
  /** The side that has the part. */
  readonly side: "probe" | "build";
  /** Set if only the values of this pattern show whether they start with a wildcard. */
  readonly pattern: Expr | undefined;
  /** As those of an `Access`, for this term and all before it. */
  readonly guards: readonly Expr[];
  /** How many terms those are. */
  readonly guarded: number;
}

const mayBeInfix = (pattern: Expr): boolean => !isCall(pattern, "concat") || (startsWild(pattern) && endsWild(pattern));

function wholeAndPartOf(term: Expr): readonly Expr[] | undefined {
  if (isCall(term, "contains")) return term.args;
  if (isCall(term, "like", "ilike") && term.args.length === 2 && mayBeInfix(term.args[1])) {
    const [whole, pattern] = term.args.map((arg) => folded(term, arg));
    return [whole, call("regexp_extract", pattern, literal("^[%_]*([^%_\\\\]*)", STRING), literal(1, INT))];
  }
  if (term.kind !== "Compare") return undefined;
  const { left: place, op, right: bound } = term.left.kind === "Call" ? term : mirrored(term);
  const limit = literalValue(bound);
  const isFound = limit === 0 ? op === ">" || op === "<>" : limit === 1 && (op === ">=" || op === "=");
  if (!isFound || !isCall(place, "instr", "position")) return undefined;
  return place.name === "instr" ? place.args : place.args.toReversed();
}

export function infixOf(terms: readonly Expr[], sides: Sides): Infix | undefined {
  for (const [i, term] of terms.entries()) {
    const texts = wholeAndPartOf(term);
    const operands = bySide(texts, sides);
    if (!texts || !operands) continue;
    const [[whole, part], guards] = [texts, terms.slice(0, i + 1).map((each) => guardsOf(each, sides))];
    if (!guards.every((each) => each !== undefined)) return undefined;
    const pattern = isCall(term, "like", "ilike") && !isCall(term.args[1], "concat") ? term.args[1] : undefined;
    return {
      whole,
      part,
      pattern,
      side: operands.build === part ? "build" : "probe",
      guards: guards.flat(),
      guarded: i + 1,
    };
  }
  return undefined;
}

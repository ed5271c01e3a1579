/** Restates a term on both sides of a join in terms that an index may answer. Only whether each is true matters. */
import {
  and,
  type Call,
  type Compare,
  compare,
  type Expr,
  isLiteral,
  isNull,
  literal,
  mirrored,
  not,
  notDistinct,
  or,
  TRUE,
} from "../../expr/expr.ts";
import { INT, STRING } from "../../expr/types.ts";
import { literalValue } from "../../functions/function.ts";
import { call } from "../builders.ts";
import { bandOf, exactBandOf, isCall } from "./bands.ts";
import { type Sides, sideOf } from "./keys.ts";

/** A test of a `CASE` or a `coalesce`, as that test of each value that it can choose. */
function ofEachChoice(value: Expr, test: (choice: Expr) => Expr): Expr | undefined {
  if (value.kind === "Coalesce")
    return or(value.args.map((arg, i) => and([...value.args.slice(0, i).map(isNull), test(arg)])));
  if (value.kind !== "Case") return undefined;
  const { operand, branches, otherwise } = value;
  const whens = branches.map(({ when }) => (operand ? compare("=", operand, when) : when));
  const skipped = whens.map((when) => not(notDistinct(when, TRUE)));
  const results = [...branches.map(({ result }) => result), otherwise];
  return or(results.map((result, i) => and([...skipped.slice(0, i), ...whens.slice(i, i + 1), test(result)])));
}

/** The comparison as it is and turned round, if its left operand then uses both sides. */
const withMixedLeft = (term: Compare, sides: Sides): Compare[] =>
  [term, mirrored(term)].filter(({ left }) => !sideOf(left, sides));

/** `<>` and `IS DISTINCT FROM`, as an `OR`. */
export function asInequalities(term: Expr): Expr | undefined {
  const differ = (a: Expr, b: Expr): Expr[] => [compare("<", a, b), compare(">", a, b)];
  if (term.kind === "Compare" && term.op === "<>") return or(differ(term.left, term.right));
  if (term.kind !== "Not" || !isCall(term.operand, "<=>")) return undefined;
  const [a, b] = term.operand.args;
  if (a.type.kind === "boolean") return undefined;
  return or([...differ(a, b), and([isNull(a), not(isNull(b))]), and([not(isNull(a)), isNull(b)])]);
}

/** A term that is true of just the same pairs. */
export function equivalentOf(term: Expr, sides: Sides): Expr | undefined {
  if (isCall(term, "between"))
    return and([compare(">=", term.args[0], term.args[1]), compare("<=", term.args[0], term.args[2])]);
  if (isCall(term, "in")) return or(term.args.slice(1).map((item) => compare("=", term.args[0], item)));
  if (term.kind === "IsNull" && term.operand.kind === "Compare")
    return or([isNull(term.operand.left), isNull(term.operand.right)]);
  // `NOT IN` joins on `NOT ((a = x AND b = y) <=> FALSE)`.
  if (term.kind === "Not" && isCall(term.operand, "<=>") && isLiteral(term.operand.args[1], false)) {
    const [test] = term.operand.args;
    return and((test.kind === "And" ? test.terms : [test]).map((part) => or([part, isNull(part)])));
  }
  if (term.kind !== "Compare") return ofEachChoice(term, (choice) => choice);
  const [turned] = withMixedLeft(term, sides);
  return turned && (ofEachChoice(turned.left, (left) => ({ ...turned, left })) ?? exactBandOf(turned, sides));
}

const text = (value: string): Expr => literal(value, STRING);

const LAST_CHARACTER = "\u{10ffff}";

/** Once the last of all characters is taken out, it follows whatever can come after a prefix. */
function startsWith(whole: Expr, start: Expr): Expr {
  const [value, prefix] = [whole, start].map((each) => call("replace", each, text(LAST_CHARACTER), text("")));
  return and([compare(">=", value, prefix), compare("<", value, call("concat", prefix, text(LAST_CHARACTER)))]);
}

export const startsWild = (pattern: Expr): boolean =>
  isCall(pattern, "concat") ? startsWild(pattern.args[0]) : /^[%_]/.test(String(literalValue(pattern)));

export const endsWild = (pattern: Expr): boolean =>
  isCall(pattern, "concat") ? endsWild(pattern.args.at(-1) as Expr) : /[%_]$/.test(String(literalValue(pattern)));

/** An operand of a `LIKE` or an `ILIKE`, as that compares it. */
export const folded = ({ name }: Call, operand: Expr): Expr =>
  name === "ilike" ? call("replace", call("lower", operand), text("ς"), text("σ")) : operand;

/** The text ahead of a pattern's first wildcard or escape must start the value. A pattern `'%' || x` is read backward. */
function matchesPattern(term: Call): Expr | undefined {
  const { args } = term;
  if (args.length > 2 || (startsWild(args[1]) && endsWild(args[1]))) return undefined;
  const [value, pattern] = args
    .map((arg) => folded(term, arg))
    .map((arg) => (startsWild(args[1]) ? call("reverse", arg) : arg));
  return startsWith(value, call("regexp_extract", pattern, text("^[^%_\\\\]*"), literal(0, INT)));
}

function impliedByComparison(term: Compare, sides: Sides): Expr | undefined {
  const [turned] = withMixedLeft(term, sides);
  if (!turned) return undefined;
  const { left: value, op, right } = turned;
  // `greatest` and `least` skip NULLs.
  if (isCall(value, "greatest", "least") && op !== "=" && op !== "<>") {
    const tests = value.args.map((arg) => compare(op, arg, right));
    const needsOne = (op[0] === ">") === (value.name === "greatest");
    return needsOne ? or(tests) : and(tests.map((test) => or([test, isNull(test.left)])));
  }
  if (op === "=" && value.type.kind === "string") {
    if (isCall(value, "left") || (isCall(value, "substring") && literalValue(value.args[1]) === 1))
      return startsWith(value.args[0], right);
    if (isCall(value, "right")) return startsWith(call("reverse", value.args[0]), call("reverse", right));
  }
  return bandOf(turned, sides);
}

/** A term that is true wherever the given one is. */
export function impliedBy(term: Expr, sides: Sides): Expr | undefined {
  if (term.kind === "Compare") return impliedByComparison(term, sides);
  if (isCall(term, "like", "ilike")) return matchesPattern(term);
  if (!isCall(term, "startswith", "endswith")) return undefined;
  const [whole, start] = term.args.map((arg) => (term.name === "endswith" ? call("reverse", arg) : arg));
  return startsWith(whole, start);
}

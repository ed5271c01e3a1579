import {
  and,
  type Case,
  type Coalesce,
  type Compare,
  type Expr,
  FALSE,
  isLiteral,
  isNull,
  type Junction,
  literal,
  not,
  OPPOSITE,
  or,
  TRUE,
} from "../../src/expr/expr.ts";
import { mapOperands, operandsOf, sameExpr, userCallIn } from "../../src/expr/tree.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import { weightOf } from "../../src/plan/analysis/moving.ts";
import { canFail, isStrict } from "../../src/plan/analysis/properties.ts";
import { OPERATORS_WITH_EXPRS } from "../../src/plan/operator-table.ts";
import { mapExprs } from "../../src/plan/tree.ts";

/**
 * x AND TRUE  →  x;   NOT a < b  →  a >= b;   x = NULL  →  NULL;   CASE WHEN FALSE THEN a ELSE b END  →  b
 *
 * Every law here holds in three-valued logic. `x = 1 OR NOT x = 1` is not one: it is NULL when x is. NULL counts as
 * FALSE only where a predicate decides whether a row is kept, and never under a NOT.
 */
export const simplifyLogic = defineRule({
  name: "simplify-logic",
  summary: "Apply the laws of three-valued logic to AND, OR, NOT, CASE and coalesce.",
  phase: "simplify",
  on: OPERATORS_WITH_EXPRS,
  onExprs: ["Literal", "And", "Or", "Not", "Coalesce"],
  ignoresInputs: true,
  apply(node) {
    const keepsRows = node.kind === "Filter" || node.kind === "Scan" || node.kind === "Join";
    return mapExprs(node, keepsRows ? (predicate) => asTest(simplify(predicate), predicate) : simplify);
  },
});

/** That of a cast of a column. */
const MAX_COPIED_WEIGHT = 2;

const isNullLiteral = (expr: Expr): boolean => isLiteral(expr, null);

function simplify(given: Expr): Expr {
  if (given.kind === "Column" || given.kind === "Literal") return given;
  const expr = mapOperands(given, simplify);
  if (operandsOf(expr).some(isNullLiteral) && isStrict(expr)) return literal(null, expr.type);
  switch (expr.kind) {
    case "And":
    case "Or":
      return simplifyJunction(expr);
    case "Not":
      return negation(expr.operand) ?? expr;
    case "Compare":
      return simplifyCompare(expr);
    case "Case":
      return simplifyCase(expr);
    case "Coalesce":
      return simplifyCoalesce(expr);
    default:
      return expr;
  }
}

/** A NULL in place of a FALSE would let later terms see the row, so that law needs a `whole` predicate that cannot fail. */
function asTest(expr: Expr, whole: Expr): Expr {
  if (expr.kind !== "And" && expr.kind !== "Or") {
    const plain = expr.kind === "Compare" ? boundOnEach(expr) : withoutNullAsFalse(expr);
    return plain && !canFail(whole) ? asTest(plain, whole) : isNullLiteral(expr) ? FALSE : expr;
  }
  const tested = mapOperands(expr, (term) => asTest(term, whole));
  return tested.kind === "And" || tested.kind === "Or" ? simplifyJunction(tested) : tested;
}

/** `greatest(a, b) > 5` as a test of each operand, which statistics can read. It is true for the same rows. */
function boundOnEach(term: Compare): Expr | undefined {
  const { left, op, right } = term;
  if (left.kind !== "Call" || (left.name !== "least" && left.name !== "greatest")) return undefined;
  if (
    right.kind !== "Literal" ||
    op === "=" ||
    op === "<>" ||
    left.args.some((arg) => weightOf(arg) > MAX_COPIED_WEIGHT)
  )
    return undefined;
  const tests = left.args.map((arg) => ({ ...term, left: arg }));
  const needsAll = (left.name === "least") === (op[0] === ">");
  return and([...(needsAll ? tests.map((test) => or([test, isNull(test.left)])) : []), or(tests)]);
}

/** The `p` of `p IS TRUE`, `coalesce(p, FALSE)` or `if(p, TRUE, FALSE)`, which other rules and statistics can read. */
function withoutNullAsFalse(expr: Expr): Expr | undefined {
  if (expr.kind === "Coalesce")
    return expr.args.length === 2 && isLiteral(expr.args[1], false) ? expr.args[0] : undefined;
  if (expr.kind === "Call" && expr.name === "<=>") {
    const [operand, truth] = expr.args;
    return isLiteral(truth, true) ? operand : isLiteral(truth, false) ? (negation(operand) ?? not(operand)) : undefined;
  }
  if (expr.kind !== "Case" || expr.operand || expr.branches.length > 1) return undefined;
  const [{ when, result }] = expr.branches;
  return isLiteral(expr.otherwise, false) || isNullLiteral(expr.otherwise) ? and([when, result]) : undefined;
}

function simplifyJunction(junction: Junction): Expr {
  const decisive = junction.kind === "Or";
  const mayRepeat = junction.terms.length <= MAX_COMPARED;
  const terms: Expr[] = [];
  for (const term of junction.terms) {
    if (term.kind !== "Literal" || term.value === null) {
      if (!mayRepeat || !isRepeat(term, terms)) terms.push(term);
    } else if (term.value === decisive) return decisive ? TRUE : FALSE;
  }
  return terms.length === junction.terms.length ? junction : (decisive ? or : and)(terms);
}

/** Each term is compared with those before it, so a long chain is left as it is. */
const MAX_COMPARED = 32;

function isRepeat(term: Expr, earlier: readonly Expr[]): boolean {
  for (let i = 0; i < earlier.length; i++) if (sameExpr(earlier[i], term)) return !userCallIn(term);
  return false;
}

/** The negation of an expression, if it can be written with no NOT on top. */
function negation(expr: Expr): Expr | undefined {
  switch (expr.kind) {
    case "Not":
      return expr.operand;
    case "Compare":
      return { ...expr, op: OPPOSITE[expr.op] };
    case "And":
    case "Or":
      return (expr.kind === "And" ? or : and)(expr.terms.map((term) => negation(term) ?? not(term)));
    default:
      return undefined;
  }
}

function simplifyCompare(compare: Compare): Expr {
  const { op, left, right } = compare;
  if (right.kind !== "Literal" || typeof right.value !== "boolean" || (op !== "=" && op !== "<>")) return compare;
  return right.value === (op === "=") ? left : (negation(left) ?? not(left));
}

function simplifyCase(expr: Case): Expr {
  if (expr.operand || !expr.branches.some(({ when }) => when.kind === "Literal")) return expr;
  const sure = expr.branches.findIndex(({ when }) => isLiteral(when, true));
  const otherwise = sure === -1 ? expr.otherwise : expr.branches[sure].result;
  const branches = expr.branches.slice(0, sure === -1 ? undefined : sure).filter(({ when }) => when.kind !== "Literal");
  return branches.length === 0 ? otherwise : { ...expr, branches, otherwise };
}

function simplifyCoalesce(expr: Coalesce): Expr {
  const possible = expr.args.filter((arg) => !isNullLiteral(arg));
  const sure = possible.findIndex((arg) => arg.kind === "Literal");
  const args = sure === -1 ? possible : possible.slice(0, sure + 1);
  if (args.length <= 1) return args[0] ?? literal(null, expr.type);
  return args.length === expr.args.length ? expr : { ...expr, args };
}

/** Walking, rebuilding and comparing expressions. */

import { mapSame, withSame } from "../common/lists.ts";
import { and, type Column, type Expr, or } from "./expr.ts";
import { sameType, type Value } from "./types.ts";

const NONE: readonly Expr[] = [];

/** An expression's operands, in the order of evaluation. */
export function operandsOf(expr: Expr): readonly Expr[] {
  switch (expr.kind) {
    case "Column":
    case "Literal":
    case "Parameter":
      return NONE;
    case "Compare":
      return [expr.left, expr.right];
    case "And":
    case "Or":
      return expr.terms;
    case "Coalesce":
    case "Call":
    case "UserCall":
      return expr.args;
    case "Case": {
      const branches = expr.branches.flatMap(({ when, result }) => [when, result]);
      return expr.operand ? [expr.operand, ...branches, expr.otherwise] : [...branches, expr.otherwise];
    }
    default:
      return [expr.operand];
  }
}

/** Gives back `expr` itself when no operand changed. */
export function mapOperands(expr: Expr, change: (operand: Expr) => Expr): Expr {
  switch (expr.kind) {
    case "Column":
    case "Literal":
    case "Parameter":
      return expr;
    case "Compare":
      return withSame(withSame(expr, "left", change(expr.left)), "right", change(expr.right));
    case "And":
    case "Or": {
      const terms = mapSame(expr.terms, change);
      return terms === expr.terms ? expr : (expr.kind === "And" ? and : or)(terms);
    }
    case "Coalesce":
    case "Call":
    case "UserCall":
      return withSame(expr, "args", mapSame(expr.args, change));
    case "Case": {
      const tested = withSame(expr, "operand", expr.operand && change(expr.operand));
      const branches = mapSame(expr.branches, (branch) =>
        withSame(withSame(branch, "when", change(branch.when)), "result", change(branch.result)),
      );
      return withSame(withSame(tested, "branches", branches), "otherwise", change(expr.otherwise));
    }
    default:
      return withSame(expr, "operand", change(expr.operand));
  }
}

/** Rebuilds an expression from the leaves up. */
export function transformExpr(expr: Expr, change: (expr: Expr) => Expr): Expr {
  const visit = (part: Expr): Expr => change(mapOperands(part, visit));
  return visit(expr);
}

/** The first part of an expression, itself included, that passes the test. */
export function findExpr(expr: Expr, test: (part: Expr) => boolean): Expr | undefined {
  if (test(expr)) return expr;
  for (const operand of operandsOf(expr)) {
    const found = findExpr(operand, test);
    if (found) return found;
  }
  return undefined;
}

/** Each use of a column, repeats included. */
export function columnsIn(expr: Expr, found: Column[] = []): Column[] {
  if (expr.kind === "Column") found.push(expr);
  else for (const operand of operandsOf(expr)) columnsIn(operand, found);
  return found;
}

export function idsOf(columns: readonly Column[]): Set<number> {
  const ids = new Set<number>();
  for (const column of columns) ids.add(column.id);
  return ids;
}

export const usesOnly = (expr: Expr, ids: ReadonlySet<number>): boolean =>
  !findExpr(expr, (part) => part.kind === "Column" && !ids.has(part.id));

/** Puts expressions in place of the columns with those ids. */
export const substitute = (expr: Expr, definitions: ReadonlyMap<number, Expr>): Expr =>
  transformExpr(expr, (part) => (part.kind === "Column" && definitions.get(part.id)) || part);

/** The substitution that puts each of `to` in place of the column at its position in `from`. */
export const byPosition = (from: readonly Column[], to: readonly Expr[]): Map<number, Expr> =>
  new Map(from.map((column, i) => [column.id, to[i]]));

/** Identity, not SQL equality: NULL is NULL, NaN is NaN, and 0.0 is not -0.0. */
function sameValue(a: Value, b: Value): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!sameValue(a[i], b[i])) return false;
  return true;
}

function sameApartFromOperands(a: Expr, b: Expr): boolean {
  switch (a.kind) {
    case "Column":
      return b.kind === a.kind && a.id === b.id;
    case "Literal":
      return b.kind === a.kind && sameValue(a.value, b.value);
    case "Compare":
      return b.kind === a.kind && a.op === b.op;
    case "InList":
      return b.kind === a.kind && a.hasNull === b.hasNull && sameValue(a.values, b.values);
    case "InMask":
      return b.kind === a.kind && a.mask === b.mask;
    case "GetField":
      return b.kind === a.kind && a.index === b.index;
    case "Parameter":
      return b.kind === a.kind && a.name === b.name && a.isVariable === b.isVariable;
    case "InSubquery":
    case "Call":
    case "UserCall":
      return b.kind === a.kind && a.name === b.name;
    default:
      return b.kind === a.kind;
  }
}

export const sameExprs = (a: readonly Expr[], b: readonly Expr[]): boolean =>
  a.length === b.length && a.every((expr, i) => sameExpr(expr, b[i]));

/** Whether two expressions are written the same. Two calls of a user's function may still give different values. */
export function sameExpr(a: Expr, b: Expr): boolean {
  if (a === b) return true;
  if (!sameApartFromOperands(a, b) || !sameType(a.type, b.type)) return false;
  const ours = operandsOf(a);
  const theirs = operandsOf(b);
  return ours.length === theirs.length && ours.every((operand, i) => sameExpr(operand, theirs[i]));
}

/** The first call of a user's function, which ties an operator to rows and must never be copied. */
export const userCallIn = (expr: Expr): Expr | undefined => findExpr(expr, (part) => part.kind === "UserCall");

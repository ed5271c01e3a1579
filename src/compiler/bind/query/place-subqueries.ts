/** Turns the pending subqueries of each `Filter` and `Project` into `Apply` operators beneath it. */

import type { Case, Column, Expr } from "../../../expr/expr.ts";
import {
  and,
  compare,
  conjunctsOf,
  FALSE,
  isNull,
  newColumn,
  not,
  notDistinct,
  onlyIf,
  or,
  TRUE,
  UNKNOWN,
} from "../../../expr/expr.ts";
import { findExpr, mapOperands, operandsOf } from "../../../expr/tree.ts";
import { picksByRank } from "../../../plan/analysis/properties.ts";
import { subexpressionsIn } from "../../../plan/analysis/uses.ts";
import type { Apply, Binding, Filter, Plan } from "../../../plan/operators.ts";
import { filter, filterBy, project } from "../../../plan/operators.ts";
import { extend, selectColumns } from "../../../plan/select.ts";
import { mapInputs, operatorsOf, outputOf } from "../../../plan/tree.ts";
import type { QueryStatement } from "./context.ts";
import { aggregateForAny, extremeOf, extremesFor } from "./quantified.ts";
import type { PendingSubquery } from "./subqueries.ts";
import { bindOuterValue, definedOnce, existsQuery, hasSubquery, isPending, mayFail } from "./subqueries.ts";
import { callsUser } from "./user-calls.ts";

/** The tests that a row passes on its way to a part of an expression. None is ever NULL. */
type Guard = readonly Expr[];

const isTrue = (condition: Expr): Expr => notDistinct(condition, TRUE);

/** Whether a guard would spare a later part of an expression an error. */
const needsGuard = (expr: Expr): boolean => findExpr(expr, (part) => isPending(part) && mayFail(part)) !== undefined;

/** Whether two runs of a query are sure to give the same rows. */
const isRepeatable = (plan: Plan): boolean =>
  subexpressionsIn(plan, "UserCall").length === 0 &&
  !operatorsOf(plan).some((node) => picksByRank(node) || node.kind === "Window");

/** To a filter, `x OR (NULL AND y)` is `x`. `(a, b) IN (SELECT …)` is bound in this form. */
function withoutUnknownBranch(term: Expr): Expr {
  if (term.kind !== "Or" || term.terms.length !== 2) return term;
  const [first, second] = term.terms;
  return second.kind === "And" && second.terms[0] === UNKNOWN ? first : term;
}

class Placer {
  /** The operator's input, which grows by an `Apply` for each subquery. */
  input: Plan;
  readonly #statement: QueryStatement;

  constructor(input: Plan, statement: QueryStatement) {
    this.input = input;
    this.#statement = statement;
  }

  /** Adds one term of a filter. `EXISTS`, `NOT EXISTS` and `IN` are then semi and anti joins. */
  filterBy(written: Expr): void {
    const term = withoutUnknownBranch(written);
    const tested = term.kind === "Not" ? term.operand : term;
    if (isPending(tested) && tested.subquery.isCorrelated) {
      const { form, op, at } = tested.subquery;
      const isIn = form === "any" && op === "=" && tested === term;
      if (form === "exists" || isIn) {
        const plan = this.#statement.claim(tested.subquery.plan, at);
        const { bindings, operand } = this.#argumentsOf(tested, []);
        const query = operand ? filter(plan, this.#equals(plan, operand, bindings)) : plan;
        this.#apply(tested === term ? "semi" : "anti", query, bindings, []);
        return;
      }
    }
    const placed = this.place(term, []);
    this.input = filter(this.input, placed);
  }

  /** The expression over the new input. */
  place(expr: Expr, guard: Guard): Expr {
    if (!hasSubquery(expr)) return expr;
    if (isPending(expr)) return this.#value(expr, mayFail(expr) ? guard : []);
    switch (expr.kind) {
      case "And":
        return and(this.#inTurn(expr.terms, guard, (term) => not(notDistinct(term, FALSE))));
      case "Or":
        return or(this.#inTurn(expr.terms, guard, (term) => not(isTrue(term))));
      case "Coalesce":
        return { ...expr, args: this.#inTurn(expr.args, guard, isNull) };
      case "Case":
        return this.#case(expr, guard);
      default:
        return mapOperands(expr, (operand) => this.place(operand, guard));
    }
  }

  /** Each part is reached only by the rows for which `goesOn` holds of all the parts before it. */
  #inTurn(parts: readonly Expr[], outerGuard: Guard, goesOn: (part: Expr) => Expr): Expr[] {
    const lastGuarded = parts.findLastIndex(needsGuard);
    let guard = outerGuard;
    return parts.map((part, i) => {
      if (i >= lastGuarded) return this.place(part, guard);
      const placed = this.#repeatable(part, guard);
      guard = [...guard, goesOn(placed)];
      return placed;
    });
  }

  #case(expr: Case, outerGuard: Guard): Expr {
    const lastGuarded = needsGuard(expr.otherwise)
      ? expr.branches.length
      : expr.branches.findLastIndex(({ when, result }) => needsGuard(when) || needsGuard(result));
    let guard = outerGuard;
    const operand = expr.operand && this.#repeatable(expr.operand, guard);
    const branches = expr.branches.map((branch, i) => {
      if (i > lastGuarded) return { when: this.place(branch.when, guard), result: this.place(branch.result, guard) };
      const when = this.#repeatable(branch.when, guard);
      const isTaken = isTrue(operand ? compare("=", operand, when) : when);
      const result = this.place(branch.result, [...guard, isTaken]);
      guard = [...guard, not(isTaken)];
      return { when, result };
    });
    return { ...expr, operand, branches, otherwise: this.place(expr.otherwise, guard) };
  }

  /** As `place`, in a form that may be written twice. A call of a user's function may not, and gets a column. */
  #repeatable(expr: Expr, guard: Guard): Expr {
    const placed = this.place(expr, guard);
    return callsUser(placed) ? this.#columnFor(placed, guard) : placed;
  }

  #columnFor(expr: Expr, guard: Guard): Column {
    const column = newColumn("operand", expr.type);
    this.input = extend(this.input, [{ column, expr: onlyIf(and(guard), expr) }]);
    return column;
  }

  #argumentsOf({ args, subquery }: PendingSubquery, guard: Guard): { bindings: Binding[]; operand: Expr | undefined } {
    const values = args.map((arg) => {
      const placed = this.place(arg, guard);
      return placed.kind === "Column" || (operandsOf(placed).length === 0 && !callsUser(placed))
        ? placed
        : this.#columnFor(placed, guard);
    });
    return {
      bindings: subquery.names.map((name, i) => ({ name, expr: values[i] })),
      operand: values[subquery.names.length],
    };
  }

  #equals(query: Plan, operand: Expr, bindings: Binding[]): Expr {
    return compare("=", outputOf(query)[0], bindOuterValue(operand, bindings, this.#statement));
  }

  /** Gives the query's columns. */
  #apply(type: Apply["type"], query: Plan, bindings: readonly Binding[], guard: Guard): readonly Column[] {
    this.input = { kind: "Apply", type, input: this.input, query, bindings, guard: and(guard) };
    return outputOf(query);
  }

  #value(pending: PendingSubquery, guard: Guard): Expr {
    const { form, op, isCorrelated, at } = pending.subquery;
    const plan = this.#statement.claim(pending.subquery.plan, at);
    if (!isCorrelated && form !== "any" && guard.length === 0) return definedOnce(form, plan, this.#statement);
    const { bindings, operand } = this.#argumentsOf(pending, guard);
    const single = (query: Plan, given = bindings): Column => this.#apply("single", query, given, guard)[0];
    if (!operand) return single(form === "exists" ? existsQuery(plan) : plan);

    if (op !== "=") {
      const extremes = extremesFor(op, outputOf(plan)[0]);
      const summary = aggregateForAny(plan, extremes);
      single(summary.plan);
      return summary.result(operand, or(extremes.map(({ column }) => compare(op, operand, column))));
    }
    const withOperand = bindings.slice();
    if (!isRepeatable(plan)) {
      const hit = extremeOf("max", this.#equals(plan, operand, withOperand));
      const summary = aggregateForAny(plan, [hit]);
      single(summary.plan, withOperand);
      return summary.result(operand, hit.column);
    }
    // Separate subqueries each become an equi-join. A combined one would pair every row with its whole group.
    const copy = this.#statement.claim(plan, at);
    const isHit = single(existsQuery(filter(copy, this.#equals(copy, operand, withOperand))), withOperand);
    const summary = aggregateForAny(plan, []);
    single(summary.plan);
    return summary.result(operand, isHit);
  }
}

function placeInFilter({ input, predicate }: Filter, statement: QueryStatement): Plan {
  const placer = new Placer(input, statement);
  let plain: Expr[] = [];
  for (const term of conjunctsOf(predicate)) {
    if (hasSubquery(term)) {
      placer.input = filterBy(placer.input, plain);
      placer.filterBy(term);
      plain = [];
    } else plain.push(term);
  }
  return selectColumns(filterBy(placer.input, plain), outputOf(input));
}

export function placeSubqueries(plan: Plan, statement: QueryStatement): Plan {
  if (!statement.hasPendingSubqueries) return plan;
  const visit = (original: Plan): Plan => {
    if (statement.placed.has(original)) return original;
    const node = mapInputs(original, visit);
    if (node.kind === "Filter" && hasSubquery(node.predicate)) return placeInFilter(node, statement);
    if (node.kind !== "Project" || !node.items.some(({ expr }) => hasSubquery(expr))) return node;
    const placer = new Placer(node.input, statement);
    const items = node.items.map(({ column, expr }) => ({ column, expr: placer.place(expr, []) }));
    return project(placer.input, items);
  };
  const placed = visit(plan);
  statement.placed.add(placed);
  return placed;
}

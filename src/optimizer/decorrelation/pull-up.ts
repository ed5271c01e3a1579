/**
 * Decorrelation by lifting the correlated parts of a query out of it, and into a join's condition. What is left runs on
 * all its rows, and not only on those that some outer row asks for, so it must be unable to fail.
 */

import { partition } from "../../common/lists.ts";
import type { Column, Expr } from "../../expr/expr.ts";
import {
  and,
  coalesce,
  conjunctsOf,
  equalSidesOf,
  literal,
  newColumn,
  not,
  notDistinct,
  onlyIf,
  TRUE,
  twinOf,
} from "../../expr/expr.ts";
import { byPosition, columnsIn, idsOf, mapOperands, sameExpr, substitute, userCallIn } from "../../expr/tree.ts";
import { BOOLEAN } from "../../expr/types.ts";
import { aggregateOf } from "../../functions/aggregate.ts";
import { obstacleToInlining } from "../../plan/analysis/moving.ts";
import { canFail, planCanFail } from "../../plan/analysis/properties.ts";
import { substituteVariables } from "../../plan/analysis/variables.ts";
import { JOIN_TYPES } from "../../plan/join-types.ts";
import type { Assignment } from "../../plan/operators.ts";
import { type Aggregate, type Apply, aggregate, filter, filterBy, join, type Plan } from "../../plan/operators.ts";
import { assignColumns, extend } from "../../plan/select.ts";
import { exprsOf, mapExprs, outputOf } from "../../plan/tree.ts";
import { allTrue, type Correlation, withoutRefine } from "./correlation.ts";

/** A query in two parts. Its rows for an outer row are those of `plan` that pass `terms`. */
interface Lifted {
  /** The uncorrelated part of the query. */
  readonly plan: Plan;
  readonly terms: readonly Expr[];
  /** The query's columns that `plan` does not give, in terms of those that it does. */
  readonly definitions: ReadonlyMap<number, Expr>;
  /**
   * Set above an aggregate with no groups, which has a row even where no row of `plan` passes the terms. These are the
   * tests that were made of that row.
   */
  readonly having?: readonly Expr[];
}

const NO_DEFINITIONS: ReadonlyMap<number, Expr> = new Map();

class Lifter {
  readonly #correlation: Correlation;

  constructor(correlation: Correlation) {
    this.#correlation = correlation;
  }

  lift(node: Plan): Lifted | undefined {
    if (!this.#correlation.isIn(node) && !planCanFail(node))
      return { plan: node, terms: [], definitions: NO_DEFINITIONS };
    switch (node.kind) {
      case "Scan":
        return this.#filtered(
          { plan: withoutRefine(node), terms: [], definitions: NO_DEFINITIONS },
          node.refine ?? TRUE,
        );
      case "Filter": {
        const input = this.lift(node.input);
        return input && this.#filtered(input, node.predicate);
      }
      case "Project": {
        const input = this.lift(node.input);
        const exprs = input && inlined(exprsOf(node), input);
        return exprs && { ...input, definitions: byPosition(outputOf(node), exprs) };
      }
      case "Sort":
        return this.lift(node.input);
      case "Join": {
        const left = node.type === "inner" ? this.lift(node.left) : undefined;
        const right = left && this.lift(node.right);
        if (!left || !right || left.having || right.having) return undefined;
        const pairs = {
          plan: join("inner", left.plan, right.plan, TRUE),
          terms: left.terms.concat(right.terms),
          definitions: new Map([...left.definitions, ...right.definitions]),
        };
        return this.#filtered(pairs, node.condition);
      }
      case "Aggregate": {
        const input = this.lift(node.input);
        return input && !input.having ? this.#aggregated(input, node) : undefined;
      }
      default:
        // Any other operator is left to the domain join, which handles every kind.
        return undefined;
    }
  }

  #filtered(input: Lifted, predicate: Expr): Lifted | undefined {
    const terms = inlined(conjunctsOf(predicate), input);
    if (!terms) return undefined;
    if (input.having) return { ...input, having: input.having.concat(terms) };
    const [lifted, kept] = partition(terms, (term) => this.#correlation.isInExpr(term) || canFail(term));
    return { ...input, plan: filterBy(input.plan, kept), terms: input.terms.concat(lifted) };
  }

  /** A term can rise past an aggregate if it keeps or drops a group whole, as `k = $x` does once k is a key. */
  #aggregated(input: Lifted, node: Aggregate): Lifted | undefined {
    const exprs = inlined(exprsOf(node), input);
    if (!exprs || exprs.some((expr) => this.#correlation.isInExpr(expr))) return undefined;
    const { groups, aggregations } = mapExprs(node, (expr) => substitute(expr, input.definitions)) as Aggregate;
    const keys: Assignment[] = [];
    const keyFor = (side: Expr): Expr => {
      if (columnsIn(side).length === 0) return side;
      const known = groups.concat(keys).find(({ expr }) => sameExpr(expr, side));
      if (known) return known.column;
      const column = side.kind === "Column" ? side : newColumn("key", side.type);
      keys.push({ column, expr: side });
      return column;
    };
    const terms: Expr[] = [];
    for (const term of input.terms) {
      const sides = equalSidesOf(term);
      const isKeyed = sides?.some(
        (side, i) => !this.#correlation.isInExpr(side) && columnsIn(sides[1 - i]).length === 0,
      );
      if (!isKeyed && columnsIn(term).length > 0) return undefined;
      terms.push(isKeyed ? mapOperands(term, keyFor) : term);
    }
    if (groups.length > 0)
      return { plan: aggregate(input.plan, groups.concat(keys), aggregations), terms, definitions: NO_DEFINITIONS };
    const definitions = new Map<number, Expr>();
    const renamed = aggregations.map((item) => {
      const { ofNoRows } = aggregateOf(item.name);
      if (ofNoRows === null) return item;
      const column = twinOf(item.column);
      definitions.set(item.column.id, coalesce([column, literal(ofNoRows, column.type)]));
      return { ...item, column };
    });
    return { plan: aggregate(input.plan, keys, renamed), terms, definitions, having: [] };
  }
}

function inlined(exprs: readonly Expr[], { definitions }: Lifted): Expr[] | undefined {
  if (exprs.some(userCallIn) || obstacleToInlining(exprs, definitions, "replaced")) return undefined;
  return exprs.map((expr) => substitute(expr, definitions));
}

/** The part of a query that decides whether it has any row. */
function sourceOfRows(node: Plan): Plan {
  const keepsSome =
    node.kind === "Project" ||
    node.kind === "Sort" ||
    (node.kind === "Aggregate" && node.groups.length > 0) ||
    (node.kind === "Limit" && node.count !== 0 && node.offset === 0 && !planCanFail(node.input));
  return keepsSome ? sourceOfRows(node.input) : node;
}

/** Decorrelates by pulling correlated terms up into a join. Undefined if the query's shape does not allow it. */
export function pullUp(apply: Apply, correlation: Correlation): Plan | undefined {
  const { type, input, query } = apply;
  const traits = JOIN_TYPES[type];
  const lifted = new Lifter(correlation).lift(traits.right.isGiven ? query : sourceOfRows(query));
  if (!lifted || planCanFail(lifted.plan)) return undefined;
  const overInput = (expr: Expr): Expr => substituteVariables(expr, correlation.values);
  const guard = conjunctsOf(apply.guard);
  const condition = and(guard.concat(lifted.terms.map(overInput)));
  const giving = (plan: Plan, result: (expr: Expr) => Expr): Plan => {
    const given = traits.right.isGiven ? outputOf(query) : [];
    const results = given.map((column) => result(overInput(substitute(column, lifted.definitions))));
    return assignColumns(plan, outputOf(apply), [...outputOf(input), ...results]);
  };

  if (lifted.having) {
    const padded = join("left", input, lifted.plan, condition);
    const tests = guard.concat(lifted.having.map(overInput));
    if (!traits.left.keepsUnmatched) return giving(filterBy(padded, tests), (expr) => expr);
    if (!traits.right.isGiven) return giving(filter(padded, not(notDistinct(allTrue(tests), TRUE))), (expr) => expr);
    return giving(padded, (expr) => onlyIf(allTrue(tests), expr));
  }
  // A computed column must be NULL in a padded row, whatever its definition would give there.
  const own = idsOf(outputOf(lifted.plan));
  const isPadded = (expr: Expr): boolean => !traits.right.isPadded || (expr.kind === "Column" && own.has(expr.id));
  const matched: Column = newColumn("matched", BOOLEAN);
  const needsMark =
    traits.right.isGiven && !outputOf(query).every((column) => isPadded(substitute(column, lifted.definitions)));
  const right = extend(lifted.plan, needsMark ? [{ column: matched, expr: TRUE }] : []);
  return giving(join(type, input, right, condition), (expr) => (isPadded(expr) ? expr : onlyIf(matched, expr)));
}

import { and, type Expr, FALSE, type Junction } from "../../src/expr/expr.ts";
import { columnsIn, mapOperands } from "../../src/expr/tree.ts";
import { comparesColumns } from "../../src/optimizer/links.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import {
  allowedByAll,
  followsFromRanges,
  predicateFor,
  type RangeTest,
  rangeTestOf,
} from "../../src/plan/analysis/ranges.ts";
import { listOf } from "../../src/plan/analysis/value-sets.ts";
import { mapExprs } from "../../src/plan/tree.ts";

/** Each term is compared with all the others on its column, so more than this are left as they are. */
const MAX_TERMS = 32;

/**
 * x > 5 AND x > 10  →  x > 10;   x IN (1, 2) AND x IN (2, 3)  →  x = 2;   x > 100 AND x < 50  →  FALSE
 *
 * A contradiction is NULL when x is, so nothing is merged under a NOT. What is left stands where the first term stood,
 * or the division in `x > 0 AND 10 / x > y AND x > 5` would lose its guard.
 */
export const mergeRanges = defineRule({
  name: "merge-ranges",
  summary: "Keep only the tightest bounds on a column, and find those that no value meets.",
  phase: "simplify",
  on: ["Filter", "Scan", "Join"],
  onExprs: ["And", "Or"],
  ignoresInputs: true,
  apply: (node) => mapExprs(node, merge),
});

/** The terms whose column another tests too. Finding the range of any other would be wasted. */
function sharingColumn(terms: readonly Expr[]): Expr[] {
  const ids = terms.map((term) => (comparesColumns(term) ? undefined : columnsIn(term).at(0)?.id));
  const counts = new Map<number | undefined, number>();
  for (let i = 0; i < ids.length; i++) counts.set(ids[i], (counts.get(ids[i]) ?? 0) + 1);
  return terms.filter((_, i) => ids[i] !== undefined && counts.get(ids[i]) !== 1);
}

function merge(given: Expr): Expr {
  if (given.kind !== "And" && given.kind !== "Or") return given;
  const expr = mapOperands(given, merge);
  if (expr.kind !== "And") return expr.kind === "Or" ? joinOverlaps(expr) : expr;
  const byColumn = new Map<number, Map<Expr, RangeTest>>();
  for (const term of sharingColumn(expr.terms)) {
    const test = rangeTestOf(term);
    if (!test || test.fallible.length > 0) continue;
    byColumn.set(test.column.id, (byColumn.get(test.column.id) ?? new Map()).set(term, test));
  }
  if (
    expr.terms.some((term) => term.kind === "IsNull" && term.operand.kind === "Column" && byColumn.has(term.operand.id))
  )
    return FALSE;
  for (const tests of byColumn.values()) {
    const fewer = tests.size > 1 && tests.size <= MAX_TERMS ? fewestTerms(tests) : undefined;
    if (!fewer || fewer.length === tests.size) continue;
    const first = expr.terms.findIndex((term) => tests.has(term));
    return merge(and(expr.terms.flatMap((term, i) => (i === first ? fewer : tests.has(term) ? [] : term))));
  }
  return expr;
}

/** x BETWEEN 1 AND 11 OR x BETWEEN 10 AND 20  →  x >= 1 AND x <= 20 */
function joinOverlaps(expr: Junction): Expr {
  const test = expr.terms.length <= MAX_TERMS ? rangeTestOf(expr) : null;
  if (!test || test.fallible.length > 0 || test.set.length >= expr.terms.length) return expr;
  return predicateFor(test.column, test.set) ?? expr;
}

/** Whether the tests are a lower bound and an upper one, neither of which can follow from the other. */
function isBand(tests: readonly RangeTest[]): boolean {
  if (tests.length !== 2 || tests.some(({ set }) => set.length !== 1)) return false;
  const [a, b] = tests.map(({ set }) => set[0]);
  return Boolean(a.from ? !a.to && !b.from && b.to : a.to && b.from && !b.to);
}

function fewestTerms(tests: ReadonlyMap<Expr, RangeTest>): readonly Expr[] {
  const [{ column }] = tests.values();
  const allowed = allowedByAll([...tests.values()]);
  const list = listOf(allowed, column.type) && predicateFor(column, allowed);
  if (list) return [list];
  let kept = [...tests.keys()];
  if (isBand([...tests.values()])) return kept;
  for (const term of kept.toReversed()) {
    const others = kept.filter((other) => other !== term);
    if (followsFromRanges(term, others)) kept = others;
  }
  return kept;
}

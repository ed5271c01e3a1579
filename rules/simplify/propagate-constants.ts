import { mapSame } from "../../src/common/lists.ts";
import { and, type Column, type Expr } from "../../src/expr/expr.ts";
import { columnsIn, idsOf, substitute } from "../../src/expr/tree.ts";
import { factsStatedBy, restrictScans } from "../../src/optimizer/implied-filters.ts";
import { carried, comparesColumns, linksIn } from "../../src/optimizer/links.ts";
import { defineRule, type RuleContext } from "../../src/optimizer/rule.ts";
import { canFail } from "../../src/plan/analysis/properties.ts";
import { rangeTestOf } from "../../src/plan/analysis/ranges.ts";
import { hasUnlikeEquals } from "../../src/plan/analysis/variables.ts";
import type { Plan } from "../../src/plan/operators.ts";

/**
 * Scan refine=(a = 5 AND b < a + 10)  →  Scan refine=(a = 5 AND b < 5 + 10)
 * Scan refine=(a < b AND b < 10)  →  Scan refine=(a < b AND b < 10 AND a < 10)
 *
 * The comparison becomes a range, which statistics can rule out. A term ahead of the equality may be a guard, and so
 * changes only if nothing between them can fail: in `a > b AND 1 / (a - b) > c AND a = 5`, `5 > b` would guard nothing.
 */
export const propagateConstants = defineRule({
  name: "propagate-constants",
  summary: "Carry the constant that a column equals, or its bounds, through its comparisons with other columns.",
  phase: "simplify",
  ignoresInputs: true,
  on: ["Scan"],
  apply(scan, context) {
    if (scan.refine?.kind !== "And") return undefined;
    const { terms } = scan.refine;
    for (const [position, equality] of terms.entries()) {
      const constant = constantSetBy(equality);
      if (!constant) continue;
      const lastFallible = terms.slice(0, position).findLastIndex(canFail);
      const open = new Set(terms.slice(lastFallible + 1));
      const changed = mapSame(terms, (term) => (open.has(term) ? withConstant(term, constant) : term));
      if (changed !== terms) return { ...scan, refine: and(changed) };
    }
    return terms.some(comparesColumns) ? withBounds(scan, scan.refine, context) : undefined;
  },
});

function withBounds(scan: Plan, refine: Expr, context: RuleContext): Plan {
  const facts = factsStatedBy(refine);
  const boundsOf = ({ id }: Column): Expr[] => facts.get(id)?.filter((fact) => rangeTestOf(fact)) ?? [];
  return linksIn(refine)
    .flatMap((link) => carried(boundsOf(link.source), link))
    .reduce((each, bound) => restrictScans(each, bound, context), scan);
}

/** No float is fixed by an equality, since 0.0 equals -0.0. */
function constantSetBy(term: Expr): ReadonlyMap<number, Expr> | undefined {
  if (term.kind !== "Compare" || term.op !== "=" || hasUnlikeEquals(term.left.type)) return undefined;
  const [column, value] = term.left.kind === "Column" ? [term.left, term.right] : [term.right, term.left];
  return column.kind === "Column" && value.kind === "Literal" ? new Map([[column.id, value]]) : undefined;
}

function withConstant(term: Expr, constant: ReadonlyMap<number, Expr>): Expr {
  if (term.kind !== "Compare" || idsOf(columnsIn(term)).size < 2) return term;
  const changed = substitute(term, constant);
  return canFail(changed) ? term : changed;
}

/** What a comparison of two columns lets be said of one, from what is known of the other. */

import { type Column, type Comparison, conjunctsOf, type Expr, equalSidesOf, MIRRORED } from "../expr/expr.ts";
import { byPosition, operandsOf, substitute } from "../expr/tree.ts";
import { allowedByAll, predicateFor, rangeTestOf } from "../plan/analysis/ranges.ts";
import { hasUnlikeEquals } from "../plan/analysis/variables.ts";

export const comparesColumns = (term: Expr): boolean =>
  term.kind === "Compare" && term.left.kind === "Column" && term.right.kind === "Column";

/** `target op source` holds of each row, or pair of rows, that passes a condition. */
interface Link {
  readonly target: Column;
  readonly op: Comparison;
  readonly source: Column;
}

/** The comparisons of two columns in a condition, each listed in both orders. */
export function linksIn(condition: Expr): Link[] {
  const links: Link[] = [];
  for (const term of conjunctsOf(condition)) {
    const equal = equalSidesOf(term);
    const [a, b] = equal ?? operandsOf(term);
    const op = equal ? "=" : term.kind === "Compare" ? term.op : "<>";
    if (op !== "<>" && a.kind === "Column" && b.kind === "Column" && !(equal && hasUnlikeEquals(a.type)))
      links.push({ target: b, op: MIRRORED[op], source: a }, { target: a, op, source: b });
  }
  return links;
}

/** What facts about a link's source say of its target. An inequality carries one bound. */
export function carried(facts: readonly Expr[], { target, op, source }: Link): Expr[] {
  if (op === "=") return facts.map((fact) => substitute(fact, byPosition([source], [target])));
  const allowed = allowedByAll(facts.flatMap((fact) => rangeTestOf(fact) ?? []));
  const [from, to] = op.startsWith("<") ? [null, allowed.at(-1)?.to ?? null] : [allowed.at(0)?.from ?? null, null];
  const bound = (from || to) && predicateFor(target, [{ from, to }]);
  return bound ? [bound] : [];
}

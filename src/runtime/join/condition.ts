/** Finds the terms of a join's condition that a hash table can answer. */

import { conjunctsOf, type Expr, equalSidesOf } from "../../expr/expr.ts";
import { columnsIn, idsOf, usesOnly } from "../../expr/tree.ts";
import { canFail } from "../../plan/analysis/properties.ts";
import type { Plan } from "../../plan/operators.ts";
import { outputOf } from "../../plan/tree.ts";

export interface JoinKey {
  readonly probe: Expr;
  readonly build: Expr;
  /** True for `<=>`. */
  readonly matchesNull: boolean;
}

export interface Split {
  readonly keys: readonly JoinKey[];
  /** To be tested, in order, on the pairs whose keys match. */
  readonly rest: readonly Expr[];
}

/**
 * An equality that cannot fail is always a key. With `withFallibleKeys`, so is one that can, such as `l.day + 1 = r.day`, unless
 * an earlier term that can fail would then see fewer pairs. On rows where no key fails, the two splits then give the
 * same pairs and the same errors.
 */
export function splitCondition(probe: Plan, build: Plan, condition: Expr, withFallibleKeys: boolean): Split {
  const probeIds = idsOf(outputOf(probe));
  const buildIds = idsOf(outputOf(build));
  const isOver = (expr: Expr, ids: ReadonlySet<number>): boolean => usesOnly(expr, ids) && columnsIn(expr).length > 0;
  const keyOf = (term: Expr): JoinKey | undefined => {
    const sides = equalSidesOf(term);
    const probed = sides?.find((side) => isOver(side, probeIds));
    const built = sides?.find((side) => isOver(side, buildIds));
    return probed && built && { probe: probed, build: built, matchesNull: term.kind === "Call" };
  };

  const keys: JoinKey[] = [];
  const rest: Expr[] = [];
  let mayUseFallibleKey = withFallibleKeys;
  for (const term of conjunctsOf(condition)) {
    const key = keyOf(term);
    const fails = canFail(term);
    if (key && (mayUseFallibleKey || !fails)) keys.push(key);
    else {
      rest.push(term);
      mayUseFallibleKey &&= !fails;
    }
  }
  return { keys, rest };
}

/** The parameters and tables that restrictions and policies depend on, by `nameKey`. */

import type * as syntax from "../../grammar/syntax.ts";
import { nameKey } from "../expr/types.ts";
import { subexpressionsIn } from "../plan/analysis/uses.ts";
import { inputsOfPredicates, type PredicateInputs, parsePredicate } from "./bind/predicates.ts";
import type { Compilation } from "./compilation.ts";
import type { Settings } from "./settings.ts";

/** A predicate that does not parse has no inputs. The binder reports it if its table is read. */
function parsed(predicate: string): syntax.Expr | undefined {
  try {
    return parsePredicate(predicate);
  } catch {
    return undefined;
  }
}

export const inputsOfRestrictions = (restrictions: NonNullable<Settings["restrictions"]>): PredicateInputs =>
  inputsOfPredicates(restrictions.map(([, predicate]) => parsed(predicate)));

/** A use of a parameter is a policy's if it was not in the plan before the policies ran. */
export const parametersOfPolicies = ({ plans }: Compilation): Set<string> =>
  new Set(
    plans.flatMap(({ trace: { before, baseline } }) => {
      const written = new Set(subexpressionsIn(before, "Parameter"));
      return subexpressionsIn(baseline, "Parameter").flatMap((use) => (written.has(use) ? [] : nameKey(use.name)));
    }),
  );

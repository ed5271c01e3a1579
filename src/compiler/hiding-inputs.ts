/** The parameters and tables on which it depends what restrictions and policies hide. Names are given by `nameKey`. */

import { parseExpression } from "../../grammar/index.ts";
import type * as syntax from "../../grammar/syntax.ts";
import { subexpressionsIn } from "../plan/analysis/uses.ts";
import { nameKey } from "../plan/types.ts";
import type { Compilation } from "./compilation.ts";
import type { Settings } from "./settings.ts";

/** A predicate that does not parse has no inputs. The binder reports it if its table is read. */
function parsed(predicate: string): syntax.Expr | undefined {
  try {
    return parseExpression(predicate);
  } catch {
    return undefined;
  }
}

export function inputsOfRestrictions(restrictions: NonNullable<Settings["restrictions"]>): {
  readonly parameters: ReadonlySet<string>;
  readonly tables: ReadonlySet<string>;
} {
  const [parameters, tables] = [new Set<string>(), new Set<string>()];
  const pending: unknown[] = restrictions.map(([, predicate]) => parsed(predicate));
  for (const part of pending) {
    if (typeof part !== "object" || part === null) continue;
    const node = part as syntax.Parameter | syntax.Table;
    if (node.kind === "Parameter") parameters.add(nameKey(node.name));
    if (node.kind === "Table") tables.add(nameKey(node.name.text));
    for (const inner of Object.values(part)) pending.push(inner);
  }
  return { parameters, tables };
}

/** A use of a parameter is a policy's if it was not in the plan before the policies ran. */
export const parametersOfPolicies = ({ plans }: Compilation): Set<string> =>
  new Set(
    plans.flatMap(({ trace: { before, baseline } }) => {
      const written = new Set(subexpressionsIn(before, "Parameter"));
      return subexpressionsIn(baseline, "Parameter").flatMap((use) => (written.has(use) ? [] : nameKey(use.name)));
    }),
  );

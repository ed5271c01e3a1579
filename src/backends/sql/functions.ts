/** The parts that each dialect's table of functions is made from. */

import type { Call } from "../../expr/expr.ts";
import { dimensionOf } from "../../functions/families/collections.ts";
import type { FunctionName } from "../../functions/names.ts";
import type { Raise } from "./errors.ts";

/** Table entries that give several functions one spelling. */
export const each = <Name extends FunctionName, Entry>(names: readonly Name[], entry: Entry): Record<Name, Entry> =>
  Object.fromEntries(names.map((name) => [name, entry])) as Record<Name, Entry>;

export const sameName = (args: readonly string[], { name }: Call): string => `${name}(${args.join(", ")})`;

export const between = ([value, low, high]: readonly string[]): string => `(${value} BETWEEN ${low} AND ${high})`;

export const inItems = ([value, ...items]: readonly string[]): string => `(${value} IN (${items.join(", ")}))`;

/** The error of a distance between lists whose lengths, given as SQL, differ. */
export function dimensionMismatch({ args }: Call, raise: Raise, left: string, right: string): string {
  // A stored list may be declared a vector, and no engine checks its length as it reads.
  const isStored = args.some((arg) => arg.kind === "Column" && dimensionOf(arg) !== undefined);
  return raise(
    isStored ? "bad-table" : "bad-argument",
    "a distance is between vectors of dimensions ",
    left,
    "' and '",
    right,
  );
}

/** Unique names for the variables of one query's lambdas. */
export class LambdaNames {
  #count = 0;

  fresh(): string {
    return `_${++this.#count}`;
  }
}

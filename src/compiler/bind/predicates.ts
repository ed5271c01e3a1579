/** The syntax of restrictions. Every call of a service gives the same few, so each is parsed once. */

import { parseExpression } from "../../../grammar/index.ts";
import type * as syntax from "../../../grammar/syntax.ts";
import { nameKey } from "../../expr/types.ts";

const MAX_KEPT = 64;
const MAX_KEPT_LENGTH = 4096;

const kept = new Map<string, syntax.Expr>();

export function parsePredicate(text: string): syntax.Expr {
  const known = kept.get(text);
  if (known) return known;
  const predicate = parseExpression(text);
  if (kept.size === MAX_KEPT) kept.clear();
  if (text.length <= MAX_KEPT_LENGTH) kept.set(text, predicate);
  return predicate;
}

/** By `nameKey`. The tables include the queries of any `WITH`. */
export interface PredicateInputs {
  readonly parameters: ReadonlySet<string>;
  readonly tables: ReadonlySet<string>;
}

export function inputsOfPredicates(predicates: readonly (syntax.Expr | undefined)[]): PredicateInputs {
  const [parameters, tables] = [new Set<string>(), new Set<string>()];
  const pending: unknown[] = [...predicates];
  for (const part of pending) {
    if (typeof part !== "object" || part === null) continue;
    const node = part as syntax.Parameter | syntax.Table;
    if (node.kind === "Parameter") parameters.add(nameKey(node.name));
    if (node.kind === "Table") tables.add(nameKey(node.name.text));
    for (const inner of Object.values(part)) pending.push(inner);
  }
  return { parameters, tables };
}

/** Holds a plan to the limits on operators and depth while it grows. */
import { checkLimit } from "../limits.ts";
import type { Plan } from "../plan/operators.ts";
import { inputsOf } from "../plan/tree.ts";

export interface Size {
  readonly operators: number;
  readonly depth: number;
}

/** `known` has the sizes of subtrees that were measured before. */
export function checkSize(plan: Plan, at: number, known?: ReadonlyMap<Plan, Size>): Size {
  let operators = 0;
  let depth = 0;
  const visit = (node: Plan, above: number): void => {
    const size = known?.get(node);
    operators += size?.operators ?? 1;
    depth = Math.max(depth, above + (size?.depth ?? 1));
    checkLimit("depth", depth, at);
    if (!size) for (const input of inputsOf(node)) visit(input, above + 1);
  };
  visit(plan, 0);
  checkLimit("operators", operators, at);
  return { operators, depth };
}

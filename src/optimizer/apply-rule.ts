import { messageOf, RowlessError } from "../common/errors.ts";
import { deepFreeze } from "../plan/freeze.ts";
import type { Plan } from "../plan/operators.ts";
import type { Outcome, Rule, RuleContext } from "./rule.ts";

/** How V8 words a write to a frozen object. */
const FROZEN = /read.only|not extensible|Cannot delete|Cannot redefine/;

export const brokenBy = (rule: string, fault: string): RowlessError =>
  new RowlessError("bad-rule", `rule ${rule} broke the plan: ${fault}`);

/** Offers an operator to a rule. Whatever the rule throws becomes an error that names it. */
export function applyRule(rule: Rule, node: Plan, context: RuleContext): Outcome {
  try {
    return rule.apply(context.freezes ? deepFreeze(node) : node, context);
  } catch (cause) {
    if (cause instanceof RowlessError && cause.code === "limit") throw cause;
    if (cause instanceof TypeError && FROZEN.test(cause.message)) {
      const hint = "plans are readonly; return a copy, such as { ...node, input }";
      throw new RowlessError("bad-rule", `rule ${rule.name} tried to change a plan in place`, { cause, hint });
    }
    const hint = cause instanceof RowlessError ? cause.hint : undefined;
    throw new RowlessError("bad-rule", `rule ${rule.name} threw on ${node.kind}: ${messageOf(cause)}`, { cause, hint });
  }
}

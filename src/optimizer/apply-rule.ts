import { messageOf, RowlessError } from "../common/errors.ts";
import type { Location } from "../common/source.ts";
import { deepFreeze } from "../plan/freeze.ts";
import type { Plan } from "../plan/operators.ts";
import type { Outcome, Rule, RuleContext } from "./rule.ts";

/** How V8 words a write to a frozen object. */
const FROZEN = /read.only|not extensible|Cannot delete|Cannot redefine/;

export const brokenBy = (rule: string, fault: string): RowlessError =>
  new RowlessError("bad-rule", `rule ${rule} broke the plan: ${fault}`);

const STACK_FRAME = /^ +at (?:[^(\n]* \()?(file:\/\/)?((?:\/|[A-Z]:).*?)(?:\?[^:\n]*)?:(\d+):(\d+)\)?$/gm;

const framesOf = ({ stack = "" }: Error): Required<Location>[] =>
  Array.from(stack.matchAll(STACK_FRAME), ([, isUrl, path, line, column]) => ({
    file: isUrl ? decodeURIComponent(path) : path,
    line: Number(line),
    column: Number(column),
  }));

/** An error placed at the innermost line of the rule's own code: one that is neither rowless's nor its caller's. */
function thrownBy(message: string, cause: unknown, hint: string | undefined): RowlessError {
  const error = new RowlessError("bad-rule", message, { cause, hint });
  const own = framesOf(error);
  if (!(cause instanceof Error) || own.length === 0) return error;
  const folder = own[0].file.replace(/[^/\\]*$/, "");
  error.location = framesOf(cause).find(
    ({ file, line }) => !file.startsWith(folder) && !own.some((frame) => frame.file === file && frame.line === line),
  );
  return error;
}

/** Offers an operator to a rule. Whatever the rule throws becomes an error that names it. */
export function applyRule(rule: Rule, node: Plan, context: RuleContext): Outcome {
  context.unoffered?.delete(rule);
  try {
    return rule.apply(context.freezes ? deepFreeze(node) : node, context);
  } catch (cause) {
    if (cause instanceof RowlessError && cause.code === "limit") throw cause;
    if (cause instanceof TypeError && FROZEN.test(cause.message)) {
      const hint = "plans are readonly; return a copy, such as { ...node, input }";
      throw thrownBy(`rule ${rule.name} tried to change a plan in place`, cause, hint);
    }
    const hint = cause instanceof RowlessError ? cause.hint : undefined;
    throw thrownBy(`rule ${rule.name} threw on ${node.kind}: ${messageOf(cause)}`, cause, hint);
  }
}

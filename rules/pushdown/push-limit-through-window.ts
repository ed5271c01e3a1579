import { isAggregateName } from "../../src/functions/aggregate.ts";
import { literalValue } from "../../src/functions/function.ts";
import { isRankingName, WINDOW_FUNCTIONS } from "../../src/functions/window.ts";
import { rowsNeededBy } from "../../src/plan/analysis/properties.ts";
import { sameKeys, type WindowCall } from "../../src/plan/windows.ts";
import { defineRule, limit, maxCardinality } from "../../src/rules.ts";

/** Whether a call's result depends on no row after its own. A `RANGE` frame takes in the later rows that tie. */
function looksOnlyBack({ name, args, frame }: WindowCall): boolean {
  if (name === "lag") return args.length < 2 || (literalValue(args[1]) as number) >= 0;
  const hasFrame = isAggregateName(name) || WINDOW_FUNCTIONS[name].usesFrame;
  return hasFrame ? frame.mode === "rows" && ["current", "preceding"].includes(frame.end.kind) : isRankingName(name);
}

/**
 * TopK k=10 x over Window rank() OVER (ORDER BY x)  →  the same over Window over TopK k=10 x
 * Limit 10 over Window row_number() OVER ()         →  the same over Window over Limit 10
 *
 * A rank, a `lag` and a running total depend only on the rows before their own, which `count(*) OVER ()` and `lead` do not.
 * The operator above stays, for its order and its offset.
 */
export const pushLimitThroughWindow = defineRule({
  name: "push-limit-through-window",
  summary: "Give a window only the first rows, where a limit takes them in its own order.",
  phase: "pushdown",
  on: ["Limit", "TopK"],
  apply(node) {
    const window = node.input;
    if (window.kind !== "Window" || window.partitionBy.length > 0) return undefined;
    if (!window.calls.every(looksOnlyBack)) return undefined;
    const needed = rowsNeededBy(node);
    if (needed === undefined || maxCardinality(window.input) <= needed) return undefined;
    if (!sameKeys(window.orderBy, node.kind === "TopK" ? node.keys : [])) return undefined;
    const input = node.kind === "TopK" ? { ...node, input: window.input } : limit(window.input, needed);
    return { ...node, input: { ...window, input } };
  },
});

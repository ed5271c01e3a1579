// Try it:  rowless explain examples/rule/int.sql --rules examples/rule/flip-negated-sort.ts
// Test it: rowless test examples/rule
import { decline, defineRule } from "rowless/rules";

/**
 * Sort -x  →  Sort x DESC
 *
 * Not for floats: NaN comes last in the first order, and first in the second.
 */
const flipNegatedSort = defineRule({
  name: "flip-negated-sort",
  summary: "Sort the other way, and do not negate each value.",
  phase: "pushdown",
  on: ["Sort"],
  declines: { "may-be-nan": "NaN is the greatest float whatever its sign." },
  apply(node) {
    const [key, ...rest] = node.keys;
    if (key.expr.kind !== "Call" || key.expr.name !== "negative") return undefined;
    if (["float", "double"].includes(key.expr.type.kind)) return decline("may-be-nan", "a NaN would change ends");
    return { ...node, keys: [{ ...key, expr: key.expr.args[0], descending: !key.descending }, ...rest] };
  },
});

export default [flipNegatedSort];

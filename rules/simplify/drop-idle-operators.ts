import { isLiteral } from "../../src/expr/expr.ts";
import { idsOf } from "../../src/expr/tree.ts";
import { isPassedOn } from "../../src/plan/operators.ts";
import { sameColumns } from "../../src/plan/select.ts";
import { assignColumns, defineRule, maxCardinality, outputOf, selectColumns } from "../../src/rules.ts";

/**
 * Filter TRUE over x  →  x
 *
 * Likewise a projection of just its input's columns, a limit that its input cannot reach, a union of one branch, and a
 * take that has nothing to fetch.
 */
export const dropIdleOperators = defineRule({
  name: "drop-idle-operators",
  summary: "Remove operators that pass their input on as it is.",
  phase: "simplify",
  on: ["Scan", "Filter", "Project", "Limit", "Union", "Take"],
  apply(node) {
    switch (node.kind) {
      case "Scan":
        return node.refine && isLiteral(node.refine, true) ? { ...node, refine: null } : node;
      case "Filter":
        return isLiteral(node.predicate, true) ? node.input : node;
      case "Project":
        return node.items.every(isPassedOn) && sameColumns(outputOf(node), outputOf(node.input)) ? node.input : node;
      case "Limit":
        return node.offset === 0 && (node.count === null || maxCardinality(node.input) <= node.count)
          ? node.input
          : node;
      case "Union":
        return node.inputs.length === 1 ? assignColumns(node.inputs[0], node.columns, outputOf(node.inputs[0])) : node;
      case "Take": {
        const given = idsOf(outputOf(node.input));
        return node.columns.every(({ id }) => given.has(id)) ? selectColumns(node.input, node.columns) : node;
      }
    }
  },
});

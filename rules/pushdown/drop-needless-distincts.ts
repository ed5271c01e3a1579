import { mapSame, withSame } from "../../src/common/lists.ts";
import { changeBeneathRowSteps, changeSetInputs, isExtreme } from "../../src/plan/analysis/demand.ts";
import { isUniqueOn } from "../../src/plan/analysis/keys.ts";
import { type Aggregate, defineRule, hasUnlikeEquals, holdsCheck, type Plan, project } from "../../src/rules.ts";

const isDistinct = (node: Plan): node is Aggregate =>
  node.kind === "Aggregate" && node.groups.length > 0 && node.aggregations.length === 0;

/** Without the DISTINCT, an expression above it would see both 0.0 and -0.0. */
const withoutDistinct = (node: Plan): Plan =>
  isDistinct(node) && !node.groups.some(({ expr }) => hasUnlikeEquals(expr.type))
    ? project(node.input, node.groups)
    : node;

/**
 * Aggregate [k, n] over Aggregate [k] count(*) AS n  →  Aggregate [k] count(*) AS n
 *
 * Likewise the DISTINCT of `max(DISTINCT x)`, and one whose rows are only tested for a match or of which a limit takes
 * just the first. `DISTINCT n` alone must stay, since two groups may have one count.
 */
export const dropNeedlessDistincts = defineRule({
  name: "drop-needless-distincts",
  summary: "Remove a DISTINCT whose rows are unique already, or whose repeats would not show.",
  phase: "pushdown",
  on: ["Aggregate", "Join", "Subquery", "Limit"],
  waitsForInputs: true,
  apply(node) {
    if (node.kind === "Limit") {
      const takesOne = node.count === 1 && node.offset === 0 && isDistinct(node.input) && !holdsCheck(node.input);
      return takesOne ? withSame(node, "input", withoutDistinct(node.input)) : node;
    }
    if (node.kind !== "Aggregate") return changeSetInputs(node, (set) => changeBeneathRowSteps(set, withoutDistinct));
    const groups = node.groups.map(({ expr }) => expr);
    if (isDistinct(node) && isUniqueOn(node.input, groups)) return project(node.input, node.groups);
    const aggregations = mapSame(node.aggregations, (item) =>
      item.distinct && item.argument && (isExtreme(item) || isUniqueOn(node.input, [...groups, item.argument]))
        ? { ...item, distinct: false }
        : item,
    );
    return withSame(node, "aggregations", aggregations);
  },
});

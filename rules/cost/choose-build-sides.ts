import { defineRule, mapInputs, type Plan } from "../../src/rules.ts";

/**
 * Join over (small, large)  →  Join build=left over (small, large)
 *
 * A hash join holds one side and streams the other. Where either has no estimate, the join stays as it was written.
 */
export const chooseBuildSides = defineRule({
  name: "choose-build-sides",
  summary: "Hold the smaller side of each join in its hash table.",
  phase: "cost",
  on: "root",
  apply(root, { estimator }) {
    if (!estimator.hasStatistics) return undefined;
    estimator.rowsOf(root);
    const visit = (original: Plan): Plan => {
      const node = mapInputs(original, visit);
      if (node.kind !== "Join") return node;
      const { build, ...plain } = node;
      const left = estimator.rowsOf(node.left);
      const right = estimator.rowsOf(node.right);
      if (build === "left") return right < left ? plain : node;
      return left < right ? { ...node, build: "left" } : node;
    };
    return visit(root);
  },
});

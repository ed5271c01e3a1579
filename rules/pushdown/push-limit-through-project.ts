import { definitionsOf, INLINING_DECLINES } from "../../src/plan/analysis/moving.ts";
import { decline, defineRule, exprsOf, mapExprs, obstacleToInlining, substitute } from "../../src/rules.ts";

/**
 * Limit over Project              →  Project over Limit
 * TopK d over Project f(x) AS d   →  Project f(x) AS d over TopK f(x)
 *
 * Columns are then computed for the chosen rows alone. A key that a user's function gives stays above it, or the rows
 * would be ranked by one call and show another.
 */
export const pushLimitThroughProject = defineRule({
  name: "push-limit-through-project",
  summary: "Pick rows before computing their columns.",
  phase: "pushdown",
  on: ["Limit", "TopK"],
  declines: INLINING_DECLINES,
  apply(limit) {
    const project = limit.input;
    if (project.kind !== "Project") return undefined;
    const definitions = definitionsOf(project.items);
    const obstacle = obstacleToInlining(exprsOf(limit), definitions, "kept");
    if (obstacle) return decline(obstacle.code, obstacle.reason);
    return { ...project, input: mapExprs({ ...limit, input: project.input }, (key) => substitute(key, definitions)) };
  },
});

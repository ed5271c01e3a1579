/** Builds the plan that follows from the decisions: native operators, their layouts, and no transitions yet. */
import { type Layout, ROWS } from "../../../optimizer/layout/profile.ts";
import type { Foreign } from "../../../plan/foreign.ts";
import { EITHER, findOperatorEntry } from "../../engine-profile.ts";
import { COLUMNAR, SPARK } from "../operators.ts";
import { childrenOf, type Decision, holdsLogicalPlans, innerOf } from "./decide.ts";
import type { Target } from "./target.ts";

/** The marks of Spark's generated code, which the engine's plan would have in other places. */
const CODEGEN = new Set(["WholeStageCodegen", "InputAdapter"]);
/** These give a query's result, which is rows. */
const RESULTS = new Set(["AdaptiveSparkPlan", "ResultQueryStage", "Subquery"]);

/** A broadcast for dynamic pruning is read in whatever layout it has. */
function isBroadcast(node: Foreign): boolean {
  if (/Broadcast(?:Exchange|QueryStage)$|^ReusedExchange$/.test(node.name)) return true;
  return node.standing === "uncounted" && childrenOf(node).some(isBroadcast);
}

const resultLayout = (node: Foreign): Layout => (isBroadcast(node) ? node.gives : ROWS);

export function withDecisions(root: Foreign, decisions: ReadonlyMap<Foreign, Decision>, target: Target): Foreign {
  const { engine } = target;
  const native = engine.native?.layout ?? ROWS;

  const isNeedlessSort = ({ operator: { kind, consumer } }: Decision): boolean =>
    target.hashesMergeJoins &&
    kind === "Sort" &&
    consumer?.kind === "SortMergeJoin" &&
    decisions.get(consumer.node)?.twin !== undefined;

  const visit = (node: Foreign): Foreign => {
    const decision = decisions.get(node);
    const isDropped =
      SPARK.graph.transitions.has(node.name) || CODEGEN.has(node.name) || (decision && isNeedlessSort(decision));
    if (isDropped && node.inputs.length === 1 && !node.innerCount) return visit(childrenOf(node)[0]);

    const inner = holdsLogicalPlans(node) ? innerOf(node) : innerOf(node).map(visit);
    const children = childrenOf(node).map(visit);
    const running = (gives: Layout, takes: (child: Foreign) => Layout): Foreign => ({
      ...node,
      inputs: [...inner, ...children],
      gives,
      takes: [
        ...inner.map((plan) => (holdsLogicalPlans(node) ? plan.gives : resultLayout(plan))),
        ...children.map(takes),
      ],
      unfinished: false,
    });

    if (!decision) {
      const [child] = children;
      const handed = child && (RESULTS.has(node.name) ? resultLayout(child) : child.gives);
      const gives = node.name.includes("Subquery") ? ROWS : (handed ?? ROWS);
      return { ...running(gives, () => handed), standing: "uncounted" };
    }
    if (node.name === "ReusedExchange") return running(decision.twin ? native : ROWS, () => ROWS);
    if (decision.twin === undefined) {
      const gives = children.length === 0 && node.gives === COLUMNAR ? COLUMNAR : ROWS;
      return { ...running(gives, () => ROWS), standing: "fallback", reason: decision.reason };
    }
    const entry = findOperatorEntry(decision.twin, engine);
    const gives = typeof entry?.gives === "string" && entry.gives !== EITHER ? entry.gives : native;
    // A shuffle that converts its own input reads native batches as they are, and anything else as rows.
    const takes = (child: Foreign): Layout => (entry?.hides && child.gives !== native ? ROWS : native);
    const format = node.name.startsWith("Scan ") ? `${node.name.slice("Scan ".length)} ` : "";
    return {
      ...running(gives, takes),
      name: decision.twin,
      args: format + node.args,
      standing: "native",
      reason: undefined,
    };
  };
  return visit(root);
}

import { match } from "ts-pattern";
import { clip } from "../../src/common/source.ts";
import { type Layout, type Profile, ROWS } from "../../src/optimizer/layout/profile.ts";
import { decline, defineRule, type Outcome, type RuleContext } from "../../src/optimizer/rule.ts";
import type { Foreign } from "../../src/plan/foreign.ts";
import { columnarNotNullCheck, type Plan, type PlanOf } from "../../src/plan/operators.ts";
import { printConstraint } from "../../src/plan/print/constraint.ts";
import { isTopLevelNotNull } from "../../src/plan/tables.ts";
import { operatorsOf } from "../../src/plan/tree.ts";

/**
 * RowInvariantCheck [a NOT NULL, b NOT NULL]  →  ColumnarNotNullCheck [a, b]
 *
 * A validity bitmap answers this with no row built. It takes all the constraints or none: with `b NOT NULL` lifted away
 * from `CHECK (a > 0)`, a null in row 5 could be reported ahead of a failed check in row 2.
 */
export const vectorizeNotNullChecks = defineRule({
  name: "vectorize-not-null-checks",
  summary: "Check top-level NOT NULL constraints on batches.",
  phase: "constraints",
  on: ["RowInvariantCheck", "Foreign"],
  declines: {
    "not-top-level-not-null": "A constraint is a CHECK, a nested NOT NULL or a length limit.",
    "cut-off-list": "The text of a DeltaInvariantChecker does not show its whole list.",
    "row-input": "The input of a DeltaInvariantChecker does not come from the engine's batches.",
  },
  quiet: { "not-top-level-not-null": checksOnBatches },
  apply: (node, context) => (node.kind === "Foreign" ? vectorizePrinted(node, context) : vectorize(node)),
});

/** Whether another rule has moved every check to batches. */
function checksOnBatches(plan: Plan): boolean {
  const kinds = operatorsOf(plan).map(({ kind }) => kind);
  return kinds.includes("ColumnarCheck") && !kinds.includes("RowInvariantCheck");
}

const vectorize = ({ input, constraints }: PlanOf<"RowInvariantCheck">): Outcome =>
  match(constraints.find((constraint): boolean => !isTopLevelNotNull(constraint)))
    .returnType<Outcome>()
    .with(undefined, () => columnarNotNullCheck(input, constraints.filter(isTopLevelNotNull)))
    .otherwise((other) =>
      decline("not-top-level-not-null", `${clip(printConstraint(other))} is more than a top-level NOT NULL`),
    );

const convert = (input: Plan, from: Layout, to: Layout, { graph, newTransition }: Profile): Plan =>
  (graph.route(from, to)?.steps ?? []).reduce((below, step) => newTransition(step, below), input);

/** A checker's input, if it comes from the engine's batches. A wrapper such as `AdaptiveSparkPlan` passes batches on. */
function asBatches(input: Plan, layout: Layout, profile: Profile): Plan | undefined {
  if (input.kind !== "Foreign") return undefined;
  if (input.gives === layout) return convert(input, ROWS, layout, profile);
  const below = profile.isWrapper?.(input) && !input.unfinished && asBatches(input.inputs[0], layout, profile);
  return below ? { ...input, inputs: [below], gives: layout, takes: [layout] } : undefined;
}

/** The driver adds no transitions to an engine's plan, so the columnar check comes with its own, and takes and gives rows. */
function vectorizePrinted(node: Foreign, { profile, note }: RuleContext): Outcome {
  const list = node.constraints;
  if (!list || !profile.notNullCheck || node.inputs.length !== 1) return undefined;
  const { layout, caveat } = profile.notNullCheck;
  if (node.takes[0] !== ROWS || !profile.graph.route(ROWS, layout)) return undefined;
  const checker = `the ${node.name} at line ${node.line}`;
  if (list.kind === "cut-off") return decline("cut-off-list", `${checker} does not show its whole list`);
  if (list.kind === "other") {
    return decline("not-top-level-not-null", `${checker} has more than top-level NOT NULL: ${clip(list.from)}`);
  }
  const input = asBatches(node.inputs[0], layout, profile);
  if (!input) return decline("row-input", `the input of ${checker} is not ${layout} batches`);
  note(caveat);
  const inputs = [input];
  return convert(
    { ...node, name: "ColumnarNotNullCheck", inputs, gives: layout, takes: [layout], constraints: undefined },
    layout,
    ROWS,
    profile,
  );
}

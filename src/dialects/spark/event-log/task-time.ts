/** Ties the stages of an execution, and the time that their tasks took, to the operators that ran in them. */
import type { StageTime } from "../../../plan/foreign.ts";
import type { TimedStage } from "./metrics.ts";
import type { LoggedOperator } from "./plan-info.ts";

/** An exchange runs with its input, and its consumer runs in a later stage. So does the consumer of a subquery. */
const endsStage = ({ name }: LoggedOperator): boolean => /Exchange|Subquery/.test(name);

/** The groups of operators that run in the same tasks. */
function pipelinesOf(root: LoggedOperator): LoggedOperator[][] {
  const pipelines: LoggedOperator[][] = [[]];
  const visit = (operator: LoggedOperator, pipeline: LoggedOperator[]): void => {
    const own = endsStage(operator) ? [] : pipeline;
    if (own !== pipeline) pipelines.push(own);
    own.push(operator);
    for (const child of operator.children) visit(child, own);
  };
  visit(root, pipelines[0]);
  return pipelines;
}

/**
 * A stage belongs to a pipeline if it updated a metric of one of its operators. An exchange's metrics are left out,
 * because the stage that reads it updates them too. If no metric ties any stage, every operator gets them all.
 */
export function stagesByOperator(
  root: LoggedOperator,
  stages: readonly TimedStage[],
): Map<LoggedOperator, readonly StageTime[]> {
  if (stages.length === 0) return new Map();
  const pipelines = pipelinesOf(root);
  const tied = pipelines.map((pipeline) => {
    const metrics = pipeline.flatMap((operator) => (endsStage(operator) ? [] : operator.metrics));
    return stages.filter(({ accumulators }) => metrics.some(({ accumulatorId }) => accumulators.has(accumulatorId)));
  });
  const isAnyTied = tied.some(({ length }) => length > 0);
  return new Map(
    pipelines.flatMap((pipeline, i) => {
      const times = (isAnyTied ? tied[i] : stages).map(({ id, milliseconds }) => ({ id, milliseconds }));
      return pipeline.map((operator) => [operator, times] as const);
    }),
  );
}

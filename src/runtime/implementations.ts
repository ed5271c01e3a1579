/** Picks each operator's implementation: as a pipeline, on batches or on rows. */
import { sliceBatch } from "../columnar/gather.ts";
import type { Row } from "../columnar/values.ts";
import { RowlessError } from "../common/errors.ts";
import type { Expr } from "../expr/expr.ts";
import type { PlanWith } from "../plan/operator-table.ts";
import type { CteScan, Plan, PlanOf, Scan, Union } from "../plan/operators.ts";
import { outputOf } from "../plan/tree.ts";
import { aggregatePipeline } from "./aggregate/index.ts";
import { applyBatches } from "./apply.ts";
import { checkRows } from "./check/index.ts";
import { filterStep, projectStep, valuesBatches } from "./compute.ts";
import {
  type Batches,
  type Demand,
  type Execution,
  type Pipeline,
  type Rows,
  type Segment,
  through,
} from "./execution.ts";
import { explodeStep } from "./explode.ts";
import { joinPipeline } from "./join/index.ts";
import { overJoinPipeline } from "./join/unpaired/index.ts";
import { limited } from "./limit.ts";
import { residentSegment } from "./pipeline/batches.ts";
import { filterRows, projectRows, toBatches, toRows } from "./rows.ts";
import { maskFilterBatches, takeBatches } from "./scan/index.ts";
import { annSearchBatches, nearestBatches } from "./search/ann-search.ts";
import { searchBatches } from "./search/ordered.ts";
import { sortPipeline } from "./sort/index.ts";
import { afterSubqueries, withCte } from "./subquery.ts";
import { groupTopKPipeline, windowPipeline } from "./window/index.ts";

/** The operators that are sources or steps of pipelines. The others take and give streams of batches. */
const PIPELINED = [
  "Scan",
  "Filter",
  "Project",
  "Explode",
  "Sort",
  "TopK",
  "Window",
  "GroupTopK",
  "Join",
  "CteScan",
  "Aggregate",
  "GroupingSets",
  "Union",
  "Subquery",
  "Cte",
] as const;

type Pipelined = PlanOf<(typeof PIPELINED)[number]>;

export const isPipelined = (node: Plan): node is Pipelined => (PIPELINED as readonly string[]).includes(node.kind);

/** What is known of the plan above an operator. */
interface Above extends Demand {
  readonly root: Plan | undefined;
  readonly readers: readonly Expr[] | undefined;
}

export function pipelineOf(
  node: Exclude<Pipelined, Scan>,
  execution: Execution,
  { root, readers, filter, wanted }: Above,
): Pipeline {
  /** Under `explain --analyze`, adds a step that counts the rows of an operator which has no step of its own. */
  const counted = (pipeline: Pipeline): Pipeline =>
    execution.isMeasured ? through(pipeline, projectStep(outputOf(node), node, execution, node)) : pipeline;
  switch (node.kind) {
    case "Filter":
      return through(
        execution.pipeline(node.input, readers?.concat(node.predicate), { filter: node.predicate }),
        filterStep(node, execution),
      );
    case "Project": {
      const exprs = node.items.map(({ expr }) => expr);
      return through(
        execution.pipeline(node.input, exprs, { wanted }),
        projectStep(exprs, node.input, execution, node),
      );
    }
    case "Explode":
      return through(execution.pipeline(node.input), explodeStep(node, root, readers, execution));
    case "Join":
      return joinPipeline(node, readers, filter, execution);
    case "CteScan":
      return counted(cteScan(node, execution));
    case "Sort":
    case "TopK":
      return sortPipeline(node, execution);
    case "Aggregate":
    case "GroupingSets":
      return counted(overJoinPipeline(node, execution, (inner) => aggregatePipeline(node, inner, wanted)));
    case "Window":
      return windowPipeline(node, execution);
    case "GroupTopK":
      return overJoinPipeline(node, execution, (inner) => groupTopKPipeline(node, inner));
    case "Union":
      return counted(union(node, execution));
    case "Subquery":
      return counted(afterSubqueries(node, execution, (inner) => inner.pipeline(node.input, readers)));
    case "Cte":
      return counted(withCte(node, execution, (inner) => inner.pipeline(node.input, readers)));
  }
}

export function batchesOf(
  node: Exclude<Plan, Pipelined | PlanOf<"ColumnarCheck" | "ColumnarNotNullCheck">>,
  execution: Execution,
  wanted?: number,
): Batches {
  switch (node.kind) {
    case "Take":
      return takeBatches(node, execution);
    case "MaskFilter":
      return maskFilterBatches(node, execution);
    case "Values":
      return valuesBatches(node, execution);
    case "Apply":
      return applyBatches(node, execution);
    case "FlatKnn":
      return nearestBatches(node, execution);
    case "AnnSearch":
      return searchBatches(node, annSearchBatches, execution);
    case "Limit": {
      const count = Math.min(node.count ?? Number.POSITIVE_INFINITY, wanted ?? Number.POSITIVE_INFINITY);
      return limited(
        node,
        execution.batches(node.input, Number.isFinite(count) ? node.offset + count : undefined),
        sliceBatch,
      );
    }
    case "RowToColumnar":
      return toBatches(node, execution);
    case "RowInvariantCheck":
    case "ColumnarToRow":
    case "Write":
    case "Foreign":
      throw new RowlessError("internal", `${node.kind} gives no batches`);
  }
}

export function rowsOf(node: Plan, execution: Execution): Rows {
  switch (node.kind) {
    case "ColumnarToRow":
      return toRows(node, execution);
    case "Filter":
      return filterRows(node, execution);
    case "Project":
      return projectRows(node, execution);
    case "Limit":
      return limited<readonly Row[]>(node, execution.rows(node.input), (rows, start, end) => rows.slice(start, end));
    case "Subquery":
      return afterSubqueries(node, execution, (inner) => inner.rows(node.input));
    case "Cte":
      return withCte(node, execution, (inner) => inner.rows(node.input));
    case "RowInvariantCheck":
      return checkRows(node, execution);
    default:
      throw new RowlessError("internal", `${(node satisfies PlanWith<{ layouts: "batches" }>).kind} gives no rows`);
  }
}

async function* union({ inputs }: Union, execution: Execution): AsyncGenerator<Segment> {
  for (const input of inputs) yield* execution.pipeline(input);
}

async function* cteScan(node: CteScan, execution: Execution): AsyncGenerator<Segment> {
  yield residentSegment(await execution.cte(node.name), outputOf(node), execution);
}

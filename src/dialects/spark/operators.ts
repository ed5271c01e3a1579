/** Spark's own physical operators and transitions. */
import { type Layout, ROWS, transitionGraph, UNKNOWN_LAYOUT } from "../../layout/profile.ts";
import { EITHER, type Engine, INHERITED, type OperatorEntry } from "../engine.ts";

/** Spark's `ColumnarBatch`. */
const COLUMNAR: Layout = "columnar";

/** A scan with no flag, or with a second one forged by a literal, says nothing. */
function batchedFlag(args: string): Layout {
  const batched = args.includes(" Batched: true");
  if (batched === args.includes(" Batched: false")) return EITHER;
  return batched ? COLUMNAR : ROWS;
}

/** The arguments end with the line of the exchange that is reused, which may be another engine's. */
const reusedLayout = (args: string): Layout => (/\], (?:Broadcast)?Exchange\b/.test(args) ? ROWS : UNKNOWN_LAYOUT);

const GROUPS: readonly (readonly [OperatorEntry, string])[] = [
  [{ children: 0, gives: batchedFlag }, "FileScan Scan"],
  [{ children: 0, gives: EITHER }, "BatchScan MicroBatchScan ContinuousScan InMemoryTableScan InMemoryRelation"],
  [{ children: 0, gives: reusedLayout }, "ReusedExchange"],
  [{ children: 0, gives: ROWS }, "LocalTableScan Range EmptyRelation CommandResult ReusedSubquery"],
  [
    { children: 1, gives: ROWS },
    `Filter Project Sort Expand Generate Sample Coalesce Window WindowGroupLimit CollectMetrics
     HashAggregate ObjectHashAggregate SortAggregate Exchange BroadcastExchange
     CollectLimit CollectTail LocalLimit GlobalLimit TakeOrderedAndProject
     BatchEvalPython BatchEvalPythonUDTF ArrowEvalPython ArrowEvalPythonUDTF MapInArrow PythonMapInArrow MapInPandas
     FlatMapGroupsInPandas FlatMapGroupsInArrow AggregateInPandas WindowInPandas ArrowAggregatePython ArrowWindowPython
     DeserializeToObject SerializeFromObject MapPartitions MapElements MapGroups AppendColumns ScriptTransformation
     WriteFiles DeltaInvariantChecker`,
  ],
  [
    { children: 2, gives: ROWS },
    `BroadcastHashJoin ShuffledHashJoin SortMergeJoin BroadcastNestedLoopJoin CartesianProduct
     CoGroup FlatMapCoGroupsInPandas FlatMapCoGroupsInArrow`,
  ],
  [
    { children: 1, gives: INHERITED },
    `AQEShuffleRead CustomShuffleReader InputAdapter WholeStageCodegen
     ShuffleQueryStage BroadcastQueryStage TableCacheQueryStage ResultQueryStage`,
  ],
  [{ children: "some", gives: INHERITED }, "Union"],
  [{ children: 1, gives: EITHER, takes: EITHER }, "AdaptiveSparkPlan"],
  [{ children: 1, gives: ROWS, takes: EITHER }, "Subquery SubqueryBroadcast SubqueryAdaptiveBroadcast"],
  [{ gives: ROWS, takes: EITHER, holdsLogicalPlans: true }, "Execute UnionLoop"],
];

export const SPARK: Engine = {
  name: "spark",
  graph: transitionGraph([
    { name: "ColumnarToRow", from: COLUMNAR, to: ROWS, cost: 10 },
    { name: "RowToColumnar", from: ROWS, to: COLUMNAR, cost: 10 },
  ]),
  operators: new Map(GROUPS.flatMap(([entry, names]) => names.split(/\s+/).map((name) => [name, entry] as const))),
};

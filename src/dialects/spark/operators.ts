/** Spark's own physical operators and transitions. */
import { type Conversion, type Layout, ROWS, transitionGraph, UNKNOWN_LAYOUT } from "../../optimizer/layout/profile.ts";
import { EITHER, type EngineProfile, INHERITED, type OperatorEntry } from "../engine-profile.ts";

/** Spark's `ColumnarBatch`. */
export const COLUMNAR: Layout = "columnar";

/** A scan's layout is unknown if it has no `Batched` flag, or a second one inside a literal. */
function batchedFlag(args: string): Layout {
  const batched = args.includes("Batched: true");
  if (batched === args.includes("Batched: false")) return EITHER;
  return batched ? COLUMNAR : ROWS;
}

/** Operator entries, each with the operator names that share it. */
type Groups = readonly (readonly [OperatorEntry, string])[];

export const operatorTable = (
  groups: Groups,
  base: EngineProfile["operators"] = new Map(),
): EngineProfile["operators"] =>
  new Map([...base, ...groups.flatMap(([entry, names]) => names.split(/\s+/).map((name) => [name, entry] as const))]);

/** An operator named as a conversion, a command or a subquery may take one layout and give another, so it stays a barrier. */
export function byPrefix(prefix: string, gives: Layout): EngineProfile["byConvention"] {
  const entry = { gives };
  const doubtful = /ToRow|RowTo|ToColumnar|ToCpu|ToHost|Write|Command|Subquery/;
  return (name) => (name.startsWith(prefix) && !doubtful.test(name) ? entry : undefined);
}

const OFFLOADED = `Filter Project Sort Expand Generate Sample Coalesce Window WindowGroupLimit Union
  HashAggregate ObjectHashAggregate SortAggregate Exchange BroadcastExchange
  CollectLimit LocalLimit GlobalLimit TakeOrderedAndProject
  BroadcastHashJoin ShuffledHashJoin SortMergeJoin BroadcastNestedLoopJoin`.split(/\s+/);

export const twinTable = (regular: (name: string) => string, irregular: Record<string, string>): Map<string, string> =>
  new Map([...OFFLOADED.map((name) => [name, regular(name)] as const), ...Object.entries(irregular)]);

const GROUPS: Groups = [
  [{ children: 0, gives: batchedFlag }, "FileScan Scan"],
  [{ children: 0, gives: EITHER }, "BatchScan MicroBatchScan ContinuousScan InMemoryTableScan"],
  [{ children: 0, gives: EITHER, isWrapper: true }, "InMemoryRelation"],
  [{ children: 0, gives: UNKNOWN_LAYOUT, isWrapper: true }, "ReusedExchange"],
  [{ children: 0, gives: ROWS, isWrapper: true }, "ReusedSubquery"],
  [{ children: 0, gives: ROWS }, "LocalTableScan Range EmptyRelation CommandResult"],
  [
    { children: 0, gives: ROWS },
    `ReplaceTable DescribeTable ShowTables ShowNamespaces CreateNamespace DropNamespace
     SetCatalogAndNamespace RefreshTable TruncateTable DeleteFromTable CacheTable UncacheTable`,
  ],
  [
    { children: 1, gives: ROWS },
    `Filter Project Sort Expand Generate Sample Coalesce Window WindowGroupLimit CollectMetrics
     HashAggregate ObjectHashAggregate SortAggregate Exchange BroadcastExchange
     CollectLimit CollectTail LocalLimit GlobalLimit TakeOrderedAndProject
     BatchEvalPython BatchEvalPythonUDTF ArrowEvalPython ArrowEvalPythonUDTF MapInArrow PythonMapInArrow MapInPandas
     FlatMapGroupsInPandas FlatMapGroupsInArrow AggregateInPandas WindowInPandas ArrowAggregatePython ArrowWindowPython
     DeserializeToObject SerializeFromObject MapPartitions MapElements MapGroups AppendColumns ScriptTransformation
     WriteFiles DeltaInvariantChecker
     AppendData OverwriteByExpression OverwritePartitionsDynamic ReplaceData WriteDelta MergeRows MergeRowsExec
     WriteToDataSourceV2 WriteToContinuousDataSource
     EventTimeWatermark StateStoreRestore StateStoreSave SessionWindowStateStoreRestore SessionWindowStateStoreSave
     MergingSessions UpdatingSessions StreamingDeduplicate StreamingDeduplicateWithinWatermark
     StreamingGlobalLimit StreamingLocalLimit FlatMapGroupsInPandasWithState`,
  ],
  [{ children: "some", gives: ROWS }, "FlatMapGroupsWithState TransformWithState TransformWithStateInPySpark"],
  [
    { children: 2, gives: ROWS },
    `BroadcastHashJoin ShuffledHashJoin SortMergeJoin BroadcastNestedLoopJoin CartesianProduct
     StreamingSymmetricHashJoin CoGroup FlatMapCoGroupsInPandas FlatMapCoGroupsInArrow`,
  ],
  [
    { children: 1, gives: INHERITED, isWrapper: true },
    `AQEShuffleRead CustomShuffleReader InputAdapter WholeStageCodegen
     ShuffleQueryStage BroadcastQueryStage TableCacheQueryStage ResultQueryStage`,
  ],
  [{ children: "some", gives: INHERITED }, "Union"],
  [{ children: 1, gives: EITHER, takes: EITHER, isWrapper: true }, "AdaptiveSparkPlan"],
  [{ children: 1, gives: ROWS, takes: EITHER }, "Subquery SubqueryBroadcast SubqueryAdaptiveBroadcast"],
  [
    { gives: ROWS, takes: EITHER, holdsLogicalPlans: true },
    "Execute UnionLoop CreateTableAsSelect AtomicCreateTableAsSelect ReplaceTableAsSelect AtomicReplaceTableAsSelect",
  ],
];

export const SPARK_CONVERSIONS: readonly Conversion[] = [
  { name: "ColumnarToRow", from: COLUMNAR, to: ROWS, cost: 10 },
  { name: "RowToColumnar", from: ROWS, to: COLUMNAR, cost: 10 },
];

export const SPARK: EngineProfile = {
  name: "spark",
  graph: transitionGraph(SPARK_CONVERSIONS),
  operators: operatorTable(GROUPS),
};

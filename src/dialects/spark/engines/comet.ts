/** Apache DataFusion Comet. */
import { type Layout, ROWS, transitionGraph } from "../../../optimizer/layout/profile.ts";
import { EITHER, type EngineProfile, type OperatorEntry } from "../../engine-profile.ts";
import { byPrefix, COLUMNAR, operatorTable, SPARK, SPARK_CONVERSIONS, twinTable } from "../operators.ts";
import { COMET_MANUAL } from "../reasons/manuals.ts";

const NATIVE: Layout = "comet";
/** The input layout of the JVM shuffle. The shuffle makes its own batches, so it needs no transition. */
const SHUFFLE_INPUT: Layout = "shuffle-input";

const JVM_SHUFFLE: OperatorEntry = {
  children: 1,
  gives: NATIVE,
  takes: EITHER,
  takesFrom: { RowToColumnar: SHUFFLE_INPUT },
  hides: "takes rows and gives batches",
};

export const COMET: EngineProfile = {
  name: "comet",
  graph: transitionGraph([
    { name: "CometColumnarToRow", from: NATIVE, to: ROWS, cost: 10 },
    { name: "CometNativeColumnarToRow", from: NATIVE, to: ROWS, cost: 10 },
    { name: "CometSparkRowToColumnar", from: ROWS, to: NATIVE, cost: 10 },
    { name: "CometRowToColumnar", from: ROWS, to: NATIVE, cost: 10 },
    { name: "CometSparkColumnarToColumnar", from: COLUMNAR, to: NATIVE, cost: 10 },
    ...SPARK_CONVERSIONS,
    { name: null, from: NATIVE, to: COLUMNAR, cost: 0 },
    { name: null, from: ROWS, to: SHUFFLE_INPUT, cost: 0 },
    { name: null, from: COLUMNAR, to: SHUFFLE_INPUT, cost: 0 },
  ]),
  operators: operatorTable(
    [
      [{ children: 0, gives: NATIVE }, "CometScan CometNativeScan CometBatchScan"],
      [
        { children: 1, gives: NATIVE },
        `CometFilter CometProject CometSort CometExpand CometHashAggregate CometExchange CometBroadcastExchange
         CometTakeOrderedAndProject CometWindowExec`,
      ],
      [{ children: 2, gives: NATIVE }, "CometBroadcastHashJoin CometHashJoin CometSortMergeJoin"],
      [JVM_SHUFFLE, "CometColumnarExchange"],
      [{ children: 1, gives: NATIVE, takes: EITHER, hides: "converts its input to batches" }, "CometSparkToColumnar"],
      [{ children: 1, gives: EITHER, takes: EITHER }, "CometCollectLimit"],
      [{ gives: EITHER, takes: NATIVE }, "CometNativeWrite"],
      [{ children: 1, gives: ROWS, takes: EITHER }, "CometSubqueryBroadcast CometSubqueryAdaptiveBroadcast"],
    ],
    SPARK.operators,
  ),
  byConvention: byPrefix("Comet", NATIVE),
  owns: (name) => name.startsWith("Comet"),
  manual: COMET_MANUAL,
  native: {
    layout: NATIVE,
    twins: twinTable((name) => `Comet${name}`, {
      Window: "CometWindowExec",
      ShuffledHashJoin: "CometHashJoin",
      ObjectHashAggregate: "CometHashAggregate",
      SortAggregate: "CometHashAggregate",
      Generate: "CometExplode",
    }),
  },
};

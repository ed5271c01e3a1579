/** The RAPIDS Accelerator. */
import { type Layout, ROWS, transitionGraph } from "../../../optimizer/layout/profile.ts";
import { EITHER, type EngineProfile } from "../../engine-profile.ts";
import { byPrefix, COLUMNAR, operatorTable, SPARK, SPARK_CONVERSIONS, twinTable } from "../operators.ts";
import { RAPIDS_MANUAL } from "../reasons/manuals.ts";

const GPU: Layout = "gpu";

export const RAPIDS: EngineProfile = {
  name: "rapids",
  graph: transitionGraph([
    ...SPARK_CONVERSIONS,
    { name: "GpuColumnarToRow", from: GPU, to: ROWS, cost: 10 },
    { name: "GpuRowToColumnar", from: ROWS, to: GPU, cost: 10 },
    { name: "HostColumnarToGpu", from: COLUMNAR, to: GPU, cost: 10 },
    { name: "GpuBringBackToHost", from: GPU, to: COLUMNAR, cost: 10 },
  ]),
  operators: operatorTable(
    [
      [{ children: 1, gives: GPU }, "GpuCoalesceBatches GpuShuffleCoalesce GpuColumnarExchange"],
      [{ children: 1, gives: ROWS, takes: EITHER }, "GpuSubqueryBroadcast"],
      // A write that runs on the GPU keeps the word `Execute`, and gives batches.
      [{ gives: EITHER, takes: EITHER, holdsLogicalPlans: true }, "Execute"],
    ],
    SPARK.operators,
  ),
  byConvention: byPrefix("Gpu", GPU),
  manual: RAPIDS_MANUAL,
  owns: (name) => /^(?:Execute )?Gpu/.test(name),
  native: {
    layout: GPU,
    twins: twinTable((name) => `Gpu${name}`, {
      Exchange: "GpuColumnarExchange",
      SortMergeJoin: "GpuShuffledHashJoin",
      ObjectHashAggregate: "GpuHashAggregate",
      SortAggregate: "GpuHashAggregate",
      TakeOrderedAndProject: "GpuTopN",
      DeltaInvariantChecker: "GpuDeltaInvariantChecker",
    }),
  },
};

/** Gluten, with each of its backends. */
import { type Conversion, type Layout, ROWS, transitionGraph } from "../../../optimizer/layout/profile.ts";
import { EITHER, type EngineProfile, type OperatorEntry } from "../../engine-profile.ts";
import { COLUMNAR, operatorTable, SPARK, SPARK_CONVERSIONS, twinTable } from "../operators.ts";
import { GLUTEN_MANUAL } from "../reasons/manuals.ts";

/** One real row that holds a whole batch. It is no substitute for rows, so no conversion leads from it. */
const CARRIER: Layout = "carrier";
const ARROW_JAVA: Layout = "arrow-java";
const ARROW_NATIVE: Layout = "arrow-native";

const TWINS = twinTable((name) => `${name}ExecTransformer`, {
  Exchange: "ColumnarExchange",
  BroadcastExchange: "ColumnarBroadcastExchange",
  Union: "ColumnarUnion",
  Coalesce: "ColumnarCoalesce",
  CollectLimit: "ColumnarCollectLimit",
  ObjectHashAggregate: "HashAggregateExecTransformer",
  SortAggregate: "HashAggregateExecTransformer",
  LocalLimit: "LimitExecTransformer",
  GlobalLimit: "LimitExecTransformer",
  CartesianProduct: "CartesianProductExecTransformer",
  DeltaInvariantChecker: "GlutenDeltaInvariantChecker",
});

/** A native scan can print under Spark's name and with Spark's flag, so only `Batched: false` settles anything. */
const nativeOrNot = (args: string): Layout => (/\bBatched: false/.test(args) ? ROWS : EITHER);

const OWN_NAME =
  /Transformer$|^(?:Execute )?(?:Columnar(?!Partial)|NoopFilter|Velox|CH[A-Z]|Gluten|Native\w*Scan|GpuResize|Arrow\w+Scan)/;

function gluten(name: string, native: Layout, conversions: readonly Conversion[]): EngineProfile {
  const operator: OperatorEntry = { gives: native };
  const operators = operatorTable(
    [
      [{ children: 0, gives: nativeOrNot }, "Scan FileScan"],
      [{ children: 0, gives: native }, "NativeFileScan NativeScan ColumnarRange"],
      [
        { children: 1, gives: native },
        `ColumnarExchange ColumnarBroadcastExchange ColumnarCoalesce ColumnarCollectLimit ColumnarCollectTail
         NoopFilter VeloxResizeBatches VeloxAppendBatches GpuResizeBufferColumnarBatch ColumnarNotNullCheck GlutenDeltaInvariantChecker`,
      ],
      [
        { children: 1, gives: native, hides: "hands some of its columns to the JVM" },
        "ColumnarPartialProject ColumnarPartialGenerate",
      ],
      [{ children: "some", gives: native }, "ColumnarUnion"],
      [{ children: 1, gives: ARROW_JAVA, takes: EITHER }, "ColumnarArrowEvalPython"],
      [{ children: 1, gives: ROWS, takes: EITHER }, "ColumnarSubqueryBroadcast"],
      [{ gives: EITHER, takes: EITHER }, "ColumnarWriteFiles VeloxColumnarWriteFiles CHColumnarWriteFiles"],
      [{ children: 0, gives: EITHER, isWrapper: true }, "NoopLeaf"],
      [{ children: 0, gives: EITHER }, "ArrowFileScan ArrowBatchScan"],
      [{ gives: native, isWrapper: true }, "WholeStageCodegenTransformer InputIteratorTransformer"],
    ],
    SPARK.operators,
  );
  return {
    name,
    graph: transitionGraph([...SPARK_CONVERSIONS, ...conversions]),
    operators,
    byConvention: (printed) => (printed.endsWith("Transformer") ? operator : undefined),
    owns: (printed, gives) => OWN_NAME.test(printed) || (gives === native && /^(?:File)?Scan\b/.test(printed)),
    mark: "^",
    manual: GLUTEN_MANUAL,
    passesForRows: CARRIER,
    native: {
      layout: native,
      twins: TWINS,
      notNullCaveat: "ColumnarNotNullCheck needs Gluten's native NOT NULL check (apache/gluten pull request 12647)",
    },
  };
}

const TO_VELOX: Conversion = { name: "RowToVeloxColumnar", from: ROWS, to: "velox", cost: 10 };

export const VELOX = gluten("gluten-velox", "velox", [
  TO_VELOX,
  { name: "VeloxColumnarToRow", from: "velox", to: ROWS, cost: 10 },
  { name: "VeloxColumnarToCarrierRow", from: "velox", to: CARRIER, cost: 0 },
  { name: null, from: "velox", to: ARROW_NATIVE, cost: 0 },
  { name: "ArrowColumnarToVeloxColumnar", from: ARROW_NATIVE, to: "velox", cost: 5 },
  { name: "LoadArrowData", from: ARROW_NATIVE, to: ARROW_JAVA, cost: 5 },
  { name: "OffloadArrowData", from: ARROW_JAVA, to: ARROW_NATIVE, cost: 5 },
  { name: null, from: ARROW_JAVA, to: COLUMNAR, cost: 0 },
]);

/** Up to Gluten 1.2, whose only way to Spark's batches is through rows. */
export const EARLY_VELOX = gluten("gluten-velox", "velox", [
  TO_VELOX,
  { name: "VeloxColumnarToRowExec", from: "velox", to: ROWS, cost: 10 },
  { name: null, from: ARROW_JAVA, to: "velox", cost: 0 },
]);

/** Between Gluten 1.2 and 1.3, when Arrow data had its transitions and the one to rows still had its old name. */
export const EARLY_ARROW_VELOX = gluten("gluten-velox", "velox", [
  TO_VELOX,
  { name: "VeloxColumnarToRowExec", from: "velox", to: ROWS, cost: 10 },
  { name: "LoadArrowData", from: "velox", to: ARROW_JAVA, cost: 5 },
  { name: "OffloadArrowData", from: ARROW_JAVA, to: "velox", cost: 5 },
  { name: null, from: ARROW_JAVA, to: COLUMNAR, cost: 0 },
]);

export const CLICKHOUSE = gluten("gluten-clickhouse", "clickhouse", [
  { name: "CHNativeColumnarToRow", from: "clickhouse", to: ROWS, cost: 10 },
  { name: "RowToCHNativeColumnar", from: ROWS, to: "clickhouse", cost: 10 },
  { name: "CHColumnarToCarrierRow", from: "clickhouse", to: CARRIER, cost: 0 },
]);

/** The profile for a plan whose operator names do not show Gluten's backend. */
export const GLUTEN = gluten("gluten", "gluten", []);

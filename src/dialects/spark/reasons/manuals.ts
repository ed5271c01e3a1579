/** What each engine's own manual says to do about a fallback. Every remedy has all its settings, and its risk. */
import type { Manual } from "../../engine-profile.ts";

/** Matches an operator that has no reason, or one that `reason` matches. */
const operator = (name: string, reason: string): RegExp =>
  new RegExp(`^(?:${name})\\b[^\\n]*\\n(?:$|.*(?:${reason}))`, "is");
const because = (reason: string): RegExp => new RegExp(`\\n.*(?:${reason})`, "is");

const UNSUPPORTED = "unsupported|not supported|disabled|not enabled";
const CONVERSION_RISK =
  "Spark still does the reading, and the operators above it can be native. Risk: converting costs CPU, and pays only under enough native work";
const converts = (format: string): string => `set spark.comet.convert.${format}.enabled=true. ${CONVERSION_RISK}`;
const bridges = (name: string): string =>
  `set spark.comet.sparkToColumnar.enabled=true, and add ${name} to spark.comet.sparkToColumnar.supportedOperatorList. ${CONVERSION_RISK}`;

/** From the user guide's pages on data sources, operators, Parquet scans and reading plans. */
export const COMET_MANUAL: Manual = {
  toGetReasons:
    "set spark.comet.explain.fallback.enabled=true (spark.comet.explainFallback.enabled in older releases), and give rowless the driver's log. " +
    "On Spark 4, spark.sql.extendedExplainProviders=org.apache.comet.ExtendedExplainInfo puts the reasons in the event log",
  supportTables: "the operator and expression pages of Comet's user guide",
  remedies: [
    [operator("(?:File)?Scan json", "Unsupported file format"), converts("json")],
    [operator("(?:File)?Scan csv", "Unsupported file format"), converts("csv")],
    [operator("(?:File)?Scan (?:text|avro|orc|xml|binaryFile)", "Unsupported file format"), bridges("FileSourceScan")],
    [
      because("Native DataFusion scan does not support.*dynamic pruning"),
      "set spark.comet.scan.impl=native_iceberg_compat, a scan that can prune dynamically. " +
        "Risk: that scan assumes the defaults of some of Spark's Parquet settings, so results can be wrong if you changed them",
    ],
    [/^(?:File)?Scan parquet[^\n]*\n./, converts("parquet")],
    [operator("Scan ExistingRDD", UNSUPPORTED), bridges("RDDScan")],
    [operator("Scan OneRowRelation", UNSUPPORTED), bridges("OneRowRelation")],
    [operator("InMemoryTableScan", UNSUPPORTED), bridges("InMemoryTableScan")],
    [operator("Range", UNSUPPORTED), bridges("Range")],
    [
      operator("LocalTableScan", UNSUPPORTED),
      "set spark.comet.exec.localTableScan.enabled=true. Risk: the scan itself is seldom faster, so only the operators above it gain",
    ],
    [
      because("WindowGroupLimit(?:Exec)? is not supported"),
      "upgrade Comet: its current manual lists WindowGroupLimit as native on Spark 3.5 and later. Risk: other defaults change between releases, so read its migration guide",
    ],
  ],
};

/** From the pages on configuration, the Velox backend's limitations, UDFs, partial projection and Delta Lake. */
export const GLUTEN_MANUAL: Manual = {
  toGetReasons:
    "keep spark.gluten.sql.columnar.fallbackReporter=true, and give rowless the driver's log, or the event log with spark.gluten.ui.enabled=true",
  supportTables: "Gluten's tables of supported operators and functions",
  remedies: [
    [
      because("ansi mode"),
      "set spark.sql.ansi.enabled=false, which is not Spark 4's default. Risk: an overflow or a bad cast then gives a wrapped value or NULL, and no error. " +
        "Or keep ANSI mode and set spark.gluten.sql.ansiFallback.enabled=false. Risk: Gluten's ANSI support is incomplete, so results and errors may differ from Spark's",
    ],
    [
      /^BatchEvalPython /,
      "make it a pandas UDF, which Gluten's Velox backend feeds with Arrow batches. Risk: the function must be rewritten to take and give a Series",
    ],
    [
      /^ColumnarPartial/,
      "only this function runs in the JVM. If it is a UDF, write it for Velox and name its library in spark.gluten.sql.columnar.backend.velox.udfLibraryPaths. " +
        "Risk: the C++ version must be kept equal to the JVM's",
    ],
    [
      operator("(?:File)?Scan (?:json|text|avro|xml)", "format"),
      "store the data as Parquet, the one format that Gluten's Velox backend reads in full. Risk: the files must be rewritten",
    ],
  ],
  deltaChecker:
    "set spark.gluten.sql.columnar.backend.velox.delta.enableNativeWrite=true, which leaves the checker out for a table with no constraint. " +
    "Top-level NOT NULL alone can be checked on batches by a Gluten with apache/gluten pull request 12647. Risk: native Delta writes are experimental",
};

const enablesFormat = (format: string): string =>
  `set spark.rapids.sql.format.${format}.enabled=true and spark.rapids.sql.format.${format}.read.enabled=true. ` +
  "Risk: the GPU's reader may differ from Spark's, as the compatibility guide describes";

/** From the pages on configuration, advanced configuration and compiling UDFs. */
export const RAPIDS_MANUAL: Manual = {
  toGetReasons:
    "set spark.rapids.sql.explain=NOT_ON_GPU, and give rowless the driver's log, since the event log never has the reasons",
  supportTables: "the Supported Operators page of the RAPIDS Accelerator",
  remedies: [
    [
      operator("CollectLimit", "disabled"),
      "set spark.rapids.sql.exec.CollectLimitExec=true. Risk: it can be slower on the GPU, and helps only when batches are very large",
    ],
    [operator("(?:File)?Scan json", "json.*disabled"), enablesFormat("json")],
    [operator("(?:File)?Scan avro", "avro.*disabled"), enablesFormat("avro")],
    [
      because("ScalaUDF"),
      "set spark.rapids.sql.udfCompiler.enabled=true, which turns simple Scala UDFs into expressions. " +
        "Risk: a compiled UDF can give other results, such as NULL where a division by zero threw",
    ],
  ],
  deltaChecker:
    "keep spark.rapids.sql.format.delta.write.enabled=true. The check then runs on the GPU if every constraint's expression can",
};

export const PHOTON_MANUAL: Manual = {
  toGetReasons: "give rowless the whole output of explain(), which ends with == Photon Explanation ==",
  supportTables: "the Photon page of the Databricks manual",
  remedies: [],
};

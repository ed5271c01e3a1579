/** Gluten 1.6 on Velox, from its pages on function support and on the backend's limitations. */
import { VELOX } from "../engines/gluten.ts";
import { broadcastsPreservedSide } from "./operator.ts";
import {
  COMMON_FUNCTIONS,
  type Condition,
  OBJECT_OPERATORS,
  RELATIONAL_OPERATORS,
  support,
  type Target,
  unknown,
} from "./target.ts";

const NAMES = new Map([
  ["Scan", "FileSourceScanExecTransformer"],
  ["BatchScan", "BatchScanExecTransformer"],
  ["Range", "ColumnarRange"],
  ["WriteFiles", "WriteFilesExecTransformer"],
  ["SortMergeJoin", "ShuffledHashJoinExecTransformer"],
  ["BroadcastNestedLoopJoin", "VeloxBroadcastNestedLoopJoinExecTransformer"],
  ["ArrowEvalPython", "ColumnarArrowEvalPython"],
]);

const looksAround: Condition = ({ calls }) =>
  calls.some(({ name, args }) => /^(?:rlike|regexp|split$)/.test(name) && /\(\?<?[=!]/.test(args.slice(1).join())) &&
  "a regular expression with lookahead or lookbehind is not supported";

export const GLUTEN_TARGET: Target = {
  release: "Gluten 1.6 (Velox)",
  engine: VELOX,
  assumes: "spark.sql.ansi.enabled=false; under ANSI mode, which is Spark 4's default, Gluten runs nothing natively",
  operators: support(
    `${RELATIONAL_OPERATORS} SortAggregate WindowGroupLimit CartesianProduct CollectLimit Range WriteFiles ArrowEvalPython`,
    `${OBJECT_OPERATORS} LocalTableScan InsertIntoHadoopFsRelationCommand
     AggregateInPandas WindowInPandas MapInPandas FlatMapGroupsInPandas FlatMapCoGroupsInPandas`,
  ),
  functions:
    support(`${COMMON_FUNCTIONS} corr covar_pop covar_samp kurtosis skewness max_by min_by regr_intercept regr_r2
    regr_slope regr_sxy cume_dist ntile inline stack json_tuple atan2 csc sec factorial hex unhex width_bucket bit_get getbit
    base64 unbase64 btrim char chr find_in_set left right levenshtein luhn_check mask overlay soundex split_part
    url_decode url_encode to_json json_array_length json_object_keys crc32 sha2 uuid raise_error
    add_months date_from_unix_date make_date make_timestamp make_ym_interval next_day unix_date unix_micros unix_millis
    unix_seconds weekofyear aggregate array_append array_insert array_sort forall zip_with shuffle`),
  scans: support("parquet orc delta", "json text avro existingrdd onerowrelation jdbcrelation"),
  batchScans: support("parquet orc iceberg", "json text avro"),
  writes: support("parquet", "orc csv json text avro"),
  refusedTypes: /\b(?:timestamp_ntz|variant|interval day|string collate)\b(?!:)/,
  conditions: [
    [
      /NestedLoopJoin$/,
      (join) =>
        broadcastsPreservedSide(join) &&
        unknown("the nested loop join broadcasts its preserved side, which Gluten runs only in some cases"),
    ],
    [/^Sample$/, () => "Sample is off by default"],
    [/./, looksAround],
  ],
  takesRows: () => true,
  nameOf: ({ kind }) => NAMES.get(kind),
  hashesMergeJoins: true,
};

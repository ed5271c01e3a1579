/**
 * Comet 1.0, from the user guide's pages on operators, expressions and compatibility, less what the changelog of 1.1
 * lists as new. A function that Comet evaluates with Spark's generated code inside a native operator counts as supported.
 */
import { COMET } from "../engines/comet.ts";
import type { Call } from "./expressions.ts";
import {
  broadcastsPreservedSide,
  isAggregate,
  joinTypeOf,
  keyTypesOf,
  type Operator,
  type WindowCall,
  windowCallsOf,
} from "./operator.ts";
import {
  COMMON_FUNCTIONS,
  type Condition,
  OBJECT_OPERATORS,
  RELATIONAL_OPERATORS,
  support,
  type Target,
  unknown,
} from "./target.ts";

const NESTED = /^(?:array|map|struct)/;
const WINDOW_FUNCTIONS =
  /^(?:row_number|(?:dense_|percent_)?rank|cume_dist|ntile|lag|lead|nth_value|(?:first|last)(?:_value)?|count|min|max|sum|avg)$/;
/** The aggregates whose buffers Comet and Spark cannot hand to each other, whatever their type. */
const OWN_BUFFERS = /^(?:count|first|last|std|var|co(?:rr|var_|llect_)|approx_|percentile)/;

const hasOwnBuffer = ({ name, args }: Call, { typeOf }: Operator): boolean =>
  OWN_BUFFERS.test(name) || (/^(?:sum|avg)$/.test(name) && /^decimal/.test(typeOf(args[0]) ?? ""));

/** The aggregate whose buffers this one merges, and the shuffle between them if there is one. */
function earlierStages(aggregate: Operator): Operator[] {
  if (!isAggregate(aggregate)) return [];
  const [input] = aggregate.inputs;
  if (input?.kind !== "Exchange") return [];
  const [earlier] = input.inputs;
  return earlier && isAggregate(earlier) ? [input, earlier] : [];
}

const mergedOwnBuffer = (aggregate: Operator): Call | undefined =>
  aggregate.calls.find((call) => !call.isPartial && hasOwnBuffer(call, aggregate));

const mergesSparkBuffers: Condition = (aggregate, isNative) => {
  const [, earlier] = earlierStages(aggregate);
  const call = earlier && !isNative(earlier) && mergedOwnBuffer(aggregate);
  return call && `${call.name}() cannot merge the buffers of a partial aggregate that runs in Spark`;
};

const roundsFloats: Condition = ({ calls, typeOf }) => {
  const types = calls.filter(({ name }) => name === "round").map(({ args }) => typeOf(args[0]));
  if (types.some((type) => type === "double" || type === "float"))
    return "round() of a float or double is not supported";
  return (
    types.includes(undefined) && unknown("round() falls back on a float or double, and the plan does not show its type")
  );
};

function windowReason(
  { call, isRange, isExpanding, hasOffset, orderType }: WindowCall,
  { typeOf }: Operator,
): string | false {
  const { name, args } = call;
  const type = args[0].startsWith("UnscaledValue(") ? "decimal" : (typeOf(args[0]) ?? "");
  if (!WINDOW_FUNCTIONS.test(name)) return `${name}() is not supported as a window function`;
  if (/^m(?:in|ax)$/.test(name) && /^(?:string|binary|array|struct)/.test(type))
    return `${name}() of a string, binary or nested value is not supported as a window function`;
  if (/^(?:sum|avg)$/.test(name) && type.startsWith("decimal") && !isExpanding)
    return `${name}() of a decimal over a sliding frame is not supported`;
  if (/^l(?:ag|ead)$/.test(name) && args[2]?.includes("#")) return `${name}() needs a literal default`;
  if (!isRange || !hasOffset) return false;
  if (/^(?:first|last)/.test(name)) return `${name}() over a RANGE frame with an offset is not supported`;
  return (
    /^(?:decimal|date)/.test(orderType ?? "") &&
    "a RANGE frame with an offset over a decimal or a date is not supported"
  );
}

export const COMET_TARGET: Target = {
  release: "Comet 1.0",
  engine: COMET,
  assumes: "its default settings and its shuffle manager",
  operators: support(
    `${RELATIONAL_OPERATORS} CollectLimit`,
    `${OBJECT_OPERATORS} WindowGroupLimit SortAggregate CartesianProduct LocalTableScan Range InMemoryTableScan
     EmptyRelation CollectMetrics WriteFiles InsertIntoHadoopFsRelationCommand AppendData OverwriteByExpression
     ArrowEvalPython MapInArrow PythonMapInArrow MapInPandas FlatMapGroupsInPandas
     StateStoreSave StateStoreRestore StreamingSymmetricHashJoin UpdatingSessions`,
  ),
  functions: support(
    `${COMMON_FUNCTIONS} corr covar_pop covar_samp cume_dist ntile udf readsidepadding
     atan2 bround csc sec factorial hex unhex ln radians randn sin tan tanh width_bucket bit_get getbit shiftrightunsigned
     base64 unbase64 btrim char chr elt find_in_set format_number format_string printf left right levenshtein mask
     octet_length overlay regexp_instr soundex space split_part to_char to_number parse_url url_decode url_encode
     to_json json_array_length json_object_keys from_csv xpath xpath_string crc32 sha2 monotonically_increasing_id
     add_months convert_timezone date_from_unix_date make_date make_timestamp next_day unix_date unix_micros unix_millis
     unix_seconds weekofyear aggregate array_append array_insert array_sort forall zip_with sequence map_from_entries`,
    `kurtosis skewness percentile_disc histogram_numeric count_min_sketch mode max_by min_by listagg regr_slope
     regr_intercept regr_r2 regr_sxy inline stack json_tuple raise_error java_method reflect sentences collate
     parse_json variant_get from_avro to_avro from_protobuf to_protobuf timestampadd timestampdiff make_interval encode`,
  ),
  scans: support("parquet", "csv json orc text avro delta hive existingrdd onerowrelation jdbcrelation"),
  batchScans: support("iceberg", "parquet csv json orc text avro"),
  writes: support(""),
  refusedTypes: /\b(?:variant|interval|string collate)\b(?!:)/,
  conditions: [
    [/Join$/, (join) => joinTypeOf(join) === "ExistenceJoin" && "the join type ExistenceJoin is not supported"],
    [/Join$/, (join) => joinTypeOf(join) === "LeftSingle" && "the join type LeftSingle is not supported"],
    [
      /NestedLoopJoin$/,
      (join) => broadcastsPreservedSide(join) && "a nested loop join cannot broadcast its preserved side",
    ],
    [
      /^SortMergeJoin$/,
      (join) =>
        keyTypesOf(join).some((type) => NESTED.test(type) || type === "binary") &&
        "a sort-merge join on a binary or nested key is not supported",
    ],
    [
      /Aggregate$|^Sort$|^Exchange$/,
      (operator) => keyTypesOf(operator).some((type) => type.startsWith("map")) && "a key of type map is not supported",
    ],
    [/Aggregate$/, mergesSparkBuffers],
    [
      /^Window$/,
      (window) =>
        windowCallsOf(window)
          .map((call) => windowReason(call, window))
          .find(Boolean),
    ],
    [
      /^Generate$/,
      ({ calls, typeOf }) =>
        calls.some(({ name, args }) => name.endsWith("explode") && typeOf(args[0])?.startsWith("map")) &&
        "explode() of a map is not supported",
    ],
    [/^Sample$/, ({ args }) => /, true, -?\d+/.test(args) && "sampling with replacement is not supported"],
    // Spark merges scalar subqueries over one table into a single struct, and then reads its fields.
    [
      /(?<!Scan)$/,
      ({ args }) =>
        /ubquery#\w+, \[id=#\w+\]\.\S/.test(args) && "a scalar subquery that gives a struct is not supported",
    ],
    [/./, roundsFloats],
  ],
  takesRows: ({ kind }) => kind === "Exchange",
  revertedBy(fallback, isNative) {
    const stages = earlierStages(fallback);
    // A shuffle between two aggregates of Spark's would convert to batches and straight back.
    return stages.length > 0 && (!isNative(stages[1]) || mergedOwnBuffer(fallback)) ? stages : [];
  },
  nameOf(operator, isNative) {
    const { kind, inputs } = operator;
    if (kind === "Scan") return "CometNativeScan";
    if (kind === "BatchScan") return "CometIcebergNativeScan";
    if (kind !== "Exchange") return undefined;
    const isOnJvm = !inputs.every(isNative) || keyTypesOf(operator).some((type) => NESTED.test(type));
    return isOnJvm ? "CometColumnarExchange" : undefined;
  },
  hashesMergeJoins: false,
};

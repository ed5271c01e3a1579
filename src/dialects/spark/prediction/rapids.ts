/** The RAPIDS Accelerator 25.10, from the tables of operators, expressions and formats in NVIDIA's qualification tool. */
import { RAPIDS } from "../engines/rapids.ts";
import { broadcastsPreservedSide, columnTypesIn, keyTypesOf, type Operator, scanFormatOf } from "./operator.ts";
import {
  COMMON_FUNCTIONS,
  type Condition,
  OBJECT_OPERATORS,
  RELATIONAL_OPERATORS,
  support,
  type Target,
} from "./target.ts";

const refuses =
  (typesOf: (operator: Operator) => string[], refused: RegExp, role: string): Condition =>
  (operator) => {
    const [type] = typesOf(operator).flatMap((each) => refused.exec(each) ?? []);
    return type !== undefined && `${role} of type ${type} is not supported in ${operator.kind}`;
  };

const refusedInFormat: Condition = (scan, isNative) => {
  const format = scanFormatOf(scan);
  const refused = format === "json" ? /^(?:binary|map)/ : /^binary/;
  return /^(?:csv|json|orc)$/.test(format) && refuses(columnTypesIn, refused, `a ${format} column`)(scan, isNative);
};

function nameOf({ kind }: Operator): string | undefined {
  if (RAPIDS.native?.twins.has(kind)) return undefined;
  return kind === "Scan" ? "GpuFileScan" : kind.replace(/^(?:Execute )?/, "$&Gpu");
}

export const RAPIDS_TARGET: Target = {
  release: "RAPIDS 25.10",
  engine: RAPIDS,
  assumes: "its default settings, and a session time zone that it supports",
  operators: support(
    `${RELATIONAL_OPERATORS} SortAggregate WindowGroupLimit CartesianProduct Range InMemoryTableScan
     WriteFiles InsertIntoHadoopFsRelationCommand
     ArrowEvalPython AggregateInPandas FlatMapGroupsInPandas MapInPandas MapInArrow PythonMapInArrow`,
    `${OBJECT_OPERATORS} CollectLimit LocalTableScan FlatMapCoGroupsInPandas WindowInPandas`,
  ),
  functions: support(`${COMMON_FUNCTIONS} max_by min_by pivotfirst stack json_tuple replicaterows atleastnnonnulls
    bround ln radians sin tan tanh shiftrightunsigned format_number octet_length parse_url sequence raise_error uuid
    input_file_name input_file_block_start input_file_block_length monotonically_increasing_id`),
  scans: support("parquet orc csv json delta", "avro text existingrdd onerowrelation jdbcrelation"),
  batchScans: support("parquet orc csv json iceberg", "avro text"),
  writes: support("parquet orc", "csv json text avro"),
  refusedTypes: /\b(?:timestamp_ntz|variant|string collate)\b(?!:)/,
  conditions: [
    [/Scan$/, refusedInFormat],
    [/Join$/, refuses(keyTypesOf, /^(?:binary|array|map)/, "a key")],
    [
      /NestedLoopJoin$/,
      (join) => broadcastsPreservedSide(join) && "a nested loop join cannot broadcast its preserved side",
    ],
    [/^(?:Expand|Union|Sample|TakeOrderedAndProject|\w+Limit)$/, refuses(columnTypesIn, /^binary/, "a column")],
    [
      /^(?:Expand|Union|Generate|Sort|Window)$|Join$|Aggregate$|Limit$/,
      refuses(columnTypesIn, /^interval/, "a column"),
    ],
    [/Python|Pandas|InArrow/, refuses(columnTypesIn, /^(?:decimal|binary|map)/, "a column")],
    [/^(?:Aggregate|FlatMapGroups)InPandas$/, refuses(columnTypesIn, /^(?:array|struct)/, "a column")],
  ],
  takesRows: () => true,
  // A shuffle with Spark's operators on both sides stays in Spark.
  revertedBy: ({ inputs }, isNative) =>
    inputs.filter((input) => input.kind === "Exchange" && !input.inputs.some(isNative)),
  nameOf,
  hashesMergeJoins: true,
};

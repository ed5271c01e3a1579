/** What one release of an engine runs natively, as a table of data, and the verdict that the table gives on an operator. */
import { clip } from "../../../common/source.ts";
import type { EngineProfile } from "../../engine-profile.ts";
import { isSyntax } from "./expressions.ts";
import { columnTypesIn, type Operator, scanFormatOf, writeFormatOf } from "./operator.ts";

/** Whether the engine runs an operator, as far as that has been decided. */
export type IsNative = (operator: Operator) => boolean;

/** Why the engine leaves an operator to Spark, if it does. */
export type Condition = (operator: Operator, isNative: IsNative) => string | false | undefined;

/** What the release's manual lists as supported, and as not. Any other name is unknown. */
export interface Support {
  readonly yes: ReadonlySet<string>;
  readonly no: ReadonlySet<string>;
}

const wordsOf = (text: string): Set<string> => new Set(text.match(/\S+/g));

export const support = (yes: string, no = ""): Support => ({ yes: wordsOf(yes), no: wordsOf(no) });

export interface Target {
  /** The engine and its release, as the output names them. */
  readonly release: string;
  readonly engine: EngineProfile;
  /** The settings that the prediction takes for granted, worded to follow "with". */
  readonly assumes: string;
  readonly operators: Support;
  /** In lower case, as plans print them. */
  readonly functions: Support;
  readonly scans: Support;
  readonly batchScans: Support;
  readonly writes: Support;
  /** Matches the column types that no native operator carries. */
  readonly refusedTypes: RegExp;
  /** Each applies to the kinds of operator that its pattern matches. */
  readonly conditions: readonly (readonly [kinds: RegExp, condition: Condition])[];
  /** Whether an operator can be native above an input that is not. Where it cannot, a fallback spreads upward. */
  readonly takesRows: (operator: Operator) => boolean;
  /** The operators beneath a fallback that the engine gives back to Spark with it, its broadcasts aside. */
  readonly revertedBy?: (fallback: Operator, isNative: IsNative) => readonly Operator[];
  /** The native operator's name, where the engine's profile has no twin or another one. */
  readonly nameOf: (operator: Operator, isNative: IsNative) => string | undefined;
  /** Whether a sort-merge join becomes a hash join, which needs no sorts beneath it. */
  readonly hashesMergeJoins: boolean;
}

export const unknown = (what: string): string => `unknown: ${what}`;

function lookUp({ yes, no }: Support, key: string, subject: string, { release }: Target): string | undefined {
  if (yes.has(key)) return undefined;
  return no.has(key)
    ? `${subject} is not supported`
    : unknown(`the table of ${release} does not list ${clip(subject)}`);
}

function formatReason(operator: Operator, target: Target): string | undefined {
  const { kind } = operator;
  if (kind === "WriteFiles" || kind === "Execute InsertIntoHadoopFsRelationCommand") {
    const format = writeFormatOf(operator);
    return lookUp(target.writes, format, `writing ${format}`, target);
  }
  if (kind !== "Scan" && kind !== "BatchScan") return undefined;
  const format = scanFormatOf(operator);
  if (kind === "Scan") return lookUp(target.scans, format, `a scan of ${format}`, target);
  return lookUp(target.batchScans, format, `a DataSource V2 scan of ${format}`, target);
}

/** Why the operator itself cannot be native, whatever its inputs are. What is known to fail comes before what is unknown. */
export function ownReason(operator: Operator, target: Target, isNative: IsNative): string | undefined {
  const { kind, calls } = operator;
  const refused =
    lookUp(target.operators, kind.replace(/^Execute /, ""), kind, target) ?? formatReason(operator, target);
  if (refused) return refused;
  const type = columnTypesIn(operator).flatMap((each) => target.refusedTypes.exec(each) ?? [])[0];
  const reasons = [
    type && `a column of type ${type} is not supported`,
    ...target.conditions.map(([kinds, condition]) => kinds.test(kind) && condition(operator, isNative)),
    ...calls.map((call) => !isSyntax(call) && lookUp(target.functions, call.name, `${call.name}()`, target)),
  ].filter((reason) => typeof reason === "string");
  return reasons.find((reason) => !reason.startsWith(unknown(""))) ?? reasons[0];
}

/** The operators that Comet, Gluten and RAPIDS all run. */
export const RELATIONAL_OPERATORS = `Scan BatchScan Filter Project Sort Expand Generate Sample Coalesce Union Window
  HashAggregate ObjectHashAggregate Exchange BroadcastExchange LocalLimit GlobalLimit TakeOrderedAndProject
  BroadcastHashJoin ShuffledHashJoin SortMergeJoin BroadcastNestedLoopJoin`;

/** The operators that run a JVM function on objects, or a pickled Python function on rows. No engine runs them. */
export const OBJECT_OPERATORS = `DeserializeToObject SerializeFromObject MapElements MapPartitions MapGroups CoGroup
  AppendColumns BatchEvalPython`;

/** The functions that Comet, Gluten and RAPIDS all have. */
export const COMMON_FUNCTIONS = `
  count sum avg min max first last first_value last_value stddev stddev_pop stddev_samp std variance var_pop var_samp
  collect_list collect_set approx_count_distinct approx_percentile percentile_approx percentile bit_and bit_or bit_xor
  bloom_filter_agg might_contain row_number rank dense_rank percent_rank lag lead nth_value explode posexplode
  abs acos acosh asin asinh atan atanh bin cbrt ceil ceiling conv cos cosh cot degrees exp expm1 floor greatest least
  hypot log log10 log1p log2 pmod pow power rand rint round sign signum sinh sqrt isnan nanvl bit_count shiftleft shiftright
  ascii bit_length char_length character_length concat concat_ws contains startswith endswith initcap instr lcase length
  len locate position lower upper ucase lpad rpad ltrim rtrim trim repeat replace reverse split substr substring
  substring_index translate rlike regexp_extract regexp_extract_all regexp_replace get_json_object from_json
  date_add date_sub datediff date_diff date_format date_trunc trunc day dayofmonth dayofweek dayofyear weekday hour minute
  second month quarter year last_day months_between from_unixtime from_utc_timestamp to_utc_timestamp unix_timestamp
  to_unix_timestamp gettimestamp timestamp_seconds timestamp_millis timestamp_micros precisetimestampconversion
  array array_contains array_distinct array_except array_intersect array_join array_max array_min array_position
  array_remove array_repeat array_union arrays_overlap arrays_zip element_at flatten size cardinality slice sort_array
  exists filter transform transform_keys transform_values map map_concat map_entries map_filter map_from_arrays map_keys
  map_values map_zip_with str_to_map named_struct struct hash xxhash64 md5 sha sha1 spark_partition_id`;

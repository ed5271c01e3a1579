/** Well-known functions that rowless lacks, so that they are refused by name and not taken for typos. */
import { RowlessError } from "../../../common/errors.ts";

interface Lack {
  readonly names: string;
  readonly message: (name: string) => string;
  readonly hint?: string;
}

const LACKS: readonly Lack[] = [
  {
    names: "rand randn random uuid shuffle current_user",
    message: (name) => `${name} is not supported, because it varies between calls`,
    hint: "pass the value as a :parameter, or declare a function with CREATE FUNCTION",
  },
  {
    names: `corr covar_pop covar_samp mode percentile percentile_approx approx_percentile approx_count_distinct first last
      any_value max_by min_by count_if bool_and bool_or every collect_list collect_set array_agg string_agg listagg`,
    message: (name) => `the aggregate ${name} is not supported`,
    hint: "the aggregates are count, sum, min, max, avg, median, and the forms of stddev and variance",
  },
  {
    names: "explode explode_outer posexplode inline stack unnest",
    message: (name) => `${name} is not supported, nor is any function that gives several rows`,
  },
  {
    names: `sin cos tan asin acos atan atan2 pi cbrt degrees radians bround trunc hash xxhash64 md5 sha1 sha2 crc32 hex
      unhex base64 unbase64 ascii chr initcap translate substring_index levenshtein format_string format_number
      date_format from_unixtime unix_timestamp to_char last_day
      next_day months_between make_timestamp from_utc_timestamp to_utc_timestamp get_json_object from_json to_json map
      map_keys map_values sequence slice flatten transform filter sort_array array_distinct array_join array_max array_min
      array_position nvl2 nanvl typeof try_add try_subtract try_multiply try_divide shiftleft shiftright`,
    message: (name) => `the function ${name} is not supported`,
    hint: "declare your own with CREATE FUNCTION",
  },
];

export function refusalOf(name: string, at: number): RowlessError | undefined {
  const lack = LACKS.find(({ names }) => names.split(/\s+/).includes(name));
  return lack && new RowlessError("unsupported", lack.message(name), { at, hint: lack.hint });
}

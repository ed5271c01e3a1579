import { nameKey } from "../../../expr/types.ts";

/**
 * The built-in functions whose names `CREATE FUNCTION` refuses. The list never grows: a user's function shadows any
 * other built-in, so that a new one breaks no script.
 */
const RESERVED: ReadonlySet<string> = new Set(
  `abs add_months array array_contains array_size avg btrim cardinality ceil ceiling char_length character_length
  coalesce concat concat_ws contains cosine_distance count date_add date_part date_sub date_trunc datediff day
  dayofmonth dayofweek dayofyear div dot_distance element_at endswith exp floor greatest hour if ifnull ilike instr
  isnan l2_distance lcase least left len length like ln locate log log10 log2 lower lpad ltrim make_date max min
  minute mod month named_struct negative nullif nvl pmod position pow power quarter repeat replace reverse right
  round rpad rtrim second sign signum size split_part sqrt startswith struct substr substring sum to_date
  to_timestamp trim ucase upper weekofyear year`.split(/\s+/),
);

export const isReservedFunction = (name: string): boolean => RESERVED.has(nameKey(name));

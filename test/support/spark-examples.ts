/** Expressions that mean the same on Spark, and their values as text. test/external/spark-engine.test.ts asks Spark. */

export const INTERVALS = `
  DATE '1998-12-01' - INTERVAL '90' DAY → 1998-09-02: DATE
  DATE '2024-01-31' + INTERVAL 1 MONTH → 2024-02-29: DATE
  DATE '2024-02-29' + INTERVAL '1' YEAR → 2025-02-28: DATE
  DATE '2024-01-31' + INTERVAL '1 year 1 month' → 2025-02-28: DATE
  DATE '2024-01-31' + INTERVAL 2 weeks -1 day → 2024-02-13: DATE
  DATE '2024-01-31' + INTERVAL -'1-2' YEAR TO MONTH → 2022-11-30: DATE
  INTERVAL 14 days + DATE '2024-01-31' → 2024-02-14: DATE
  DATE '2024-01-31' - -INTERVAL 1 DAY → 2024-02-01: DATE
  DATE '2024-01-31' + 3 * INTERVAL 1 MONTH → 2024-04-30: DATE
  DATE '2024-01-31' + INTERVAL 24 HOURS → 2024-02-01 00:00:00: TIMESTAMP
  TIMESTAMP '1969-01-31 23:00:00' + INTERVAL 1 MONTH → 1969-02-28 23:00:00: TIMESTAMP
  TIMESTAMP '2024-01-01 00:00:00' + INTERVAL '-1 02:03:04.5' DAY TO SECOND → 2023-12-30 21:56:55.5: TIMESTAMP
  TIMESTAMP '2024-01-01 00:00:00' + (INTERVAL 1 DAY - INTERVAL 1 MILLISECOND) → 2024-01-01 23:59:59.999: TIMESTAMP
  TIMESTAMP_NTZ '2024-01-01 00:00:00' - INTERVAL 90 MINUTES * 2 → 2023-12-31 21:00:00: TIMESTAMP_NTZ`;

export const PATTERNS = String.raw`
  'abc' RLIKE 'b' → true: BOOLEAN
  'abc' NOT REGEXP '^b' → true: BOOLEAN
  'a\n' RLIKE '^a$' → true: BOOLEAN
  'a\n' RLIKE '^a\\z' → false: BOOLEAN
  'a\rb' RLIKE 'a.b' → false: BOOLEAN
  'a\rb' RLIKE '(?s)a.b' → true: BOOLEAN
  'É' RLIKE '(?i)é' → false: BOOLEAN
  'É' RLIKE '(?iu)é' → true: BOOLEAN
  'Q' RLIKE '(?i)[^a-z]' → false: BOOLEAN
  'aB' RLIKE '^(?:(?i)A)b' → false: BOOLEAN
  'x' RLIKE '[[:alpha:]]' → false: BOOLEAN
  ']-' RLIKE '^[]][a-]$' → true: BOOLEAN
  'a.b 1' RLIKE '(?x) \\Qa.b\\E \\h \\p{Digit} # a comment' → true: BOOLEAN
  'é😀' RLIKE '^\\p{IsLatin}\\ud83d\\ude00$' → true: BOOLEAN
  regexp_like('😀', '^.$') → true: BOOLEAN
  regexp_extract('100-200', '(\\d+)-(\\d+)', 2) → 200: STRING
  regexp_extract('ab\n', '(a$)|(b$)', 2) || '.' → b.: STRING
  '<' || regexp_extract('b', '(a)|b') || '>' → <>: STRING
  regexp_extract_all('1-2, 3-4', '(\\d)-\\d') → [1, 3]: ARRAY<STRING>
  regexp_replace('abc', 'x*', '-') → -a-b-c-: STRING
  regexp_replace('a1', '(?<word>[a-z])(\\d)', '$2\\$$12') → 1$a2: STRING
  regexp_replace('aaa', '^a', 'b', 2) → aba: STRING
  replace(regexp_replace('a\n', '$', 'X'), '\n', '/') → aX/X: STRING
  regexp_count('banana', 'an?') → 3: INT
  regexp_instr('banana', 'n') → 3: INT
  regexp_substr('banana', 'n.n') → nan: STRING
  regexp_substr('banana', 'x*') IS NULL → true: BOOLEAN
  split(',a,,b,', ',') → [, a, , b, ]: ARRAY<STRING>
  split('a1b2c', '\\d', 2) → [a, b2c]: ARRAY<STRING>
  split('abc', '') → [a, b, c]: ARRAY<STRING>
  split('abc', '', 2) → [a, bc]: ARRAY<STRING>
  size(split('', ',')) → 1: INT`;

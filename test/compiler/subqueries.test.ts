/** The corners of subqueries, windows and grouping sets. Each answer is worked out by hand, and must hold with no rules too. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { RULES } from "../../rules/index.ts";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

let calls = 0;
const db = new Rowless({ functions: { tick: () => ++calls, median: () => 7 } });
await db.query(`CREATE TABLE t (k INT, v INT); CREATE TABLE u (k INT, w INT); CREATE TABLE none (k INT);
  INSERT INTO t VALUES (1, 10), (2, 20), (3, NULL), (NULL, 40);
  INSERT INTO u VALUES (1, 10), (1, 0), (2, NULL), (NULL, 40);
  CREATE FUNCTION tick() RETURNS INT`);

const RULE_SETS = [[], RULES.map(({ name }) => name)];

async function rowsOf(text: string, disable: string[]): Promise<string> {
  const table = await db.query(text, { disable });
  const columns = table.schema.fields.map((_, i) => Array.from(table.getChildAt(i)));
  return Array.from({ length: table.numRows }, (_, row) => columns.map((column) => String(column[row])).join(" ")).join(
    ", ",
  );
}

for (const [text, expected] of [
  ["SELECT (SELECT count(*) FROM u WHERE u.k = t.k) FROM t ORDER BY k", "2, 1, 0, 0"],
  ["SELECT (SELECT count(*) FROM u WHERE u.k = t.k HAVING count(*) < 2) FROM t ORDER BY k", "null, 1, 0, 0"],
  ["SELECT (SELECT coalesce(w, -1) FROM u WHERE u.k = t.k AND u.k > 1) FROM t ORDER BY k", "null, -1, null, null"],
  ["SELECT v NOT IN (SELECT w FROM u WHERE u.k = t.k) FROM t ORDER BY k", "false, null, true, true"],
  ["SELECT v >= ALL (SELECT w FROM u WHERE u.k = t.k) FROM t ORDER BY k", "true, null, true, true"],
  [
    "SELECT CASE WHEN k > 1 THEN (SELECT 10 div w FROM u WHERE u.k = t.k) END FROM t ORDER BY k",
    "null, null, null, null",
  ],
  ["SELECT k > 0 OR k IS NULL OR (SELECT w FROM u) > 0 FROM t ORDER BY k", "true, true, true, true"],
  ["SELECT coalesce(k, 0, (SELECT 1 div min(w) FROM u)) FROM t ORDER BY k", "1, 2, 3, 0"],
  ["SELECT (SELECT count(*) FROM (SELECT 1 div w AS x FROM u) WHERE x < k) FROM none", ""],
  ["SELECT (SELECT sum(10 div w) FROM u WHERE u.k = t.k) FROM t WHERE k = 2", "null"],
  [
    "SELECT k FROM t WHERE EXISTS (SELECT 1 FROM u WHERE EXISTS (SELECT 1 FROM u x WHERE x.w = t.v AND x.k = u.k))",
    "1",
  ],
  ["SELECT k FROM t GROUP BY k HAVING EXISTS (SELECT 1 FROM u WHERE w = max(v)) ORDER BY k", "1, null"],
  [
    "SELECT count(*), count(w) FROM t LEFT JOIN u ON w = (SELECT max(x.w) FROM u x WHERE x.k = t.k AND x.k = u.k)",
    "4 1",
  ],
  [
    "SELECT (SELECT CAST(x AS STRING) FROM t WHERE k = 1 AND v > x ORDER BY v LIMIT 1) s FROM (VALUES (0D), (-0D)) z(x) ORDER BY s",
    "-0.0, 0.0",
  ],
  ["SELECT k, (SELECT max(w) FROM u WHERE u.k = t.k) FROM t ORDER BY k DESC LIMIT 2", "3 null, 2 null"],
  ["SELECT count(*), grouping(k) FROM none GROUP BY ROLLUP (k)", "0 1"],
  [
    "SELECT k, sum(k), grouping_id() FROM u WHERE k = 2 GROUP BY GROUPING SETS ((k), (), ()) ORDER BY 1",
    "2 2 0, null 2 1, null 2 1",
  ],
  ["SELECT k, w FROM u WHERE k = 2 GROUP BY k, w GROUPING SETS ((k))", "2 null"],
  ["SELECT k FROM u EXCEPT ALL SELECT k FROM t ORDER BY k", "1"],
  ["SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 UNION ALL SELECT 1", "1, 1"],
  ["SELECT row_number() OVER (ORDER BY k DESC) FROM t", "3, 2, 1, 4"],
  ["SELECT count(DISTINCT k) OVER () FROM u", "2, 2, 2, 2"],
  ["SELECT sum(count(*)) OVER (ORDER BY k) FROM u GROUP BY k ORDER BY k", "2, 3, 4"],
  [
    `SELECT count(*) OVER (ORDER BY d RANGE BETWEEN INTERVAL 1 MONTH PRECEDING AND CURRENT ROW)
     FROM (VALUES (DATE '2024-02-28'), (DATE '2024-02-29'), (DATE '2024-03-31')) z(d)`,
    "1, 2, 2",
  ],
  ["SELECT count(*) OVER (ORDER BY n RANGE 5 PRECEDING) FROM (VALUES (-2147483648), (-2147483647)) z(n)", "1, 2"],
  ["SELECT over, rows, interval, range filter FROM (SELECT 1 AS over, 2 rows, 3 AS interval, 4 range)", "1 2 3 4"],
  ["SELECT count(*) filter FROM t", "4"],
])
  test(text, async () => {
    for (const disable of RULE_SETS) assert.is(await rowsOf(text, disable), expected);
  });

test("a second row of a scalar subquery is an error", async () => {
  for (const text of ["SELECT (SELECT w FROM u WHERE u.k = t.k) FROM t", "SELECT (SELECT w FROM u)"])
    for (const disable of RULE_SETS) await failure(() => rowsOf(text, disable), "too-many-rows");
});

test("a function is called once for a row, in a guard and in a WITH query that is used twice", async () => {
  for (const text of [
    "SELECT CASE WHEN tick() > 0 THEN (SELECT w FROM u WHERE u.k = t.k AND w > 0) END FROM t",
    "SELECT tick() > ANY (SELECT w FROM u WHERE u.k = t.k) FROM t",
    "WITH c AS (SELECT tick() AS n FROM t) SELECT n FROM c UNION ALL SELECT n FROM c",
  ]) {
    for (const disable of RULE_SETS) {
      calls = 0;
      await rowsOf(text, disable);
      assert.is(calls, 4, text);
    }
  }
});

test("a user's function takes the name of a built-in that the first release did not have", async () => {
  assert.is(await rowsOf("CREATE FUNCTION median(INT) RETURNS INT; SELECT median(k) FROM t WHERE k < 3", []), "7, 7");
});

test("a misplaced window function or subquery is named", async () => {
  for (const [text, code, message] of [
    ["SELECT 1 FROM t WHERE rank() OVER (ORDER BY k) = 1", "grouping", /not allowed in WHERE/],
    ["SELECT rank() OVER (ORDER BY k) r FROM t GROUP BY k HAVING r = 1", "grouping", /QUALIFY can/],
    ["SELECT sum(rank() OVER (ORDER BY k)) OVER () FROM t", "grouping", /not allowed in a window function/],
    ["SELECT rank() FROM t", "type", /needs a window/],
    ["SELECT rank() OVER w FROM t WINDOW v AS (ORDER BY k)", "syntax", /unknown window w/],
    ["SELECT sum(k) OVER (ORDER BY k ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW) FROM t", "type", /starts after it ends/],
    ["SELECT sum(k) OVER (ORDER BY k ROWS v PRECEDING) FROM t", "type", /constant/],
    ["SELECT (SELECT k, w FROM u)", "type", /must give 1 column/],
    ["SELECT k, (SELECT max(w) FROM u WHERE w = v) FROM t GROUP BY k", "grouping", /v is neither grouped/],
    ["SELECT grouping(v) FROM t GROUP BY ROLLUP (k)", "grouping", /not a key/],
    [`SELECT 1 FROM t GROUP BY CUBE (${Array.from({ length: 40 }, (_, i) => `k + ${i}`)})`, "limit", /4,096/],
    ["SELECT $k", "syntax", /:name/],
  ] as const)
    await failure(() => db.optimize(text), code, message);
});

test.run();

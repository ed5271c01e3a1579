import { test } from "uvu";
import * as assert from "uvu/assert";
import { Parameters } from "../../src/compiler/bind/expr/parameters.ts";
import { operatorsOf, outputOf } from "../../src/plan/tree.ts";
import { assertPlan, assertRefused, planOf, type Refusal } from "../support/bind.ts";

const T = "Scan t [a, b, s]";
const U = "Scan u [a, c]";

const SHAPES: [sql: string, plan: string][] = [
  ["SELECT * FROM t", T],
  ["SELECT A FROM T WHERE b > 1 ORDER BY s LIMIT 3", `Project a < Limit 3 < Sort s < Filter b > 1 < ${T}`],
  ["SELECT _rowid FROM t", "Project _rowaddr AS _rowid < Scan t [a, b, s, _rowaddr]"],
  ["SELECT * FROM t ORDER BY _rowaddr", "Project a, b, s < Sort _rowaddr < Scan t [a, b, s, _rowaddr]"],
  ["CREATE TABLE r (_rowid INT); SELECT _rowid FROM r", "Scan r [_rowid]"],
  ["SELECT b AS a FROM t ORDER BY a DESC, t.a", `Project b AS a < Sort b DESC, a < ${T}`],
  ["SELECT s, a + 1 AS n FROM t ORDER BY 2 NULLS FIRST", `Project s, a + 1 AS n < Sort a + 1 NULLS FIRST < ${T}`],
  ["SELECT DISTINCT a + 1 AS n FROM t ORDER BY a + 1", `Sort n < Aggregate [a + 1 AS n] < ${T}`],
  ["SELECT s, count(*) AS n FROM t GROUP BY 1", `Aggregate [s] count(*) AS n < ${T}`],
  ["SELECT a + 1 AS k, min(b) AS m FROM t GROUP BY k", `Aggregate [a + 1 AS k] min(b) AS m < ${T}`],
  [
    "SELECT (a + 1) * 2 AS d, a + 1 AS k FROM t GROUP BY a + 1",
    `Project k * 2 AS d, k < Aggregate [a + 1 AS k] < ${T}`,
  ],
  ["SELECT max(a) AS a FROM t HAVING a > 1 AND max(a) > 2", `Filter a > 1 AND a > 2 < Aggregate [] max(a) AS a < ${T}`],
  [
    "SELECT max(b) AS m, 5 AS a FROM t GROUP BY a HAVING a > 1",
    `Project m, 5 AS a < Filter a > 1 < Aggregate [a] max(b) AS m < ${T}`,
  ],
  [
    "SELECT a > 1 AND b > 1 AS k, a > 1 AND b > 1 AND s = 'x' AS v FROM t GROUP BY k, s",
    `Project k, k AND s = 'x' AS v < Aggregate [a > 1 AND b > 1 AS k, s] < ${T}`,
  ],
  ["SELECT x FROM t AS r(x, y, z)", `Project a AS x < ${T}`],
  ["SELECT a FROM t UNION ALL SELECT c FROM u", `Union [a] < Project CAST(a AS BIGINT) AS a < ${T} < Project c < ${U}`],
  ["SELECT * FROM u UNION ALL (SELECT * FROM u UNION ALL SELECT * FROM u)", `Union [a, c] < ${U} < ${U} < ${U}`],
  ["(SELECT * FROM u LIMIT 5) ORDER BY c", `Sort c < Limit 5 < ${U}`],
  ["VALUES (1, 'x'), (2, NULL)", "Values [col1 INT, col2 STRING] (1, 'x'), (2, NULL)"],
  ["WITH t AS (SELECT * FROM u) SELECT * FROM (WITH t AS (SELECT c FROM t) SELECT * FROM t)", `Project c < ${U}`],
  ["SELECT * FROM t WHERE b IN (SELECT a FROM u)", `Subquery s1 < Filter b IN SUBQUERY s1 < ${T} < Project a < ${U}`],
  ["WITH w AS (SELECT * FROM t WHERE b IN (SELECT a FROM u)) SELECT * FROM u", U],
  // A user's function is evaluated once for each use that was written, and stays behind its guard.
  ["SELECT f(a) AS v FROM t ORDER BY v LIMIT 1", `Limit 1 < Sort v < Project f(a) AS v < ${T}`],
  ["SELECT f(a) AS v FROM t ORDER BY v + b", `Project v < Sort v + b < Project f(a) AS v, b < ${T}`],
  ["SELECT f(a) AS v FROM t GROUP BY v", `Aggregate [v] < Project a, b, s, f(a) AS v < ${T}`],
  [
    "SELECT f(a) AS v FROM t GROUP BY a HAVING a > 0 AND v > 1",
    `Project v < Filter v > 1 < Project a, f(a) AS v < Filter a > 0 < Aggregate [a] < ${T}`,
  ],
  [
    "SELECT s FROM t JOIN u ON b > 0 AND f(b) = 1 AND b > 2",
    `Project s < Filter f(b) = 1 AND b > 2 < Join inner b > 0 < ${T} < ${U}`,
  ],
];
for (const [sql, plan] of SHAPES) test(sql, () => assertPlan(sql, plan));

const NAMES: [sql: string, names: string][] = [
  ["SELECT a, a, a + 1, upper(s) FROM t", "a|a|a + 1|upper(s)"],
  ["SELECT count(*) AS n, count(*), count(DISTINCT a), min(a) + 1 FROM t", "n|count(*)|count(DISTINCT a)|min(a) + 1"],
  ["SELECT * FROM (SELECT b, s, a FROM t) LEFT JOIN u USING (a)", "a|b|s|c"],
  ["SELECT u.*, a FROM t JOIN u USING (a) JOIN u AS v USING (a)", "a|c|a"],
  ["CREATE TABLE n (p STRUCT<x: INT, y: INT>); SELECT p.*, p.x FROM n", "x|y|x"],
  ["WITH w(x, y) AS (SELECT * FROM u) SELECT * FROM w, w AS v(p, q)", "x|y|p|q"],
  [
    "WITH w AS (SELECT a, sum(c) AS n FROM u GROUP BY a ORDER BY n) SELECT * FROM w JOIN w AS v ON w.a = v.a",
    "a|n|a|n",
  ],
  ["SELECT * FROM VALUES (1, 2), (f(3), 4), (5, 6) AS v(x, y)", "x|y"],
  ["SELECT DISTINCT f(a) AS v, b FROM t ORDER BY f(b)", "v|b"],
  ["SELECT sum(f(a)) FROM t ORDER BY min(f(b))", "sum(f(a))"],
];
for (const [sql, names] of NAMES) {
  test(`names of ${sql}`, async () => {
    const columns = outputOf(await planOf(sql));
    assert.is(columns.map(({ name }) => name).join("|"), names);
    assert.is(new Set(columns.map(({ id }) => id)).size, columns.length);
  });
}

const REFUSALS: Refusal[] = [
  ["SELECT 1 FROM ^tt", "unknown-table", /did you mean t\?/],
  ["WITH recent AS (SELECT 1) SELECT 1 FROM ^recnet", "unknown-table", /did you mean recent/],
  ["WITH w AS (SELECT ^nope FROM t) SELECT 1", "unknown-column", /nope/],
  ["WITH w AS (SELECT 1), ^W AS (SELECT 2) SELECT 1", "duplicate-name", /already exists/],
  ["SELECT ^a FROM t, u", "ambiguous-name", /t\.a, u\.a/],
  ["SELECT a AS x, b AS x FROM t ORDER BY ^x", "ambiguous-name", /called x/],
  ["SELECT a FROM t ORDER BY ^2", "unknown-column", /1 item/],
  ["SELECT a, ^b FROM t GROUP BY a", "grouping", /column b/],
  ["SELECT a FROM t GROUP BY a ORDER BY ^b", "grouping", /column b/],
  ["SELECT ^a FROM t HAVING true", "grouping", /column a/],
  ["SELECT count(*) FROM t GROUP BY ^1", "grouping", /count\(\*\)/],
  ["SELECT DISTINCT a FROM t ORDER BY ^b", "grouping", /DISTINCT/],
  ["SELECT a FROM t UNION ALL ^SELECT a, c FROM u", "type", /2 columns/],
  ["VALUES (1), (^true)", "type", /INT and BOOLEAN/],
  ["SELECT 1 FROM t AS r(^x)", "type", /1 name for 3 columns/],
  ["SELECT 1 FROM t WHERE a IN (SELECT * FROM u)", "type", /not 2 columns/],
  ["SELECT 1 FROM t LEFT JOIN u ON f(b) = 1", "unsupported", /LEFT JOIN/],
  ["SELECT 1 FROM t JOIN u USING (^b)", "unknown-column", /column b/],
  ["SELECT 1 LIMIT ^:k", "parameter", /value of :k/],
  ["SELECT 1 LIMIT ^-1", "type", /0 or more/],
  ["SELECT ^*", "unknown-column", /FROM/],
];
for (const [sql, code, says] of REFUSALS) test(`refuses ${sql}`, () => assertRefused(sql, code, says));

test("LIMIT takes a parameter's value", () =>
  assertPlan("SELECT * FROM t LIMIT :k OFFSET :k + 1", `Limit 4 offset=5 < ${T}`, {
    parameters: new Parameters({ k: 4 }),
  }));

const chain = (length: number, step: (previous: string) => string): string => {
  const links = Array.from({ length }, (_, i) => `w${i + 1} AS (${step(`w${i}`)})`);
  return `WITH w0 AS (SELECT * FROM t), ${links.join(", ")} SELECT * FROM w${length}`;
};

test("WITH queries that double each other stop at the limit", () =>
  assertRefused(
    chain(60, (w) => `SELECT * FROM ${w} UNION ALL SELECT * FROM ${w}`),
    "limit",
    /100,000 operators/,
  ));

test("a chain of WITH queries is bound up to the limit on depth", async () => {
  const step = (w: string): string => `SELECT * FROM ${w} WHERE a > 0`;
  assert.is(operatorsOf(await planOf(chain(900, step))).length, 901);
  await assertRefused(chain(20_000, step), "limit", /deep/);
  await assertRefused(`SELECT 1 FROM t ${"CROSS JOIN t ".repeat(20_000)}`, "limit", /deep/);
});

test("2,000 branches are one Union", async () => {
  assert.is(operatorsOf(await planOf(Array(2000).fill("SELECT * FROM t").join(" UNION ALL "))).length, 2001);
});

test.run();

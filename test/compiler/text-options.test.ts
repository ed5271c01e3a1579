/** `OPTIONS`, and columns of text files whose type is in doubt. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { fileWith } from "../support/temporary-folder.ts";

const numbers = Array.from({ length: 30 }, (_, i) => `${i + 4},${i + 10}\n`).join("");
const odd = fileWith("odd.csv", `id,x\n1,9\n2,120\n3,n.a.\n${numbers}`);
const piped = fileWith("piped.csv", "1|-\n2|7\n");
const rows = (text, options = {}) => new Rowless({ tables: { t: odd } }).rows(text, options);
const failure = (work) =>
  work.then(
    () => ({ message: "no error" }),
    (error) => error,
  );
const PIPED = `CREATE TABLE p (a INT, b INT) USING csv OPTIONS (header false, 'SEP' = '|', nullValue '-', path '${piped}');`;

test("options are read in Spark's spellings, and print so that they parse back", async () => {
  const script = `${PIPED} SELECT * FROM p`;
  const printed = await new Rowless().optimize(script);
  assert.match(printed, "USING csv OPTIONS (header 'false', sep '|', nullValue '-') LOCATION");
  assert.is(await new Rowless().optimize(printed), printed);
  const expected = [
    { a: 1, b: null },
    { a: 2, b: 7 },
  ];
  for (const text of [script, printed]) assert.equal(await rows(text), expected);
  assert.equal(await rows(`${script} ORDER BY a`, { engine: "duckdb" }), expected);
});

test("a wrong option is refused", async () => {
  for (const [clause, expected] of [
    ["USING csv OPTIONS (heder true)", /heder is not supported.*header/],
    ["USING csv OPTIONS (header 'yes')", /takes 'true' or 'false'/],
    ["USING csv OPTIONS (sep ';', delimiter ',')", /sep is given twice/],
    ["USING csv OPTIONS (path 'a')", /LOCATION at most once/],
    ["USING json OPTIONS (sep ';')", /option sep is not supported/],
    ["USING parquet OPTIONS (sep ';')", /only after USING csv/],
  ] as const) {
    const { message, hint } = await failure(rows(`CREATE TABLE p ${clause} LOCATION '${piped}'`));
    assert.match(`${message} ${hint}`, expected);
  }
});

test("text in doubt cannot be ordered or computed with", async () => {
  for (const text of [
    "SELECT x AS y FROM t ORDER BY y",
    "SELECT x FROM t GROUP BY x ORDER BY 1",
    "SELECT sum(x) FROM t",
    "SELECT x + 1 FROM t",
    "SELECT * FROM t WHERE x > '5'",
    "SELECT * FROM t WHERE x = 9",
    "SELECT * FROM t WHERE x IN (9, 10)",
    "SELECT * FROM t WHERE x BETWEEN '1' AND '5'",
    "SELECT '5' > ALL (SELECT x FROM t)",
    "SELECT greatest(x, '5') FROM t",
    "SELECT max(nullif(x, 'n.a.')) FROM t",
    "SELECT max(coalesce(CASE WHEN id = 1 THEN '0' ELSE x END, '0')) FROM t",
    "WITH w AS (SELECT x AS y FROM t) SELECT max(a.y) FROM w a JOIN w b ON a.y = b.y",
    "SELECT max(y) FROM (SELECT '1' AS y UNION SELECT x FROM t)",
    "SELECT max(x) FROM (SELECT '1' AS x) FULL JOIN t USING (x)",
    "SELECT max(y) FROM (SELECT lag(x) OVER (ORDER BY id) AS y FROM t)",
    "SELECT rank() OVER (ORDER BY x) FROM t",
    "SELECT min(x) OVER () FROM t",
    "SELECT (SELECT x FROM t LIMIT 1) < '5'",
    "CREATE TABLE c AS SELECT x FROM t; SELECT max(x) FROM c",
  ])
    assert.match((await failure(rows(text))).message, /column x .* in doubt: line 4 .*n\.a\./, text);
});

test("text in doubt can be used as text, cast or declared", async () => {
  for (const [text, v] of [
    ["SELECT x AS v FROM t WHERE x = '9' OR x LIKE 'z%' GROUP BY x", "9"],
    ["SELECT CAST(count(DISTINCT x) AS INT) AS v FROM t", 33],
    ["SELECT max(try_cast(x AS INT)) AS v FROM t", 120],
    ["SELECT CAST(x AS INT) + 1 AS v FROM t WHERE id = 1 GROUP BY x", 10],
    ["SELECT max(x) AS v FROM (SELECT CAST(x AS STRING) AS x FROM t)", "n.a."],
    [`CREATE TABLE t (id INT, x STRING) LOCATION '${odd}'; SELECT max(x) AS v FROM t`, "n.a."],
    [
      `CREATE TABLE u USING csv OPTIONS (nullValue 'n.a.') LOCATION '${odd}'; SELECT CAST(max(x) AS INT) AS v FROM u`,
      120,
    ],
  ]) {
    assert.equal(await rows(text), [{ v }], text);
    assert.equal(await rows(await new Rowless({ tables: { t: odd } }).optimize(text)), [{ v }], text);
  }
});

test("a call that hides rows is shown no cell, and cannot change the options", async () => {
  const db = new Rowless({ tables: { t: odd } });
  const masks = { t: await db.mask("SELECT _rowaddr FROM t WHERE id <> 3") };
  const doubt = await failure(db.rows("SELECT max(x) FROM t", { masks }));
  assert.match(doubt.message, /in doubt$/);
  await db.rows(`CREATE TABLE d (id INT, x INT) LOCATION '${odd}'`);
  const misfit = await failure(db.rows("SELECT max(x) FROM d", { restrict: { d: "id <> 3" } }));
  assert.is(misfit.message, "a CSV or JSON file has a line that cannot be read");
  const declare = (name) =>
    `CREATE TABLE ${name} USING csv OPTIONS (skipRows 1) LOCATION '${odd}'; SELECT * FROM ${name}`;
  assert.is((await failure(db.rows(declare("t"), { masks }))).code, "forbidden");
  assert.is((await failure(db.rows(declare("u"), { masks: { ...masks, u: masks.t } }))).code, "forbidden");
});

test.run();

/** DuckDB must give what the local engine gives. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { folderWith, inProcess, rowless } from "../support/command.ts";
import { commitCount, created, on } from "../support/delta.ts";
import { testAgreement, textOf } from "../support/engine-agreement.ts";
import { failure } from "../support/failure.ts";

const engine = "duckdb";

const MAY_DIFFER = [
  // DuckDB meets an error in a row past a limit, or in a subquery that no row needs.
  "push-filter-into-scan/check-is-a-barrier.plan",
  "decorrelate-subqueries/guarded-and-uncorrelated.sql",
  "push-filter-through-subquery/guarded-by-the-subquery.sql",
  "share-repeated-queries/under-a-limit.sql",
  // It does not evaluate a check beneath a filter that no row can pass.
  "prune-empty-plans/check-survives.plan",
  // These have an Apply that no join can stand for.
  "decorrelate-subqueries/check.sql",
  "decorrelate-subqueries/correlated-cte.sql",
];

testAgreement(engine, MAY_DIFFER, 50);

const duck = await (await DuckDBInstance.create()).connect();

async function bothOf(db: Rowless, text: string, options = {}): Promise<unknown[]> {
  const rows = await db.rows(text, options);
  assert.equal(await db.rows(text, { ...options, engine }), rows, text);
  return rows;
}

test("files have their addresses, partitions and missing columns, whatever their names", async () => {
  const folder = join(folderWith({ "t[1]*/p=it's/_": "", "t[1]*/p=b/_": "", "t1x/p=b/_": "" }), "t[1]*");
  const write = (path: string, query: string) =>
    duck.run(`COPY (${query}) TO '${join(folder, path).replaceAll("'", "''")}'`);
  await write("p=b/1.parquet", "SELECT i AS id, 'nan'::DOUBLE AS x, [i] AS l FROM range(3) AS r (i)");
  await write("p=b/2.parquet", "SELECT 5::INT AS id");
  await write("p=it's/1.parquet", "SELECT 7::BIGINT AS id, 1::DOUBLE AS x, [1::BIGINT] AS l");
  await write("../t1x/p=b/1.parquet", "SELECT 99 AS id");
  const db = new Rowless({ tables: { t: folder } });
  assert.is((await bothOf(db, "SELECT _rowaddr, * FROM t")).length, 5);
  assert.is((await bothOf(db, "SELECT id FROM t WHERE x > 5")).length, 3);
  const masks = { t: RowMask.allow([1n, 1n << 32n, 2n << 32n]) };
  assert.equal(await bothOf(db, "SELECT id FROM t WHERE 10 div id > 0", { masks }), [{ id: 1 }, { id: 5 }, { id: 7 }]);
  await db.close();
});

test("no expression meets a row that is deleted, masked or restricted", async () => {
  const table = await created("id INT, text STRING");
  await on(table, "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");
  await on(
    table,
    "INSERT INTO t VALUES (1, 'secret'), (2, 'secret'), (3, 'secret'), (4, '4'); DELETE FROM t WHERE id = 1",
  );
  const db = new Rowless({ tables: { t: table, grants: [{ id: 1 }, { id: 2 }, { id: 4 }] } });
  const options = { masks: { t: RowMask.block([1]) }, restrict: { t: "id IN (SELECT id FROM grants)" } };
  for (const text of [
    "SELECT id FROM t WHERE CAST(text AS INT) > 0",
    "SELECT id FROM (SELECT id, length(text) * 2000000000 AS n FROM t) WHERE n > 0",
    "SELECT t.id FROM t JOIN grants g ON CAST(text AS INT) = g.id",
    "SELECT id FROM t WHERE CAST(text AS INT) IN (SELECT id FROM grants)",
    "SELECT id FROM t WHERE id = 9 OR CAST(text AS INT) NOT IN (SELECT id + 1 FROM grants)",
    "SELECT min(id) AS id FROM t GROUP BY CAST(text AS INT) HAVING CAST(text AS INT) > 0",
  ])
    assert.equal(await bothOf(db, text, options), [{ id: 4 }]);
  await db.close();
});

test("EXISTS runs with any condition, whichever side is held", async () => {
  const many = Array.from({ length: 300 }, (_, i) => ({ doc: 2 * i }));
  const db = new Rowless({ tables: { t: [{ id: 1 }, { id: 2 }, { id: 1000 }], g: many } });
  const conditions = [
    "id = doc",
    "id + 1 = doc",
    "id < doc",
    "id = doc OR id = doc + 1",
    "id = doc AND id + doc = 4",
    "id = doc AND id <> doc",
  ];
  for (const not of ["", "NOT"])
    for (const condition of conditions)
      await bothOf(db, `SELECT id FROM t WHERE ${not} EXISTS (SELECT 1 FROM g WHERE ${condition}) ORDER BY id`, {});
  await db.close();
});

test("a write passes rowless's checks, and commits once or not at all", async () => {
  const table = await created("id INT NOT NULL, CONSTRAINT small CHECK (id < 5)");
  const db = new Rowless({ tables: { t: table, s: [{ id: 1 }, { id: 2 }, { id: 9 }, { id: null }] }, engine });
  const before = commitCount(table);
  await failure(() => db.query("INSERT INTO t SELECT id FROM s"), "constraint", /small.*row 3/);
  assert.is(commitCount(table), before);
  assert.equal(await db.rows("INSERT INTO t SELECT id FROM s WHERE id < 5"), [{ inserted: 2 }]);
  assert.equal(await db.rows("UPDATE t SET id = id + 2 WHERE id = 2"), [{ updated: 1 }]);
  assert.equal(await db.rows("SELECT id FROM t ORDER BY id"), [{ id: 1 }, { id: 4 }]);
  await db.close();
});

const large = join(folderWith({}), "large.parquet");
await duck.run(`COPY (SELECT i AS id, md5(CAST(i AS VARCHAR)) AS text FROM range(1500000) AS r (i)) TO '${large}'`);

test("an error late in a result fails the query, and a signal stops one", async () => {
  const db = new Rowless({ tables: { t: large }, engine });
  await failure(
    () => db.query("SELECT 1 div (n - 1400000) FROM (SELECT id AS n FROM t JOIN (SELECT 1) ON TRUE)"),
    "division-by-zero",
  );
  const endless = "SELECT count(*) FROM t a JOIN t b ON a.text || b.text LIKE '%x%'";
  await failure(() => db.query(endless, { signal: AbortSignal.timeout(100) }), "aborted");
  for await (const _ of db.stream("SELECT * FROM t")) break;
  await db.close();
});

test("a large query that is read twice beneath a limit, or beneath a test that can fail, finishes", async () => {
  const db = new Rowless({ tables: { t: large }, engine });
  const shared = "WITH w AS (SELECT id, max(text) AS text FROM t WHERE id < 400000 GROUP BY id)";
  const pairs = "FROM w a JOIN w b ON a.id = b.id";
  assert.is((await db.rows(`${shared} SELECT a.text, b.text AS same ${pairs} LIMIT 5`)).length, 5);
  const counted = `${shared} SELECT count(a.text || b.text) AS n ${pairs} AND a.id * b.id < 100`;
  assert.equal(await db.rows(counted), [{ n: 10 }]);
  await db.close();
});

test("a sum of products is exact whether or not the files' bounds let it be computed in 64 bits", async () => {
  const file = join(folderWith({}), "t.parquet");
  const db = new Rowless({ tables: { t: file } });
  const text = "SELECT sum(a * (1 - b) * n) AS total, avg(a * b + a) AS mean FROM t";
  for (const [a, b, total] of [
    ["12.5", "0.25", "56.2500"],
    ["-9999999999999.99", "-9.00", "-599999999999999.4000"],
    ["-9999999999999.99", "-99999.00", "-5999999999999994000.0000"],
  ]) {
    await duck.run(
      `COPY (SELECT ${a}::DECIMAL(15, 2) AS a, ${b}::DECIMAL(15, 2) AS b, n FROM range(4) r(n)) TO '${file}'`,
    );
    assert.is((await bothOf(db, text))[0].total, total);
  }
  await db.close();
});

test("grouping sets that repeat, are empty or have no input give the rows that they give locally", async () => {
  const db = new Rowless();
  await db.query("CREATE TABLE t (a INT, b STRING); INSERT INTO t VALUES (1, 'x'), (NULL, 'x'), (1, NULL), (2, 'y')");
  for (const sets of ["ROLLUP (a, b)", "GROUPING SETS ((b, a), (a, b), (), (), (a))", "CUBE (a, a + 0, b)"]) {
    for (const test of ["TRUE", "a > 5"]) {
      const query = `SELECT a, b, grouping(a) AS g, count(*) AS n, count(DISTINCT b) AS d FROM t WHERE ${test} GROUP BY ${sets}`;
      assert.ok((await bothOf(db, `${query} ORDER BY 1, 2, 3, 4, 5`)).length > 0);
    }
  }
  await db.close();
});

test("a pattern can take the final line break after its $", async () => {
  const db = new Rowless({ tables: { t: [{ s: "a\n" }, { s: "a" }, { s: "a\nb" }] } });
  const rows = await bothOf(db, String.raw`SELECT s RLIKE 'a$\\n' AS found FROM t`);
  assert.equal(rows, [{ found: true }, { found: false }, { found: false }]);
  await db.close();
});

test("a sort and a join far past the memory budget finish, and leave no file", () => {
  const [cwd, temporary] = [folderWith({}), folderWith({})];
  const env = { ROWLESS_MEMORY_MB: "16", ROWLESS_THREADS: "1", TMPDIR: temporary };
  const wide = "(SELECT id, text || text || text || text AS text FROM t)";
  for (const [text, expected] of [
    [`SELECT count(*) AS n FROM (SELECT row_number() OVER (ORDER BY text) AS n FROM ${wide}) WHERE n % 2 = 0`, 750_000],
    [`SELECT count(*) AS n FROM ${wide} a JOIN ${wide} b ON a.text = b.text`, 1_500_000],
  ]) {
    const args = ["run", "--table", `t=${large}`, "--format", "jsonl", "-c", text];
    assert.match(rowless(args, { env }).stderr, /--engine duckdb/);
    const { stdout, stderr } = rowless([...args, "--engine", engine], { env, cwd });
    assert.is(stdout + stderr, `{"n":${expected}}\n`);
  }
  assert.equal([readdirSync(cwd), readdirSync(temporary)], [[], []]);
});

test("what cannot run is refused by name before anything runs", async () => {
  const [db, table] = [new Rowless({ engine, functions: { f: () => 1 } }), join(folderWith({}), "t")];
  for (const [script, text] of [
    ["CREATE FUNCTION f() RETURNS INT; SELECT f()", /JavaScript function f/],
    ["CREATE TABLE n (a TIMESTAMP(9)); SELECT a FROM n", /TIMESTAMP\(9\)/],
    ["CREATE TABLE l (a ARRAY<INT>); SELECT a FROM l ORDER BY a", /arrays or structs in order/],
  ] as const)
    await failure(
      () => db.query(`CREATE TABLE t (a INT) USING delta LOCATION '${table}'; ${script}`),
      "unsupported",
      text,
    );
  assert.not.ok(existsSync(table));
  await failure(() => db.query("SELECT * FROM nowhere"), "unknown-table");
});

test("the printed SQL runs in plain DuckDB, with names and literals as text", async () => {
  const name = `"a""; DROP TABLE t; --"`;
  const text = `CREATE TABLE t (${name} STRING, d DECIMAL(9, 2)); INSERT INTO t VALUES ('it\\'s\\n\\u001b', 1), ('x', 0.05);
    SELECT ${name}, CAST(d / 3 AS STRING) AS third, CAST(d * 2.7 AS INT) AS n FROM t ORDER BY d`;
  const sql = await new Rowless().optimize(text, { format: "duckdb-sql" });
  assert.is((await inProcess(["optimize", "--format", "duckdb-sql", "-c", text])).stdout, sql);
  assert.is(textOf((await duck.runAndReadAll(sql)).getRowObjectsJS()), textOf(await new Rowless().rows(text)));
});

test("the printed SQL keeps the build side, and refuses what plain DuckDB has no SQL for", async () => {
  const warnings: string[] = [];
  const db = new Rowless({ tables: { t: large }, onWarning: (text) => warnings.push(text) });
  const format = "duckdb-sql";
  const sql = await db.optimize("SELECT upper(a.text) FROM t a SEMI JOIN t b ON a.text = b.text WHERE a.id = 5", {
    format,
  });
  assert.match(sql, "RIGHT_SEMI");
  await duck.run("SET disabled_optimizers = 'join_order,build_side_probe_side'");
  assert.equal((await duck.runAndReadAll(sql)).getRowsJS(), [["E4DA3B7FBBCE2345D7772B0674A318D5"]]);
  assert.equal(warnings, []);
  await failure(
    () => db.optimize("SELECT split(text, 'a') FROM t", { format }),
    "unsupported",
    /split cannot be written/,
  );
  await failure(() => db.optimize("SELECT 1", { format: "duck" }), "usage", /format must be/);
});

test.run();

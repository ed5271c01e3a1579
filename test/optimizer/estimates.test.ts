/** Estimates over tables whose true counts follow from how they are made. */
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { compare, defineRule, literal } from "../../src/rules.ts";
import { inProcess } from "../support/command.ts";
import { folderWith } from "../support/temporary-folder.ts";

const TABLES = {
  days: "SELECT i AS day, i % 4 AS shift FROM range(20000) r(i)",
  parts: "SELECT i AS part, i % 10 AS size FROM range(1000) r(i)",
  shops: "SELECT i AS shop FROM range(100) r(i)",
  offers: "SELECT i % 1000 AS part, (i + i // 1000) % 100 AS shop FROM range(4000) r(i)",
  sales: "SELECT i % 1000 AS part, (i + i // 1000 % 4) % 100 AS shop, i % 500 AS day FROM range(8000) r(i)",
  towns: `SELECT i AS town, CASE WHEN i % 10 < 8 THEN 'big' ELSE 'k' || i % 100 END AS kind, 'r' || i % 20 AS region,
    'c' || i % 20 // 5 AS country, DATE '2000-01-01' + i::INT AS founded FROM range(10000) r(i)`,
  orders: "SELECT 4 * i AS id FROM range(5000) r(i)",
  lines: "SELECT 4 * (i // 4) AS id, i AS line FROM range(20000) r(i)",
  log: "SELECT i // 1000 AS hour, i % 7 AS code FROM range(400000) r(i)",
  // Sorted keys with gaps, each of which has 1 to 3 rows, or 1 to 7.
  pairs: "SELECT 9 * i AS id FROM range(200000) r(i), range(3) s(j) WHERE j <= i % 3 ORDER BY id",
  items: "SELECT 9 * i AS id FROM range(100000) r(i), range(7) s(j) WHERE j <= i % 7 ORDER BY id",
  fares: "SELECT (i % 50 * 10.25)::DECIMAL(9, 2) AS fare, i FROM range(5000) r(i)",
  // A sample meets few of the 200 rare names, which the file's dictionary lists.
  visits: "SELECT CASE WHEN i % 100 = 0 THEN 'rare' || i ELSE 'common' END AS page, i FROM range(20000) r(i)",
};

const folder = folderWith({});
const tables = Object.fromEntries(Object.keys(TABLES).map((name) => [name, join(folder, `${name}.parquet`)]));
const duck = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();
for (const [name, query] of Object.entries(TABLES)) await duck.run(`COPY (${query}) TO '${tables[name]}'`);
const db = new Rowless({ tables });

for (const [rows, query] of [
  [8000, "SELECT * FROM sales JOIN days USING (day)"],
  [
    800,
    "SELECT * FROM sales JOIN offers USING (part, shop) JOIN parts USING (part) JOIN shops USING (shop) WHERE size = 1",
  ],
  [50, "SELECT day FROM sales WHERE day < 50 GROUP BY day"],
  [100, "SELECT shops.shop FROM sales JOIN shops USING (shop) GROUP BY shops.shop"],
  [800, "SELECT * FROM sales WHERE part IN (SELECT part FROM parts WHERE size = 1)"],
  // A skewed column, and two correlated ones.
  [8000, "SELECT * FROM towns WHERE kind = 'big'"],
  [500, "SELECT * FROM towns WHERE region = 'r3' AND country = 'c0'"],
  [20, "SELECT DISTINCT region, country FROM towns"],
  [28, "SELECT DISTINCT year(founded) FROM towns"],
  // The test fails on most rows of the sample.
  [8000, "SELECT * FROM towns WHERE kind = 'big' OR CAST(kind AS INT) > 0"],
  // Only 500 of the days have sales, and a quarter of those pass.
  [2000, "SELECT * FROM sales JOIN days USING (day) WHERE shift = 0"],
  [20000, "SELECT * FROM lines JOIN orders USING (id)"],
  // A list of literals is no table that the key refers to.
  [2, "SELECT * FROM orders JOIN (VALUES (8), (12)) v(id) USING (id)"],
  [32, "SELECT * FROM sales JOIN (VALUES (8), (12)) v(day) USING (day)"],
  // A key keeps its range when it is widened or shifted.
  [100, "SELECT * FROM lines JOIN (SELECT CAST(shop AS INT) AS id FROM shops) USING (id)"],
  [100, "SELECT * FROM lines JOIN shops ON id = shop + 400"],
  // The range is copied to both sides.
  [400, "SELECT * FROM lines JOIN orders USING (id) WHERE orders.id < 400"],
  // A decimal's range has 50,000 steps, and its key has 50 values.
  [500000, "SELECT * FROM fares a JOIN fares b USING (fare)"],
  [201, "SELECT DISTINCT page FROM visits"],
  // The key of one side stands for that of the other, beside its columns.
  [1000, "SELECT DISTINCT s.part, size FROM sales s JOIN parts p ON s.part = p.part"],
  [7, "SELECT DISTINCT m FROM (SELECT i, max(i % 7) AS m FROM fares GROUP BY i)"],
  // No stripe of the sample has these hours.
  [20000, "SELECT * FROM log WHERE hour >= 60 AND hour < 80"],
] as const)
  test(`about ${rows} rows are expected of ${query}`, async () => {
    const { estimate = 0 } = (await db.explain(query)).plans[0].after;
    assert.ok(estimate > rows / 1.5 && estimate < rows * 1.5, `it is ${estimate}`);
  });

const estimateOf = async (query: string, on = db) => (await on.explain(query)).plans[0].after.estimate ?? Number.NaN;

test("the values of a sorted key with short runs are counted within a third", async () => {
  for (const [table, rows] of Object.entries({ pairs: 200_000, items: 100_000 })) {
    const estimate = await estimateOf(`SELECT DISTINCT id FROM ${table}`);
    assert.ok(Math.abs(estimate - rows) < rows / 3, `it is ${estimate}`);
  }
});

test("a bound on a group's count or sum keeps the share that its distance from their mean suggests", async () => {
  // Each day has 16 sales, whose shops add up to about 800.
  const groups = (test: string) => estimateOf(`SELECT day FROM sales GROUP BY day HAVING ${test}`);
  for (const none of ["count(*) > 40", "3 > count(*)", "sum(shop) >= 1700"]) assert.ok((await groups(none)) < 5, none);
  for (const all of ["count(*) > 2", "sum(shop) < 1700"]) assert.ok((await groups(all)) > 490, all);
});

test("the sizes of groups are expected to have few values", async () => {
  for (const groups of ["items GROUP BY id", "parts LEFT JOIN sales USING (part) GROUP BY part"]) {
    const estimate = await estimateOf(`SELECT DISTINCT n FROM (SELECT count(*) AS n FROM ${groups})`);
    assert.ok(estimate < 50, `it is ${estimate}`);
  }
});

test("a file that is declared again with another scale is sampled again", async () => {
  const path = join(folderWith({ "prices.csv": `price\n${"1.25\n9.25\n".repeat(35_000)}` }), "prices.csv");
  for (const type of ["DECIMAL(9, 2)", "DECIMAL(38, 10)"]) {
    const declared = `CREATE TABLE prices (price ${type}) USING csv LOCATION '${path}'`;
    const estimate = await estimateOf(`${declared}; SELECT * FROM prices WHERE price > 5`, new Rowless());
    assert.ok(estimate > 30_000 && estimate < 40_000, `it is ${estimate}`);
  }
});

test("no estimate is blamed for the rows that a query did not need", async () => {
  const marks = async (query: string) => {
    const { stdout } = await inProcess(["explain", "--analyze", "--table", `log=${tables.log}`, "-c", query]);
    return stdout.match(/worst estimate/g) ?? [];
  };
  assert.equal(await marks("SELECT max(hour) FROM log"), []);
  assert.equal(await marks("SELECT hour FROM log LIMIT 3"), []);
  assert.equal(await marks("SELECT hour FROM log WHERE code * code = 2"), ["worst estimate"]);
});

test("a scan's estimate counts the mask from a join's keys", async () => {
  let node = (await db.explain("SELECT day FROM sales JOIN parts USING (part) WHERE size = 1")).plans[0].after;
  while (node.op !== "Scan") node = node.children[0];
  assert.is(node.estimate, 800);
});

test("a value outside a column's range is expected to join no rows", async () => {
  assert.is(
    (await db.explain("SELECT * FROM sales JOIN parts USING (part) WHERE size = 11")).plans[0].after.estimate,
    0,
  );
});

test("a Delta table that has just been written is sampled", async () => {
  const own = new Rowless({ tables });
  await own.query(`CREATE TABLE kept USING delta LOCATION '${join(folder, "kept")}' AS SELECT town, kind FROM towns`);
  const { estimate } = (await own.explain("SELECT * FROM kept WHERE kind = 'big'")).plans[0].after;
  assert.ok(estimate > 7000 && estimate < 9000, `it is ${estimate}`);
  await own.close();
});

test("large tables in memory and in text files are sampled", async () => {
  const rows = "SELECT hour, CASE WHEN code < 6 THEN 'ok' ELSE 'late' END AS state FROM log WHERE hour < 70";
  const [csv, json] = ["csv", "json"].map((format) => join(folder, `states.${format}`));
  for (const path of [csv, json]) await duck.run(`COPY (${rows.replace(" log ", ` '${tables.log}' `)}) TO '${path}'`);
  const own = new Rowless({ tables: { log: tables.log, csv, json, arrow: await db.query(rows) } });
  await own.query(`CREATE TABLE made AS ${rows}`);
  for (const table of ["csv", "json", "arrow", "made"]) {
    const { estimate } = (await own.explain(`SELECT * FROM ${table} WHERE state = 'ok'`)).plans[0].after;
    assert.ok(estimate > 55000 && estimate < 65000, `it is ${estimate} for ${table}`);
  }
  await own.close();
});

test("a declared key counts without RELY", async () => {
  const { plans } = await db.explain(`CREATE TABLE keyed (a STRING PRIMARY KEY NOT ENFORCED)
    TBLPROPERTIES ('spark.sql.statistics.numRows' = '900'); SELECT a, count(*) FROM keyed GROUP BY a`);
  assert.is(plans[0].after.estimate, 900);
});

test("a call that hides rows estimates a common value and a rare one alike", async () => {
  const hideHalf = defineRule({
    name: "hide-half",
    summary: "Read only half of the towns.",
    phase: "simplify",
    on: ["Scan"],
    changesRows: true,
    apply: (scan) => ({ ...scan, refine: compare("<", scan.columns[0], literal(5000n, scan.columns[0].type)) }),
  });
  const query = (kind) => `SELECT * FROM towns a JOIN towns b ON a.town <> b.town WHERE a.kind = '${kind}'`;
  for (const [instance, options, areAlike] of [
    [db, {}, false],
    [db, { restrict: { towns: "town < 5000" } }, true],
    [db, { masks: { towns: RowMask.allow(Array.from({ length: 5000 }, (_, i) => i)) } }, true],
    [db, { sandbox: ["towns"] }, true],
    [new Rowless({ tables, rules: [hideHalf] }), {}, true],
  ]) {
    const [common, rare] = await Promise.all(["big", "k18"].map((kind) => instance.explain(query(kind), options)));
    assert.is(common.plans[0].after.estimate === rare.plans[0].after.estimate, areAlike, Object.keys(options).join());
  }
});

test("a user's rule sees counted and stated rows", async () => {
  const seen = new Map();
  const watch = defineRule({
    name: "watch",
    summary: "Record each scan's estimate.",
    phase: "cost",
    on: ["Scan"],
    apply: (scan, { estimateRows }) => void seen.set(scan.table.name, estimateRows(scan)),
  });
  await new Rowless({ tables, rules: [watch] }).optimize(`CREATE TABLE bare (a INT);
    CREATE TABLE stated (a INT) TBLPROPERTIES ('spark.sql.statistics.numRows' = '70');
    SELECT a FROM bare; SELECT a FROM stated; SELECT shop FROM shops`);
  assert.equal(Object.fromEntries(seen), { bare: undefined, stated: 70, shops: 100 });
});

test.run();

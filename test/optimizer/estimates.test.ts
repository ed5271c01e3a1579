/** Estimates over tables whose true counts follow from how they are made. */
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { defineRule } from "../../src/rules.ts";
import { folderWith } from "../support/temporary-folder.ts";

const TABLES = {
  days: "SELECT i AS day FROM range(20000) r(i)",
  parts: "SELECT i AS part, i % 10 AS size FROM range(1000) r(i)",
  shops: "SELECT i AS shop FROM range(100) r(i)",
  offers: "SELECT i % 1000 AS part, (i + i // 1000) % 100 AS shop FROM range(4000) r(i)",
  sales: "SELECT i % 1000 AS part, (i + i // 1000 % 4) % 100 AS shop, i % 500 AS day FROM range(8000) r(i)",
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
] as const)
  test(`about ${rows} rows are expected of ${query}`, async () => {
    const { estimate = 0 } = (await db.explain(query)).plans[0].after;
    assert.ok(estimate > rows / 1.5 && estimate < rows * 1.5, `it is ${estimate}`);
  });

test("a scan's estimate counts the mask from a join's keys", async () => {
  let node = (await db.explain("SELECT day FROM sales JOIN parts USING (part) WHERE size = 1")).plans[0].after;
  while (node.op !== "Scan") node = node.children[0];
  assert.is(node.estimate, 800);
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

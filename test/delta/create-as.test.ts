import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { actionAt, addsAt, commitCount, created, listing, newPath, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

const createAs = (table: string, head = "t", rest = ""): string =>
  `CREATE TABLE ${head} USING delta ${rest} LOCATION '${table}' AS SELECT * FROM (VALUES (1, 1), (2, 2)) v(a, p)`;

const values = async (table: string) => (await on(table, "SELECT a FROM t ORDER BY a")).flat();

test("the table, its properties and its rows are version 0", async () => {
  const table = newPath();
  const create = createAs(table, "t", "PARTITIONED BY (p) TBLPROPERTIES ('delta.appendOnly' = 'true')");
  assert.equal(await new Rowless().rows(`${create}; SELECT max(a) AS a FROM t`), [{ a: 2 }]);
  assert.equal(readdirSync(join(table, "_delta_log")), ["00000000000000000000.json"]);
  assert.equal(actionAt(table, 0, "metaData").configuration, { "delta.appendOnly": "true" });
  assert.is(addsAt(table, 0).length, 2);
});

test("a query of no rows still makes the table", async () => {
  const table = newPath();
  await new Rowless().query(`${createAs(table)} WHERE a > 5`);
  assert.equal(await values(table), []);
});

test("a statement that fails leaves no folder and no name, on disk or in memory", async () => {
  const table = newPath();
  const db = new Rowless();
  await failure(() => db.query(createAs(table, "t (a INT CHECK (a < 2), p INT)", "PARTITIONED BY (p)")), "constraint");
  assert.not(existsSync(table));
  await failure(() => db.query("CREATE TABLE t (a INT CHECK (a < 2)) AS SELECT 2"), "constraint");
  await failure(() => db.query("SELECT * FROM t"), "unknown-table");
  assert.equal(await db.rows(createAs(table)), [{ inserted: 2 }]);
});

test("of runs that race, one wins, in a new folder or an empty table", async () => {
  for (const table of [newPath(), await created("a INT, p INT")]) {
    const runs = await Promise.allSettled([1, 2, 3, 4].map(() => new Rowless().query(createAs(table))));
    const codes = runs.flatMap((run) => (run.status === "rejected" ? run.reason.code : []));
    assert.equal(codes, Array(3).fill("duplicate-name"));
    assert.equal(await values(table), [1, 2]);
    assert.is(listing(table).filter((name) => /\.(?:parquet|tmp)$/.test(name)).length, 1);
  }
});

test("with IF NOT EXISTS, those that lose the race read the winner's table", async () => {
  const table = newPath();
  const run = () => new Rowless().rows(`${createAs(table, "IF NOT EXISTS t")}; SELECT a FROM t ORDER BY a`);
  for (const rows of await Promise.all([run(), run(), run()])) assert.equal(rows, [{ a: 1 }, { a: 2 }]);
});

test("a rerun is skipped under the same txn, and refused otherwise", async () => {
  const table = newPath();
  const run = (version: number) => new Rowless().rows(createAs(table), { txn: { app: "job", version } });
  assert.equal([await run(1), await run(1)], [[{ inserted: 2 }], [{ inserted: 0 }]]);
  await failure(() => run(2), "duplicate-name");
  await failure(() => new Rowless().query(createAs(table)), "duplicate-name");
  await failure(() => new Rowless().query(createAs(table, "t (x STRING, y DATE)")), "duplicate-name");
  assert.equal([await values(table), commitCount(table)], [[1, 2], 1]);
});

test("a folder of other files is refused, and left as it was", async () => {
  const folder = dirname(newPath());
  writeFileSync(join(folder, "notes.txt"), "mine");
  await failure(() => new Rowless().query(createAs(folder)), "bad-table");
  assert.equal(listing(folder), ["notes.txt"]);
});

test.run();

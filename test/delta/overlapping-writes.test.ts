import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { created, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

const COUNT_VISIT = `MERGE INTO t USING (VALUES (1)) s(k) ON t.k = s.k
  WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (1, 1)`;
const eightTimes = (run) => Promise.all(Array.from({ length: 8 }, run));

test("the overlapping upserts of one Rowless each happen once, in memory and in Delta", async () => {
  const inMemory = new Rowless();
  await inMemory.query("CREATE TABLE t (k INT, n INT)");
  for (const db of [inMemory, new Rowless({ tables: { t: await created("k INT, n INT") } })]) {
    await eightTimes(() => db.query(COUNT_VISIT));
    assert.equal(await db.rows("SELECT * FROM t"), [{ k: 1, n: 8 }]);
  }
});

test("writers that know nothing of each other run again until each has happened once", async () => {
  const table = await created("k INT, n INT");
  await eightTimes(() => on(table, COUNT_VISIT));
  assert.equal(await on(table, "SELECT * FROM t"), [[1, 8]]);
});

test("of overlapping runs under one txn, one writes and the others are skipped", async () => {
  const table = await created("k INT, n INT");
  await eightTimes(() => new Rowless({ tables: { t: table } }).query(COUNT_VISIT, { txn: { app: "a", version: 1 } }));
  assert.equal(await on(table, "SELECT * FROM t"), [[1, 1]]);
});

test("a write that fails or is aborted holds up no other", async () => {
  const db = new Rowless({ tables: { t: await created("k INT, n INT") } });
  await Promise.all([
    db.query(COUNT_VISIT),
    failure(() => db.query("INSERT INTO t VALUES (2, 1 DIV 0)"), "division-by-zero"),
    failure(() => db.query(COUNT_VISIT, { signal: AbortSignal.abort() }), "aborted"),
    db.query(COUNT_VISIT),
  ]);
  assert.equal(await db.rows("SELECT * FROM t"), [{ k: 1, n: 2 }]);
});

test.run();

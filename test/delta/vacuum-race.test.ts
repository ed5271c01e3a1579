import { existsSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { storeOf } from "../../src/storage/stores/index.ts";
import { actionAt, created, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

test("a VACUUM that commits during an append does not fail it at the default retention", async () => {
  const table = await created("n INT");
  const stray = join(table, "stray.parquet");
  writeFileSync(stray, "");
  utimesSync(stray, 1, 1);
  const store = storeOf(table);
  const { putIfAbsent } = store;
  store.putIfAbsent = async (...args) => {
    store.putIfAbsent = putIfAbsent;
    await on(table, "VACUUM t");
    return store.putIfAbsent(...args);
  };
  await on(table, "INSERT INTO t VALUES (2)");
  assert.is(actionAt(table, 1, "txn").appId, "rowless.vacuum");
  assert.equal([await on(table, "SELECT n FROM t"), existsSync(stray)], [[[2]], false]);
});

test("a write cannot move the cutoff with a txn of its own", async () => {
  const table = await created("n INT");
  const txn = { app: "rowless.vacuum", version: 2 ** 50 };
  await failure(() => on(table, "INSERT INTO t VALUES (1)", { txn }), "bad-argument", /rowless.vacuum/);
});

test.run();

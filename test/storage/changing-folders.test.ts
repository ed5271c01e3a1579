/** A call lists a folder once, and the next call sees every file that has changed since. */
import assert from "node:assert/strict";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { mock } from "node:test";
import { test } from "uvu";
import { Rowless } from "../../src/index.ts";
import { folderWith } from "../support/temporary-folder.ts";

const QUERY = "SELECT CAST(sum(v) AS DOUBLE) AS total FROM t";

test("a first call lists a folder once, for its schema and its rows", async () => {
  const t = folderWith({ "a.csv": "v\n1\n", "b.csv": "v\n2\n" });
  const listing = mock.method(fs, "readdirSync");
  syncBuiltinESMExports();
  try {
    assert.deepEqual(await new Rowless({ tables: { t } }).rows(QUERY), [{ total: 3 }]);
    assert.equal(listing.mock.calls.filter((call) => call.arguments[0] === t).length, 1);
  } finally {
    listing.mock.restore();
    syncBuiltinESMExports();
  }
});

test("each run sees the files that were replaced, added or removed before it", async () => {
  const t = folderWith({ "a.jsonl": '{"v": 1}\n', "b.jsonl": '{"v": 2}\n' });
  const db = new Rowless({ tables: { t } });
  const prepared = await db.prepare(QUERY);
  for (const [change, total] of [
    [() => {}, 3],
    [() => fs.writeFileSync(join(t, "b.jsonl"), '{"v": 20}\n'), 21],
    [() => fs.writeFileSync(join(t, "c.jsonl"), '{"v": 300}\n'), 321],
    [() => fs.rmSync(join(t, "a.jsonl")), 320],
  ]) {
    change();
    for (const rows of [prepared.rows(), db.rows(QUERY), new Rowless({ tables: { t } }).rows(QUERY)])
      assert.deepEqual(await rows, [{ total }]);
  }
  fs.writeFileSync(join(t, "c.jsonl"), '{"v": 0.5, "w": true}\n');
  assert.deepEqual(await new Rowless({ tables: { t } }).rows("SELECT * FROM t"), [
    { v: 20, w: null },
    { v: 0.5, w: true },
  ]);
});

test.run();

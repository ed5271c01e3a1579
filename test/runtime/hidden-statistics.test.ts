/** What a scan skips, and so which failures it meets, does not depend on hidden rows. */
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const HIDINGS = [{ restrict: { t: "tenant = 'a'" } }, { masks: { t: RowMask.allow([0]) } }];

async function tableWith(hiddenPay, folder = join(folderWith({}), "t")) {
  const db = new Rowless({ onWarning: () => {} });
  await db.query(`CREATE TABLE t (id INT, tenant STRING, pay INT) USING delta LOCATION '${folder}';
    INSERT INTO t VALUES (1, 'a', 5), (2, 'b', ${hiddenPay})`);
  return db;
}

test("a visible row fails whether or not a hidden row is in the range of a later term", async () => {
  for (const db of [await tableWith(10), await tableWith(5000)])
    for (const hiding of HIDINGS)
      for (const where of ["1 DIV (id - 1) > 0 AND pay > 1000", "NOT (1 DIV (id - 1) > 0 OR pay <= 1000)"])
        await failure(() => db.rows(`SELECT id FROM t WHERE ${where}`, hiding), "division-by-zero");
});

test("the terms ahead of one that can fail still skip files, unopened", async () => {
  const folder = join(folderWith({}), "t");
  const db = await tableWith(10, folder);
  for (const name of readdirSync(folder)) if (name.endsWith(".parquet")) rmSync(join(folder, name));
  const text = "SELECT id FROM t WHERE pay > CAST(:least AS INT) AND 1 DIV (id - 1) > 0";
  for (const hiding of HIDINGS) {
    assert.equal(await db.rows(text, { ...hiding, params: { least: "1000" } }), []);
    await failure(() => db.rows(text, { ...hiding, params: { least: "1" } }), "io");
  }
});

test.run();

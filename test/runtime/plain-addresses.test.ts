/** A mask of plain addresses, in old versions and after the call's own writes. */
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const SECOND = 1n << 32n;
const VECTORS = "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')";
const delta = (properties = "") => `USING delta LOCATION '${join(folderWith({}), "t")}' ${properties}`;

/** Version 1 has the rows 1 and 2, and version 2 adds 3 and 4. */
async function tableWith(storage, then = "") {
  const db = new Rowless({ onWarning: () => {} });
  await db.query(`CREATE TABLE t (id INT) ${storage}; INSERT INTO t VALUES (1), (2)`);
  // Fragments are in the order of their files' times.
  await new Promise((resolve) => setTimeout(resolve, 15));
  await db.query(`INSERT INTO t VALUES (3), (4); ${then}`);
  const ids = async (text, t) => (await db.rows(`${text} ORDER BY id`, { masks: { t } })).map(({ id }) => id);
  return { db, ids };
}

const refused = (call) => failure(call, "forbidden", /plain addresses/);

test("an old version is read where only appends came after it", async () => {
  const { ids } = await tableWith(delta());
  assert.equal(await ids("SELECT id FROM t VERSION AS OF 1", RowMask.allow([1, SECOND])), [2]);
  assert.equal(await ids("SELECT id FROM t VERSION AS OF 1", RowMask.block([1, SECOND])), [1]);
});

test("an old version whose addresses are other rows is refused", async () => {
  const { ids } = await tableWith(delta(), "DELETE FROM t WHERE id < 3");
  assert.equal(await ids("SELECT id FROM t", RowMask.allow([0])), [3]);
  for (const mask of [RowMask.allow([0]), RowMask.block([0]), RowMask.allow([SECOND])])
    await refused(() => ids("SELECT id FROM t VERSION AS OF 2", mask));
  assert.equal(await ids("SELECT id FROM t VERSION AS OF 2", RowMask.block([])), [1, 2, 3, 4]);
});

test("a blocked row is not read from where it was before an update, under a plain or a bound mask", async () => {
  const { db, ids } = await tableWith(delta(VECTORS), "UPDATE t SET id = 9 WHERE id = 1");
  assert.equal(await ids("SELECT id FROM t", RowMask.block([2n * SECOND])), [2, 3, 4]);
  await refused(() => ids("SELECT id FROM t VERSION AS OF 2", RowMask.block([2n * SECOND])));
  const bound = (await db.mask("SELECT _rowaddr FROM t WHERE id = 9")).not();
  await failure(() => ids("SELECT id FROM t VERSION AS OF 2", bound), "bad-mask", /stale/);
});

test("a bound block mask does not show the rows that were deleted before it was made", async () => {
  for (const [properties, deleted] of [
    [VECTORS, "id = 2"],
    ["", "id < 3"],
  ]) {
    const { db, ids } = await tableWith(delta(properties), `DELETE FROM t WHERE ${deleted}`);
    const blocking = async (from) => (await db.mask(`SELECT _rowaddr FROM ${from} WHERE id % 2 = 0`)).not();
    const [now, then] = [await blocking("t"), await blocking("t VERSION AS OF 2")];
    await failure(() => ids("SELECT id FROM t VERSION AS OF 2", now), "bad-mask", /version 2 has rows/);
    assert.equal(await ids("SELECT id FROM t VERSION AS OF 2", then), [1, 3]);
  }
});

test("a write that shifts the addresses ends the call's reads and writes", async () => {
  for (const next of ["SELECT id FROM t", "DELETE FROM t; SELECT id FROM t"]) {
    const { db, ids } = await tableWith(delta());
    await refused(() => ids(`DELETE FROM t WHERE id < 3; ${next}`, RowMask.allow([0, 1])));
    assert.equal(await db.rows("SELECT id FROM t"), [{ id: 3 }, { id: 4 }]);
  }
});

test("a write that moves no hidden row does not", async () => {
  for (const storage of ["", delta(VECTORS)]) {
    const { ids } = await tableWith(storage);
    const text = "UPDATE t SET id = 7 WHERE id = 2; INSERT INTO t VALUES (8); SELECT id FROM t";
    assert.equal(await ids(text, RowMask.block([0])), [3, 4, 7, 8]);
  }
});

test.run();

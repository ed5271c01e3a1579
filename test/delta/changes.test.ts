import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { COLUMNS, changesOf, STORAGES } from "../support/changes.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const ALL = "SELECT id, v, p FROM t ORDER BY id, v NULLS LAST, p";
const idsIn = async (db: Rowless, options = {}) =>
  (await db.rows("SELECT id FROM t ORDER BY id", options)).map(({ id }) => id);

async function tableIn(storage: (folder: string) => string, options = {}) {
  const [db, folder] = [new Rowless(options), folderWith({})];
  await db.query(
    `CREATE TABLE t ${COLUMNS} ${storage(folder)}; INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'a'), (3, 3, 'a')`,
  );
  return { db, folder };
}

for (const [name, storage] of Object.entries(STORAGES)) {
  test(`seeded changes give DuckDB's rows and counts, with ${name}`, async () => {
    for (let seed = 0; seed < 4; seed++) {
      const [db, duck] = [new Rowless(), await (await DuckDBInstance.create()).connect()];
      await db.query(`CREATE TABLE t ${COLUMNS} ${storage(folderWith({}))}`);
      await duck.run(`CREATE TABLE t ${COLUMNS}`);
      for (const [i, statement] of changesOf(seed, 20).entries()) {
        const [counts] = await db.rows(i % 2 ? statement : await db.optimize(statement));
        assert.is(
          Object.values(counts).reduce((sum, count) => sum + count),
          (await duck.run(statement)).rowsChanged,
          statement,
        );
        assert.equal(await db.rows(ALL), (await duck.runAndReadAll(ALL)).getRowObjectsJS(), statement);
      }
      duck.closeSync();
    }
  });

  test(`a change that fails changes nothing, with ${name}`, async () => {
    const { db } = await tableIn(storage);
    await failure(() => db.query("UPDATE t SET id = nullif(id, 3)"), "constraint");
    await failure(
      () => db.query("MERGE INTO t USING (VALUES (1), (1)) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 0"),
      "too-many-rows",
    );
    await failure(() => db.query("PLAN Write t delete\n  Values [a UBIGINT] (3)"), "bad-plan");
    assert.equal(await idsIn(db), [1, 2, 3]);
  });

  test(`hidden rows are kept, and match nothing, with ${name}`, async () => {
    const { db } = await tableIn(storage);
    await db.query("DELETE FROM t", { masks: { t: await db.mask("SELECT _rowaddr FROM t WHERE id = 1") } });
    const merge =
      "MERGE INTO t USING (VALUES (2, 0, 'b'), (3, 0, 'b')) s(id, v, p) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
    assert.equal(await db.rows(merge, { restrict: { t: "id = 2 OR v = 0" } }), [
      { deleted: 0, updated: 1, inserted: 1 },
    ]);
    assert.equal(
      (await db.rows(ALL)).map(({ id, v }) => [id, v]),
      [
        [2, 0],
        [3, 0],
        [3, 3],
      ],
    );
    await failure(
      () => db.query("PLAN Write t delete\n  Values [a UBIGINT] (2)", { masks: { t: RowMask.allow([0]) } }),
      "forbidden",
    );
  });

  test(`a bound block mask never lets an updated row through, with ${name}`, async () => {
    const { db } = await tableIn(storage);
    const blocked = (await db.mask("SELECT _rowaddr FROM t WHERE id = 2")).not();
    await db.query("UPDATE t SET v = 0 WHERE id = 2");
    await failure(() => idsIn(db, { masks: { t: blocked } }), "bad-mask");
  });

  test(`of two changes at once, one runs after the other, with ${name}`, async () => {
    const { db } = await tableIn(storage);
    await Promise.all([1, 2].map(() => db.query("UPDATE t SET id = id + 10")));
    assert.equal(await idsIn(db), [21, 22, 23]);
  });
}

test("a delete by deletion vector writes no data file and leaves an allow mask valid, even if it empties a file", async () => {
  const { db, folder } = await tableIn(STORAGES["deletion vectors"]);
  await db.query("INSERT INTO t VALUES (4, 4, 'b')");
  const allowed = await db.mask("SELECT _rowaddr FROM t WHERE id > 2");
  await db.query("DELETE FROM t WHERE id <= 3");
  assert.is(readdirSync(folder).filter((name) => name.endsWith(".parquet")).length, 2);
  assert.equal(await idsIn(db, { masks: { t: allowed } }), [4]);
});

test("an append-only table keeps its rows, and --verify writes nothing", async () => {
  const { db, folder } = await tableIn(STORAGES["rewritten files"]);
  const script = "UPDATE t SET id = id * 2; DELETE FROM t WHERE id = 4; SELECT sum(id) AS total FROM t";
  const { stdout, stderr } = await inProcess([
    "run",
    "--table",
    `t=${folder}`,
    "--verify",
    "--format",
    "csv",
    "-c",
    script,
  ]);
  assert.is(stdout, "total\n8\n", stderr);
  await db.query("ALTER TABLE t SET TBLPROPERTIES ('delta.appendOnly' = true)");
  await failure(() => db.query("DELETE FROM t"), "unsupported");
  assert.equal(await idsIn(db), [1, 2, 3]);
});

test("a job that is run again writes once", async () => {
  const { db, folder } = await tableIn(STORAGES["rewritten files"]);
  const insert = (version: number) =>
    db.rows(`INSERT INTO t VALUES (${version}, 0, 'a')`, { txn: { app: "load", version } });
  await Promise.allSettled([insert(5), insert(5)]);
  assert.equal([await insert(5), await insert(4)], [[{ inserted: 0 }], [{ inserted: 0 }]]);
  for (const _ of [1, 2])
    await inProcess(["run", "--table", `t=${folder}`, "--txn", "load=6", "-c", "UPDATE t SET id = id + 10"]);
  assert.equal(await idsIn(db), [11, 12, 13, 15]);
  await failure(() => db.query("DELETE FROM t; DELETE FROM t", { txn: { app: "load", version: 7 } }), "usage");
});

test("OPTIMIZE keeps every live row, and VACUUM removes only what no retained version needs", async () => {
  const { db, folder } = await tableIn(STORAGES["deletion vectors"]);
  await db.query("INSERT INTO t VALUES (4, 4, 'b'); DELETE FROM t WHERE id = 2");
  assert.equal(await db.rows("OPTIMIZE t"), [{ files_removed: 2, files_added: 1 }]);
  assert.equal(await db.rows("OPTIMIZE t"), [{ files_removed: 0, files_added: 0 }]);
  await db.query("DELETE FROM t WHERE id = 3");
  writeFileSync(join(folder, "notes.txt"), "");
  const before = readdirSync(folder);
  // The files are old, but the versions that stopped needing them are not.
  for (const name of before) utimesSync(join(folder, name), 0, 0);
  assert.equal(await db.rows("VACUUM t"), []);
  await failure(() => db.query("VACUUM t RETAIN 1 HOURS"), "bad-argument");

  await db.query("ALTER TABLE t SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'interval 0 hours')");
  const listed = await db.rows("VACUUM t DRY RUN");
  assert.equal([listed.length, readdirSync(folder)], [3, before]);
  assert.equal([await db.rows("VACUUM t"), readdirSync(folder).length], [listed, before.length - 3]);
  assert.equal(await idsIn(new Rowless({ tables: { t: folder } })), [1, 4]);
});

test.run();

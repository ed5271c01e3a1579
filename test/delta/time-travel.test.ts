import { rmSync, utimesSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { inProcess } from "../support/command.ts";
import { actionAt, commit, commitFile, created, field, on, struct } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

/** Version 2 has 1 to 3, version 3 has 1 and 3, and version 4 has 1 and 30. */
async function history() {
  const table = await created("id INT");
  await on(
    table,
    `ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = 3);
    INSERT INTO t VALUES (1), (2), (3); DELETE FROM t WHERE id = 2; UPDATE t SET id = 30 WHERE id = 3`,
  );
  return table;
}

const ids = async (table: string, from: string, options = {}) =>
  (await on(table, `SELECT id FROM ${from} ORDER BY id`, options)).flat();

test("each version is read by its number, alone or beside another", async () => {
  const table = await history();
  const all = await Promise.all([0, 2, 3, 4].map((version) => ids(table, `t VERSION AS OF ${version} old`)));
  assert.equal(all, [[], [1, 2, 3], [1, 3], [1, 30]]);
  const gone = "SELECT id FROM t FOR VERSION AS OF 2 EXCEPT SELECT id FROM t";
  assert.equal(await ids(table, `(${gone})`), [2, 3]);
  const printed = await new Rowless({ tables: { t: table } }).optimize(`${gone} ORDER BY id`);
  assert.match(printed, "Scan t VERSION AS OF 2 [id]");
  assert.equal(await on(table, printed), [[2], [3]]);
  for (const flags of [["--verify"], ["--engine", "duckdb"]]) {
    const ran = await inProcess([
      "run",
      "--table",
      `t=${table}`,
      "--format",
      "csv",
      "-c",
      `${gone} ORDER BY id`,
      ...flags,
    ]);
    assert.match(ran.stdout, /^id\r?\n2\r?\n3\r?\n$/, ran.stderr);
  }
  await on(table, `INSERT INTO t ${gone}`);
  assert.equal(await ids(table, "t"), [1, 2, 3, 30]);
});

test("a time gives the last version at or before it, and files' times are made to rise", async () => {
  const table = await history();
  for (const [version, day] of [1, 2, 3, 3, 5].entries()) {
    const time = new Date(Date.UTC(2026, 0, day));
    utimesSync(commitFile(table, version), time, time);
  }
  assert.equal(await ids(table, "t TIMESTAMP AS OF '2026-01-03'"), [1, 2, 3]);
  assert.equal(await ids(table, "t TIMESTAMP AS OF TIMESTAMP '2026-01-03 00:00:00.001'"), [1, 3]);
  assert.equal(await ids(table, "t TIMESTAMP AS OF '2026-01-05 02:00:00+02:00'"), [1, 30]);
  for (const day of ["2025-12-31", "2026-01-06"])
    await failure(() => ids(table, `t TIMESTAMP AS OF '${day}'`), "bad-argument", /from 2026-01-01T.* to 2026-01-05T/);
  await failure(() => ids(table, "t TIMESTAMP AS OF 'noon'"), "bad-argument", /not a timestamp/);
});

test("a version that is not there is refused with the reason", async () => {
  const table = await history();
  await failure(() => ids(table, "t VERSION AS OF 5"), "bad-argument", /its newest is 4/);
  for (const version of [0, 1, 2]) rmSync(commitFile(table, version));
  await failure(() => ids(table, "t VERSION AS OF 2"), "bad-argument", /cleaned/);
  assert.equal(await ids(table, "t VERSION AS OF 3"), [1, 3]);
  await failure(() => on(table, "CREATE TABLE m (a INT); SELECT * FROM m VERSION AS OF 0"), "unsupported", /Delta/);
  await failure(() => on(table, "DELETE FROM t VERSION AS OF 3"), "unsupported", /time travel/);
  assert.equal(await on(table, "SELECT version.id FROM t version WHERE id = 1"), [[1]]);
});

test("masks hold for old versions, and a restriction rules them out", async () => {
  const table = await history();
  await failure(() => ids(table, "t VERSION AS OF 2", { restrict: { t: "id < 3" } }), "forbidden");
  const db = new Rowless({ tables: { t: table } });
  const then = await db.mask("SELECT _rowaddr FROM t VERSION AS OF 2 WHERE id = 3");
  assert.equal(await ids(table, "t VERSION AS OF 3", { masks: { t: then.not() } }), [1]);
  await failure(() => ids(table, "t", { masks: { t: then.not() } }), "bad-mask", /stale/);
  const now = await db.mask("SELECT _rowaddr FROM t WHERE id = 30");
  await failure(() => ids(table, "t VERSION AS OF 2", { masks: { t: now.not() } }), "bad-mask", /stale/);
  const both = "(SELECT id FROM t VERSION AS OF 2 UNION ALL SELECT id FROM t VERSION AS OF 3)";
  assert.equal(await ids(table, both, { masks: { t: then } }), [3, 3]);
});

test("a policy holds for an old version, which is refused if it lacks one of today's columns", async () => {
  const table = await created("id INT");
  const metaData = actionAt(table, 0, "metaData");
  await on(table, "INSERT INTO t VALUES (1)");
  commit(table, 2, {
    metaData: { ...metaData, schemaString: JSON.stringify(struct(field("id", "integer"), field("owner", "string"))) },
  });
  await on(table, "INSERT INTO t VALUES (2, 'ada'); DELETE FROM t");
  const policy = [
    "--table",
    `t=${table}`,
    "--rules",
    "examples/rule/restrict-to-owner.ts",
    "--param",
    'me="ada"',
    "--format",
    "jsonl",
  ];
  const run = (version: number) => inProcess(["run", ...policy, "-c", `SELECT id FROM t VERSION AS OF ${version}`]);
  assert.is((await run(3)).stdout, '{"id":2}\n');
  assert.match((await run(1)).stderr, "lacks the column owner");
});

test.run();

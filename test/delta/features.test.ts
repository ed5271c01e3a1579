/** Writing to tables that have Delta's newer features, and what expires from a log. */
import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { inProcess } from "../support/command.ts";
import {
  actionAt,
  actionsAt,
  addsAt,
  alter,
  commit,
  commitCount,
  commitFile,
  created,
  field,
  foreignTable,
  numbers,
  on,
  struct,
} from "../support/delta.ts";
import { failure } from "../support/failure.ts";

const duck = await (await DuckDBInstance.create()).connect();
const inDuck = async (sql: string) => (await duck.runAndReadAll(sql)).getRowsJS();
const checkpoint = (table: string, version: number) =>
  `'${commitFile(table, version).replace(".json", ".checkpoint.parquet")}'`;
const featuring = (writerFeatures: string[], readerFeatures: string[] = []) => ({
  minReaderVersion: 3,
  minWriterVersion: 7,
  readerFeatures,
  writerFeatures: [...writerFeatures, ...readerFeatures],
});

function withSchema(table: string, ...fields: object[]): void {
  const metaData = { ...actionAt(table, 0, "metaData"), schemaString: JSON.stringify(struct(...fields)) };
  commit(table, commitCount(table), { metaData });
}

for (const mode of ["name", "id"]) {
  test(`columns that are mapped by ${mode} are written, renamed, and dropped and added again`, async () => {
    const mapped = (name: string, type: unknown, id: number, physical = `col-${id}`) =>
      field(name, type, true, { "delta.columnMapping.id": id, "delta.columnMapping.physicalName": physical });
    const table = foreignTable(
      [mapped("a", "integer", 1), mapped("s", struct(mapped("x", "long", 3)), 2), mapped("p", "string", 4)],
      {
        protocol: { minReaderVersion: 2, minWriterVersion: 5 },
        configuration: { "delta.columnMapping.mode": mode },
        partitionColumns: ["p"],
      },
    );
    await on(
      table,
      "INSERT INTO t VALUES (1, named_struct('x', 10), 'u'), (2, NULL, 'u'); UPDATE t SET a = 3 WHERE a = 2",
    );
    const [add] = addsAt(table, 2);
    assert.equal([add.partitionValues, JSON.parse(add.stats).maxValues], [{ "col-4": "u" }, { "col-1": 3 }]);
    const schema = await inDuck(`SELECT name, field_id::INT FROM parquet_schema('${join(table, add.path)}') OFFSET 1`);
    assert.equal(schema, [
      ["col-1", 1],
      ["col-2", 2],
      ["col-3", 3],
    ]);
    // By id, even the physical names in a file do not count.
    const physical = mode === "id" ? "other" : "col-3";
    withSchema(
      table,
      mapped("a", "integer", 5),
      mapped("r", struct(mapped("y", "long", 3, physical)), 2),
      mapped("p", "string", 4),
    );
    assert.equal(await on(table, "SELECT a, r.y, p FROM t ORDER BY r.y NULLS LAST"), [
      [null, 10n, "u"],
      [null, null, "u"],
    ]);
    await on(table, "ALTER TABLE t ADD COLUMN n STRUCT<z: INT>; UPDATE t SET n = named_struct('z', 1) WHERE r.y = 10");
    const { configuration } = actionAt(table, commitCount(table) - 2, "metaData");
    assert.is(configuration["delta.columnMapping.maxColumnId"], "7");
    assert.equal(await on(table, "SELECT n.z FROM t ORDER BY r.y NULLS LAST"), [[1], [null]]);
  });
}

test("a variant fails only the statements that read it", async () => {
  const table = await created("id INT, v STRUCT<metadata: BINARY, value: BINARY>");
  await on(table, "INSERT INTO t VALUES (1, named_struct('metadata', X'01', 'value', X'00'))");
  commit(table, 2, { protocol: featuring([], ["variantType"]) });
  withSchema(table, field("id", "integer"), field("v", "variant"));
  await on(table, "INSERT INTO t (id) VALUES (2)");
  assert.equal(await on(table, "SELECT sum(id) FROM t"), [[3n]]);
  for (const sql of ["SELECT * FROM t", "SELECT id FROM t WHERE v IS NULL", "UPDATE t SET id = 5"])
    await failure(() => on(table, sql), "unsupported", /column v holds the Delta type variant/);
});

test("in-commit timestamps rise even past a clock that was ahead, and time travel goes by them", async () => {
  const table = foreignTable([field("id", "integer")]);
  const ahead = Date.UTC(2100, 0, 1);
  const configuration = { "delta.enableInCommitTimestamps": "true", "delta.inCommitTimestampEnablementVersion": "1" };
  const metaData = { ...actionAt(table, 0, "metaData"), configuration };
  commit(
    table,
    1,
    { commitInfo: { inCommitTimestamp: ahead } },
    { protocol: featuring(["inCommitTimestamp"]) },
    { metaData },
  );
  await on(table, "INSERT INTO t VALUES (1); DELETE FROM t; ALTER TABLE t SET TBLPROPERTIES ('a' = 'b')");
  assert.equal(
    [2, 3, 4].map((version) => actionsAt(table, version)[0].commitInfo.inCommitTimestamp - ahead),
    [1, 2, 3],
  );
  assert.equal(await on(table, "SELECT id FROM t TIMESTAMP AS OF '2100-01-01 00:00:00.001'"), [[1]]);
});

test("row ids are fresh for new rows and kept for old ones, and a checkpoint keeps them and every domain", async () => {
  const table = foreignTable([field("id", "integer")], {
    protocol: featuring(["domainMetadata", "rowTracking", "clustering"]),
    configuration: {
      "delta.checkpointInterval": "3",
      "delta.enableRowTracking": "true",
      "delta.rowTracking.materializedRowIdColumnName": "rid",
      "delta.rowTracking.materializedRowCommitVersionColumnName": "rv",
    },
  });
  const domain = (name: string, configuration: string, removed = false) => ({
    domainMetadata: { domain: name, configuration, removed },
  });
  commit(
    table,
    1,
    domain("kept", "k"),
    domain("gone", "g", true),
    domain("delta.clustering", '{"clusteringColumns":[["id"]]}'),
  );
  await on(table, "INSERT INTO t VALUES (10), (11), (12); INSERT INTO t VALUES (13)");
  assert.equal(
    [2, 3].flatMap((version) => addsAt(table, version).map((add) => [add.baseRowId, add.defaultRowCommitVersion])),
    [
      [0, 2],
      [3, 3],
    ],
  );
  const domains = `SELECT domainMetadata.domain FROM ${checkpoint(table, 3)} WHERE domainMetadata IS NOT NULL ORDER BY 1`;
  assert.equal((await inDuck(domains)).flat(), ["delta.clustering", "delta.rowTracking", "kept"]);
  for (const version of [0, 1, 2, 3]) rmSync(commitFile(table, version));
  await on(table, "UPDATE t SET id = 21 WHERE id = 11; OPTIMIZE t");
  const [add] = addsAt(table, 5);
  assert.equal([add.baseRowId, actionAt(table, 5, "domainMetadata").configuration], [7, '{"rowIdHighWaterMark":10}']);
  const kept = await inDuck(`SELECT id, rid::INT, rv::INT FROM '${join(table, add.path)}' ORDER BY rid`);
  assert.equal(kept, [
    [10, 0, 2],
    [21, 1, 4],
    [12, 2, 2],
    [13, 3, 3],
  ]);
  commit(table, 6, domain("delta.clustering", '{"clusteringColumns":[["s","x"]]}'));
  await failure(() => on(table, "INSERT INTO t VALUES (1)"), "unsupported", /clustering by a nested field/);
});

test("statistics that are only in stats_parsed are written, and read back as they were", async () => {
  const table = await created("a BIGINT, s STRING, d DATE, m DECIMAL(9, 2), ts TIMESTAMP, p INT", "PARTITIONED BY (p)");
  alter(table, {
    "delta.checkpointInterval": "2",
    "delta.checkpoint.writeStatsAsJson": "false",
    "delta.enableDeletionVectors": "true",
  });
  const row = (a: string) => `(${a}, 'x', DATE '2020-01-02', 1.10, TIMESTAMP '2020-01-02 03:04:05.006', 7)`;
  await on(table, `INSERT INTO t VALUES ${row("9007199254740993")}, ${row("5")}`);
  const [add] = addsAt(table, 2);
  const typed = `SELECT add.stats_parsed.maxValues.a, add.partitionValues_parsed.p FROM ${checkpoint(table, 2)} WHERE add IS NOT NULL`;
  assert.equal(await inDuck(typed), [[9007199254740993n, 7]]);
  for (const version of [0, 1, 2]) rmSync(commitFile(table, version));
  commit(table, 3, { protocol: featuring([], ["deletionVectors"]) });
  await on(table, "DELETE FROM t WHERE a = 5");
  assert.is(addsAt(table, 4)[0].stats, add.stats.replace(/}$/, ',"tightBounds":false}'));
});

test("a checkpoint drops expired tombstones, and the log before an expired checkpoint goes", async () => {
  const table = await created("id INT");
  alter(table, { "delta.checkpointInterval": "2" });
  await on(table, "INSERT INTO t VALUES (1)");
  const removed = (path: string, deletionTimestamp: number) => ({
    remove: { path, deletionTimestamp, dataChange: true },
  });
  commit(table, 3, removed("old.parquet", 1), removed("new.parquet", Date.now()));
  for (const version of [0, 1, 2, 3]) utimesSync(commitFile(table, version), 1, 1);
  await on(table, "INSERT INTO t VALUES (2)");
  assert.equal(await inDuck(`SELECT remove.path FROM ${checkpoint(table, 4)} WHERE remove IS NOT NULL`), [
    ["new.parquet"],
  ]);
  const left = readdirSync(join(table, "_delta_log")).map((name) => name.replace(/^0+/, ""));
  assert.equal(left.sort(), [
    "2.checkpoint.parquet",
    "2.json",
    "3.json",
    "4.checkpoint.parquet",
    "4.json",
    "_last_checkpoint",
  ]);
  assert.equal(await on(table, "SELECT id FROM t VERSION AS OF 2"), [[1]]);
});

test("DataFusion's ~ in a stored CHECK has the meaning of Rust's patterns", async () => {
  const cases: [string, string[], string[]][] = [
    ["s ~ '^[a-z]+$'", ["cd"], ["C1", "cd\n"]],
    [String.raw`s ~ '^\d\w.''$'`, ["٣é\r'"], ["aa.'"]],
    ["s !~* 'é' AND s <> '~'", ["e"], ["É", "~"]],
  ];
  for (const [check, good, bad] of cases) {
    const table = foreignTable([field("s", "string")], { configuration: { "delta.constraints.shape": check } });
    const insert = (s: string) => on(table, "INSERT INTO t VALUES (:s)", { params: { s } });
    for (const s of good) await insert(s);
    for (const s of bad) await failure(() => insert(s), "constraint");
  }
  const table = foreignTable([field("s", "string")], {
    configuration: { "delta.constraints.shape": String.raw`s ~ '\bx'` },
  });
  await failure(() => on(table, "INSERT INTO t VALUES ('x')"), "unsupported", /\\b in a pattern/);
});

test("a change runs again after another writer's commit only if it could have read those rows", async () => {
  const race = async (theirs: string) => {
    const table = await created("id INT, p STRING", "PARTITIONED BY (p)");
    await on(table, "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
    await on(table, theirs);
    // Their commit is put back once the update has read the table.
    const winner = actionsAt(table, 2);
    rmSync(commitFile(table, 2));
    let hasRaced = false;
    const f = (id: number): number => {
      if (!hasRaced) commit(table, 2, ...winner);
      hasRaced = true;
      seen.push(id);
      return id + 10;
    };
    const seen: number[] = [];
    const db = new Rowless({ tables: { t: table }, functions: { f } });
    await db.query("CREATE FUNCTION f(INT) RETURNS INT; UPDATE t SET id = f(id) WHERE p = 'a' AND id < 50");
    return [seen.sort(), (await on(table, "SELECT id FROM t WHERE p = 'a' AND id < 50 ORDER BY id")).flat()];
  };
  for (const theirs of [
    "INSERT INTO t VALUES (3, 'b')",
    "INSERT INTO t VALUES (99, 'a')",
    "DELETE FROM t WHERE p = 'b'",
  ])
    assert.equal(await race(theirs), [[1], [11]], theirs);
  assert.equal(await race("INSERT INTO t VALUES (3, 'a')"), [
    [1, 1, 3],
    [11, 13],
  ]);
  assert.equal(await race("DELETE FROM t WHERE id = 1"), [[1], []]);
  await failure(() => race("ALTER TABLE t SET TBLPROPERTIES ('a' = 'b')"), "conflict");
});

test("OPTIMIZE carries the index over to the new files, and takes in new rows", async () => {
  const table = await created("id INT, v VECTOR(2)");
  const rows = (offset: number) => `SELECT 2 * n + ${offset}, array(2 * n + ${offset}, 0) FROM ${numbers(4)}`;
  await on(table, `INSERT INTO t ${rows(0)}; CREATE INDEX i ON t USING ivf (v); DELETE FROM t WHERE id = 9998`);
  await on(table, `INSERT INTO t ${rows(1)}; OPTIMIZE t`);
  const warnings: string[] = [];
  const db = new Rowless({ tables: { t: table }, onWarning: (text) => warnings.push(text) });
  const search = "SELECT id FROM t ORDER BY l2_distance(v, [9998.2, 0]) LIMIT 2";
  assert.equal(await db.rows(search), [{ id: 9999 }, { id: 9997 }]);
  const { stdout } = await inProcess([
    "explain",
    "--analyze",
    "--format",
    "json",
    "--table",
    `t=${table}`,
    "-c",
    search,
  ]);
  const ranked = Array.from(stdout.matchAll(/"distances":(\d+)/g), ([, count]) => Number(count));
  assert.ok(ranked.length > 0 && ranked.reduce((sum, count) => sum + count) < 8000, String(ranked));
  assert.equal(warnings, []);
});

test("a new table has its properties from version 0, unless it has a column of the change data feed's", async () => {
  const feed = "TBLPROPERTIES ('delta.enableChangeDataFeed' = true)";
  const table = await created("id INT", feed);
  assert.equal(
    [commitCount(table), actionAt(table, 0, "metaData").configuration],
    [1, { "delta.enableChangeDataFeed": "true" }],
  );
  await failure(() => created("_change_type INT", feed), "unsupported", /_change_type/);
});

test("a job that changed no row is still recorded", async () => {
  const table = await created("id INT");
  const job = () => on(table, "DELETE FROM t WHERE id = 9", { txn: { app: "job", version: 1 } });
  await job();
  await on(table, "INSERT INTO t VALUES (9)");
  assert.equal(await job(), [[0n]]);
});

test.run();

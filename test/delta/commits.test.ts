import { execFile } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { CLI, inProcess } from "../support/command.ts";
import { actionAt, alter, commit, commitCount, created, listing, newPath, numbers, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { withFault } from "../support/faulty-disk.js";

const node = (args: string[], env = {}) =>
  new Promise<{ status: number | string; stderr: string }>((done) =>
    execFile(process.execPath, args, { env: { ...process.env, ...env } }, (error, _, stderr) =>
      done({ status: error?.signal ?? error?.code ?? 0, stderr }),
    ),
  );

const count = async (table: string) => Number((await on(table, "SELECT count(a) FROM t"))[0][0]);

test("a violation in the last batch, or an abort, leaves the folder as it was", async () => {
  const table = await created("a INT CHECK (a < 99999), p INT", "PARTITIONED BY (p)");
  alter(table, { "delta.targetFileSize": "20000" });
  const before = listing(table);
  await failure(() => on(table, `INSERT INTO t SELECT n, n % 3 FROM ${numbers(5)}`), "constraint", /row 100000/);
  assert.equal(listing(table), before);

  const controller = new AbortController();
  let filesAtAbort = 0;
  const f = (n: number): number => {
    if (n === 90_000) [filesAtAbort] = [listing(table).length, controller.abort()];
    return 1;
  };
  const script = `CREATE FUNCTION f(INT) RETURNS INT; INSERT INTO t SELECT f(n), n % 3 FROM ${numbers(5)}`;
  const db = new Rowless({ tables: { t: table }, functions: { f } });
  await failure(() => db.query(script, { signal: controller.signal }), "aborted");
  assert.ok(filesAtAbort > before.length);
  assert.equal(listing(table), before);
});

/** Strikes each change to the disk in turn, of a write of two more rows whose commit is followed by a checkpoint. */
async function atEachStep(
  fault: string,
  judge: (outcome) => void,
  write = "INSERT INTO t VALUES (2, 2), (3, 2)",
  setUp = "",
): Promise<void> {
  const model = await created("a INT, p INT", "PARTITIONED BY (p)");
  alter(model, { "delta.checkpointInterval": setUp ? "4" : "3" });
  await on(model, `INSERT INTO t VALUES (1, 1); ${setUp}`);
  const preload = pathToFileURL(resolve("test/support/faulty-disk.js")).href;
  const landed = new Set<boolean>();
  for (let step = 1; ; step++) {
    const table = newPath();
    cpSync(model, table, { recursive: true });
    const args = ["run", "--table", `t=${table}`, "-c", write];
    const ran = await (fault === "SIGKILL"
      ? node(["--import", preload, CLI, ...args], { FAULT: fault, FAULT_AT: String(step) })
      : withFault(fault, step, () => inProcess(args)));
    if (!ran.stderr.includes("fault at")) break;
    const rows = await count(table);
    assert.ok(rows === 1 || rows === 3, `step ${step} left ${rows} rows`);
    landed.add(rows === 3);
    judge({ ...ran, step, committed: rows === 3, untouched: String(listing(table)) === String(listing(model)) });
    await on(table, "INSERT INTO t VALUES (4, 2)");
    assert.is(await count(table), rows + 1);
  }
  assert.is(landed.size, 2);
}

const MERGE = `MERGE INTO t USING (VALUES (1), (2), (3)) s(a) ON t.a = s.a
  WHEN MATCHED THEN UPDATE SET a = 7 WHEN NOT MATCHED THEN INSERT VALUES (s.a, 1)`;

test("a merge that is killed, or fills the disk, at any step makes all of its changes or none", async () => {
  const properties = "'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'";
  const setUp = `ALTER TABLE t SET TBLPROPERTIES (${properties})`;
  await atEachStep("SIGKILL", ({ status }) => assert.is(status, "SIGKILL"), MERGE, setUp);
  await atEachStep(
    "ENOSPC",
    ({ status, step, committed, untouched }) => assert.ok(committed || (status === 2 && untouched), `step ${step}`),
    MERGE,
    setUp,
  );
});

test("of processes that race to update one row, each that is acknowledged counts once", async () => {
  const table = await created("a INT");
  await on(table, "ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true'); INSERT INTO t VALUES (0)");
  const update = () => node([CLI, "run", "--table", `t=${table}`, "-c", "UPDATE t SET a = a + 1"]);
  const all = await Promise.all(Array.from({ length: 8 }, update));
  for (const { status, stderr } of all) assert.ok(status === 0 || /another writer/.test(stderr), stderr);
  assert.equal(await on(table, "SELECT a FROM t"), [[all.filter(({ status }) => status === 0).length]]);
});

test("a writer that is killed at any step leaves all of its rows or none", () =>
  atEachStep("SIGKILL", ({ status }) => assert.is(status, "SIGKILL")));

test("a disk that fills at any step leaves no file behind, or says that the rows landed", () =>
  atEachStep("ENOSPC", ({ status, stderr, step, committed, untouched }) => {
    if (committed) return assert.ok(status === 0 || /rows were committed/.test(stderr), `step ${step}: ${stderr}`);
    assert.equal([status, untouched], [2, true], `step ${step}`);
    assert.match(stderr, "no space left on device");
  }));

test("Ctrl-C at any step either leaves no file behind, or comes too late and the command succeeds", () =>
  atEachStep("SIGINT", ({ status, step, committed, untouched }) =>
    assert.equal([status === 0, untouched], [committed, !committed], `step ${step}`),
  ));

test("twelve processes create one table and append to it at once, and every row lands once", async () => {
  const table = newPath();
  const inserts = (i: number) => [0, 1, 2, 3, 4].map((j) => `INSERT INTO t VALUES (${5 * i + j}, ${j % 2});`).join("");
  const create = `CREATE TABLE t (a INT NOT NULL CHECK (a >= 0), p INT) USING delta PARTITIONED BY (p) LOCATION '${table}';`;
  const all = await Promise.all(Array.from({ length: 12 }, (_, i) => node([CLI, "run", "-c", create + inserts(i)])));
  for (const { status, stderr } of all) assert.is(status, 0, stderr);
  assert.equal((await on(table, "SELECT a FROM t ORDER BY a")).flat(), [...Array(60).keys()]);
  assert.is(commitCount(table), 61);
  assert.equal(
    listing(table).filter((name) => name.endsWith(".tmp")),
    [],
  );
});

test("a writer that loses to a change of constraints or protocol fails, says why, and leaves nothing", async () => {
  const protocol = { minReaderVersion: 1, minWriterVersion: 7, writerFeatures: ["rowTracking"] };
  const replace = (table: string): void => {
    const [metaData, protocol] = [actionAt(table, 0, "metaData"), actionAt(table, 0, "protocol")];
    rmSync(`${table}/_delta_log`, { recursive: true });
    commit(table, 0, { protocol }, { metaData: { ...metaData, id: "another" } });
  };
  for (const [change, text] of [
    [(table: string) => alter(table, { "delta.constraints.c": "a > 5" }), /changed the constraints/],
    [(table: string) => commit(table, 1, { protocol }), /changed the protocol/],
    [replace, /replaced/],
    [(table: string) => alter(table, { owner: "sales" }), undefined],
  ] as const) {
    const table = await created("a INT");
    const f = (): number => [1, change(table)][0];
    const db = new Rowless({ tables: { t: table }, functions: { f } });
    const insert = () => db.query("CREATE FUNCTION f() RETURNS INT; INSERT INTO t SELECT f()");
    await (text ? failure(insert, "conflict", text) : insert());
    assert.is(listing(table).filter((name) => name.endsWith(".parquet")).length, text ? 0 : 1);
  }
});

test.run();

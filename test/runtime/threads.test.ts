/** The pool of threads changes no result, and no thread outlives its use. */
import { spawnSync } from "node:child_process";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Worker } from "node:worker_threads";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytesHeldOutside, bytesInUse } from "../../src/common/memory/pages.ts";
import { areThreadsReady } from "../../src/common/threads/pool.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { folderWith, rowless } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const ROWS = 600_000;
const folder = folderWith({});
const tables = { t: join(folder, "t.parquet"), d: join(folder, "d.parquet") };
const duck = await (await DuckDBInstance.create()).connect();
await duck.run(`
  CREATE TABLE t AS SELECT i AS id, CAST(i * 7919 % 1000 AS INT) AS k, CAST(i % 977 / 8 AS DECIMAL(12, 3)) AS price,
    CASE WHEN i % 11 > 0 THEN 'tag' || i % 37 END AS tag, md5(CAST(i AS VARCHAR)) AS text, [i % 3, i % 5] AS list
  FROM range(${ROWS}) AS r (i);
  CREATE TABLE d AS SELECT CAST(i * 3 AS INT) AS k, 'name' || i % 7 AS name FROM range(200) AS r (i);
  COPY t TO '${tables.t}' (ROW_GROUP_SIZE 50000);
  COPY d TO '${tables.d}'`);

const workers = new Set<Worker>();
process.on("worker", (worker) => {
  workers.add(worker);
  worker.on("exit", () => workers.delete(worker));
});

async function useThreads(count: number): Promise<void> {
  process.env.ROWLESS_THREADS = String(count);
  while (count > 1 && !areThreadsReady()) await sleep(10);
}

const asText = (rows: unknown): string =>
  JSON.stringify(rows, (_, value) => (typeof value === "bigint" ? Number(value) : value));

const QUERIES = [
  "SELECT id, tag, list FROM t WHERE text LIKE 'ab%' ORDER BY id",
  "SELECT tag, count(*) AS n, CAST(sum(price) AS STRING) AS s, min(text) AS m FROM t GROUP BY tag ORDER BY tag NULLS FIRST",
  "SELECT count(*) AS n, max(c) AS c, max(m) AS m FROM (SELECT count(*) AS c, min(id) AS m FROM t GROUP BY text, k)",
  "SELECT name, count(DISTINCT tag) AS n, max(id) AS m FROM t JOIN d ON t.k = d.k GROUP BY name ORDER BY name",
  "SELECT count(*) AS n, count(name) AS named FROM t LEFT JOIN d ON t.k = d.k",
  "SELECT count(*) AS n FROM t WHERE k NOT IN (SELECT k FROM d) AND price > (SELECT max(k) FROM d) / 10",
  "SELECT count(*) AS n, count(a.id) AS l, max(b.tag) AS m FROM t a FULL JOIN t b ON a.text = b.text AND a.k < 500",
  "SELECT count(*) AS n, max(name) AS m FROM t JOIN d ON t.id >= d.k * 1000 AND t.id < d.k * 1000 + 4000",
  "SELECT count(*) AS n, count(name) AS named FROM t LEFT JOIN d ON t.k = d.k OR t.id = d.k",
  "SELECT count(*) AS n FROM d WHERE NOT EXISTS (SELECT 1 FROM t WHERE t.k < d.k AND t.id > 599990)",
  "SELECT min(tag) AS a, max(tag) AS b, min(5 - id) AS c, max(5 - id) AS d, min(-k) AS e, max(k) AS f FROM t WHERE id % 7 > 0",
  "SELECT k % 37 AS g, min(tag) AS a, max(tag) AS b FROM t WHERE id % 37 < k % 37 GROUP BY g ORDER BY g",
  "SELECT id, text FROM t ORDER BY k DESC, text LIMIT 7",
  `SELECT id FROM t ORDER BY tag NULLS LAST, price DESC, text LIMIT 50 OFFSET ${ROWS - 70_000}`,
];

test("any number of threads gives DuckDB's rows", async () => {
  for (const query of QUERIES) {
    const expected = asText((await duck.runAndReadAll(query)).getRowObjectsJS());
    for (const count of [1, 2, 3]) {
      await useThreads(count);
      assert.is(asText(await new Rowless({ tables }).rows(query)), expected, `${count} threads: ${query}`);
    }
  }
});

test("rows come in the file's order, under a mask, a restriction and parameters", async () => {
  const allowed = Array.from({ length: ROWS / 3 }, (_, i) => 3 * i);
  const options = { masks: { t: RowMask.allow(allowed) }, restrict: { t: "id % 2 = :odd" }, params: { odd: 1, n: 5 } };
  const expected = allowed.filter((id) => id % 2 === 1 && id % 5 === 0);
  await useThreads(3);
  const table = await new Rowless({ tables }).query("SELECT id FROM t WHERE id % :n = 0", options);
  assert.equal(Array.from(table.getChildAt(0), Number), expected);
});

test("decimals and dictionary strings reach Arrow whole, with their types, signs and nulls", async () => {
  const text = "SELECT CASE WHEN id % 5 > 0 THEN price - 60 END AS p, tag FROM t WHERE id % 3 = 0";
  for (const count of [1, 2]) {
    await useThreads(count);
    const table = await new Rowless({ tables }).query(text);
    const [prices, tags] = [table.getChildAt(0), table.getChildAt(1)];
    assert.ok(prices.type.precision < 19 && prices.type.scale === 3);
    assert.is(table.numRows, ROWS / 3);
    for (let row = 0, id = 0; id < ROWS; row += 7, id += 21) {
      const price = prices.get(row) && BigInt(String(prices.get(row)));
      assert.is(price, id % 5 > 0 ? BigInt((id % 977) * 125 - 60_000) : null);
      assert.is(tags.get(row), id % 11 > 0 ? `tag${id % 37}` : null);
    }
  }
});

test("a large sort is stable", async () => {
  await useThreads(2);
  const table = await new Rowless({ tables }).query("SELECT id FROM t ORDER BY id % 3");
  const ids = table.getChildAt(0).toArray();
  assert.is(ids.length, ROWS);
  assert.ok(ids.every((id, i) => Number(id) === (i % (ROWS / 3)) * 3 + Math.floor(i / (ROWS / 3))));
});

test("the error is that of the first row to fail, and a limit ahead of it meets none", async () => {
  const failing =
    "SELECT CAST(CASE WHEN id % 50000 = 7 AND id > 200000 THEN 'row' || id ELSE '1' END AS INT) AS n FROM t";
  for (const count of [1, 2, 3]) {
    await useThreads(count);
    const db = new Rowless({ tables });
    await failure(() => db.query(failing), "bad-cast", /row200007/);
    assert.is((await db.query(`${failing} LIMIT 200007`)).numRows, 200_007);
  }
});

const SLOW = "SELECT count(*) AS n FROM t WHERE upper(text || text) LIKE '%A_B%C_D%'";

/** A piece of these is more than a worker sends before it is read, so the worker is still at its first when it is ended. */
const LONG_TEXT = "repeat(text, 24)";

test("a thread that dies fails its query, and the next one runs", async () => {
  await useThreads(2);
  const expected = asText((await duck.runAndReadAll(SLOW)).getRowObjectsJS());
  const batches = new Rowless({ tables }).stream(`SELECT id, ${LONG_TEXT} FROM t WHERE upper(text) LIKE '%A%'`);
  await failure(
    async () => {
      for await (const _ of batches) await Promise.all(Array.from(workers, (worker) => worker.terminate()));
    },
    "internal",
    /a thread died/,
  );
  await useThreads(2);
  assert.is(asText(await new Rowless({ tables }).rows(SLOW)), expected);
});

test("a signal stops a query that is on the threads", async () => {
  await useThreads(2);
  await failure(() => new Rowless({ tables }).query(SLOW, { signal: AbortSignal.timeout(15) }), "aborted");
});

test("a statement's memory is all free when it ends, however it ends", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const db = new Rowless({ tables });
  const joined = (item: string): string => `SELECT ${item} AS v, b.name AS w FROM t a LEFT JOIN d b ON a.k = b.k`;
  const stream = (options = {}) => db.stream(joined("a.id"), options);
  const endings = {
    "a limit": () => db.query(`${joined("a.id")} LIMIT 70000`),
    "an error": () => failure(() => db.query(joined("CAST(IF(a.id > 200000, a.text, '1') AS INT)")), "bad-cast"),
    "a signal": () => {
      const controller = new AbortController();
      return failure(async () => {
        for await (const _ of stream({ signal: controller.signal })) controller.abort();
      }, "aborted");
    },
    "a break": async () => {
      for await (const _ of stream()) break;
    },
    "a thread's death": () =>
      failure(
        async () => {
          for await (const _ of db.stream(joined(LONG_TEXT)))
            await Promise.all(Array.from(workers, (worker) => worker.terminate()));
        },
        "internal",
        /a thread died/,
      ),
    "a dropped stream": async () => {
      await (async () => void (await stream().next()))();
      assert.ok(bytesInUse() > 0);
      for (let tries = 0; tries < 100 && bytesInUse() > 0; tries++) await sleep(20, collectGarbage());
    },
  };
  for (const [name, end] of Object.entries(endings)) {
    await useThreads(2);
    await end();
    assert.is(bytesInUse(), 0, name);
    // A worker that was still running would take new pages.
    await sleep(50);
    assert.is(bytesInUse(), 0, `soon after ${name}`);
  }
  for (let tries = 0; tries < 100 && bytesHeldOutside() > 0; tries++) await sleep(20, collectGarbage());
  assert.is(bytesHeldOutside(), 0);
});

test("a DISTINCT that stops at its limit frees the groups of the pieces that it did not read", async () => {
  await useThreads(2);
  const bytesAfter = async (query: string, goal = Infinity): Promise<number> => {
    let bytes = 0;
    for await (const { numRows } of new Rowless({ tables }).stream(`(${query}) UNION ALL SELECT k FROM d`)) {
      // A worker frees its own regions when it hears that the pipeline has ended.
      for (let tries = 0; numRows > 5 && tries < 500 && bytesInUse() > goal; tries++) await sleep(20);
      bytes = bytesInUse();
    }
    return bytes;
  };
  const usual = await bytesAfter("SELECT id FROM t LIMIT 5");
  assert.is(await bytesAfter("SELECT DISTINCT IF(id < 300000, 0, id) FROM t LIMIT 5", usual), usual);
});

test("a worker's refusal names the command's flag", () => {
  const query = "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY id) AS r FROM t)";
  const { stderr } = rowless(["run", "--table", `t=${tables.t}`, "-c", query], { env: { ROWLESS_MEMORY_MB: "16" } });
  assert.match(stderr, /Window outgrew the memory budget.*--engine duckdb/s);
});

test("a window of one partition, and a large hash join, set and median give DuckDB's rows", async () => {
  await useThreads(2);
  for (const query of [
    "SELECT CAST(sum(r * k) AS STRING) AS s FROM (SELECT k, rank() OVER (ORDER BY text) AS r FROM t)",
    "SELECT count(*) AS n, max(b.id - a.id) AS m FROM t a JOIN t b ON a.text = b.text AND a.k = b.k",
    "SELECT count(*) AS n FROM t WHERE k = 0 OR id * 7919 IN (SELECT (id + 5) * 7919 FROM t)",
    "SELECT median(id * 7 % 1001) AS a, median(id) AS b, median(k) AS c FROM t GROUP BY k % 2 ORDER BY c",
  ])
    assert.is(
      asText(await new Rowless({ tables }).rows(query)),
      asText((await duck.runAndReadAll(query)).getRowObjectsJS()),
    );
});

test("a program waits for its threads, and then ends without closing anything", () => {
  const program = `
    const { Rowless } = await import(${JSON.stringify(pathToFileURL(resolve("dist/index.js")))});
    let threads = 0;
    process.on("worker", () => threads++);
    const db = new Rowless({ tables: ${JSON.stringify(tables)} });
    await db.rows("SELECT count(*) FROM d WHERE k > 5");
    console.log(threads);
    for (let i = 0; i < 3; i++) await db.rows(${JSON.stringify(SLOW)});
    console.log(threads, process.getActiveResourcesInfo().includes("MessagePort"));`;
  const env = { ...process.env, ROWLESS_THREADS: "2", FORCE_COLOR: "0" };
  const { stdout, status } = spawnSync(process.execPath, ["--input-type=module", "-e", program], { env });
  assert.equal([String(stdout), status], ["0\n1 false\n", 0]);
});

test("ROWLESS_THREADS is a number of threads", () => {
  const input = `CREATE TABLE t LOCATION '${tables.t}'; SELECT sum(id) FROM t`;
  const { stderr, status } = rowless(["run", "-"], { input, env: { ROWLESS_THREADS: "many" } });
  assert.is(status, 2);
  assert.match(stderr, /ROWLESS_THREADS must be a number from 1 to 64/);
});

test.after(() => {
  delete process.env.ROWLESS_THREADS;
  duck.closeSync();
});

test("a write's first violation is the same on any number of threads, with its row's number", async () => {
  const cases = [
    ["id BIGINT CHECK (id % 250000 <> 249999), tag STRING", "tag", /CHECK .* by row 250000 with id = 249999/],
    [
      "id BIGINT CHECK (id < 400000), tag STRING NOT NULL",
      "CASE WHEN id <> 333333 THEN text END",
      /row 333334 with tag = NULL/,
    ],
    ["id BIGINT CHECK (1 / (id - 300000) < 2), tag STRING", "tag", /zero.* on row 300001 with id = 300000/],
  ];
  for (const threads of [1, 3]) {
    await useThreads(threads);
    for (const [columns, tag, message] of cases) {
      const db = new Rowless({ tables });
      await db.query(`CREATE TABLE w (${columns})`);
      const error = await db.query(`INSERT INTO w SELECT id, ${tag} FROM t`).catch((error) => error);
      assert.match(error.message, message);
      assert.equal(await db.rows("SELECT count(*) AS n FROM w"), [{ n: 0 }]);
    }
  }
});

test("the first pass over a long text finds the same types, lines and rows on any number of threads", async () => {
  const texts = {
    csv: [(n) => `${n},"${"a line\n".repeat(n.length % 3)}${"x".repeat(90)}",${n}\n`, "n,s,m\n", "1,late,n/a?\n"],
    jsonl: [(n) => `{"n":${n},"s":"${"x".repeat(90)}","m":{"a":[${n}]}}\n`, "", '{"n":1,"m":{"a":[0.5],"b":true}}\n'],
  };
  const count = 100_000;
  for (const [format, [line, header, late]] of Object.entries(texts)) {
    const half = Array.from({ length: count }, (_, i) => line(String(i))).join("");
    const plans = [];
    for (const threads of [1, 3]) {
      await useThreads(threads);
      const path = join(folderWith({ [`t.${format}`]: header + half + late + half }), `t.${format}`);
      const db = new Rowless({ tables: { t: path } });
      assert.equal(await db.rows("SELECT count(*) AS c, sum(n) AS n FROM t"), [
        { c: 2 * count + 1, n: count * (count - 1) + 1 },
      ]);
      plans.push(String((await db.query("SELECT * FROM t LIMIT 1")).schema));
      const lateLine = (header + half).split("\n").length;
      if (format === "csv")
        await failure(() => db.query("SELECT sum(m) FROM t"), "type", new RegExp(`line ${lateLine} `));
      else assert.equal(await db.rows("SELECT m FROM t WHERE m.b"), [{ m: { a: [0.5], b: true } }]);
    }
    assert.is(plans[1], plans[0]);
  }
});

test.run();

/** What joins and IN hold, and how the operators above read it, against DuckDB at sizes that take the fast paths. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bytesInUse } from "../../src/common/memory/pages.ts";
import { areThreadsReady } from "../../src/common/threads/pool.ts";
import { Rowless } from "../../src/index.ts";
import { JOIN_LIMITS } from "../../src/runtime/join/limits.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const folder = folderWith({});
const tables = { big: join(folder, "big.parquet"), small: join(folder, "small.parquet") };
const duck = await (await DuckDBInstance.create()).connect();
await duck.run(`
  CREATE TABLE big AS SELECT i AS id, CASE WHEN i % 13 > 0 THEN i * 7919 % 1000 END AS k, 'b' || i % 37 AS tag
  FROM range(500000) AS r (i);
  CREATE TABLE small AS SELECT i * 3 AS k, i % 7 AS j, 's' || i AS name, repeat('x', 1000) || i AS wide FROM range(400) AS r (i);
  COPY big TO '${tables.big}' (ROW_GROUP_SIZE 50000);
  COPY small TO '${tables.small}'`);

/** Each join then holds its right side. */
const AS_WRITTEN = { disable: ["order-joins", "choose-build-sides", "aggregate-before-joins"] };

const asText = (rows: unknown): string =>
  JSON.stringify(rows, (_, value) => (typeof value === "bigint" ? Number(value) : value));

async function withEnvironment(variables: Record<string, string>, work: () => Promise<void>): Promise<void> {
  const before = Object.keys(variables).map((name) => [name, process.env[name] ?? ""]);
  Object.assign(process.env, variables);
  await work().finally(() => Object.assign(process.env, Object.fromEntries(before)));
}

async function checkAgainstDuckDb(sql: string): Promise<void> {
  const expected = (await duck.runAndReadAll(sql)).getRowObjectsJS();
  assert.is(asText(await new Rowless({ tables }).rows(sql, AS_WRITTEN)), asText(expected), sql);
}

/** Rows come in the order of the side that is streamed. */
async function streamsRight(left: string, options = {}): Promise<boolean> {
  const sql = `SELECT s.k, b.id FROM ${left} s JOIN big b ON s.k = b.k LIMIT 2000`;
  const rows = await new Rowless({ tables }).rows(sql, { ...AS_WRITTEN, ...options });
  return rows.every(({ id }, i) => i === 0 || rows[i - 1].id <= id);
}

const SUMMARY = "count(*) AS n, count(name) AS named, max(name || tag) AS m, CAST(sum(id) AS BIGINT) AS s";
const LOPSIDED = [
  ...["INNER", "LEFT", "RIGHT", "FULL"].map((type) => `SELECT ${SUMMARY} FROM small s ${type} JOIN big b ON s.k = b.k`),
  "SELECT name FROM small s SEMI JOIN big b ON s.k = b.k AND b.id < s.k * 100 ORDER BY name",
  "SELECT name FROM small s ANTI JOIN big b ON s.k = b.k AND b.id < s.k * 100 ORDER BY name",
  `SELECT ${SUMMARY} FROM small s LEFT JOIN (SELECT * FROM big b FULL JOIN (SELECT k AS z FROM small) ON k = z) b ON s.k = b.k`,
];

test.before(() => {
  JOIN_LIMITS.rows = 140_000;
});

test("every type of join gives DuckDB's rows when it swaps its sides, on one thread and on two", async () => {
  for (const threads of ["1", "2"])
    await withEnvironment({ ROWLESS_THREADS: threads }, async () => {
      while (threads === "2" && !areThreadsReady()) await sleep(10);
      for (const sql of LOPSIDED) await checkAgainstDuckDb(sql);
    });
});

test("a join swaps its sides only if the other is far smaller, and the call hides no rows", async () => {
  assert.ok(await streamsRight("small"));
  assert.not(await streamsRight("big"));
  assert.not(await streamsRight("small", { restrict: { small: "j > 0" } }));
});

test("a swapped join that fails or is stopped early gives its memory back", async () => {
  const db = new Rowless({ tables });
  const before = bytesInUse();
  assert.is((await db.rows("SELECT name, tag FROM small s JOIN big b ON s.k = b.k LIMIT 3", AS_WRITTEN)).length, 3);
  const failing = "SELECT max(q) FROM small s JOIN (SELECT k, 1 DIV (id - 450000) AS q FROM big) b ON s.k = b.k";
  await failure(() => db.rows(failing, AS_WRITTEN), "division-by-zero");
  assert.is(bytesInUse(), before);
});

test("a column that only a join beneath reads is not held", async () => {
  // With `wide`, the 154,000 rows of the right side would take 154 MB.
  const right = "big b JOIN small s ON s.k = b.k AND b.tag <> s.wide";
  const sql = `SELECT count(*) AS n, max(s.name || a.tag) AS m FROM big a LEFT JOIN (${right}) ON a.id = b.id`;
  await withEnvironment({ ROWLESS_MEMORY_MB: "100", ROWLESS_THREADS: "1" }, () => checkAgainstDuckDb(sql));
});

test("an index of infixes or a tree of boxes that would outgrow the budget is cut short or left out", async () => {
  const words = "(SELECT repeat(CAST(id * 7919 AS STRING) || '.', 7) AS w FROM big WHERE id < 30000)";
  const texts = "(SELECT repeat(CAST(k * 7919 AS STRING) || '.', 6 + j) AS s FROM small)";
  const few = "(SELECT DISTINCT k, j FROM small WHERE k < 60)";
  const factors = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((i) => `b.id % ${i}`);
  const near = `abs(b.id / (s.k + 1) - 1) + s.j * (${factors.join(" + s.j + ")}) < 0.001`;
  await withEnvironment({ ROWLESS_MEMORY_MB: "40", ROWLESS_THREADS: "1" }, async () => {
    await checkAgainstDuckDb(`SELECT count(*) AS n FROM ${texts} JOIN ${words} ON contains(s, w)`);
    await checkAgainstDuckDb(`SELECT count(*) AS n FROM ${few} s JOIN big b ON b.id < 150000 AND ${near}`);
  });
});

test("groups of a build side's columns are DuckDB's, with padded rows, other keys and a second join", async () => {
  const named = "(SELECT k, j, nullif(name, 's9') AS name, 'j' || j AS kind FROM small)";
  for (const keys of ["s.kind", "s.name, s.kind, b.tag", "s.kind, t.kind, s.j", "s.name, t.name, b.id % 40000"]) {
    const from = `big b LEFT JOIN ${named} s ON b.k = s.k LEFT JOIN ${named} t ON b.id % 1100 = t.k`;
    const groups = `SELECT concat_ws('/', ${keys}) AS label, count(*) AS n, max(id) AS m FROM ${from} GROUP BY ${keys}`;
    await checkAgainstDuckDb(
      `SELECT count(*) AS n, CAST(sum(n * m) AS BIGINT) AS s, max(label || m) AS a, min(label || n) AS b FROM (${groups})`,
    );
  }
});

test("a large table of keys that threads fill together finds DuckDB's partners", async () => {
  const keysOf = [
    (row) => [`${row}.id * 1000003`],
    (row) => [`nullif(${row}.id - ${row}.id % 3, 300) * 1000003`],
    (row) => [`'key ' || nullif(${row}.id % 400000, 5)`],
    (row) => [`${row}.k`, `CAST(${row}.id % 300000 AS DOUBLE) / 8`],
  ];
  await withEnvironment({ ROWLESS_THREADS: "3" }, async () => {
    while (!areThreadsReady()) await sleep(10);
    for (const keys of keysOf) {
      const on = keys("a").map((key, i) => `${key} IS NOT DISTINCT FROM ${keys("b")[i]}`);
      const sum = "CAST(sum((a.id % 1000) * b.id) AS BIGINT)";
      const condition = keys === keysOf[0] ? `${keys("a")} = ${keys("b")}` : on.join(" AND ");
      await checkAgainstDuckDb(`SELECT count(*) AS n, ${sum} AS s FROM big a JOIN big b ON ${condition}`);
    }
  });
});

test("a join's keys mask each branch of a union that gives the key as it is stored", async () => {
  const branches = "SELECT id, k FROM big UNION ALL SELECT k, id FROM big UNION ALL SELECT id, k + 3 FROM big";
  const from = (type) => `FROM (${branches}) u ${type} JOIN (SELECT k FROM small WHERE k < 30) s ON u.k = s.k`;
  for (const type of ["INNER", "LEFT", "SEMI", "ANTI"])
    await checkAgainstDuckDb(`SELECT count(*) AS n, CAST(sum(id) AS BIGINT) AS s ${from(type)}`);
  assert.match(await new Rowless({ tables }).optimize(`SELECT id ${from("INNER")}`), "mask=keys");
});

test("a join of inequalities masks the other side by its least and its greatest key", async () => {
  const db = new Rowless({ tables });
  const counted = "SELECT count(*) AS n, CAST(sum(b.id) AS BIGINT) AS total FROM big b";
  for (const on of [
    "b.id < s.k",
    "s.k >= b.id",
    "b.id >= s.k + 499000",
    "b.id BETWEEN s.k + 60000 AND s.k + 60002",
    "b.k <= nullif(s.j, 6)",
    "b.id < nullif(s.j, s.j)",
    "b.tag > 'b8' || s.j",
    "CAST(b.id AS DOUBLE) < CASE WHEN s.k = 3 THEN CAST('NaN' AS DOUBLE) ELSE s.k END",
  ]) {
    const from = (type) => `${counted} ${type} JOIN (SELECT * FROM small WHERE length(name) = 2) s ON ${on}`;
    for (const type of ["INNER", "LEFT", "RIGHT", "SEMI", "ANTI"]) await checkAgainstDuckDb(from(type));
    assert.match(await db.optimize(from("INNER")), "mask=keys", on);
  }
});

test("a mask leaves no part of a group, on which an expression above could fail", async () => {
  // The first rows hold a few keys that the join lacks, among many that it has.
  const rows =
    "SELECT CASE WHEN i % 1000 = 0 OR i >= 20000 THEN 5000 + i % 20000 ELSE 3 END AS k FROM range(40000) r (i)";
  await duck.run(
    `COPY (FROM (${rows}) UNION ALL FROM (${rows}) WHERE k > 3 AND k % 1000 > 0) TO '${folder}/pairs.parquet'`,
  );
  const db = new Rowless({ tables: { ...tables, pairs: join(folder, "pairs.parquet") } });
  const twice = "(SELECT id AS k FROM big UNION ALL SELECT id + 0 * length(tag) FROM big)";
  for (const [from, n] of [
    ["pairs", 19980],
    [twice, 2],
  ])
    for (const grouped of [
      `SELECT k, count(*) AS n FROM ${from} GROUP BY k`,
      `SELECT k, count(*) OVER (PARTITION BY k) AS n FROM ${from}`,
    ])
      for (const held of ["name = 's1'", "k = 3"]) {
        const sql = `SELECT max(n) AS n FROM (SELECT * FROM (${grouped}) WHERE 1 / (n - 1) > 0) g
          JOIN (SELECT k FROM small WHERE ${held}) s ON g.k = s.k`;
        assert.equal(await db.rows(sql, AS_WRITTEN), [{ n }], sql);
      }
});

test("a mask by the text of a float does not part the zeros of one partition", async () => {
  const zeros = Array.from({ length: 5000 }, (_, i) => ({ x: i < 2 ? [0, -0][i] : i + 0.5 }));
  const plan = `PLAN
Project n
  Join inner CAST(x AS STRING) = text mask=keys
    Window count(*) OVER (PARTITION BY x) AS n
      Scan zeros [x]
    Scan texts [text]`;
  const db = new Rowless({ tables: { zeros, texts: [{ text: "0.0" }] } });
  assert.equal(await db.rows(plan, { disable: ["mask-scans-by-join-keys"] }), [{ n: 2 }]);
});

test("a side that a later join masks nearly all away is held, and its keys mask the smaller side", async () => {
  const sql = `SELECT count(*) AS n, CAST(sum(b.k) AS BIGINT) AS s, count(c.k) AS m
    FROM big b LEFT JOIN (SELECT * FROM big WHERE id < 200000) c ON b.id = c.id JOIN small s ON b.k = s.k WHERE s.name = 's5'`;
  const db = new Rowless({ tables });
  assert.match(await db.optimize(sql, { disable: ["order-joins"] }), /Join left .* build=left mask=keys/);
  const expected = (await duck.runAndReadAll(sql)).getRowObjectsJS();
  assert.is(asText(await db.rows(sql, { disable: ["order-joins"] })), asText(expected));
});

test("IN finds integers that lie far apart, and is unknown for a miss if they include NULL", async () => {
  for (const value of ["k * 400 - 1000", "nullif(k, 6) * 400"])
    for (const type of ["INT", "BIGINT"]) {
      const isIn = `CAST(nullif(id, 1200) - 1000 AS ${type}) IN (SELECT CAST(${value} AS ${type}) FROM small)`;
      await checkAgainstDuckDb(`SELECT ${isIn} AS x, count(*) AS n, max(id) AS m FROM big GROUP BY x ORDER BY m`);
    }
});

test.run();

/** A scan reads many small row groups as one. DuckDB writes the files, and gives the expected rows. */
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import { newAccountId } from "../../src/common/memory/pages.ts";
import { Region } from "../../src/common/memory/region.ts";
import { areThreadsReady } from "../../src/common/threads/pool.ts";
import { compile } from "../../src/compiler/index.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { analyze } from "../../src/session/analyze.ts";
import { openDataFile } from "../../src/storage/formats/data-file.ts";
import { decodeFooter, footerStart } from "../../src/storage/formats/parquet/footer.ts";
import { openFile } from "../../src/storage/stores/index.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const root = folderWith({});
const duck = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();
const [FILES, ROWS] = [60, 400];
const COLUMNS = `i::INT AS id, CASE WHEN i % 7 > 0 AND i // ${ROWS} <> 20 THEN i % 13 END AS gaps, i % 3 = 0 AS flag,
  (i / 4)::DECIMAL(25, 2) AS price, CASE WHEN i % 11 > 0 THEN 'kínd ' || (i // 900 + i % 5) END AS kind,
  CASE WHEN i // ${ROWS} % 2 = 0 THEN md5(i::VARCHAR) ELSE 'few' || i % 2 END AS mixed,
  CASE WHEN i % 9 > 0 THEN range(i % 4) END AS items, {a: nullif(i % 5, 0), b: 'b' || i % 3} AS pair`;
const OPTIONS = [
  "COMPRESSION snappy",
  "COMPRESSION zstd, PARQUET_VERSION v2",
  "COMPRESSION uncompressed",
  "COMPRESSION gzip",
];

const folder = join(root, "t");
const fileAt = (under: string, i: number) =>
  join(under, `n=${i}`, `p=${i % 4 === 0 ? "__HIVE_DEFAULT_PARTITION__" : `v${i % 4}`}`, "f.parquet");
await duck.run(`CREATE TABLE t AS SELECT ${COLUMNS}, i // ${ROWS} AS n, nullif('v' || n % 4, 'v0') AS p
  FROM range(${FILES * ROWS}) r (i)`);
// Two files lack a column, and one has a narrower type.
await duck.run("UPDATE t SET gaps = NULL WHERE n IN (30, 31)");
for (let i = 0; i < FILES; i++) {
  const columns =
    i >> 1 === 15 ? "EXCLUDE (n, p, gaps)" : `EXCLUDE (n, p) ${i === 40 ? "REPLACE (gaps::INT AS gaps)" : ""}`;
  mkdirSync(join(fileAt(folder, i), ".."), { recursive: true });
  await duck.run(
    `COPY (SELECT * ${columns} FROM t WHERE n = ${i} ORDER BY id) TO '${fileAt(folder, i)}' (${OPTIONS[i % 4]})`,
  );
}

const textOf = (rows: unknown): string =>
  JSON.stringify(rows, (_, value) => (typeof value === "bigint" || typeof value === "number" ? String(value) : value));
const expected = async (text: string) => textOf((await duck.runAndReadAll(text)).getRowObjectsJson());
const ALL = "id, gaps, flag, CAST(price AS STRING) AS price, kind, mixed, items, pair, n, p";

test("every kind of column and partition, whole, filtered, cached and not", async () => {
  for (const where of ["true", "id % 1000 = 7", "kind <> 'kínd 9' AND gaps > 2", "n % 3 > 0 AND mixed < 'a'"]) {
    const query = `SELECT ${ALL} FROM t WHERE ${where}`;
    const rows = await expected(`${query} ORDER BY id`);
    const db = new Rowless({ tables: { t: folder } });
    for (let run = 0; run < 3; run++) assert.ok(textOf(await db.rows(query)) === rows, `${where}, run ${run}`);
  }
});

test("the decoder of whole chunks leaves no sound column to the cursors", async () => {
  const files = await Promise.all(
    [0, 1, 2, 3].map(async (i) => openDataFile(await openFile(fileAt(folder, i)), "parquet")),
  );
  const region = new Region({ id: newAccountId(), limit: Infinity, holder: "a test" });
  for (const [index, { name, type }] of files[0].fields.entries()) {
    const columns = files.map(({ groups }) => groups[0].paged.joinable({ index, type }));
    assert.equal((await columns[0].readAll(columns, region))?.length, 4 * ROWS, name);
  }
  region.free();
});

test("addresses and masks", async () => {
  const db = new Rowless({ tables: { t: folder } });
  const addressOf = (id: number) => (BigInt(Math.floor(id / ROWS)) << 32n) + BigInt(id % ROWS);
  const ids = Array.from({ length: FILES * ROWS }, (_, id) => id);
  for (const isAllowed of [() => true, (id) => id % 977 === 0, (id) => id % 9 > 0 && (id < 9000 || id > 11_111)]) {
    const masks = { t: RowMask.allow(BigUint64Array.from(ids.filter(isAllowed), addressOf)) };
    const wanted = ids.filter((id) => isAllowed(id) && id % 5 > 0);
    for (let run = 0; run < 3; run++) {
      const found = await db.query("SELECT id, _rowaddr FROM t WHERE id % 5 > 0", { masks });
      assert.deepEqual([...found.getChildAt(0)], wanted);
      assert.deepEqual([...found.getChildAt(1)], wanted.map(addressOf));
    }
  }
});

test("the rows ahead of a damaged file come first, and its error names it", async () => {
  for (const part of ["page", "footer"]) {
    const copy = join(root, part);
    cpSync(folder, copy, { recursive: true });
    const bytes = readFileSync(fileAt(copy, 22));
    const { start } = decodeFooter(bytes.subarray(footerStart(bytes, bytes.length))).groups[0].chunk(0);
    writeFileSync(fileAt(copy, 22), part === "page" ? bytes.fill(255, start, start + 9) : bytes.subarray(0, -9));
    const db = new Rowless({ tables: { t: copy } });
    for (const where of ["true", "kind <> 'kínd 9'"]) {
      const query = `SELECT kind, id FROM t WHERE ${where}`;
      const count = Number(
        (await duck.runAndReadAll(`SELECT count(*) FROM (${query}) WHERE id < ${22 * ROWS}`)).getRows()[0][0],
      );
      assert.ok(
        textOf(await db.rows(`${query} LIMIT ${count}`)) === (await expected(`${query} ORDER BY id LIMIT ${count}`)),
      );
      await failure(() => db.rows(`${query} LIMIT ${count + 1}`), "bad-table", /n=22/);
    }
  }
});

test("a Delta table's deletions and partitions", async () => {
  const db = new Rowless({ tables: { files: folder } });
  await db.query(`CREATE TABLE t (id INT, kind STRING, n INT) USING delta PARTITIONED BY (n) LOCATION '${join(root, "delta")}'
    TBLPROPERTIES ('delta.enableDeletionVectors' = 'true'); INSERT INTO t SELECT id, kind, n FROM files`);
  const deleted = ["false"];
  for (const where of ["id % 10 = 3 AND n > 15", "n = 33 OR id = 20001"]) {
    await db.query(`DELETE FROM t WHERE ${where}`);
    deleted.push(`(${where})`);
    const query = "SELECT id, kind, n FROM t WHERE id % 3 > 0";
    const rows = await expected(`${query} AND NOT (${deleted.join(" OR ")}) ORDER BY id`);
    for (let run = 0; run < 3; run++) assert.ok(textOf(await db.rows(`${query} ORDER BY id`)) === rows, where);
  }
});

test("small row groups of one file give the same sums on any number of threads, cached or not", async () => {
  const path = join(root, "groups.parquet");
  await duck.run(`COPY (SELECT i::INT AS id, 1 / (1 + i % 1009) AS x, 'k' || i % 7 AS kind, repeat('x', i % 2 * 3000) AS long
    FROM range(400000) r (i)) TO '${path}' (ROW_GROUP_SIZE 2048)`);
  const query =
    "SELECT kind, sum(id) AS ids, sum(length(long)) AS bytes, sum(x) AS x FROM t WHERE id % 3 > 0 GROUP BY 1 ORDER BY 1";
  const sums = new Set();
  for (const threads of [1, 3]) {
    process.env.ROWLESS_THREADS = String(threads);
    while (threads > 1 && !areThreadsReady()) await sleep(10);
    const db = new Rowless({ tables: { t: path } });
    for (let run = 0; run < 3; run++) {
      const rows = await db.rows(query);
      sums.add(String(rows.map(({ x }) => x)));
      const exact = `SELECT * EXCLUDE (x) FROM (${query.replace("FROM t", `FROM '${path}'`)})`;
      assert.equal(textOf(rows.map(({ x: _, ...others }) => others)), await expected(exact));
      assert.equal((await db.rows("SELECT count(*) AS n FROM t WHERE _rowaddr + 0 <> id"))[0].n.toString(), "0");
    }
  }
  assert.equal(sums.size, 1);
});

test("long repeated strings stay within the budget, whether or not the files are stored alike", async () => {
  const [files, rows, width] = [40, 600, 8000];
  for (const orders of [["i, s"], ["i, s", "s, i"]]) {
    const t = folderWith({});
    for (let file = 0; file < files; file++)
      await duck.run(`COPY (SELECT ${orders[file % orders.length]} FROM (SELECT i, repeat('x', ${width}) AS s
        FROM range(${rows}) r (i))) TO '${join(t, `${file}.parquet`)}'`);
    process.env.ROWLESS_MEMORY_MB = "96";
    const found = await new Rowless({ tables: { t } })
      .rows("SELECT sum(length(s || i)) - sum(length('' || i)) AS n FROM t")
      .finally(() => delete process.env.ROWLESS_MEMORY_MB);
    assert.equal(Number(found[0].n), files * rows * width);
  }
});

test("a top-k of keys in no order reads about k small row groups", async () => {
  const path = join(root, "unordered.parquet");
  await duck.run(`COPY (SELECT i AS id, CASE WHEN i = 77777 THEN 'NaN'::DOUBLE ELSE hash(i) % 100000 / 7 END AS x, -x AS y
    FROM range(200000) r (i)) TO '${path}' (ROW_GROUP_SIZE 2048)`);
  for (const key of ["x DESC", "x", "y DESC"]) {
    const query = `SELECT id FROM t ORDER BY ${key}, id LIMIT 5`;
    const rows = await new Rowless({ tables: { t: path } }).rows(query);
    assert.equal(textOf(rows), await expected(query.replace("FROM t", `FROM '${path}'`)));
    const [metrics] = await analyze(
      await compile({ text: `CREATE TABLE t USING parquet LOCATION '${path}'; ${query}` }),
    );
    const { counts } = [...metrics].findLast(([node]) => node.kind === "Scan")[1];
    assert.ok(counts.get("row groups read") <= 20, `${key}: ${counts.get("row groups read")}`);
  }
});

test.run();

// Integers that lie close together are grouped and evaluated as codes. DuckDB gives the answers.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import { checkAgainstDuckDb } from "../../bench/answers.js";
import { Rowless } from "../../src/index.ts";
import { folderWith } from "../support/temporary-folder.ts";

const path = join(folderWith({}), "t.parquet");

// `drift` outgrows each range that it has had, `late` gets its first NULL and a far value late, and `huge` overflows a word.
const duck = await (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();
await duck.run(`COPY (SELECT i AS id, (i * 7 % 11 - 5)::TINYINT AS tiny, (i * 13 % 300 - 200)::SMALLINT AS small,
      CASE WHEN i % 7 > 1 THEN (i * 31 % 50)::INT END AS gaps, (i // 400 * (1 - 2 * (i % 2)))::INT AS drift,
      CASE WHEN i = 30001 THEN NULL WHEN i = 39000 THEN -2147483648 ELSE i % 9 END::INT AS late,
      i % 5 + 4294967294 AS far, 9223372036854775807 - i % 3 AS top, NULL::INT AS nothing,
      CASE WHEN i < 20000 THEN i - 9000 ELSE 9000000000000000000 END AS huge,
      (CASE WHEN i = 25000 THEN 1e25 ELSE i - 30000 END)::DECIMAL(30, 3) AS wide,
      CASE WHEN i % 13 > 0 THEN i % 3 = 0 END AS flag, DATE '2019-12-01' + (i * 17 % 500)::INT AS day,
      'w' || i % 6 AS word, CASE WHEN i % 101 > 0 THEN (i * 7919 % 50021 - 25000) / 16 END::DOUBLE AS x,
      {a: (i % 4)::INT, b: 'b' || i % 3} AS pair
    FROM range(50003) r(i)) TO '${path}' (ROW_GROUP_SIZE 40960); CREATE VIEW t AS FROM '${path}'`);

async function check(ours, theirs = ours) {
  const db = new Rowless({ tables: { t: path } });
  await checkAgainstDuckDb(ours, await db.query(ours), duck, theirs);
  await db.close();
}

const KEYS = ["tiny", "small", "gaps", "drift", "late", "far", "top", "nothing", "flag", "day", "word"];

test("one key, or two, make the right groups", async () => {
  for (const [i, key] of KEYS.entries())
    for (const keys of [key, `${key}, ${KEYS[(i + 2) % KEYS.length]}`, `word, ${key}, flag`])
      await check(`SELECT ${keys}, count(*), min(id), sum(small) FROM t GROUP BY ${keys}`);
  await check("SELECT pair.a, pair.b, n FROM (SELECT pair, count(*) AS n FROM t GROUP BY pair)");
});

test("two keys find their partners, and miss those that are absent", async () => {
  for (const [a, b] of [
    ["tiny", "gaps"],
    ["drift", "word"],
    ["late", "far"],
  ])
    await check(`SELECT count(*), sum(t.id) FROM t JOIN (SELECT ${a}, ${b}, max(id) AS last FROM t WHERE id % 997 < 9 GROUP BY 1, 2) u
      ON t.${a} = u.${a} AND t.${b} = u.${b} AND t.id <= last`);
});

test("an expression of one such column has each row's own value", async () => {
  for (const value of [
    ...["tiny", "small", "gaps", "drift", "late", "far", "top", "nothing"].flatMap((key) => [
      `${key} % 7`,
      `'k' || CAST(${key} AS STRING)`,
      `CASE WHEN ${key} IS NULL THEN 'none' WHEN ${key} > 3 THEN 'high' END`,
    ]),
    "CASE WHEN flag THEN 'yes' ELSE 'no' END",
    "100 * weekofyear(day) + day(day)",
    "abs(small) + tiny",
    "upper(pair.b) || pair.b",
    "pair.b || CAST(pair.a AS STRING)",
  ])
    await check(`SELECT ${value}, count(*), sum(id) FROM t GROUP BY 1`);
});

test("a value that no row has cannot fail a query", async () => {
  await check("SELECT sum(1000 % gaps) FROM (SELECT gaps - 9 AS gaps FROM t) WHERE gaps <> 0");
  await check("SELECT sum(1000 % tiny) FROM t WHERE tiny <> 0");
});

test("totals of many rows are exact", async () => {
  const sums = ["tiny", "small", "gaps", "late", "far", "wide", "CAST(huge AS DECIMAL(19, 0))"].map(
    (it) => `sum(${it})`,
  );
  await check(`SELECT ${sums}, avg(huge), avg(top), count(gaps) FROM t`);
  await check("SELECT var_samp(x), stddev_pop(x + 1e9), var_pop(CAST(far * 0 + 0.1 AS DOUBLE)) = 0 FROM t");
  await check("SELECT sum(CAST(x AS DECIMAL(9, 2))), sum(round(x, 1)), sum(x % 7), sum(CAST(wide AS DOUBLE)) FROM t");
});

test("the best row of each group, and of all, is found among ties and nulls", async () => {
  for (const key of ["id", "-id", "x", "wide", "'k' || CAST(id AS STRING)"])
    await check(`SELECT word, max_by(id, ${key}), min_by(id, ${key}) FROM t GROUP BY word`);
  for (const order of ["x DESC NULLS FIRST", "x NULLS LAST", "gaps DESC NULLS LAST", "late NULLS FIRST", "huge DESC"])
    await check(`SELECT id FROM t ORDER BY ${order}, id LIMIT 7`);
});

test("each row gets the totals of its partition", async () => {
  for (const keys of ["word", "gaps, flag", "id"])
    await check(`SELECT sum(id * n), sum(small * total) FROM (SELECT id, small, count(*) OVER w AS n, sum(gaps) OVER w AS total
      FROM t WINDOW w AS (PARTITION BY ${keys}))`);
});

test("a DISTINCT under a limit gives the first values, or all if they are fewer", async () => {
  const db = new Rowless({ tables: { t: path } });
  for (const [key, limit] of [
    ["id", 10],
    ["late", 11],
    ["late", 50],
    ["huge", 5000],
    ["drift", 240],
  ]) {
    const ours = (await db.query(`SELECT DISTINCT ${key} FROM t LIMIT ${limit} OFFSET 1`)).getChildAt(0);
    const theirs = await duck.runAndReadAll(`SELECT ${key} FROM t GROUP BY 1 ORDER BY min(id) LIMIT ${limit} OFFSET 1`);
    assert.deepEqual([...ours], theirs.getRows().flat(), key);
  }
  await assert.rejects(db.query("SELECT DISTINCT 1 DIV (id - 50000) + id FROM t LIMIT 2"), {
    code: "division-by-zero",
  });
  await db.close();
});

test.run();

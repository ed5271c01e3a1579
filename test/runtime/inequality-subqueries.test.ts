/** Aggregates and first rows over a join on inequalities, which list no pairs once those are many. */
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { Rowless } from "../../src/index.ts";
import { JOIN_LIMITS } from "../../src/runtime/join/limits.ts";
import { analyze } from "../../src/session/analyze.ts";
import { folderWith } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const LARGE = 100_000;
const folder = folderWith({});
const tables = { t: join(folder, "t.parquet"), large: join(folder, "large.parquet") };
const duck = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
await duck.run(`
  COPY (SELECT i AS id, CASE WHEN i % 17 > 0 THEN CAST(i % 3 AS INT) END AS g,
      CASE WHEN i % 13 > 0 THEN CAST(i * 7919 % 101 AS INT) END AS x, CASE WHEN i % 7 > 0 THEN CAST(i % 50 AS INT) END AS v,
      CAST(i % 97 / 4 AS DECIMAL(9, 2)) AS price, 'name ' || (i * 31 % 211) AS name,
      CASE WHEN x = 100 THEN 'none' ELSE CAST(i AS VARCHAR) END AS text
    FROM range(230) AS r (i)) TO '${tables.t}';
  COPY (SELECT i * 7919 % ${LARGE} AS id FROM range(${LARGE}) AS r (i)) TO '${tables.large}'`);
const db = new Rowless({ tables });
await duck.run(`CREATE VIEW t AS FROM '${tables.t}'`);

const { pairsPerRow } = JOIN_LIMITS;
test.before.each(() => void Object.assign(JOIN_LIMITS, { pairsPerRow: 0 }));
test.after(() => void Object.assign(JOIN_LIMITS, { pairsPerRow }));

const asText = (rows: object[]): string[] => rows.map((row) => Object.values(row).map(String).join());

async function check(query: string): Promise<void> {
  assert.equal(asText(await db.rows(query)), asText((await duck.runAndReadAll(query)).getRowObjectsJS()), query);
}

const ONE_RUN = [
  "b.x < a.x",
  "a.x <= b.x AND b.g IS NOT DISTINCT FROM a.g",
  "b.name >= a.name",
  "b.x > a.v + 60",
  "b.x BETWEEN a.x - 30 AND a.x + a.v AND b.g = a.g",
];
const CONDITIONS = [
  ...ONE_RUN,
  "b.x < a.x AND b.id >= a.id",
  "b.v <= a.x AND b.x > a.x AND b.g = a.g",
  "b.x <> a.x AND b.g = a.g",
  "b.v < a.v OR (b.v = a.v AND b.id < a.id)",
  "b.v <= a.v AND (b.x IS NULL OR b.x > a.v)",
  "b.x IS DISTINCT FROM a.x",
  "abs(b.x - a.x) < 20 AND a.v - b.v <= 3",
  "b.x < a.x OR b.v < a.v",
  "b.g = a.g",
  "b.x = a.v AND b.g = a.g",
  "true",
];

test("scalar subqueries give DuckDB's values, with ties, nulls and equal keys", async () => {
  const merged =
    "count(*), count(v), sum(v), CAST(sum(price) AS STRING), min(name), max(v), avg(v), round(stddev(v), 5)";
  for (const condition of CONDITIONS) {
    const more = ONE_RUN.includes(condition) ? ", median(v), count(DISTINCT name), sum(DISTINCT v)" : "";
    const names = (merged + more).split(/(?<=\)),(?! 5)/).map((_, i) => `c${i}`);
    await check(`SELECT id, r.*, EXISTS (SELECT 1 FROM t b WHERE ${condition}) AS e
      FROM t a, LATERAL (SELECT ${merged}${more} FROM t b WHERE ${condition}) r (${names}) ORDER BY id`);
  }
});

test("groups of several rows, and no groups, count every pair of an inner or an outer join", async () => {
  const ofPartners = "count(*) n, count(b.v) c, sum(coalesce(b.v, 1)) s, min(b.name) m, round(var_samp(b.v), 5) d";
  const ofOwn = "sum(a.x) o, count(a.v) p, max(a.name) q, round(stddev_pop(a.x), 5) r, count(DISTINCT a.name) u";
  for (const [i, condition] of CONDITIONS.entries()) {
    const from = `FROM t a ${["", "LEFT"][i % 2]} JOIN t b ON ${condition}`;
    await check(`SELECT a.v, ${ofPartners}, ${ofOwn} ${from} GROUP BY a.v ORDER BY a.v NULLS FIRST`);
    await check(`SELECT ${ofPartners}, ${ofOwn} FROM t b ${["RIGHT", ""][i % 2]} JOIN t a ON ${condition}`);
    await check(`SELECT a.id, min(b.v - a.x) AS gap ${from} GROUP BY a.id ORDER BY a.id`);
    await check(`SELECT a.g, min(a.x - b.v) AS gap ${from} GROUP BY a.g ORDER BY a.g NULLS FIRST`);
  }
  for (const condition of ONE_RUN)
    for (const key of ["a.id", "a.x", "a.g"])
      for (const value of ["count(DISTINCT b.v)", "median(b.v)"])
        await check(
          `SELECT ${key}, ${value} AS r FROM t a LEFT JOIN t b ON ${condition} GROUP BY 1 ORDER BY 1 NULLS FIRST`,
        );
});

test("the first rows of each row's partners are DuckDB's", async () => {
  const orders = ["b.x DESC NULLS LAST, b.id DESC", "b.v NULLS FIRST, b.id", "b.name DESC, b.id"];
  for (const [i, condition] of CONDITIONS.entries()) {
    const order = orders[i % orders.length];
    const first = (k: number): string => `(SELECT text FROM t b WHERE ${condition} ORDER BY ${order} LIMIT ${k})`;
    await check(`SELECT id, ${first(1)} AS s FROM t a ORDER BY id`);
    await check(`SELECT id, r.text FROM t a, LATERAL ${first(3)} r ORDER BY id, r.text`);
    const ranked = `SELECT a.g, b.id, row_number() OVER (PARTITION BY a.g ORDER BY ${order} NULLS LAST) AS r
      FROM t a LEFT JOIN t b ON ${condition}`;
    await check(`SELECT g, id FROM (${ranked}) WHERE r <= 2 ORDER BY g NULLS FIRST, r`);
    const tied = `SELECT a.id AS own, b.id, ${["rank", "dense_rank"][i % 2]}() OVER
      (PARTITION BY a.id % 200 ORDER BY b.v DESC NULLS FIRST) AS r FROM t a LEFT JOIN t b ON ${condition}`;
    await check(`SELECT * FROM (${tied}) WHERE r <= ${[7, 1, 1, 2][i % 4]} ORDER BY own, id`);
  }
});

test("a filter of an outer join's padded side for NULL keeps the matches that have one", async () => {
  for (const condition of CONDITIONS)
    for (const column of ["id", "v"])
      for (const [own, other] of [
        ["id < 60", "true"],
        ["true", "id < 60"],
      ])
        await check(`SELECT a.id, b.x FROM (SELECT * FROM t WHERE ${own}) a LEFT JOIN (SELECT * FROM t WHERE ${other}) b
          ON ${condition} WHERE b.${column} IS NULL ORDER BY a.id, b.x NULLS FIRST`);
});

test("a join that starts again counts its inputs' rows once", async () => {
  const text = `CREATE TABLE t USING parquet LOCATION '${tables.t}'; SELECT sum(b.v) FROM t a JOIN t b ON b.x < a.id`;
  const [metrics] = await analyze(await compile({ text }));
  const scanned = [...metrics].flatMap(([{ kind }, { rows }]) => (kind === "Scan" ? rows : []));
  assert.equal(scanned, [230, 230]);
});

test("a user's function is called once for each row", async () => {
  let calls = 0;
  const functions = { seen: (id: bigint) => id + BigInt(0 * calls++) };
  const counted = "(SELECT seen(id) AS id FROM t)";
  const sum = "SELECT count(*) AS n FROM c a JOIN t b ON b.id < a.id";
  for (const query of [sum.replace("c a", `${counted} a`), `WITH c AS ${counted} ${sum} UNION ${sum}`]) {
    calls = 0;
    const rows = await new Rowless({ tables, functions }).rows(
      `CREATE FUNCTION seen(id BIGINT) RETURNS BIGINT; ${query}`,
    );
    assert.equal([asText(rows), calls], [[String((230 * 229) / 2)], 230]);
  }
});

test("an argument fails only if its row has a partner", async () => {
  const query = (op: string): string => `SELECT sum(CAST(b.text AS INT)) AS s FROM t a JOIN t b ON b.x ${op} a.x`;
  const expected = await duck.runAndReadAll(query("<").replace("CAST", "TRY_CAST"));
  assert.equal(asText(await db.rows(query("<"))), asText(expected.getRowObjectsJS()));
  await failure(() => db.rows(query("<=")), "bad-cast", /none/);
  const gap = "SELECT min(b.x * 21000000 - a.v * -21000000) AS gap FROM t a JOIN t b ON b.x > a.x";
  await failure(() => db.rows(gap), "overflow", /INT/);
});

test("100,000 rows, which have too many pairs to list, give what arithmetic says", async () => {
  JOIN_LIMITS.pairsPerRow = pairsPerRow;
  const of = (value: string, condition = "b.id < a.id"): string => `(SELECT ${value} FROM large b WHERE ${condition})`;
  const spans = "(SELECT id, 2 * id AS lo, 2 * id + 3 AS hi FROM large)";
  for (const rows of [
    `large a WHERE ${of("count(*)")} = id AND 2 * ${of("sum(b.id)")} = id * (id - 1)`,
    `large a WHERE ${of("count(DISTINCT b.id div 2)")} = (id + 1) div 2 AND 2 * ${of("median(b.id)")} = id - 1`,
    `large a WHERE ${of("max(b.id)", "b.id < a.id AND -b.id < 50000 - a.id")} = id - 1`,
    `large a WHERE ${of("count(*)", "b.id <> a.id")} = ${LARGE - 1} AND id > 0`,
    "large a WHERE (SELECT b.id FROM large b WHERE b.id < a.id ORDER BY b.id DESC LIMIT 1) = id - 1",
    "(SELECT a.id, count(b.id) AS n FROM large a LEFT JOIN large b ON b.id < a.id GROUP BY a.id) WHERE n = id AND n > 0",
    "large a JOIN large b ON abs(a.id - b.id) < 2 AND a.id > b.id",
    `${spans} a JOIN ${spans} b ON a.id < b.id AND a.lo <= b.hi AND b.lo <= a.hi`,
    `large a JOIN large b ON b.id = ${of("max(b.id)")}`,
    `large a WHERE ${of("count(*)", "(nullif(b.id div 9, 0), b.id) < (nullif(a.id div 9, 0), a.id)")} = id AND id > 0`,
    "(SELECT 1 FROM large a JOIN large b ON b.id < a.id QUALIFY rank() OVER (PARTITION BY a.id ORDER BY b.id DESC) = 1)",
    "large z WHERE id NOT IN (SELECT a.id FROM large a LEFT JOIN (SELECT id AS x, id % 9 AS y FROM large) b ON a.id < x WHERE y IS NULL)",
    "large a JOIN large b ON a.id - b.id BETWEEN 1 AND 1",
    "large a JOIN large b ON a.id = b.id + 1 OR (a.id IS NULL AND b.id IS NULL)",
    `large a JOIN large b ON a.id = -b.id - 1 OR b.id BETWEEN a.id + 1 AND a.id + 1`,
    "large a JOIN large b ON concat('<', CAST(a.id + 1 AS STRING), '>') LIKE concat('%<', CAST(b.id AS STRING), '>%')",
    "large a JOIN large b ON contains(concat('<', CAST(b.id + 1 AS STRING), '>'), concat('<', CAST(a.id AS STRING), '>'))",
    "large a WHERE (SELECT min(b.id) FROM large b WHERE b.id >= a.id AND NOT EXISTS (SELECT 1 FROM large c WHERE c.id = b.id + 1)) > id",
    "(SELECT a.id, count(*) AS n FROM large a JOIN large b ON a.id % 2 = b.id % 2 GROUP BY a.id) WHERE n = 50000 AND id > 0",
    "large a JOIN large b ON array_contains(array(a.id + 1, -1), b.id)",
    "large a JOIN large b ON concat(CAST(a.id + 1 AS STRING), ':x') LIKE concat(CAST(b.id AS STRING), ':%')",
    "large a WHERE (a.id, a.id % 7) NOT IN (SELECT b.id, b.id % 7 + least(b.id, 1) FROM large b)",
  ])
    assert.equal(asText(await db.rows(`SELECT count(*) AS n FROM ${rows}`)), [String(LARGE - 1)], rows);
});

test.run();

// Joins and subqueries that a nested loop would make quadratic: beside DuckDB, and then on ten times the rows.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkAgainstDuckDb } from "./answers.js";
import { coldQuery } from "./cold-and-warm.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { duckDbOver, sqlString } from "./tpc.js";

/** DuckDB tests all pairs of many of these, so it gets only the first size. */
const SIZES = [3000, 20_000, 200_000];

const pairs = (on) => `SELECT count(*), sum(a.v), sum(b.v) FROM a JOIN b ON ${on}`;
const total = (query) => `SELECT count(r), sum(r) FROM (${query})`;
const forEach = (subquery) => total(`SELECT (${subquery}) AS r FROM a`);
const listed = Array.from({ length: 500 }, (_, i) => `(${i}, ${i % 5})`);

/** Each gives about as many pairs as it has rows. A second text is DuckDB's spelling. */
const QUERIES = {
  "An equality subquery": forEach("SELECT max(v) FROM b WHERE b.k = a.k"),
  "A correlated NOT IN": "SELECT count(*) FROM a WHERE x NOT IN (SELECT x + 1 FROM b WHERE b.g = a.g)",
  "A running sum": total("SELECT sum(v) OVER (ORDER BY x, id) AS r FROM a"),
  "A sum over whole partitions": total("SELECT sum(v) OVER (PARTITION BY g) AS r FROM a"),
  "A range": pairs("a.x BETWEEN b.x AND b.x + 9"),
  "An OR of equalities": pairs("a.x = b.x OR a.word = b.word"),
  "A count by an inequality": forEach("SELECT count(*) FROM b WHERE b.x < a.x"),
  "The latest row before": forEach("SELECT v FROM b WHERE b.g = a.g AND b.x <= a.x ORDER BY b.x DESC, b.id LIMIT 1"),
  "A ratio": pairs("a.x / b.x BETWEEN 0.999999 AND 1.000001"),
  "Three bands": pairs("abs(a.g - b.g) < 3 AND abs(a.v - b.v) < 500 AND abs(a.x - b.x) < 5"),
  "The nearest row": forEach("SELECT v FROM b WHERE b.g = a.g ORDER BY abs(a.x - b.x), b.id LIMIT 1"),
  "The nearest in a plane": forEach("SELECT min(power(a.x - b.x, 2) + power(a.y - b.y, 2)) FROM b"),
  "dense_rank of a join": total(
    "SELECT b.v AS r FROM a JOIN b ON b.x < a.x QUALIFY dense_rank() OVER (PARTITION BY a.id ORDER BY b.x DESC) <= 3",
  ),
  "An infix": pairs("a.text LIKE '%' || b.word || '%'"),
  "A sum over a skewed key": pairs("a.x * (a.id % 2) = b.x * (b.id % 2)"),
  "The ends of islands": forEach(
    "SELECT min(x) FROM b WHERE b.x >= a.x AND NOT EXISTS (SELECT 1 FROM b c WHERE c.x = b.x + 1)",
  ),
  "500 rows under IN": `SELECT count(*) FROM a WHERE (k, g) IN (${listed})`,
  "An item of a joined array": [
    ["a.v % 100", "collect_list(v)"],
    ["a.v % 100 + 1", "list(v)"],
  ].map(
    ([place, list]) => `SELECT count(l[${place}]) FROM a JOIN (SELECT g, ${list} AS l FROM b GROUP BY g) USING (g)`,
  ),
};

async function tablesOf(length, folder) {
  const duck = await duckDbOver({});
  const tables = {};
  for (const name of "ab") {
    const below = (limit, column) => `CAST(hash(i, '${name}${column}') % ${limit} AS INT)`;
    tables[name] = join(folder, `${name}${length}.parquet`);
    await duck.run(`COPY (SELECT CAST(i AS INT) AS id, ${below(5, "g")} AS g, ${below(length / 10, "k")} AS k,
        ${below(1000, "v")} AS v, 1 + ${below(10 * length, "x")} AS x, ${below(10 * length, "y")} AS y,
        left(md5('${name}' || i), 7) AS word, md5('b' || x) AS text
      FROM range(${length}) r(i)) TO ${sqlString(tables[name])}`);
  }
  duck.closeSync();
  return tables;
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-"));
  try {
    const all = [];
    for (const length of SIZES) all.push(await tablesOf(length, folder));
    const [few, some, many] = all;
    const duck = await duckDbOver(few);
    const rows = [];
    for (const [name, given] of Object.entries(QUERIES)) {
      const [text, peerText = text] = [given].flat();
      await checkAgainstDuckDb(name, await coldQuery(few, text), duck, peerText);
      const contenders = {
        duckdb: () => duck.run(peerText),
        few: () => coldQuery(few, text),
        some: () => coldQuery(some, text),
        many: () => coldQuery(many, text),
      };
      const time = await race(contenders, { input: () => text, warmUp: 0, rounds: 3, callsPerRound: 1 });
      rows.push({
        Query: name,
        "3,000 rows": milliseconds(time.few),
        "Over DuckDB": times(time.few / time.duckdb),
        "20,000": milliseconds(time.some),
        "200,000": milliseconds(time.many),
        Growth: times(time.many / time.some),
      });
    }
    duck.closeSync();
    printTable("Ten times the rows", rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// A million rows in many small files or row groups, beside DuckDB. Each table is timed in a new process that has made
// one call, and each query by a new Rowless. TABLES names the only ones to time.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DuckDBInstance } from "@duckdb/node-api";
import { checkAgainstDuckDb } from "./answers.js";
import { coldQuery } from "./cold-and-warm.js";
import { inNewProcess, milliseconds, printTable, times } from "./harness.js";
import { sqlString } from "./tpc.js";

const ROWS = `SELECT i // 1000 AS part, i AS id, (hash(i) % 100000)::INT AS customer, hash(i + 1) % 100000 / 100 AS amount,
  'kind ' || hash(i + 2) % 20 AS kind FROM range(1000000) r (i)`;

/** How DuckDB writes each table, and the pattern by which it reads a folder. */
const TABLES = {
  "1,000 Parquet files": { name: "parquet", options: "FORMAT parquet, PARTITION_BY part", files: "/*/*.parquet" },
  "Row groups of 10,240": { name: "10240.parquet", options: "ROW_GROUP_SIZE 10240", files: "" },
  "Row groups of 2,048": { name: "2048.parquet", options: "ROW_GROUP_SIZE 2048", files: "" },
  "1,000 CSV files": { name: "csv", options: "FORMAT csv, PARTITION_BY part", files: "/*/*.csv" },
};

const QUERIES = [
  "SELECT kind, sum(amount) FROM t GROUP BY kind",
  "SELECT id, kind FROM t WHERE customer = 77",
  "SELECT count(*), max(amount) FROM t WHERE part % 10 = 3",
  "SELECT id, amount FROM t ORDER BY amount DESC, id LIMIT 10",
];

const connect = async () =>
  (await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" })).connect();

/** For each query, the time of its first call and the lesser of two more. */
async function timeAll(call, first) {
  await first();
  // The threads that the first call started are given time to be ready.
  await sleep(200);
  const results = [];
  for (const query of QUERIES) {
    const runs = [];
    for (let i = 0; i < 3; i++) {
      const start = performance.now();
      runs.push({ result: await call(query), time: performance.now() - start });
    }
    results.push({ result: runs[0].result, first: runs[0].time, later: Math.min(runs[1].time, runs[2].time) });
  }
  return results;
}

export async function timeTable(folder, title) {
  const { name, files } = TABLES[title];
  const [t, plain] = [join(folder, name), join(folder, "plain.parquet")];
  const duck = await connect();
  const forDuck = (query, path = t + files) => query.replace("FROM t", () => `FROM ${sqlString(path)}`);
  const theirs = await timeAll(
    (query) => duck.run(forDuck(query)),
    () => duck.run(forDuck(QUERIES[0], plain)),
  );
  const ours = await timeAll(
    (query) => coldQuery({ t }, query),
    () => coldQuery({ t: plain }, QUERIES[0]),
  );
  for (const [i, query] of QUERIES.entries()) await checkAgainstDuckDb(query, ours[i].result, duck, forDuck(query));
  return QUERIES.map((query, i) => ({
    Table: title,
    Query: query.slice("SELECT ".length),
    rowless: milliseconds(ours[i].later),
    DuckDB: milliseconds(theirs[i].later),
    Ratio: times(ours[i].later / theirs[i].later),
    "First runs": times(ours[i].first / theirs[i].first),
  }));
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-files-"));
  const titles = Object.keys(TABLES).filter((title) => new RegExp(process.env.TABLES ?? "").test(title));
  try {
    const duck = await connect();
    await duck.run(`CREATE TABLE t AS ${ROWS}; COPY t TO ${sqlString(join(folder, "plain.parquet"))}`);
    for (const { name, options } of titles.map((title) => TABLES[title]))
      await duck.run(`COPY t TO ${sqlString(join(folder, name))} (${options})`);
    duck.closeSync();
    const code = `const { timeTable } = await import(${JSON.stringify(import.meta.url)});
      console.log(JSON.stringify(await timeTable(...process.argv.slice(1))));`;
    const rows = titles.flatMap((title) => JSON.parse(inNewProcess(code, folder, title)));
    printTable("Many small files and row groups, over DuckDB", rows);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

// Planning TPC-H, TPC-DS and joins of many tables over Parquet, beside DuckDB's prepare.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Rowless } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { geometricMean, milliseconds, printTable, times } from "./harness.js";
import { duckDbOver, sqlString, tpcSuite } from "./tpc.js";

const REPORTED_PASSES = [2, 20];

/**
 * The geometric means, over the queries, of each planner's time in some passes over them all. `checked` are those whose
 * plans are also run. `declarations` make tables besides the files.
 */
export async function planning(tables, texts, checked, declarations = []) {
  const db = new Rowless({ tables });
  const duck = await duckDbOver(tables);
  for (const declaration of declarations) await Promise.all([db.query(declaration), duck.run(declaration)]);
  const contenders = {
    rowless: (text) => db.optimize(text),
    async duckdb(text) {
      const statement = await duck.prepare(text);
      return () => statement.destroySync();
    },
  };
  const row = {};
  for (let pass = 1; pass <= Math.max(...REPORTED_PASSES); pass++) {
    const spent = { rowless: [], duckdb: [] };
    for (const text of texts)
      for (const [name, plan] of Object.entries(contenders)) {
        const start = performance.now();
        const result = await plan(text);
        spent[name].push(performance.now() - start);
        if (name === "duckdb") result();
      }
    if (!REPORTED_PASSES.includes(pass)) continue;
    const [rowless, duckdb] = [spent.rowless, spent.duckdb].map((each) => geometricMean(each));
    row[`Pass ${pass}`] = milliseconds(rowless);
    row[`DuckDB's pass ${pass}`] = milliseconds(duckdb);
    row[`Times faster in pass ${pass}`] = times(duckdb / rowless);
  }
  for (const text of checked) await checkAgainstDuckDb(text, await db.query(text), duck, text);
  duck.closeSync();
  return row;
}

/** In a new process, so that no earlier work has warmed the JIT. */
function planningAfresh(...given) {
  const script = `const { planning } = await import(${JSON.stringify(import.meta.url)});
    console.log(JSON.stringify(await planning(...JSON.parse(fs.readFileSync(0, "utf8")))));`;
  const flags = ["--input-type=module", "-e", `import fs from "node:fs"; ${script}`];
  return JSON.parse(execFileSync(process.execPath, flags, { input: JSON.stringify(given) }));
}

const SHAPES = {
  chain: (i) => `t${i}.id = t${i - 1}.c1`,
  star: (i) => `t${i}.id = t0.c${i}`,
  snowflake: (i) => `t${i}.id = t${(i - 1) >> 1}.c${i}`,
  clique: (i) => `t${i}.id = t${i - 1}.id`,
};

async function manyTables(folder) {
  const duck = await duckDbOver({});
  const tables = {};
  const keys = Array.from({ length: 16 }, (_, i) => `CAST(hash(id + ${i}) % 1000 AS BIGINT) AS c${i + 1}`);
  for (let i = 0; i < 17; i++) {
    tables[`t${i}`] = join(folder, `t${i}.parquet`);
    await duck.run(
      `COPY (SELECT id, ${keys} FROM range(${1000 * (1 + ((i * 7) % 17))}) r(id)) TO ${sqlString(tables[`t${i}`])}`,
    );
  }
  duck.closeSync();
  const columns = keys.map((_, i) => `c${i + 1} BIGINT`);
  const declarations = Object.keys(tables).map((name) => `CREATE TABLE ${name} (id BIGINT, ${columns})`);
  return Object.entries(SHAPES).flatMap(([shape, link]) => {
    const texts = [10, 12, 14, 17].map((count) => {
      const positions = Array.from({ length: count }, (_, i) => i);
      return `SELECT count(*) FROM ${positions.map((i) => `t${i}`)} WHERE ${positions.slice(1).map(link).join(" AND ")}`;
    });
    return [
      { Queries: `10 to 17 files, ${shape}`, ...planningAfresh(tables, texts, texts) },
      { Queries: `10 to 17 declared tables, ${shape}`, ...planningAfresh({}, texts, [], declarations) },
    ];
  });
}

export async function run() {
  const rows = [];
  for (const [name, suite] of [
    ["TPC-H", "tpch"],
    ["TPC-DS", "tpcds"],
  ]) {
    const { tables, queries } = tpcSuite(suite, 1);
    // DuckDB 2.0 reserves the word that q90 has as an alias.
    const texts = Object.values(queries).map((text) => text.replace(/\) AT,/, ') "at",'));
    // test/external/tpc.test.ts checks the answers to all of them.
    rows.push({ Queries: name, ...planningAfresh(tables, texts, texts.slice(2, 3)) });
  }
  const folder = mkdtempSync(join(tmpdir(), "rowless-"));
  try {
    printTable("Planning", rows.concat(await manyTables(folder)));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

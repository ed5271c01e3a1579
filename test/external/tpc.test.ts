/** TPC-H and TPC-DS, in the standard's spelling and in Spark's, give DuckDB's rows. `TPC_SCALE` sets both scales. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { duckDbOver, tpcSuite } from "../../bench/tpc.js";
import type { Engine } from "../../src/backends/backend.ts";
import { engineAt } from "../../src/backends/index.ts";
import { readerOf } from "../../src/columnar/values.ts";
import { compile } from "../../src/compiler/index.ts";
import { Rowless } from "../../src/index.ts";
import { Session } from "../../src/session/index.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder that holds tpc/");

const forDuckDb = (text: string): string => text.replaceAll("`", '"').replace(/\) at,/i, ') "at",');

/** Each number comes with the most that its type may have rounded it by. */
async function ownRows(text: string, tables, engine?: Engine) {
  const compilation = await compile({ text }, { tables: Object.entries(tables), validate: true, engine });
  const printed = compilation.print();
  assert.is((await compile({ text: printed }, { engine })).print(), printed, "a second optimization changes the plan");
  const { columns, batches } = await new Session().run(compilation, { engine });
  const rows: unknown[][] = [];
  for await (const batch of batches) {
    const readers = batch.columns.map(readerOf);
    for (let row = 0; row < batch.length; row++) rows.push(readers.map((read, i) => plain(read(row), columns[i].type)));
  }
  const slack = columns.map(({ type }) => (type.kind === "decimal" && type.scale > 2 ? 10 ** -type.scale : 0));
  return { rows, slack };
}

function plain(value, type) {
  if (value === null || type.kind === "string") return value;
  if (type.kind === "date") return new Date(value * 86_400_000).toISOString().slice(0, 10);
  return Number(value) / 10 ** (type.scale ?? 0);
}

const isClose = (ours, theirs, slack: number): boolean =>
  typeof ours === "number" && theirs !== null
    ? Math.abs(ours - Number(theirs)) <= slack + 1e-6 * Math.max(1, Math.abs(ours))
    : ours === theirs;

/** Rows that tie may come in any order, and a last LIMIT may cut through them. */
async function check(text: string, tables, duck, engine?: Engine): Promise<void> {
  const whole = text.replace(/\s+limit\s+\d+\s*;?\s*$/i, "");
  const answer = async (query: string) => (await duck.runAndReadAll(forDuckDb(query))).getRowsJson();
  const [{ rows, slack }, expected] = await Promise.all([ownRows(text, tables, engine), answer(text)]);
  assert.is(rows.length, expected.length);
  const isSame = (ours, theirs): boolean => ours.every((value, i) => isClose(value, theirs[i], slack[i]));
  if (rows.every((row, i) => isSame(row, expected[i]))) return;
  const candidates = await answer(whole);
  for (const row of rows) {
    const position = candidates.findIndex((other) => isSame(row, other));
    assert.ok(position >= 0, `DuckDB has no row ${JSON.stringify(row)}`);
    candidates.splice(position, 1);
  }
}

const onDuckDb = await engineAt("duckdb");

for (const [suite, usualScale] of [
  ["tpch", 0.01],
  ["tpcds", 0.1],
] as const) {
  const { tables, queries } = tpcSuite(suite, Number(process.env.TPC_SCALE ?? usualScale));
  const duck = await duckDbOver(tables);
  const folder = join(corpus, "tpc", suite);
  const inSpark = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
  const cases = [...Object.entries(queries), ...inSpark, ...Object.entries(queries).map((each) => [...each, onDuckDb])];
  for (const [name, text, engine] of cases)
    test(`${suite} ${name}${engine ? " on DuckDB" : ""}`, () =>
      // Where no sale falls in the evening, q90 divides by zero. DuckDB gives no error for that, and Spark does.
      check(text, tables, duck, engine).catch((error) => {
        if (!(name.startsWith("q90") && error.code === "division-by-zero")) throw error;
      }));
}

test("the printed DuckDB SQL of every query gives as many rows in plain DuckDB", async () => {
  for (const [suite, scale] of [
    ["tpch", 0.01],
    ["tpcds", 0.1],
  ] as const) {
    const { tables, queries } = tpcSuite(suite, scale);
    const [db, duck] = [new Rowless({ tables }), await duckDbOver(tables)];
    for (const [name, text] of Object.entries(queries).filter(([name]) => name !== "q90")) {
      const countOf = async (sql: string) => (await duck.runAndReadAll(sql)).currentRowCount;
      assert.is(await countOf(await db.optimize(text, { format: "duckdb-sql" })), await countOf(forDuckDb(text)), name);
    }
  }
});

test.run();

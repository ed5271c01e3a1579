/**
 * TPC-H and TPC-DS, in the standard's spelling and in Spark's, give DuckDB's rows in DuckDB's order, but for ties.
 * `TPC_SCALE` sets both scales.
 */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { answerOfArrow, answerOfDuckDb, checkAnswer, expectedByDuckDb } from "../../bench/answers.js";
import { duckDbOver, tpcSuite } from "../../bench/tpc.js";
import { engineAt } from "../../src/backends/index.ts";
import { areThreadsReady } from "../../src/common/threads/pool.ts";
import { compile } from "../../src/compiler/index.ts";
import { Rowless } from "../../src/index.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder that holds tpc/");

/** A scan goes to the threads from 262,144 rows. `lineitem` has 240,000 at scale 0.04, and 300,000 at this one. */
const THREADED_SCALE = 0.05;

const forDuckDb = (text: string): string => text.replaceAll("`", '"').replace(/\) at,/i, ') "at",');

/** On one thread, DuckDB adds doubles in the same order each time. */
async function oracleOver(tables) {
  const duck = await duckDbOver(tables);
  await duck.run("SET threads = 1");
  const known = new Map();
  return (text: string) => {
    if (!known.has(text)) known.set(text, expectedByDuckDb(duck, forDuckDb(text)));
    return known.get(text);
  };
}

async function ownAnswer(text: string, tables, engine?: string) {
  const target = { engine: engine && (await engineAt(engine)) };
  const printed = (await compile({ text }, { tables: Object.entries(tables), validate: true, ...target })).print();
  assert.is((await compile({ text: printed }, target)).print(), printed, "a second optimization changes the plan");
  const db = new Rowless({ tables });
  return answerOfArrow(await db.query(text, { engine }).finally(() => db.close()));
}

async function check(name: string, answer: () => Promise<object>, expected): Promise<void> {
  // Where no sale falls in the evening, q90 divides by zero. DuckDB gives no number for that, and Spark an error.
  if (name.startsWith("q90") && [Infinity, NaN].includes(expected.ties[0][0][0]))
    assert.match(await answer().then(JSON.stringify, String), /division.by.zero/i);
  else checkAnswer(name, await answer(), expected);
}

for (const [suite, usualScale] of [
  ["tpch", 0.01],
  ["tpcds", 0.1],
] as const) {
  const { tables, queries } = tpcSuite(suite, Number(process.env.TPC_SCALE ?? usualScale));
  const [expectedOf, plainDuckDb] = [await oracleOver(tables), await duckDbOver({})];
  const printedSql = (text: string) => new Rowless({ tables }).optimize(text, { format: "duckdb-sql" });
  const ways = {
    locally: (text: string) => ownAnswer(text, tables),
    "on DuckDB": (text: string) => ownAnswer(text, tables, "duckdb"),
    "as printed SQL": async (text: string) => answerOfDuckDb(plainDuckDb, await printedSql(text)),
  };
  for (const [name, text] of Object.entries<string>(queries))
    for (const [way, answer] of Object.entries(ways))
      test(`${suite} ${name} ${way}`, async () => check(name, () => answer(text), await expectedOf(text)));

  const folder = join(corpus, "tpc", suite);
  for (const name of readdirSync(folder)) {
    const text = readFileSync(join(folder, name), "utf8");
    test(`${suite} ${name} locally`, async () => check(name, () => ways.locally(text), await expectedOf(text)));
  }
}

let replies = 0;
process.on("worker", (worker) => worker.on("message", (message) => (replies += message === "ready" ? 0 : 1)));

const { tables, queries } = tpcSuite("tpch", THREADED_SCALE);
const expectedOf = await oracleOver(tables);
for (const [name, text] of Object.entries<string>(queries))
  test(`tpch ${name} on threads`, async () => {
    const expected = await expectedOf(text);
    process.env.ROWLESS_THREADS = "2";
    while (!areThreadsReady()) await sleep(10);
    replies = 0;
    checkAnswer(name, await ownAnswer(text, tables), expected);
    if (/\blineitem\b/.test(text)) assert.ok(replies > 0, "no thread took part");
  });

test.run();

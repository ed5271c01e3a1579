// Every built-in function over TPC-H's orders, slowest first. The names come from the tables of functions, so a new one
// is timed with no change here. DuckDB is timed where it takes the same call and gives the same answer. NAMES picks some.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tsImport } from "tsx/esm/api";
import { Rowless } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { coldQuery } from "./cold-and-warm.js";
import { median, milliseconds, printTable, race, times } from "./harness.js";
import { duckDbOver, sqlString, tpcSuite } from "./tpc.js";

const [ROWS, TRIAL_ROWS] = [1_000_000, 50];

const COLUMNS = {
  x: "o_totalprice::DOUBLE / 1e6",
  n: "(o_custkey % 20 + 1)::INT",
  s: "o_comment",
  d: "o_orderdate",
  ts: "o_orderdate + to_seconds(o_custkey)",
  flag: "o_orderstatus = 'F'",
  list: "[o_shippriority, (o_custkey % 7)::INT, 3]",
  m: "MAP {'e': o_custkey}",
  v: "[o_custkey % 11, o_orderkey % 13, 1]::FLOAT[]",
};

/** The first argument is a column. A later one is a constant where that fits, as a pattern or a length usually is. */
function* argumentLists() {
  const [first, later] = [Object.keys(COLUMNS), ["2", "'e'", "'$.e'"]];
  later.push(...first);
  for (const a of first) yield [a];
  for (const a of first) for (const b of later) yield [a, b];
  for (const a of first) yield ["'month'", a];
  for (const a of first) for (const b of later) for (const c of later) yield [a, b, c];
}

const succeeds = (promise) =>
  promise.then(
    () => true,
    () => false,
  );

/** The first query that calls a function without an error on a few rows, and gives one value. One with no cast wins. */
async function queryOf(name, isAggregate, db) {
  let withCast;
  for (const args of argumentLists()) {
    const call = `${name}(${args.join(", ")})`;
    const trial = `SELECT ${call} AS r FROM t`;
    const value = (await db.rows(trial).catch(() => [])).find(({ r }) => r !== null)?.r;
    if (value === undefined) continue;
    const isNested = typeof value === "object" && !(value instanceof Date);
    const one = isAggregate ? (isNested ? `size(${call})` : call) : `${isNested ? "count" : "max"}(${call})`;
    const query = { call, text: `SELECT ${value instanceof Date ? `CAST(${one} AS STRING)` : one} FROM t` };
    if (!(await db.optimize(trial)).includes("CAST(")) return query;
    withCast ??= query;
  }
  return withCast;
}

async function namesOfFunctions() {
  const { FUNCTIONS } = await tsImport("../src/functions/scalar.ts", import.meta.url);
  const { AGGREGATES } = await tsImport("../src/functions/aggregate.ts", import.meta.url);
  const all = [...new Set([...FUNCTIONS.values()].map(({ name }) => name)), ...Object.keys(AGGREGATES)];
  return (process.env.NAMES?.split(",") ?? all).map((name) => ({ name, isAggregate: name in AGGREGATES }));
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    const duck = await duckDbOver({ orders: tpcSuite("tpch", 1).tables.orders });
    const [t, few] = [join(folder, "t.parquet"), join(folder, "few.parquet")];
    const list = Object.entries(COLUMNS).map(([name, value]) => `${value} AS ${name}`);
    await duck.run(`COPY (SELECT ${list} FROM orders LIMIT ${ROWS}) TO ${sqlString(t)};
      CREATE VIEW t AS FROM ${sqlString(t)}; COPY (FROM t LIMIT ${TRIAL_ROWS}) TO ${sqlString(few)}`);

    const trials = new Rowless({ tables: { t: few } });
    const [results, untimed] = [[], []];
    for (const { name, isAggregate } of await namesOfFunctions()) {
      const query = await queryOf(name, isAggregate, trials);
      const answer = query && (await coldQuery({ t }, query.text).catch(() => undefined));
      if (answer === undefined) {
        untimed.push(name);
        continue;
      }
      const contenders = { ours: () => coldQuery({ t }, query.text) };
      if (await succeeds(checkAgainstDuckDb(name, answer, duck, query.text)))
        contenders.theirs = () => duck.run(query.text);
      results.push({
        ...query,
        ...(await race(contenders, { input: () => null, warmUp: 0, rounds: 3, callsPerRound: 1 })),
      });
    }
    await trials.close();
    duck.closeSync();

    const ratios = results.flatMap(({ ours, theirs }) => (theirs ? ours / theirs : []));
    printTable(
      `${results.length} functions. Over DuckDB, for the ${ratios.length} that it shares: median ${times(median(ratios) ?? Number.NaN)}`,
      results
        .toSorted((a, b) => b.ours - a.ours)
        .map(({ call, ours, theirs }) => ({
          Call: call,
          rowless: milliseconds(ours),
          DuckDB: theirs ? milliseconds(theirs) : "",
          Ratio: theirs ? times(ours / theirs) : "",
        })),
    );
    if (untimed.length > 0) console.log(`\nNo call by name was found for: ${untimed.join(", ")}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

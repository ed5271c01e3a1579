// TPC-H through `--engine duckdb`, and rowless's SQL on a DuckDB that keeps its join orders, beside DuckDB alone.
import { Rowless } from "../dist/index.js";
import { answerOfArrow, answerOfDuckDb, checkAnswer, expectedByDuckDb } from "./answers.js";
import { geometricMean, milliseconds, printTable, race, times } from "./harness.js";
import { duckDbOver, tpcSuite } from "./tpc.js";

export async function run() {
  const { tables, queries } = tpcSuite("tpch", Number(process.env.SCALE ?? 1));
  const [duck, obedient, db] = [await duckDbOver(tables), await duckDbOver({}), new Rowless({ tables })];
  // The settings with which rowless opens DuckDB for speed.
  for (const each of [duck, obedient]) await each.run("SET async_threads = 0; SET preserve_insertion_order = false");
  await obedient.run("SET disabled_optimizers = 'join_order,build_side_probe_side,common_subplan'");
  const rows = [];
  const ratios = { engine: [], kept: [] };
  for (const name of process.env.QUERIES?.split(",") ?? Object.keys(queries)) {
    const text = queries[name];
    const sql = await db.optimize(text, { format: "duckdb-sql" });
    const contenders = {
      engine: () => db.query(text, { engine: "duckdb" }),
      kept: () => obedient.run(sql),
      alone: () => duck.run(text),
    };
    const expected = await expectedByDuckDb(duck, text);
    checkAnswer(`${name} on the engine`, answerOfArrow(await contenders.engine()), expected);
    checkAnswer(`${name} as printed SQL`, await answerOfDuckDb(obedient, sql), expected);
    const { engine, kept, alone } = await race(contenders, {
      input: () => text,
      warmUp: 1,
      rounds: 3,
      callsPerRound: 1,
    });
    ratios.engine.push(engine / alone);
    ratios.kept.push(kept / alone);
    rows.push({
      Query: name,
      "DuckDB alone": milliseconds(alone),
      "--engine duckdb": times(engine / alone),
      "rowless's join orders": times(kept / alone),
    });
  }
  await db.close();
  const [engine, kept] = Object.values(ratios).map((each) => times(geometricMean(each)));
  printTable(`TPC-H on DuckDB: ${engine} its own time through rowless, and ${kept} with rowless's join orders`, rows);
}

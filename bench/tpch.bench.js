// TPC-H from Parquet, beside DuckDB. SCALE sets the scale factor, and QUERIES picks some, as in "q1,q6".
import { Rowless, RowlessError } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { geometricMean, milliseconds, printTable, race, times } from "./harness.js";
import { duckDbOver, tpcSuite } from "./tpc.js";

const SCALE = Number(process.env.SCALE ?? 1);
const DEADLINE_MS = 30_000 * Math.max(1, SCALE);

export async function run() {
  const { tables, queries } = tpcSuite("tpch", SCALE);
  const duck = await duckDbOver(tables);
  const contenders = {
    // A new Rowless has nothing in its caches.
    async rowless(text) {
      const db = new Rowless({ tables });
      return db.query(text, { signal: AbortSignal.timeout(DEADLINE_MS) }).finally(() => db.close());
    },
    duckdb: (text) => duck.run(text),
  };

  const rows = [];
  const ratios = [];
  for (const name of process.env.QUERIES?.split(",") ?? Object.keys(queries)) {
    try {
      await checkAgainstDuckDb(name, await contenders.rowless(queries[name]), duck, queries[name]);
      const options = { input: () => queries[name], warmUp: 1, rounds: 3, callsPerRound: 1 };
      const { rowless, duckdb } = await race(contenders, options);
      ratios.push(rowless / duckdb);
      const ratio = times(rowless / duckdb);
      rows.push({ Query: name, rowless: milliseconds(rowless), DuckDB: milliseconds(duckdb), "Times DuckDB's": ratio });
    } catch (error) {
      if (!(error instanceof RowlessError)) throw error;
      rows.push({ Query: name, rowless: error.code, DuckDB: "", "Times DuckDB's": "" });
    }
  }
  duck.closeSync();
  const summary = `${ratios.length} queries ran, at a geometric mean of ${times(geometricMean(ratios))} DuckDB's time`;
  printTable(`TPC-H at scale ${SCALE}: ${summary}`, rows);
}

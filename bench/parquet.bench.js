// A masked read of TPC-H's lineitem from Parquet, beside DuckDB with the same row numbers in a table.
// SCALE sets the scale factor, and FIELDS the columns that are read.
import { execFileSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { RowMask } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { coldQuery, printColdAndWarm, warmedUp } from "./cold-and-warm.js";
import { cached, condaPython, race } from "./harness.js";
import { duckDbOver, sqlString, tpcSuite } from "./tpc.js";
import { sample, seeded } from "./vectors.js";

const SCALE = Number(process.env.SCALE ?? 1);
const COLUMNS = (process.env.FIELDS ?? "l_orderkey,l_extendedprice,l_shipdate,l_comment").split(",");
export const SELECT = `SELECT count(*), ${COLUMNS.map((column) => `CAST(max(${column}) AS STRING)`).join(", ")}`;
const RUN_LENGTH = 4096;

/** The same rows as pyarrow writes them by default, with a page index. */
export function pyarrowCopy(source) {
  const path = cached("data", `lineitem-${SCALE}-pyarrow.parquet`);
  if (existsSync(path)) return path;
  const code = `import sys, pyarrow.parquet as pq
pq.write_table(pq.read_table(sys.argv[1]), sys.argv[2], write_page_index=True)`;
  execFileSync(condaPython("delta", "deltalake=1.5.0", "pyarrow=25", "numpy"), ["-c", code, source, `${path}.part`]);
  renameSync(`${path}.part`, path);
  return path;
}

export function rowSets(rows) {
  const random = seeded(5);
  const runs = sample(Math.floor(rows / RUN_LENGTH), 0.01, random);
  const inRuns = (_, i) => runs[Math.floor(i / RUN_LENGTH)] * RUN_LENGTH + (i % RUN_LENGTH);
  return {
    "100 rows": Uint32Array.from({ length: 100 }, () => Math.floor(random() * rows)).sort(),
    "1%, scattered": sample(rows, 0.01, random),
    "1%, in runs": Uint32Array.from({ length: runs.length * RUN_LENGTH }, inRuns),
    "50%": sample(rows, 0.5, random),
  };
}

/** The read in DuckDB, of the rows that `storeRowNumbers` was last given. */
export const selectStored = (path) => `${SELECT} FROM read_parquet(${sqlString(path)}, file_row_number = true)
  WHERE file_row_number IN (SELECT r FROM ids)`;

export async function storeRowNumbers(duck, ids) {
  await duck.run("CREATE OR REPLACE TABLE ids (r BIGINT)");
  const appender = await duck.createAppender("ids");
  for (const id of ids) {
    appender.appendBigInt(BigInt(id));
    appender.endRow();
  }
  appender.closeSync();
}

export async function run() {
  const { lineitem } = tpcSuite("tpch", SCALE).tables;
  const files = { "DuckDB's": lineitem, "pyarrow's": pyarrowCopy(lineitem) };
  const duck = await duckDbOver({ lineitem });
  const [[count]] = (await duck.runAndReadAll("SELECT count(*)::INT FROM lineitem")).getRows();

  await duck.run(`CREATE TABLE loaded AS SELECT ${COLUMNS} FROM lineitem`);

  const text = `${SELECT} FROM lineitem`;
  const results = [];
  for (const [writer, path] of Object.entries(files)) {
    const tables = { lineitem: path };
    const db = await warmedUp(tables, { lineitem: COLUMNS });
    for (const [eligible, ids] of Object.entries(rowSets(count))) {
      await storeRowNumbers(duck, ids);
      const contenders = {
        cold: (masks) => coldQuery(tables, text, { masks }),
        warm: (masks) => db.query(text, { masks }),
        duckdb: () => duck.runAndReadAll(selectStored(path)),
        loaded: () => duck.runAndReadAll(`${SELECT} FROM loaded WHERE rowid IN (SELECT r FROM ids)`),
      };
      // Each call gets a mask that no Rowless has seen.
      const input = () => ({ lineitem: RowMask.allow(ids) });
      const name = `${eligible}, ${writer} file`;
      for (const state of ["cold", "warm"])
        await checkAgainstDuckDb(`${name}, ${state}`, await contenders[state](input()), duck, selectStored(path));
      results.push({ name, ...(await race(contenders, { input, warmUp: 1, rounds: 5, callsPerRound: 1 })) });
    }
    await db.close();
  }
  duck.closeSync();
  printColdAndWarm(`A masked read of lineitem at scale ${SCALE}: ${COLUMNS.join(", ")}`, results);
}

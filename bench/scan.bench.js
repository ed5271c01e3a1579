// A scan of 2,000,000 rows in memory with 1% eligible: under a mask, beside DuckDB with an IN list.
import { DuckDBInstance } from "@duckdb/node-api";
import { makeTable } from "apache-arrow";
import { Rowless, RowMask } from "../dist/index.js";
import { checkAgainstDuckDb } from "./answers.js";
import { milliseconds, printTable, race, times } from "./harness.js";
import { sample, seeded } from "./vectors.js";

const ROWS = 2_000_000;
const SELECT = "SELECT id, shop, price FROM sales";

export async function run() {
  const id = Int32Array.from({ length: ROWS }, (_, i) => i);
  const sales = makeTable({ id, shop: id.map((i) => i % 1000), price: Float64Array.from(id, (i) => (i % 9973) / 4) });
  const db = new Rowless({ tables: { sales } });
  const instance = await DuckDBInstance.create(":memory:", { threads: "1" });
  const duck = await instance.connect();
  await duck.run(`CREATE TABLE sales AS
    SELECT i::INT AS id, (i % 1000)::INT AS shop, (i % 9973)::DOUBLE / 4 AS price FROM range(${ROWS}) AS r(i)`);

  const random = seeded(3);
  const input = () => {
    const ids = Uint32Array.from(sample(ROWS, 0.01, random));
    return { ids, mask: RowMask.allow(ids), text: `${SELECT} WHERE id IN (${ids.join(",")})` };
  };
  const contenders = {
    "Built beforehand": ({ mask }) => db.query(SELECT, { masks: { sales: mask } }),
    "Built in the call": ({ ids }) => db.query(SELECT, { masks: { sales: RowMask.allow(ids) } }),
    duck: ({ text }) => duck.run(text),
  };

  const given = input();
  for (const name of ["Built beforehand", "Built in the call"])
    await checkAgainstDuckDb(name, await contenders[name](given), duck, `${given.text} ORDER BY id`);

  const { duck: peer, ...time } = await race(contenders, { input, warmUp: 1, rounds: 3, callsPerRound: 1 });
  printTable(
    "A scan of 2,000,000 rows with 1% eligible",
    Object.entries(time).map(([name, taken]) => ({
      Mask: name,
      rowless: milliseconds(taken),
      DuckDB: milliseconds(peer),
      "Times faster": times(peer / taken),
      Target: times(10),
    })),
  );
  duck.closeSync();
  instance.closeSync();
}

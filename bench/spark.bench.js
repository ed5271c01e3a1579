// A mask that is shipped as data beside an IN list, on a local Spark cluster, and what a trip to Spark costs.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Rowless, RowMask } from "../dist/index.js";
import { startSpark } from "../test/support/spark-server.js";
import { condaPython, milliseconds, printTable, race, times } from "./harness.js";
import { sample, seeded } from "./vectors.js";

const ROWS = 20_000_000;
const digit = (name, count = 10) => `(VALUES ${Array.from({ length: count }, (_, i) => `(${i}L)`)}) ${name}(n)`;
const IDS = `WITH k AS (SELECT a.n + 10 * b.n + 100 * c.n AS n FROM ${["a", "b", "c"].map((name) => digit(name))})
  SELECT m.n * 1000000 + high.n * 1000 + low.n AS id FROM ${digit("m", ROWS / 1e6)}, k high, k low ORDER BY id`;

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  const spark = await startSpark(dirname(dirname(condaPython("spark", "pyspark=4.1", "openjdk=17"))));
  try {
    const t = join(folder, "ids.parquet");
    execFileSync(process.execPath, [
      fileURLToPath(new URL("../dist/cli.cjs", import.meta.url)),
      "run",
      "-c",
      IDS,
      "--output",
      t,
    ]);
    const [db, here, random] = [
      new Rowless({ tables: { t }, engine: spark.engine }),
      new Rowless({ tables: { t } }),
      seeded(1),
    ];
    const checked = async (result, ids) => {
      if ((await result).getChildAt(0).get(0) !== BigInt(ids.reduce((sum, id) => sum + id, 0)))
        throw new Error("wrong sum");
    };
    const masked =
      (on) =>
      ({ ids }) =>
        checked(on.query("SELECT sum(id) FROM t", { masks: { t: RowMask.allow(ids) } }), ids);
    const listed = ({ ids, list }) => checked(db.query(`SELECT sum(id) FROM t WHERE id IN (${list})`), ids);
    const rows = [];
    for (const count of [1e5, 1e6, 1e7]) {
      const input = () => {
        const ids = sample(ROWS, count / ROWS, random);
        return { ids, list: count === 1e5 ? ids.join() : "" };
      };
      const contenders = { mask: masked(db), local: masked(here), ...(count === 1e5 && { list: listed }) };
      const { mask, list, local } = await race(contenders, { input, warmUp: 3, rounds: 5, callsPerRound: 1 });
      rows.push({
        Addresses: count.toLocaleString("en-US"),
        "Mask on Spark": milliseconds(mask),
        "IN list on Spark": list ? milliseconds(list) : "",
        "Times faster": list ? times(list / mask) : "",
        "Mask, locally": milliseconds(local),
      });
    }
    const { trip } = await race(
      { trip: () => db.query("SELECT 1") },
      { input: () => null, warmUp: 5, rounds: 9, callsPerRound: 1 },
    );
    printTable(`Summing the chosen rows of 20,000,000. SELECT 1 takes ${milliseconds(trip)} on Spark`, rows);
    await db.close();
  } finally {
    spark.kill();
    rmSync(folder, { recursive: true });
  }
}

// A masked read on a local Spark cluster beside the same read in this process, and what a trip to Spark costs.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Rowless, RowMask } from "../dist/index.js";
import { startSpark } from "../test/support/spark-server.js";
import { checkValues } from "./answers.js";
import { condaPython, milliseconds, printTable, race } from "./harness.js";
import { sample, seeded } from "./vectors.js";

const ROWS = 20_000_000;
const digit = (name, count = 10) => `(VALUES ${Array.from({ length: count }, (_, i) => `(${i}L)`)}) ${name}(n)`;
const idsFrom = (
  first,
  count,
) => `WITH k AS (SELECT a.n + 10 * b.n + 100 * c.n AS n FROM ${["a", "b", "c"].map((name) => digit(name))})
  SELECT ${first} + high.n * 1000 + low.n AS id FROM (SELECT m.n * 100 + k.n AS n FROM ${digit("m", count / 1e5)}, k WHERE k.n < 100) high, k low ORDER BY id`;

function tableOf(folder, files) {
  mkdirSync(folder);
  const cli = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
  for (let i = 0; i < files; i++)
    execFileSync(process.execPath, [
      cli,
      "run",
      "-c",
      idsFrom((i * ROWS) / files, ROWS / files),
      "--output",
      join(folder, `${i}.parquet`),
    ]);
  return folder;
}

export async function run() {
  const folder = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  const spark = await startSpark(dirname(dirname(condaPython("spark", "pyspark=4.1", "openjdk=17"))));
  try {
    const tables = { t4: tableOf(join(folder, "4"), 4), t40: tableOf(join(folder, "40"), 40) };
    const [db, here, random] = [new Rowless({ tables, engine: spark.engine }), new Rowless({ tables }), seeded(1)];
    const rows = [];
    for (const [files, count] of [
      [4, 1e5],
      [40, 1e5],
      [4, 1e6],
      [4, 1e7],
    ]) {
      const [t, perFile] = [`t${files}`, ROWS / files];
      const input = () => {
        const ids = sample(ROWS, count / ROWS, random);
        const addresses = BigUint64Array.from(ids, (id) => BigInt(Math.floor(id / perFile) * 2 ** 32 + (id % perFile)));
        return { addresses, sum: BigInt(ids.reduce((sum, id) => sum + id, 0)) };
      };
      const checked = async (result, sum) => checkValues("the sum", [(await result).getChildAt(0).get(0)], [sum]);
      const masked =
        (on) =>
        ({ addresses, sum }) =>
          checked(on.query(`SELECT sum(id) FROM ${t}`, { masks: { [t]: RowMask.allow(addresses) } }), sum);
      const contenders = { mask: masked(db), local: masked(here) };
      const { mask, local } = await race(contenders, { input, warmUp: 2, rounds: 3, callsPerRound: 1 });
      rows.push({
        Addresses: count.toLocaleString("en-US"),
        Files: `${files}`,
        "Mask on Spark": milliseconds(mask),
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

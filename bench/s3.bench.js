// The bytes and requests of a masked read of lineitem, in the file with a page index, from MinIO on loopback.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { S3 } from "@aws-sdk/client-s3";
import { Rowless, RowMask } from "../dist/index.js";
import { startMinio } from "../test/support/minio.js";
import { checkAgainstDuckDb } from "./answers.js";
import { cached, printTable } from "./harness.js";
import { pyarrowCopy, rowSets, SELECT, selectStored, storeRowNumbers } from "./parquet.bench.js";
import { duckDbOver, tpcSuite } from "./tpc.js";

export async function run() {
  const prefix = cached("minio");
  if (!existsSync(prefix))
    execFileSync("micromamba", ["create", "-y", "-p", prefix, "-c", "conda-forge", "minio-server"], {
      stdio: ["ignore", 2, 2],
    });
  const local = pyarrowCopy(tpcSuite("tpch", 1).tables.lineitem);
  const [{ count }] = await new Rowless({ tables: { local } }).rows("SELECT count(*) AS count FROM local");
  const duck = await duckDbOver({ lineitem: local });
  const minio = await startMinio(prefix);
  try {
    Object.assign(process.env, minio.env);
    await new S3({ forcePathStyle: true }).putObject({
      Bucket: "tables",
      Key: "lineitem.parquet",
      Body: readFileSync(local),
    });

    const inRuns = Uint32Array.from({ length: 100 }, (_, i) => 1_400_000 * Math.floor(i / 25) + (i % 25));
    const rows = [];
    let whole;
    for (const [name, ids] of Object.entries({ "Every row": null, "100 rows in 4 runs": inRuns, ...rowSets(count) })) {
      Object.assign(minio, { bytes: 0, requests: 0 });
      const db = new Rowless({ tables: { lineitem: "s3://tables/lineitem.parquet" } });
      const answer = await db.query(`${SELECT} FROM lineitem`, ids ? { masks: { lineitem: RowMask.allow(ids) } } : {});
      if (ids) await storeRowNumbers(duck, ids);
      await checkAgainstDuckDb(name, answer, duck, ids ? selectStored(local) : `${SELECT} FROM lineitem`);
      whole ??= minio.bytes;
      const share = `${((100 * minio.bytes) / whole).toFixed(1)}%`;
      rows.push({
        Eligible: name,
        Megabytes: (minio.bytes / 1e6).toFixed(1),
        "Of the columns": share,
        Requests: `${minio.requests}`,
      });
    }
    duck.closeSync();
    printTable("A masked read from S3", rows);
  } finally {
    minio.stop();
  }
}

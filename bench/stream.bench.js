// Peak memory while streaming a Parquet folder, and one ten times larger.
import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkValues } from "./answers.js";
import { inNewProcess, printTable, times } from "./harness.js";

const dist = (name) => new URL(`../dist/${name}`, import.meta.url);

const DIGITS = `WITH d AS (SELECT * FROM VALUES ${Array.from({ length: 10 }, (_, i) => `(${i}L)`)} AS t(n)),
  ids AS (SELECT a.n + 10 * (b.n + 10 * (c.n + 10 * (d.n + 10 * e.n))) AS id FROM d a, d b, d c, d, d e)
  SELECT id, id * 7919 % 1000 AS bucket, sqrt(id) AS score, concat('the row numbered ', CAST(id AS STRING)) AS title FROM ids`;

const READER = `
  const { Rowless } = await import(${JSON.stringify(dist("index.js"))});
  let rows = 0;
  const db = new Rowless({ tables: { t: process.argv[1] } });
  for await (const batch of db.stream("SELECT * FROM t WHERE bucket % 2 = 0")) rows += batch.numRows;
  console.log(JSON.stringify({ rows, peak: process.resourceUsage().maxRSS / 1024 }));`;

export async function run() {
  const root = mkdtempSync(join(tmpdir(), "rowless-bench-"));
  try {
    const part = join(root, "part.parquet");
    execFileSync(process.execPath, [dist("cli.cjs").pathname, "run", "-c", DIGITS, "--output", part], {
      stdio: "ignore",
    });
    const runs = [30, 300].map((files) => {
      const folder = join(root, `${files}`);
      mkdirSync(folder);
      for (let i = 0; i < files; i++) linkSync(part, join(folder, `part-${i}.parquet`));
      const { rows, peak } = JSON.parse(inNewProcess(READER, folder));
      // A bucket is even where its id is, which is half of a file's 100,000 rows.
      checkValues(`the rows of ${files} files`, [rows], [files * 50_000]);
      return { files, rows, peak };
    });
    printTable(
      "Streaming a Parquet folder",
      runs.map(({ files, rows, peak }) => ({
        Files: `${files}`,
        "Rows given": rows.toLocaleString("en-US"),
        "Peak memory": `${Math.round(peak)} MB`,
        "Against the smaller": times(peak / runs[0].peak),
      })),
    );
  } finally {
    rmSync(root, { recursive: true });
  }
}

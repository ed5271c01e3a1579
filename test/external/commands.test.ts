import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, rowless } from "../support/command.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder of sample plans and tables");
const sample = (path: string): string => resolve(corpus, path);

test("a masked search of the digits into a Delta table needs no transition, and writes nothing", () => {
  const cwd = folderWith({
    "job.sql": `CREATE TABLE picks (id BIGINT NOT NULL, label BIGINT NOT NULL) USING delta LOCATION 'picks';
      INSERT INTO picks SELECT id, label FROM digits ORDER BY l2_distance(pixels, :q) LIMIT 10;`,
  });
  const { status, stdout, stderr } = rowless([
    ...["explain", join(cwd, "job.sql"), "--table", `digits=${sample("tables/digits")}`],
    ...["--allow", `digits=${sample("tables/odd-labels.mask")}`, "--param", `q=@${sample("tables/query.json")}`],
  ]);
  assert.equal({ status, stderr }, { status: 0, stderr: "" });
  assert.match(stdout, /\nafter, with estimated rows\n +10 +Write picks\n +10 +ColumnarNotNullCheck id, label\n/);
  assert.match(stdout, /Scan digits .*mask=.?odd.labels/);
  assert.match(stdout, "transitions 2 → 0");
  assert.equal(readdirSync(cwd), ["job.sql"]);
});

test("a Spark plan loses its round trip and keeps the transition that it needs", () => {
  const { stdout } = rowless(["optimize", sample("plans/spark-4.1/assembled_inverse_pair.simple.txt")]);
  assert.match(stdout, /^Filter .*\n\+- ColumnarToRow\n {3}\+- FileScan parquet .*\n*$/);
});

test("a Spark plan with nothing to remove comes back byte for byte", () => {
  const file = sample("plans/spark-4.1/join.simple.txt");
  assert.is(rowless(["optimize", file]).stdout, readFileSync(file, "utf8"));
});

test.run();

/** Real logs and plans, with the figures that their engines and Spark itself give. */
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, inProcess } from "../support/command.ts";
import { sparkHome } from "../support/spark-server.js";

const { ROWLESS_CORPUS: corpus, ROWLESS_SPARK_ENV: spark } = process.env;
if (!corpus || !spark)
  throw new Error("set ROWLESS_CORPUS, and ROWLESS_SPARK_ENV to a conda environment with pyspark 4.1");

async function json(command: string, ...args: string[]) {
  const { stdout, stderr } = await inProcess([command, ...args, "--format", "json"], { cwd: corpus });
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

test("coverage equals the footer of each of Comet 1.0's plans", async () => {
  const { plans } = await json("explain", "comet-upgrade/1.0.0");
  assert.is(plans.length, 8);
  for (const { file, coverage } of plans)
    assert.match(
      readFileSync(join(corpus, file), "utf8"),
      `accelerated ${coverage.native} out of ${coverage.eligible} `,
    );
});

test("Comet's upgrade made five plans better and none worse", async () => {
  const { plans } = await json("diff", "comet-upgrade/0.17.0", "comet-upgrade/1.0.0");
  assert.is(plans.length, 8);
  for (const { name, verdict } of plans) assert.is(verdict, /^q(1|3|10)\./.test(name) ? "same" : "better", name);
});

const LOGS = {
  "rapids-dsv1": [
    5,
    ["0 GpuColumnarToRow null", "0 GpuRowToColumnar null", ...[1, 2, 3, 4].map((id) => `${id} GpuColumnarToRow null`)],
  ],
  "emr-aqe": [1, ["0 ColumnarToRow 50000000"]],
  "databricks-nested": [12, ["5 ColumnarToRow null", "8 ColumnarToRow 320000000"]],
  "photon-q88": [27, ["26 ColumnarToRow 1"]],
};

const transitionsOf = (plans): string[] =>
  plans.flatMap(({ execution, causes }) =>
    causes.map(({ transition, rows }) => `${execution.id} ${transition} ${rows}`),
  );

for (const [name, expected] of Object.entries(LOGS)) {
  test(`${name} has the executions, transitions and rows that Spark recorded`, async () => {
    const { plans } = await json("explain", `event-logs/${name}.zstd`);
    assert.equal([plans.length, transitionsOf(plans)], expected);
    assert.equal(
      plans.flatMap(({ findings }) => findings),
      [],
    );
  });
}

test("the plans from bug reports are read", async () => {
  const read = async (name: string) => (await json("explain", `cases/plans/${name}.txt`)).plans[0];
  for (const file of readdirSync(join(corpus, "cases/plans")).filter(
    (name) => name.endsWith(".txt") && name !== "side-by-side.txt",
  )) {
    const { fallbacks } = await read(file.replace(".txt", ""));
    const stated = readFileSync(join(corpus, "cases/plans", file), "utf8").match(/made-up [^\]\n]+/g) ?? [];
    for (const reason of stated)
      assert.ok(
        fallbacks.some((each) => each.reason?.includes(reason)),
        `${file}: ${reason}`,
      );
  }
  const counts = { "uncounted-photon": 2, "photon-no-aqe": 3, "uncounted-gluten-arrow": 2, "line-prefix": 1, nbsp: 1 };
  for (const [name, count] of Object.entries(counts)) assert.is((await read(name)).transitions.before, count, name);
  const findings = {
    "gpu-write": [],
    "uncounted-gluten-arrow": [],
    "v2-missing": ["missing"],
    "v2-needless": ["needless", "needless"],
  };
  for (const [name, codes] of Object.entries(findings))
    assert.equal(
      (await read(name)).findings.map(({ code }) => code),
      codes,
      name,
    );
  assert.is((await read("aqe-result-blamed")).causes[0].operator, "result");
  assert.match((await read("unknown-engine")).notes.join(), "NativeSort, ConvertToNative, NativeParquetScan");
  assert.not.match((await read("lance-range-note")).notes.join(), "postfilter");
  assert.match((await json("report", "cases/plans/python-udf-offload.txt")).causes[0].subject, "Python UDF shout");
  assert.is((await json("explain", "cases/plans/one-query.eventlog")).plans.length, 1);
});

test("the logs that Spark 4.1 writes are read in every codec, finished or not", async () => {
  const folder = folderWith({});
  const env = {
    ...process.env,
    JAVA_HOME: join(spark, "lib/jvm"),
    SPARK_HOME: sparkHome(spark),
    SPARK_LOCAL_IP: "127.0.0.1",
  };
  execFileSync(join(spark, "bin/python"), ["test/external/spark_logs.py", folder], { env, stdio: "pipe" });
  for (const codec of ["plain", "zstd", "lz4", "snappy", "lzf"]) {
    const { plans } = await json("explain", join(folder, codec));
    assert.equal(
      transitionsOf(plans).map((text) => text.replace(/^\d+ /, "")),
      ["ColumnarToRow 1000"],
      codec,
    );
    if (codec === "zstd") continue;
    const [name] = readdirSync(join(folder, codec)).filter((each) => !each.startsWith("."));
    const bytes = readFileSync(join(folder, codec, name));
    writeFileSync(join(folder, "cut"), bytes.subarray(0, bytes.length - 30));
    assert.is((await json("explain", join(folder, "cut"))).plans.length, plans.length, codec);
  }
});

test.run();

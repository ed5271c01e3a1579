import { join } from "node:path";
import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { folderWith, inProcess } from "../support/command.ts";
import { job, logOf, operator, sandwich, stage, started } from "../support/event-log.ts";

const chain = (...operators: string[]): string =>
  `${operators.map((text, i) => (i === 0 ? text : `${"   ".repeat(i - 1)}+- ${text}`)).join("\n")}\n`;
const plan = (...operators: string[]): string => `== Physical Plan ==\n${chain(...operators)}\n`;
const run = (command: string, input: string | Uint8Array, ...flags: string[]) =>
  inProcess([command, join(folderWith({ input }), "input"), ...flags]);
const report = async (input: string | Uint8Array, ...flags: string[]) =>
  JSON.parse((await run("report", input, "--format", "json", ...flags)).stdout);
const subjectsIn = async (input: string) => (await report(input)).causes.map(({ subject }) => subject);
const explain = async (text: string) => (await new Rowless().explain(text)).plans[0];

const COMET = ["CometColumnarToRow", "CometNativeScan parquet t"];
const VELOX = ["VeloxColumnarToRow", "^(1) FileScanTransformer parquet t[a#1]"];
const cometCause = async (reason: string) => (await report(chain(` Project [COMET: ${reason}]`, ...COMET))).causes[0];

test("an operator with Gluten's mark is native, whatever its name", async () => {
  const { coverage, notes } = await report(plan(VELOX[0], "^(1) Brandnew [a#1]", "^(1) Scan parquet t[a#1]"));
  assert.equal([coverage, notes], [{ native: 2, eligible: 2 }, []]);
  assert.equal((await report(plan("Brandnew [a#1]", ...VELOX))).coverage, { native: 1, eligible: 2 });
});

test("Iceberg's MergeRowsExec runs on rows", async () => {
  const { before, notes } = await explain(plan("MergeRowsExec[a#1]", ...VELOX));
  assert.equal([before.layout, notes], ["rows", []]);
});

test("a broadcast counts toward the cause of its join", async () => {
  const join = (head: string): string =>
    `${head}\n:- CometColumnarToRow\n:  +- ${COMET[1]}\n+- BroadcastExchange\n   +- ${COMET[0]}\n      +- ${COMET[1]}\n`;
  assert.equal(await subjectsIn(join(" BroadcastHashJoin [COMET: no]")), ["BroadcastHashJoin"]);
  assert.equal(await subjectsIn(join("BroadcastHashJoin")), ["BroadcastHashJoin, BroadcastExchange"]);
});

test("paths do not split a cause, and formats do", async () => {
  const reasons = ["oss://a/b, oss://a/c", "oss://d/e.parquet", "hdfs://f", "/data/g", "/mnt/h/i"];
  const text = reasons.map((path) => plan(` Project [COMET: cannot read ${path}.]`, ...COMET)).join("");
  assert.equal(
    (await report(text)).causes.map(({ reason, plans }) => [reason, plans]),
    [
      ["cannot read oss://_.", 2],
      ["cannot read /_.", 2],
      ["cannot read hdfs://_.", 1],
    ],
  );
  const scans = ["csv", "orc"].map((format) => plan(COMET[0], "CometColumnarExchange x", `FileScan ${format} t[a#1]`));
  assert.equal(
    (await report(scans.join(""))).causes.map(({ subject, remedy }) => [subject, remedy.includes("convert.csv")]),
    [
      ["FileScan csv", true],
      ["FileScan orc", false],
    ],
  );
});

test("a remedy has every setting that its reason asks for, and the reason's condition", async () => {
  const remedies = {
    "f(a#1) is incompatible. Set spark.comet.f=true., g differs for NaN. To use it, set spark.comet.g=on.":
      "set spark.comet.f=true and spark.comet.g=on. Risk: results may differ from Spark's; f(_) is incompatible; g differs for NaN",
    "it is off. Please set spark.x.a and spark.x.b to true": "set spark.x.a=true and spark.x.b=true",
    "spark.x.c=false forbids it": null,
  };
  for (const [reason, remedy] of Object.entries(remedies)) assert.is((await cometCause(reason)).remedy, remedy);
  assert.is((await cometCause("spark.comet.c forbids it")).next, "look at the setting spark.comet.c");
});

test("a plan that fell back entirely gets the remedy of the engine that gave the reason", async () => {
  const logged = "WARN Validation failed for plan: Filter[QueryId=2], due to: does not support ansi mode\n";
  const [{ remedy }] = (await report(logged + plan("Filter (a#1 > 1)", "FileScan csv t[a#1]"))).causes;
  assert.match(remedy, /spark\.sql\.ansi\.enabled=false.*Risk.*ansiFallback\.enabled=false.*Risk/);
});

test("a cause with no reason names the setting that makes its engine print one", async () => {
  for (const [below, setting] of [
    [COMET, "spark.comet.explain.fallback.enabled"],
    [VELOX, "spark.gluten.sql.columnar.fallbackReporter"],
    [["GpuColumnarToRow", "GpuFileGpuScan t"], "spark.rapids.sql.explain"],
  ] as const) {
    const [{ remedy, next }] = (await report(plan("Sort [a#1]", ...below))).causes;
    assert.is(remedy, null);
    assert.match(next, setting);
  }
});

test("only the UDF is named as one", async () => {
  const window = "WindowInPandas [mine(abs(a#1))#5 windowspecdefinition(b#2, unboundedpreceding$()) AS x#6]";
  assert.equal(await subjectsIn(plan(window, ...VELOX)), ["WindowInPandas for the Python UDF mine"]);
  const partial = plan(
    VELOX[0],
    "^(2) ProjectExecTransformer [trim(_SparkPartialProject0#3) AS x#2]",
    "^(2) InputIteratorTransformer[a#1, _SparkPartialProject0#3]",
    "ColumnarPartialProject [trim(mine(a#1)) AS x#2]",
    VELOX[1],
  );
  assert.equal(await subjectsIn(partial), ["ColumnarPartialProject with mine()"]);
});

test("Comet's log lines and each of Photon's reasons go to their operators", async () => {
  const reasonsIn = async (text: string) => (await explain(text)).fallbacks.map(({ reason }) => reason);
  const logged = "WARN X: Comet cannot accelerate SortExec because: no sort\n";
  assert.equal(await reasonsIn(logged + plan("Project [a#1]", "Sort [a#1]", ...COMET)), [null, "no sort"]);
  const because = (reason: string, node: string): string =>
    `Photon does not fully support the query because:\n\t${reason}\n\nReference node:\n\t${node}\n\n`;
  const photon = plan("Coalesce 2", "Sort [a#1]", "ColumnarToRow", "PhotonScan parquet t[a#1]");
  assert.equal(
    await reasonsIn(
      `${photon}== Photon Explanation ==\n${because("one", "Sort [a#1]")}${because("two", "Coalesce 2")}`,
    ),
    ["two", "one"],
  );
});

test("the trees under Comet's warnings lack no transition", async () => {
  const warning = (reason: string): string =>
    `26/01/01 WARN CometExecRule: Comet cannot execute some parts of this plan natively (set x):\n${chain(` Project [COMET: ${reason}]`, "CometFilter", "CometScanWrapper")}26/01/01 INFO Job: done\n`;
  const { plans } = await new Rowless().explain(warning("one") + warning("two"));
  assert.equal(
    plans.map(({ fallbacks, findings }) => [fallbacks[0].reason, findings]),
    [
      ["one", []],
      ["two", []],
    ],
  );
  assert.is((await explain(chain("Project [a#1]", "CometFilter", COMET[1]))).findings[0].code, "missing");
});

test("a driver's log with no plan has its reasons ranked by report, and passes no gate", async () => {
  const line = (name: string, reason: string): string => `!Exec <${name}Exec> cannot run on GPU because ${reason}\n`;
  const log = `25/01/01 INFO start\n${line("Sort", "rare")}${line("Filter", "common")}${line("Filter", "common")}`;
  const { plans, causes } = await report(log);
  assert.equal(
    [plans, ...causes.map(({ subject, reason, operators, places }) => [subject, reason, operators, places[0].line])],
    [0, ["Filter", "common", 2, 3], ["Sort", "rare", 1, 2]],
  );
  const { status, stderr } = await run("check", log);
  assert.is(status, 2);
  assert.match(stderr, "rowless report ranks the reasons");
});

test("a micro-batch that is logged twice counts once, as the execution that ran", async () => {
  const twice = [started(0, sandwich(1), { rootExecutionId: 0 }), started(1, sandwich(3), { rootExecutionId: 0 })];
  for (const ran of [0, 1]) {
    const { jobs } = await report(logOf(...twice, job(ran, 0), stage(0, { 1: 5, 3: 5 })));
    assert.equal(
      jobs.map(({ execution, rows }) => [execution, rows]),
      [[ran, 5]],
    );
  }
  assert.is((await report(logOf(twice[0], started(1, sandwich(3, "f(a#1)"), { rootExecutionId: 0 })))).plans, 2);
});

/** A zip file, laid out as PKWARE's APPNOTE says. */
function zipOf(files: Record<string, string | Buffer>): Buffer {
  const words = (...values: number[]): Buffer => Buffer.from(new Uint32Array(values).buffer);
  const entries: Buffer[] = [];
  const directory: Buffer[] = [];
  for (const [name, content] of Object.entries(files)) {
    const data = deflateRawSync(content);
    const fields = Buffer.concat([
      Buffer.from([20, 0, 0, 0, 8, 0]),
      words(0, crc32(content), data.length, content.length, name.length),
    ]);
    const offset = Buffer.concat(entries).length;
    entries.push(words(0x04034b50), fields, Buffer.from(name), data);
    directory.push(words(0x02014b50), Buffer.from([20, 0]), fields, Buffer.alloc(10), words(offset), Buffer.from(name));
  }
  const [body, index] = [Buffer.concat(entries), Buffer.concat(directory)];
  const counts = Object.keys(files).length * 0x10001;
  return Buffer.concat([body, index, words(0x06054b50, 0, counts, index.length, body.length), Buffer.alloc(2)]);
}

test("a history server's zip gives each attempt, rolled or not, and a damaged one is named", async () => {
  const zip = zipOf({
    "app-1_1": logOf(started(7, sandwich(1))),
    "eventlog_v2_app-1_2/appstatus_app-1_2": "",
    "eventlog_v2_app-1_2/events_2_app-1_2": logOf(job(8, 0), stage(0, { 1: 5 })),
    "eventlog_v2_app-1_2/events_1_app-1_2": gzipSync(logOf(started(8, sandwich(1)))),
  });
  assert.equal(
    (await report(zip)).jobs.map(({ execution, rows }) => [execution, rows]),
    [
      [8, 5],
      [7, null],
    ],
  );
  assert.match((await run("report", zip.subarray(0, 200))).stderr, "cannot be unzipped");
  const { stdout, stderr } = await inProcess(["report", folderWith({ "a.zip": zip, "b.jar": zip })]);
  assert.equal([stdout.slice(0, 7), stderr], ["2 plans", ""]);
});

test("Spark 4.2's shuffle reads and Lance's MergeInsert are read", async () => {
  const formatted = plan("AQEShuffleRead (3), coalesced and skewed", "Exchange (2)", "Scan parquet  (1)");
  assert.is((await explain(formatted)).before.op, "AQEShuffleRead");
  const lance = "MergeInsert: on=[a]\n  LanceScan: uri=t, projection=[a], row_id=true, row_addr=false, ordered=true\n";
  assert.is((await explain(lance)).before.op, "MergeInsert");
});

const checked = (list: string, ...below: string[]): string =>
  plan("VeloxColumnarToCarrierRow", "RowToVeloxColumnar", `DeltaInvariantChecker [${list}]`, ...below);

test("Delta's checker is found through an adaptive plan, and only NOT NULL promises a saving", async () => {
  const adaptive = checked("NotNull(List(a))", "AdaptiveSparkPlan isFinalPlan=true", ...VELOX);
  assert.equal((await explain(adaptive)).transitions, { before: 3, after: 1 });
  assert.equal((await explain(await new Rowless().optimize(adaptive))).findings, []);
  assert.match((await report(adaptive)).causes[0].remedy, /enableNativeWrite=true.*Saving: 2 transitions/);
  const check = checked("Check(p,('a > 0))", ...VELOX);
  assert.equal([(await explain(check)).offload, (await report(check)).causes[0].remedy], [[], null]);
});

test("a log shows Delta's checker by its call site, and the table says whether it could be native", async () => {
  const logWith = (Callsite: string): string =>
    logOf(
      started(0, operator("VeloxColumnarToRow", 1, operator("FileScanTransformer parquet t[a#1]"))),
      { ...job(0, 0), "Stage Infos": [{ "RDD Info": [{ Callsite }] }] },
      stage(0, { 1: 70 }),
    );
  assert.equal(await subjectsIn(logWith("execute at GpuDeltaInvariantCheckerExec.scala:74")), []);
  const log = logWith("execute at DeltaInvariantCheckerExec.scala:74");
  const [{ subject, rows, next }] = (await report(log)).causes;
  assert.equal([subject, rows], ["DeltaInvariantChecker", 70]);
  assert.match(next, "--table");
  assert.is((await run("check", log)).status, 0);
  for (const [columns, verdict] of [
    ["a INT", "the table has none"],
    ["a INT NOT NULL", "can be checked natively"],
    ["a INT NOT NULL, CONSTRAINT p CHECK (a > 0)", /cannot take them.*a > 0/],
    ["a VARCHAR(3)", "cannot take them"],
  ] as const) {
    const table = join(folderWith({}), "t");
    await inProcess(["run", "-c", `CREATE TABLE t (${columns}) USING delta LOCATION '${table}'`]);
    assert.match((await report(log, "--table", `t=${table}`)).causes[0].reason, verdict);
  }
});

test.run();

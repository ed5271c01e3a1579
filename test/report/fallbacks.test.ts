import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, inProcess } from "../support/command.ts";
import { job, logOf, operator, sandwich, stage, started, task } from "../support/event-log.ts";

const chain = (...operators: string[]): string =>
  `${operators.map((text, i) => (i === 0 ? text : `${"   ".repeat(i - 1)}+- ${text}`)).join("\n")}\n`;
const SCAN = "CometNativeScan parquet t";
const NATIVE = chain("CometColumnarToRow", "CometSort", "CometProject", SCAN);
const fellBack = (reason: string): string => chain("Sort", ` Project [COMET: ${reason}]`, "CometColumnarToRow", SCAN);
const json = async (...args: string[]) => JSON.parse((await inProcess([...args, "--format", "json"])).stdout);

test("fallbacks are grouped by root cause, whatever their columns, with the operators that followed them", async () => {
  const folder = folderWith({
    "a.txt": fellBack("no cast of price#12L; set spark.comet.cast.enabled=true"),
    "b.txt": fellBack("no cast of tax#7; set spark.comet.cast.enabled=true"),
    "c.txt": fellBack("no shout").replace(
      "Sort",
      " Sort [COMET: Sort is not native because the following children were not native (Project)]",
    ),
    "d.txt": NATIVE,
  });
  const { plans, coverage, causes } = await json("report", folder);
  assert.equal([plans, coverage], [4, { native: 6, eligible: 12 }]);
  assert.equal(
    causes.map(({ reason, plans, operators, rows, remedy }) => [reason, plans, operators, rows, remedy]),
    [
      ["no cast of _; set spark.comet.cast.enabled=true", 2, 4, null, "set spark.comet.cast.enabled=true"],
      ["no shout", 1, 2, null, null],
    ],
  );
});

test("a log's causes are ranked by the rows converted, and commands are no cause", async () => {
  const log = logOf(
    ...[0, 1, 2].map((id) => started(id, operator("Execute SetCommand"))),
    ...[started(3, sandwich(1)), started(4, sandwich(3)), started(5, sandwich(5, "whisper(name#1)"))],
    ...[job(3, 0), stage(0, { 1: 10, 2: 10 }), job(5, 1), stage(1, { 5: 70, 6: 30 })],
  );
  const { causes } = await json("report", folderWith({ app: log }));
  assert.equal(
    causes.map(({ subject, plans, rows }) => [subject, plans, rows]),
    [
      ["Project with whisper()", 1, 100],
      ["Project with shout()", 2, 20],
    ],
  );
});

const timed = (id: number, milliseconds: number, totals: Record<number, number>) => {
  const event = stage(id, totals);
  event["Stage Info"].Accumulables.push({
    ID: 900 + id,
    Name: "internal.metrics.executorRunTime",
    Value: `${milliseconds}`,
  });
  return event;
};

test("task time outranks rows, and a cause has the time of its own stages only", async () => {
  const exchange = operator("ColumnarExchange", 20, sandwich(3, "whisper(name#1)"));
  const cwd = folderWith({
    app: logOf(
      { Event: "SparkListenerApplicationStart", "App Name": "rides" },
      ...[started(0, sandwich(1)), job(0, 0), timed(0, 2000, { 1: 900, 2: 900 })],
      ...[started(1, operator("SortExecTransformer", 21, exchange)), job(1, 1, 2)],
      ...[timed(1, 5000, { 3: 1, 4: 1, 20: 1 }), timed(2, 60_000, { 20: 1, 21: 1 })],
      ...[started(2, operator("FileScanTransformer t", 30)), job(2, 1, 3), timed(3, 99_000, { 30: 5 })],
      ...[started(3, sandwich(40)), job(3, 4), { ...task(4, 40, 7), "Task Metrics": { "Executor Run Time": 500 } }],
      started(4, operator("Execute SetCommand")),
      { Event: "SparkListenerApplicationEnd" },
    ),
  });
  const report = async (format: string) => (await inProcess(["report", "app", "--format", format], { cwd })).stdout;
  const { causes, jobs, setAside } = JSON.parse(await report("json"));
  assert.equal(
    causes.map(({ subject, taskMilliseconds, rows }) => [subject, taskMilliseconds, rows]),
    [
      ["Project with whisper()", 5000, 2],
      ["Project with shout()", 2500, 1807],
    ],
  );
  assert.equal(causes[0].places, [
    { file: "app", line: 5, application: "rides", execution: 1, description: "query 1" },
  ]);
  assert.equal(
    jobs.map((each) => [each.execution, each.taskMilliseconds, each.fallbackMilliseconds]),
    [
      [1, 65_000, 5000],
      [0, 2000, 2000],
      [3, 500, 500],
      [2, 99_000, 0],
    ],
  );
  assert.equal(setAside, { noData: 1, noNativeOperator: 0, unfinished: 0 });
  for (const format of ["text", "markdown"]) {
    assert.match(await report(format), /whisper.*rides \(app\), execution 1: query 1.*worst first.*65\.0 s/s);
    assert.match(await report(format), "Not counted as causes: 1 plan that reads no data");
  }
});

test("a transition with no count of rows has its input's, unless that input may drop rows", async () => {
  const converted = (input: object) => operator("GpuSort", undefined, operator("GpuRowToColumnar", undefined, input));
  const scan = (id: number) => operator("FileScan text t[a#1] Batched: false", id);
  const rowsOf = async (input: object) => {
    const log = logOf(started(0, converted(input)), job(0, 0), stage(0, { 1: 50 }));
    return (await json("report", folderWith({ app: log }))).causes[0].rows;
  };
  assert.is(await rowsOf(operator("Project [a#1]", undefined, scan(1))), 50);
  assert.is(await rowsOf(operator("Filter (a#1 > 0)", undefined, scan(1))), null);
});

test("a plan with no native operator is no cause, and its unknown operators are named", async () => {
  const folder = folderWith({ "a.txt": chain("TurboProject [a#1]", "TurboScan t[a#1]"), "b.txt": fellBack("x") });
  const { causes, setAside, jobs } = await json("report", folder);
  assert.equal([causes.length, setAside.noNativeOperator, jobs], [1, 1, []]);
  assert.equal(causes[0].places, [
    { file: join(folder, "b.txt"), line: 2, application: null, execution: null, description: null },
  ]);
  assert.match((await inProcess(["report", folder])).stdout, "no profile knows TurboProject, TurboScan");
});

test("the text for 100 plans fits in 80 lines", async () => {
  const files = Array.from({ length: 100 }, (_, i) => [`q${i}.txt`, fellBack(`fault ${i}; set spark.comet.x=true`)]);
  const { stdout } = await inProcess(["report", folderWith(Object.fromEntries(files))]);
  assert.ok(stdout.split("\n").length <= 80);
  assert.match(stdout, /… and \d+ more causes/);
});

test("diff gives each plan a verdict, and fails if one got worse", async () => {
  const bad = fellBack("no `shout` | @all#1");
  const old = folderWith({ "same.txt": bad, "x/worse.txt": NATIVE, "better.txt": bad, "removed.txt": bad });
  const current = folderWith({
    "same.txt": bad.replace("#1", "#2"),
    "x/worse.txt": bad,
    "better.txt": NATIVE,
    "added.txt": bad,
  });
  for (const { name, verdict } of (await json("diff", old, current)).plans)
    assert.is(name.replace("x/", ""), `${verdict}.txt`);
  const { stdout, status } = await inProcess(["diff", old, current]);
  assert.is(status, 1);
  assert.match(
    stdout,
    "worse x/worse.txt: native 3/3 → 1/3, transitions 1 → 1\n  now falls back: Sort\n  now falls back: Project: no",
  );
  assert.match(
    (await inProcess(["diff", old, current, "--format", "markdown"])).stdout,
    "`` Project: no `shout` \\| @_ ``",
  );
  assert.is((await inProcess(["diff", join(old, "better.txt"), join(current, "better.txt")])).status, 0);
});

test("diff pairs the executions of two logs by description, whatever their ids", async () => {
  const named = (id: number, description: string, plan: object) => started(id, plan, { description });
  const scan = operator("FileScanTransformer t");
  const old = folderWith({ "app-1": logOf(named(0, "a", scan), named(1, "b", sandwich(1))) });
  const current = folderWith({
    "app-2": logOf(named(5, "new", scan), named(6, "b", sandwich(8)), named(7, "a", sandwich(1))),
  });
  assert.equal(
    (await json("diff", old, current)).plans.map(({ verdict }) => verdict),
    ["added", "same", "worse"],
  );
});

test("--min-native fails, passes or skips each plan, and is an error if it judges none", async () => {
  const cwd = folderWith({
    "native.txt": NATIVE,
    "a,b<.txt": fellBack("x"),
    "command.txt": "== Physical Plan ==\nExecute SetCommand\n",
    "pending.txt": chain("AdaptiveSparkPlan isFinalPlan=false", "FileScan parquet t[a#1]"),
    "empty.sql": "",
  });
  const check = (...args: string[]) => inProcess(["check", ...args], { cwd });
  const all = await check(".", "--min-native", "34");
  assert.is(
    all.stdout,
    "./a,b<.txt:1: too-few-native: 1 of 3 operators native (33%), and the least allowed is 34%\n1 plan passed, 1 failed, 2 skipped\n",
  );
  const statuses = [];
  for (const args of [
    [".", "--min-native", "33.3"],
    ["pending.txt"],
    ["pending.txt", "command.txt", "--min-native", "1"],
    ["empty.sql"],
  ])
    statuses.push((await check(...args)).status);
  assert.equal([all.status, ...statuses], [1, 0, 0, 2, 2]);
  assert.match(
    (await check(".", "--min-native", "90", "--format", "github")).stdout,
    "::error file=./a%2Cb<.txt,line=1,title=too-few-native::1 of 3 operators native (33%25)",
  );
  const { stdout } = await check(".", "--min-native", "90", "--format", "junit");
  assert.match(stdout, 'tests="4" failures="1" errors="0" skipped="2"');
  assert.match(stdout, 'classname="./a,b&#60;.txt"');
});

test("a filter after a long list of columns is still shown", async () => {
  const columns = Array.from({ length: 40 }, (_, i) => `a_long_column_name_${i} INT`);
  const { stdout } = await inProcess([
    "explain",
    "-c",
    `CREATE TABLE wide (${columns}); SELECT * FROM wide WHERE a_long_column_name_3 = 42`,
  ]);
  assert.match(stdout, /Scan wide \[.*… 37 more\] refine=\(a_long_column_name_3 = 42\)/);
});

test("a column whose name looks like a call does not hide the filter", async () => {
  const names = ["price(usd)", ...Array.from({ length: 40 }, (_, i) => `a_long_column_name_${i}`)];
  const sql = `CREATE TABLE wide (${names.map((name) => `\`${name}\` INT`)}); SELECT * FROM wide WHERE a_long_column_name_3 = 42`;
  const spark = `FileScan parquet wide[${names.map((name, i) => `${name}#${i}`)}] Batched: false, DataFilters: [(b#3 = 42)]`;
  for (const text of [sql, spark]) assert.match((await inProcess(["explain", "-c", text])).stdout, /38 more\].*= 42/);
});

test("an empty folder among the inputs is named, and the rest are still drawn", async () => {
  const inputs = [folderWith({}), folderWith({ "a.txt": fellBack("no shout") })];
  for (const command of ["explain", "report"]) {
    const { status, stdout, stderr } = await inProcess([command, ...inputs, "--format", "html"]);
    assert.is(status, 2);
    assert.match(stderr, `${inputs[0]} holds no plan file`);
    for (const text of ["no shout", `${inputs[0]}: the folder holds no plan`]) assert.match(stdout, text);
  }
});

test.run();

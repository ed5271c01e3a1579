/** `rowless diff` as a gate: what it pairs, and that it passes only what it has judged. */
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, inProcess } from "../support/command.ts";
import { logOf, operator, started } from "../support/event-log.ts";

const over = (column: string, ...names: string[]): object =>
  names.reduceRight(
    (input, name) => operator(`${name} [${column}#1]`, undefined, input),
    operator(`CometNativeScan parquet t[${column}#1]`),
  );
const good = (column = "fare") => over(column, "CometColumnarToRow", "CometFilter");
const bad = (column = "fare") => over(column, "Filter", "CometColumnarToRow");

type Execution = [description: string, plan: object];

const application = (name: string, ...executions: Execution[]): string =>
  logOf(
    { Event: "SparkListenerLogStart" },
    { Event: "SparkListenerApplicationStart", "App Name": name },
    ...executions.map(([description, plan], id) => started(id, plan, { description })),
    { Event: "SparkListenerApplicationEnd" },
  );

/** The exit code, and then each plan's verdict and name. */
async function gate(old: Record<string, string>, current: Record<string, string>, ...flags: string[]) {
  const args = ["diff", folderWith(old), folderWith(current), "--format", "json", ...flags];
  const { status, stdout } = await inProcess(args);
  return [status, ...JSON.parse(stdout).plans.map(({ name, verdict }) => `${verdict} ${name}`)];
}

/** The exit code and the verdicts for two runs of one application. */
async function runs(old: Execution[], current: Execution[]): Promise<string> {
  const outcome = await gate({ a: application("job", ...old) }, { b: application("job", ...current) });
  return outcome.map((each) => `${each}`.split(" ")[0]).join(" ");
}

test("the guide's recipe passes a run that is unchanged, and fails one in which every job got worse", async () => {
  const recipe = /npx rowless (diff .*) >>/.exec(readFileSync("docs/guide-plans.md", "utf8"))[1].split(" ");
  for (const [plan, status, summary] of [
    [good(), 0, "**2 plans: 0 worse, 2 same**"],
    [bad(), 1, "**2 plans: 2 worse**"],
  ] as const) {
    const cwd = folderWith({
      "approved-events/eventlog_v2_app-1/events_1_app-1": application("nightly", ["load", good()]),
      "approved-events/app-2": application("hourly", ["load", good()]),
      "events/eventlog_v2_app-8/events_1_app-8": application("nightly", ["load", plan]),
      "events/app-9": application("hourly", ["load", plan]),
    });
    const ran = await inProcess(recipe, { cwd });
    assert.equal([ran.status, ran.stdout.split("\n")[0], ran.stderr], [status, summary, ""]);
  }
});

test("logs are paired by application, whatever their order and the dates in their names", async () => {
  assert.equal(
    await gate(
      { 1: application("a 2025-01-31", ["q", good()]), 2: application("b", ["q", bad()]) },
      { 3: application("b", ["q", bad()]), 4: application("a 2025-02-01", ["q", bad()]) },
    ),
    [1, "same 3, execution 0", "worse 4, execution 0"],
  );
});

test("jobs that share a name are told apart by their executions, and each run of a job is judged", async () => {
  const shell = (description: string, plan: object) => application("pyspark-shell", [description, plan]);
  assert.equal(
    await gate(
      { 1: shell("x", good()), 2: shell("y", bad()) },
      { 3: shell("y", bad()), 4: shell("x", good()), 5: shell("x", bad()), 6: shell("z", bad()) },
    ),
    [1, "same 3, execution 0", "same 4, execution 0", "worse 5, execution 0", "added 6, execution 0"],
  );
});

test("line numbers and run ids do not count in a description", async () => {
  for (const [before, after] of [
    ["collect at job.py:20", "collect at job.py:21"],
    ["show at <ipython-input-5-0a1b2c3d4e5f>:1", "show at <ipython-input-9-ffee00112233>:1"],
    [
      "runId = 0b1e7c1a-aaaa-4bbb-8ccc-0123456789ab\nbatch = 3",
      "runId = 9f1e7c1a-dddd-4eee-8fff-ba9876543210\nbatch = 7",
    ],
    ["load scheduled__2025-01-01T00:00:00+00:00", "load scheduled__2025-02-03T04:00:00+00:00"],
    ["load run 41", "load run 42"],
  ]) {
    const inserted: Execution = ["inserted", good()];
    assert.is(await runs([[before, good()]], [inserted, [after, bad()]]), "1 added worse", before);
  }
});

test("executions are paired rightly when lines move, when they swap, and when one is inserted or renamed", async () => {
  const at = (line: number, plan: object): Execution => [`collect at job.py:${line}`, plan];
  assert.is(await runs([at(1, good()), at(2, bad())], [at(2, good()), at(3, bad())]), "0 same same");
  assert.is(await runs([at(1, good()), at(2, bad())], [at(2, bad()), at(1, good())]), "0 same same");
  assert.is(await runs([at(1, good())], [at(1, good("tip")), at(2, bad())]), "1 added worse");
  assert.is(await runs([at(1, good()), ["count", good()]], [at(1, good()), ["first", bad()]]), "1 same worse");
  assert.is(await runs([at(1, good()), ["a", good()]], [at(1, good()), ["b", good("tip")]]), "1 same added removed");
});

test("a plan that is gone is named by its old file, and fails unless that is allowed", async () => {
  const old = { old: application("job", ["a", good()], ["b", good()]), other: application("other", ["a", good()]) };
  const current = { new: application("job", ["b", good()]) };
  const verdicts = ["same new, execution 0", "removed old, execution 0", "removed other, execution 0"];
  assert.equal(await gate(old, current), [1, ...verdicts]);
  assert.equal(await gate(old, current, "--allow-removed"), [0, ...verdicts]);
  assert.is((await gate(old, { new: application("job", ["b", bad()]) }, "--allow-removed"))[0], 1);
});

test("a diff that paired nothing is an error", async () => {
  const text = "CometColumnarToRow\n+- CometNativeScan parquet t\n";
  for (const flags of [[], ["--allow-removed"]]) {
    assert.equal(await gate({ "a.txt": text }, { "b.txt": text }, ...flags), [2, "added b.txt", "removed a.txt"]);
    const [status] = await gate(
      { 1: application("a", ["q", good()]) },
      { 2: application("b", ["q", good()]) },
      ...flags,
    );
    assert.is(status, 2);
  }
});

test("a plan that no longer finishes is not called better, and does not pass", async () => {
  const adaptive = (isFinal: boolean, plan: object) =>
    operator(`AdaptiveSparkPlan isFinalPlan=${isFinal}`, undefined, plan);
  const pending: Execution = ["q", adaptive(false, over("fare", "CometFilter"))];
  assert.is(await runs([["q", adaptive(true, good())]], [pending]), "2 same");
  assert.is(await runs([pending], [pending]), "0 same");
});

test("the summary counts a file that was not read", async () => {
  const files = { a: application("a", ["q", good()]) };
  const damaged = folderWith({ ...files, b: `LZ4Block${"x".repeat(99)}` });
  const { status, stdout } = await inProcess(["diff", folderWith(files), damaged, "--format", "markdown"]);
  assert.equal([status, stdout], [2, "**1 plan: 0 worse, 1 same; 1 file not read**\n"]);
});

test("a log that is cut off draws a warning from each command, and a whole one draws none", async () => {
  const whole = application("job", ["q", good()]);
  const execution = logOf(started(0, good()));
  const cwd = folderWith({
    whole,
    noFinalNewline: whole.trimEnd(),
    trimmed: execution,
    cutInLine: execution + execution.slice(0, 150),
    cutAtLine: whole.slice(0, whole.lastIndexOf("{")),
    cutInExecution: logOf({ Event: "SparkListenerLogStart" }) + execution,
  });
  for (const name of ["whole", "noFinalNewline", "trimmed", "cutInLine", "cutAtLine", "cutInExecution"])
    for (const command of [["check"], ["report"], ["diff", "whole"]]) {
      const { status, stderr } = await inProcess([...command, name], { cwd });
      const warning = `rowless: warning: ${name}: the log is cut off or is still being written, so it may lack executions\n`;
      assert.equal([status, stderr], [0, name.startsWith("cut") ? warning : ""], `${command} ${name}`);
    }
});

test("a compressed log that is cut off before its first event draws the warning too", async () => {
  const log = gzipSync(application("job", ["q", good()])).subarray(0, 12);
  assert.match((await inProcess(["report", folderWith({ log })])).stderr, "the log is cut off");
});

test("a damaged update of a plan draws a warning, since an earlier plan stands in for it", async () => {
  const update = '{"Event":"SparkListenerSQLAdaptiveExecutionUpdate","executionId":0,"spark\n';
  const { stderr } = await inProcess(["check", folderWith({ log: logOf(started(0, good())) + update })]);
  assert.match(stderr, "skipped 1 damaged line, from line 2");
});

test("an empty log, and a rolled log that lacks a part, draw the warning too", async () => {
  const whole = application("job", ["q", good()]);
  const end = whole.lastIndexOf("{");
  const [head, tail] = [whole.slice(0, end), whole.slice(end)];
  for (const [files, warnings] of [
    [{ whole, "app-1": "", "app-2.zstd.inprogress": "", "notes.md": "", _SUCCESS: "" }, 2],
    [{ events_1_a: head, events_2_a: tail }, 0],
    [{ "events_4_a.compact": head, events_5_a: tail }, 0],
    [{ events_1_a: head, events_3_a: tail }, 1],
    [{ events_2_a: head, events_3_a: tail }, 1],
    [{ events_1_a: head, events_2_a: "", events_3_a: tail }, 1],
  ] as const) {
    const { status, stderr } = await inProcess(["report", folderWith(files)]);
    assert.equal([status, stderr.split("the log is cut off").length - 1], [0, warnings], Object.keys(files).join());
  }
});

test.run();

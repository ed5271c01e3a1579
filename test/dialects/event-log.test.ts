import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { folderWith, inProcess, rowless } from "../support/command.ts";
import { job, logOf, operator, sandwich, stage, started, task, updated } from "../support/event-log.ts";

const plansOf = async (...events: object[]) => (await new Rowless().explain(logOf(...events))).plans;
const rowsOf = (plan) => plan.causes.map(({ rows }) => rows);
const scan = (id?: number) => operator("FileScan parquet t[a#1] Batched: true", id);

test("an execution has its last plan, with the rows that were recorded and no others", async () => {
  const plans = await plansOf(
    started(7, scan()),
    updated(7, sandwich(1)),
    updated(7, sandwich(3)),
    job(7, 0),
    stage(0, { 1: 9, 3: 0 }),
  );
  assert.equal(
    plans.map(({ execution }) => execution),
    [{ id: 7 }],
  );
  assert.equal(rowsOf(plans[0]), [0, null]);
  assert.equal(plans[0].coverage, { native: 2, eligible: 3 });
});

test("an accumulator that two executions share gives each its own rows", async () => {
  const plans = await plansOf(
    ...[1, 2, 3].map((id) => started(id, sandwich(1))),
    ...[job(1, 0, 1), stage(0, { 1: 10 }), stage(1, { 1: 15 })],
    ...[job(2, 2), stage(2, { 1: 100 })],
  );
  assert.equal(
    plans.map((plan) => rowsOf(plan)[0]),
    [15, 85, null],
  );
});

test("a stage that has not reported counts its tasks that succeeded", async () => {
  const done = [task(0, 1, 5), stage(0, { 1: 5 })];
  const [plan] = await plansOf(
    started(0, sandwich(1)),
    job(0, 0, 1),
    ...done,
    task(1, 1, 20),
    task(1, 1, 400, "TaskKilled"),
  );
  assert.is(rowsOf(plan)[0], 25);
});

test("a reused subtree counts once", async () => {
  const exchange = operator("Exchange SinglePartition", 5, operator("ColumnarToRow", 6, scan(7)));
  const reused = operator("ReusedExchange [a#1]", undefined, exchange);
  for (const inputs of [
    [exchange, reused],
    [reused, exchange],
    [reused, reused],
    [exchange, exchange],
  ]) {
    const [plan] = await plansOf(started(0, operator("Union", undefined, ...inputs)));
    assert.equal([plan.transitions.before, plan.coverage.eligible, plan.findings], [1, 3, []]);
  }
});

test("Gluten's events give their reasons to operators", async () => {
  const fallbackNodeToReason = { "003 Project": "no shout" };
  const event = { Event: "org.apache.gluten.events.GlutenPlanFallbackEvent", executionId: 0, fallbackNodeToReason };
  const [plan] = await plansOf(event, started(0, sandwich(1)), event);
  assert.equal(plan.fallbacks, [{ operator: "Project", reason: "no shout" }]);
});

const idsIn = async (path: string) => {
  const { stdout, status, stderr } = await inProcess(["explain", path, "--format", "json"]);
  assert.is(status, 0, stderr);
  return JSON.parse(stdout).plans.map((plan) => [plan.execution.id, plan.transitions.before]);
};

test("the parts of a rolled log are read in order, to a line that is cut off", async () => {
  const parts = [
    logOf(started(0, scan())),
    logOf(updated(0, scan())),
    logOf(updated(0, sandwich(1))) + logOf(updated(0, scan())).slice(0, 130),
  ];
  const layouts = [
    ["eventlog_v2_app/events_1_app", "eventlog_v2_app/events_2_app", "eventlog_v2_app/events_10_app"],
    ["eventlog-2026-01-01--09-00.gz", "eventlog-2026-01-01--10-00.gz", "eventlog"],
  ];
  for (const names of layouts) {
    const files = names.map((name, i) => [name, name.endsWith(".gz") ? gzipSync(parts[i]) : parts[i]]);
    assert.equal(await idsIn(folderWith({ ...Object.fromEntries(files), ".hidden.crc": "x", "README.md": "x" })), [
      [0, 2],
    ]);
  }
});

test("a damaged line is skipped with a warning, and damaged compression is an error", () => {
  const log = `${logOf(started(0, scan()))}oops\n${logOf(started(1, scan()))}`;
  const { stdout, stderr } = rowless(["check"], { input: log });
  assert.match(stdout, "2 plans passed");
  assert.match(stderr, "skipped 1 damaged line, from line 2");
  for (const magic of ["\x28\xb5\x2f\xfd", "\x1f\x8b", "LZ4Block", "ZV\x01\x00\x02"]) {
    const ran = rowless(["report"], { input: Buffer.from(magic + "\xff".repeat(300), "latin1") });
    assert.is(ran.status, 2, magic);
    assert.match(ran.stderr, "cannot be decompressed");
  }
});

test.run();

/** `--target`. The expected verdicts are those of each engine's manual. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../src/compiler/index.ts";
import { buildFallbackReport } from "../src/report/fallbacks/report.ts";
import { explanationOf } from "../src/report/json.ts";
import { inProcess } from "./support/command.ts";
import { job, logOf, operator, started, task } from "./support/event-log.ts";

const SCHEMA = "id:bigint,x:double,price:decimal(7,2),s:string,m:map<string,int>";
const scan = (format = "parquet", schema = SCHEMA) =>
  `FileScan ${format} [id#1L,x#2,price#3,s#4,m#5] Batched: ${format === "parquet"}, ReadSchema: struct<${schema}>`;
const PARQUET = ["ColumnarToRow", scan()];

const chain = (...lines) => lines.map((line, i) => (i === 0 ? line : `${"   ".repeat(i - 1)}+- ${line}`)).join("\n");
const planOf = (...lines) => `== Physical Plan ==\n${chain(...lines)}\n`;
const joinOf = (join, left, right) =>
  `${planOf(join)}:- ${chain(...left).replaceAll("\n", "\n:  ")}\n+- ${chain(...right).replaceAll("\n", "\n   ")}\n`;

const predicted = async (target, text) => {
  const [plan] = explanationOf(await compile({ text }, { target })).plans;
  assert.equal(plan.findings, []);
  return plan;
};
const namesIn = ({ op, children }) => [op, ...children.flatMap(namesIn)];
const shape = async (target, text) => namesIn((await predicted(target, text)).after).join(" ");
const reasonFor = async (target, ...lines) =>
  (await predicted(target, planOf(...lines, ...PARQUET))).fallbacks.find(({ reason }) => reason)?.reason ?? "native";

const window = (call, frame, order = "id#1L") =>
  `Window [${call} windowspecdefinition(${order} ASC NULLS FIRST, specifiedwindowframe(${frame})) AS w#9], [${order} ASC NULLS FIRST]`;
const RUNNING = "RowFrame, unboundedpreceding$(), currentrow$()";

const VERDICTS: [string, RegExp, ...string[]][] = [
  ["comet", /^round\(\) of a float/, "Project [round((x#2 * 2.0), 2) AS r#9]"],
  ["comet", /^native/, "Project [round((price#3 / price#3), 2) AS r#9]"],
  ["comet", /^round\(\) of a float/, "Project [round(y#8, 2) AS r#9]", "Project [cast(id#1L as double) AS y#8]"],
  ["comet", /^round\(\) of a float/, "Project [round(CASE WHEN (id#1L > 0) THEN x#2 ELSE 0.0 END, 2) AS r#9]"],
  ["comet", /^unknown: round/, "Project [round(y#8, 2) AS r#9]"],
  ["comet", /^a scalar subquery that gives a struct/, "Project [Subquery subquery#7, [id=#8].count(1) AS n#9L]"],
  ["comet", /^native/, "Filter (id#1L > Subquery subquery#7, [id=#8])"],
  ["comet", /^native/, window("sum(price#3)", RUNNING)],
  ["comet", /^native/, window("max(price#3)", RUNNING, "abs(id#1L)")],
  ["comet", /sliding frame/, window("sum(price#3)", "RowFrame, -2, currentrow$()")],
  ["comet", /^native/, window("sum(x#2)", "RowFrame, -2, currentrow$()")],
  ["comet", /^stddev\(\) is not supported as a window/, window("stddev(x#2)", RUNNING)],
  ["comet", /^max\(\) of a string/, window("max(s#4)", RUNNING)],
  ["comet", /literal default/, window("lag(x#2, -1, x#2)", "RowFrame, -1, -1")],
  ["comet", /RANGE frame/, window("count(1)", "RangeFrame, -5.00, currentrow$()", "price#3")],
  ["comet", /of a map/, "Generate explode(m#5), false, [key#8, value#9]"],
  ["comet", /^SortAggregate is not/, "SortAggregate(key=[id#1L], functions=[partial_max(s#4)])"],
  ["comet", /^native/, "Project [static_invoke(CharVarcharCodegenUtils.readSidePadding(s#4, 16)) AS s#9]"],
  ["gluten", /lookahead/, "Filter RLIKE(s#4, a(?=b))"],
  ["gluten", /^native/, "Filter RLIKE(s#4, a(b))"],
  ["rapids", /^CollectLimit is not/, "CollectLimit 5"],
];

test("each engine's conditions give the verdicts of its manual", async () => {
  for (const [target, expected, ...lines] of VERDICTS)
    assert.match(await reasonFor(target, ...lines), expected, lines[0]);
});

test("what a table does not know is unknown, and a name or a string is not a call", async () => {
  for (const target of ["comet", "gluten", "rapids"]) {
    assert.match(await reasonFor(target, "Project [abs(mystery(x#2)) AS y#9]"), /^unknown: .* mystery\(\)$/);
    assert.match(await reasonFor(target, "Mystery [x#2]"), /^unknown: .* Mystery$/);
    assert.is(await reasonFor(target, "Filter ((s#4 = mystery(a)) AND (mystery(x)#7 > 0))"), "native");
  }
});

test("a fallback spreads up to the next shuffle in Comet, and stays alone in Gluten and RAPIDS", async () => {
  const text = planOf(
    "Sort [id#1L ASC NULLS FIRST], false, 0",
    "Exchange hashpartitioning(id#1L, 8)",
    "Project [id#1L]",
    "Filter mystery(x#2)",
    ...PARQUET,
  );
  assert.is(
    await shape("comet", text),
    "CometColumnarToRow CometSort CometColumnarExchange Project Filter CometColumnarToRow CometNativeScan",
  );
  assert.is(
    await shape("gluten", text),
    "VeloxColumnarToRow SortExecTransformer ColumnarExchange ProjectExecTransformer RowToVeloxColumnar Filter VeloxColumnarToRow FileSourceScanExecTransformer",
  );
  assert.is(
    await shape("rapids", text),
    "GpuColumnarToRow GpuSort GpuColumnarExchange GpuProject GpuRowToColumnar Filter GpuColumnarToRow GpuFileScan",
  );
});

test("Comet merges Spark's partial aggregates only where their buffers agree", async () => {
  const aggregate = (call) =>
    planOf(
      `HashAggregate(keys=[id#1L], functions=[${call}])`,
      "Exchange hashpartitioning(id#1L, 8)",
      `HashAggregate(keys=[id#1L], functions=[partial_${call}])`,
      scan("json"),
    );
  assert.is(
    await shape("comet", aggregate("sum(x#2)")),
    "CometColumnarToRow CometHashAggregate CometColumnarExchange HashAggregate FileScan",
  );
  for (const call of ["count(1)", "sum(price#3)"])
    assert.is(await shape("comet", aggregate(call)), "HashAggregate Exchange HashAggregate FileScan");
});

test("a join that falls back takes its broadcast with it", async () => {
  const text = joinOf("BroadcastHashJoin [id#1L], [id#1L], ExistenceJoin(exists#9), BuildRight, false", PARQUET, [
    "BroadcastExchange HashedRelationBroadcastMode(List(input[0, bigint, true]),false)",
    ...PARQUET,
  ]);
  assert.is(
    await shape("comet", text),
    "BroadcastHashJoin CometColumnarToRow CometNativeScan BroadcastExchange CometColumnarToRow CometNativeScan",
  );
  assert.equal((await predicted("gluten", text)).fallbacks, []);
});

test("a reused exchange is as native as the one that it stands for", async () => {
  const exchange = "Exchange hashpartitioning(mystery(id#1L), 8), [plan_id=3]";
  const text = joinOf("Union", [exchange, ...PARQUET], ["Project [id#1L]", `ReusedExchange [id#1L], ${exchange}`]);
  assert.is(await shape("comet", text), "Union Exchange CometColumnarToRow CometNativeScan Project ReusedExchange");
});

test("report ranks the jobs of a log by the share of their task time that would be native", async () => {
  const query = (id, filter) =>
    operator(
      "Filter (id#1L > 0)",
      id,
      operator("Exchange SinglePartition", undefined, operator(`Filter ${filter}`, id + 1, operator(scan()))),
    );
  const ran = (id, filter, above, below) => [
    started(id, query(10 * id, filter)),
    job(id, 10 * id, 10 * id + 1),
    ...[above, below].map((time, i) => ({
      ...task(10 * id + i, 10 * id + i, 1),
      "Task Metrics": { "Executor Run Time": time },
    })),
  ];
  const log = logOf(
    ...ran(1, "mystery(x#2)", 100, 300),
    ...ran(2, "isnotnull(x#2)", 5, 5),
    ...ran(3, "mystery(x#2)", 300, 100),
  );
  const { jobs, prediction } = buildFallbackReport([await compile({ text: log }, { target: "comet" })]);
  assert.is(prediction, "Comet 1.0");
  assert.equal(
    jobs.map(({ execution, nativeShare }) => [execution, nativeShare]),
    [
      [2, 1],
      [3, 0.75],
      [1, 0.25],
    ],
  );
});

test("every command says that it predicts, and check gates on the prediction", async () => {
  const text = planOf("Filter mystery(x#2)", ...PARQUET);
  for (const command of ["explain", "report", "check"])
    assert.match((await inProcess([command, "--target", "comet", "-c", text])).stdout, "predicted for Comet 1.0");
  const gated = (least) => inProcess(["check", "--target", "comet", "--min-native", least, "-c", text]);
  assert.match((await gated("50")).stdout, "1 plan passed");
  assert.match((await gated("51")).stdout, "too-few-native");
});

test("--target refuses what is not a plain Spark plan, and --offload on one points to it", async () => {
  const stderrOf = async (text, ...flags) => (await inProcess(["explain", ...flags, "-c", text])).stderr;
  assert.match(await stderrOf("SELECT 1", "--target", "comet"), "this is SQL");
  assert.match(
    await stderrOf(planOf("CometColumnarToRow", "CometNativeScan parquet"), "--target", "gluten"),
    "already runs on comet",
  );
  assert.match(await stderrOf(planOf(...PARQUET), "--offload", "all"), "use --target");
});

test.run();

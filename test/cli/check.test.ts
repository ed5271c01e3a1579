import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { withoutVolatile } from "../../src/dialects/index.ts";
import type { Explanation } from "../../src/report/json.ts";
import { folderWith, inProcess, type Ran } from "../support/command.ts";

const chain = (...operators: string[]): string =>
  `== Physical Plan ==\n${operators.map((text, i) => `${i > 0 ? `${"   ".repeat(i - 1)}+- ` : ""}${text}\n`).join("")}`;

const SCAN = "FileScan parquet [id#7L] Batched: true, Location: InMemoryFileIndex(1 paths)[file:/a/t], ReadSchema: x";
const GOOD = chain("*(1) Filter (id#7L > 5)", "*(1) ColumnarToRow", SCAN);
const TABLE = "CREATE TABLE t (id BIGINT NOT NULL);\n";
const cwd = folderWith({
  "good.txt": GOOD,
  "missing.txt": chain("Filter (id#7L > 5)", SCAN),
  "needless.txt": chain("Filter (id#7L > 5)", "ColumnarToRow", "RowToColumnar", "ColumnarToRow", SCAN),
  "unrun.txt": chain("AdaptiveSparkPlan isFinalPlan=false", "Filter (id#7L > 5)", SCAN),
  "island.txt": chain(
    "VeloxColumnarToRow",
    "ProjectExecTransformer [id#7L]",
    "RowToVeloxColumnar",
    "Filter (id#7L > 5)",
    "VeloxColumnarToRow",
    "FileScanTransformer parquet [id#7L]",
  ),
});
const check = (...args: string[]): Promise<Ran> => inProcess(["check", ...args], { cwd });

test("a sound plan passes, up to the limit", async () => {
  assert.equal(await check("good.txt", "--max-transitions", "1"), {
    status: 0,
    stdout: "1 plan passed, 0 failed\n",
    stderr: "",
  });
  const { status, stdout } = await check("good.txt", "--max-transitions", "0");
  assert.is(status, 1);
  assert.match(stdout, /^good\.txt:\d: too-many: 1 transition, and the limit is 0/);
  for (const bad of ["-1", "1.5", "two", ""])
    assert.is((await check("good.txt", `--max-transitions=${bad}`)).status, 2);
});

test("findings have their file and line", async () => {
  const { status, stdout } = await check("good.txt", "missing.txt", "needless.txt", "--format", "json");
  const [good, missing, needless] = (JSON.parse(stdout) as Explanation).plans.map(({ findings }) => findings);
  assert.equal({ status, good }, { status: 1, good: [] });
  assert.equal(
    missing.map(({ file, line, code }) => [file, line, code]),
    [["missing.txt", 2, "missing"]],
  );
  assert.equal(
    needless.map(({ code }) => code),
    ["needless", "needless"],
  );
});

test("a file that cannot be read exits 2, and the rest are checked", async () => {
  const { status, stdout, stderr } = await check("absent.txt", "missing.txt");
  assert.is(status, 2);
  assert.match(stderr, "cannot read absent.txt");
  assert.match(stdout, /^missing\.txt:2: missing: .*\n0 plans passed, 1 failed, 1 file not read\n$/);
});

test("a plan that has not run passes with a warning", async () => {
  const { status, stderr } = await check("unrun.txt");
  assert.is(status, 0);
  assert.match(stderr, /warning: unrun\.txt:\d: this adaptive plan has not finished/);
});

test("SQL is judged as optimized, and plan text as written", async () => {
  const insert = ["-c", `${TABLE}INSERT INTO t SELECT id + 1 FROM t`, "--max-transitions", "0"];
  assert.is((await check(...insert)).status, 0);
  assert.is((await check(...insert, "--only", "")).status, 1);
  assert.match(
    (await check("-c", `${TABLE}PLAN\nRowToColumnar\n  ColumnarToRow\n    Scan t\n`)).stdout,
    ":2: needless",
  );
  assert.match((await check("-c", `${TABLE}PLAN\nRowInvariantCheck id NOT NULL\n  Scan t\n`)).stdout, ":2: missing");
});

test("explain prints an unchanged plan once, and adds up savings across files", async () => {
  const { stdout } = await inProcess(["explain", "island.txt", "good.txt", "island.txt"], { cwd });
  assert.is(stdout.split("FileScan parquet").length, 2);
  assert.match(stdout, "plan 2 of 3, good.txt");
  assert.match(stdout, "row islands\n  Filter\n");
  assert.match(stdout, /in all 3 plans\n {2}Filter → FilterExecTransformer: 4 transitions, in 2 places/);
});

test("explain draws pictures", async () => {
  assert.match((await inProcess(["explain", "good.txt", "--format", "html"], { cwd })).stdout, /^<!doctype html>/i);
  assert.match((await inProcess(["explain", "good.txt", "--format", "mermaid"], { cwd })).stdout, "flowchart");
});

test("a golden outlasts new ids and paths, but not a new operator, column or literal", async () => {
  const folder = folderWith({ "q.txt": GOOD });
  await inProcess(["test", folder, "--update"]);
  assert.not.match(readFileSync(join(folder, "q.txt.golden"), "utf8"), "file:/a/t");
  const statusOf = async (text: string): Promise<number | null> => {
    writeFileSync(join(folder, "q.txt"), text);
    return (await inProcess(["test", folder])).status;
  };
  assert.is(await statusOf(GOOD.replaceAll("#7", "#912").replaceAll("*(1)", "*(3)").replace("/a/t", "/b/c/t")), 0);
  for (const [from, to] of [
    ["Filter", "Project"],
    ["id#", "key#"],
    ["> 5", "> 6"],
  ])
    assert.is(await statusOf(GOOD.replace(from, to)), 1, to);
});

const UUIDS = ["0", "f"].map((digit) => [8, 4, 4, 4, 12].map((n) => digit.repeat(n)).join("-"));
const PAIRS: [dialect: "spark" | "lance", text: string, one: string, other: string, same: boolean][] = [
  ["spark", "Exchange SinglePartition, [plan_id=%]", "4", "51", true],
  ["spark", "Subquery subquery#3, [id=#%]", "3", "51", true],
  ["spark", "(8) ShuffleQueryStage\nOutput [1]: [a#1]\nArguments: %", "0", "2", true],
  ["spark", "(8) Limit\nInput [1]: [a#1]\nArguments: %", "0", "2", false],
  ["spark", "Relation, Statistics(sizeInBytes=% B)", "1.0", "8.0", true],
  ["spark", "GpuCoalesceBatches a.b.Single$@%", "40dcd875", "1b2c3d", true],
  ["spark", "Location: InMemoryFileIndex(1 paths)[file:/%..., PartitionFilters: []", "a", "b", true],
  ["spark", "Location: InMemoryFileIndex(1 paths)[file:/a..., PartitionFilters: [(d#1 = %)]", "1", "2", false],
  ["spark", "Filter (url#1 = s3://bucket/%)", "a", "b", false],
  ["spark", "PushedFilters: [EqualTo(tag,bug#%)]", "12", "13", false],
  ["spark", "Join [id#1], [id#2], (id#% > 0)", "1", "2", false],
  ["lance", "ANNIvfPartition: uuid=%, minimum_nprobes=1", UUIDS[0], UUIDS[1], true],
  ["lance", "FilterExec: key@0 = %", UUIDS[0], UUIDS[1], false],
  ["lance", "SortExec: elapsed=%ms, metrics=[output_rows=%]", "1", "25", true],
  ["lance", "LanceRead: uri=%/docs.lance/data, projection=[id]", "tmp/a", "b", true],
  ["lance", "LanceRead: uri=a/%.lance/data, projection=[id]", "docs", "other", false],
];
for (const [dialect, text, one, other, same] of PAIRS)
  test(`${same ? "masks" : "keeps"} the % of ${JSON.stringify(text)}`, () => {
    const [a, b] = [one, other].map((value) => withoutVolatile(text.replaceAll("%", value), dialect));
    assert.is(a === b, same);
    assert.is(withoutVolatile(a, dialect), a);
  });

test.run();

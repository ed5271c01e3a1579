import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const explain = async (text: string) => (await new Rowless().explain(text)).plans[0];
const reasonsIn = async (text: string) =>
  (await explain(text)).fallbacks.map(({ operator, reason }) => `${operator}: ${reason}`);
const chain = (...operators: string[]): string =>
  operators.map((text, i) => (i === 0 ? text : `${"   ".repeat(i - 1)}+- ${text}`)).join("\n");
const plan = (...operators: string[]): string => `== Physical Plan ==\n${chain(...operators)}\n`;

const TWO_PROJECTS = ["Project [g(b#2) AS c#3]", "Project [f(a#1) AS b#2]"];

test("Comet's extended information is matched with the plan, operator by operator", async () => {
  const annotated = chain(" Project [COMET: no g]", "Project", " Scan csv t [COMET: no csv] [COMET-INFO: a remark]");
  const text = `${plan(...TWO_PROJECTS, "FileScan csv t[a#1] Batched: false")}\n== Extended Information (Comet) ==\n${annotated}\n`;
  assert.equal(await reasonsIn(text), ["Project: no g", "Project: null", "FileScan: no csv"]);
});

test("Gluten logs its reasons from the scans up, and RAPIDS from the root down", async () => {
  const gluten = ["no f", "no g", "no f", "no g"].map(
    (reason) => `WARN Validation failed for plan: Project[QueryId=1], due to: ${reason}.\n`,
  );
  assert.equal(
    await reasonsIn(gluten.join("") + plan(...TWO_PROJECTS, "VeloxColumnarToRow", "FileScanTransformer t")),
    ["Project: no g", "Project: no f"],
  );
  const rapids = `*Exec <SortExec> will run on GPU
  !Exec <ProjectExec> cannot run on GPU because not all expressions can be replaced
    @Expression <Alias> f(a#1) AS b#2 could run on GPU
      ! <F> f(a#1) cannot run on GPU because it is unknown\n`;
  assert.equal(await reasonsIn(rapids + plan(...TWO_PROJECTS, "GpuColumnarToRow", "GpuFileGpuScan t")), [
    "Project: null",
    "Project: not all expressions can be replaced; F: it is unknown",
  ]);
});

test("Photon's explanation goes to its reference node, and a reason with no operator is kept as a note", async () => {
  const tree = plan(...TWO_PROJECTS, "ColumnarToRow", "PhotonResultStage", "PhotonScan parquet t[a#1]");
  const explained = (node: string): string =>
    `${tree}\n== Photon Explanation ==\nPhoton does not fully support the query because:\n\t\tno g\n\nReference node:\n\t${node}\n`;
  assert.equal(await reasonsIn(explained(TWO_PROJECTS[0])), ["Project: no g", "Project: null"]);
  assert.match((await explain(explained("Window [x#1]"))).notes.join(), "fits no one operator: no g");
});

const TREE = chain("*(1) Filter (a#1 > 3)", "*(1) ColumnarToRow", "FileScan parquet t[a#1] Batched: true");
const PASTED: Record<string, (text: string) => string> = {
  pytest: (text) => text.replace(/^/gm, "E       "),
  "pytest, after its message": (text) => `AssertionError: ${text}`.replace(/^/gm, "E       "),
  sbt: (text) => text.replace(/^/gm, "[info]   "),
  Jenkins: (text) =>
    text
      .split("\n")
      .map((line, i) => `[2026-01-01T09:30:${10 + i}.${i}Z] ${line}`)
      .join("\n"),
  mail: (text) => `On Monday you wrote:\n${text.replace(/^/gm, "> > ")}\n>\n\nAny idea?`,
  "a web page": (text) => text.replaceAll(" ", "\u00a0"),
  "a terminal": (text) => text.replace(/^.+/gm, "\x1b[0m[\x1b[32minfo\x1b[0m] \x1b[31m$&\x1b[0m"),
  "a log line": (text) => `26/01/01 09:30:00 INFO Job: plan is: ${text}\n26/01/01 09:30:01 INFO Job: done`,
  "a worker's output": (text) => text.replace(/^/gm, "(worker pid=41) "),
};

for (const [source, paste] of Object.entries(PASTED)) {
  test(`a plan pasted from ${source} reads as the clean one does`, async () => {
    for (const text of [TREE, `== Physical Plan ==\n${TREE}`]) {
      assert.equal((await explain(paste(text))).before, (await explain(text)).before);
      assert.is(await new Rowless().optimize(paste(text)), paste(text));
    }
  });
}

test("a mangled plan is never a fault of SQL syntax, and a plan in a literal hides no such fault", async () => {
  await failure(
    () => explain(TREE.replace("*(1) ", "").replaceAll("\n", " ").replace("Filter", "1. Filter")),
    "bad-plan",
  );
  await failure(() => explain("=== Applying Rule x ===\n!Sort [a#1]   Project\n!+- Range   +- Sort [a#1]"), "bad-plan");
  await failure(() => explain(`SELECT '${TREE}' FORM t t`), "syntax");
});

test("an island whose operators save nothing one by one is ranked as a whole", async () => {
  const { offload } = await explain(
    plan(
      "SortExecTransformer",
      "RowToVeloxColumnar",
      "Project [a#1]",
      "Filter f(a#1)",
      "VeloxColumnarToRow",
      "FileScanTransformer t",
    ),
  );
  assert.equal(
    offload.map(({ operator, saves }) => [operator, saves]),
    [["Filter,Project", 2]],
  );
});

test.run();

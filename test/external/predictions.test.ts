/** `--target` on plain Spark plans, against the plans that Comet and Gluten approved for the same queries. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { readInput } from "../../src/compiler/inputs.ts";
import { explanationOf } from "../../src/report/json.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder that holds predictions/ and plans/");

const read = (...path) => readFileSync(join(corpus, ...path), "utf8");
const filesIn = (...path) => readdirSync(join(corpus, ...path)).filter((file) => file.endsWith(".txt"));
const explained = async (text, target?) => explanationOf(await compile({ text }, { target })).plans[0];
const namesIn = ({ op, children }) => [op, ...children.flatMap(namesIn)];

test("Comet's fallbacks in TPC-DS are caught, operator by operator, with no false alarm", async () => {
  const outcomes = { caught: 0, missed: 0, falseAlarms: 0, native: 0 };
  for (const file of filesIn("predictions", "plain")) {
    const approved = read("predictions", "comet-1.0", file);
    const { fallbacks, findings } = await explained(read("predictions", "plain", file), "comet");
    const [fallsBack, predicted] = [approved.includes("[COMET: "), fallbacks.length > 0];
    outcomes[fallsBack ? (predicted ? "caught" : "missed") : predicted ? "falseAlarms" : "native"]++;
    const sparkOperators = approved.match(/(?<=^|- +)(?!Comet|Subquery|Reused)[A-Z]\w+/gm) ?? [];
    assert.equal(new Set(fallbacks.map(({ operator }) => operator)), new Set(sparkOperators), file);
    assert.equal(findings, [], file);
  }
  assert.equal(outcomes, { caught: 4, missed: 0, falseAlarms: 0, native: 47 });
});

test("Gluten's TPC-H plans are predicted from their initial plans", async () => {
  const files = ["gluten-tpch", "gluten-tpch-v1.1", "gluten-tpch-v1.2"].flatMap((folder) =>
    filesIn("plans", folder).map((file) => join("plans", folder, file)),
  );
  assert.ok(files.length > 40);
  const joinsIn = (plan) => namesIn(plan).filter((name) => name.includes("Join")).length;
  for (const file of files) {
    const [real, predicted] = [await explained(read(file)), await explained(read(file), "gluten")];
    assert.not.match(namesIn(predicted.before).join(), /Transformer/, file);
    assert.equal(predicted.fallbacks, [], file);
    assert.equal(predicted.findings, [], file);
    assert.is(predicted.transitions.after, 1, file);
    // An initial plan is printed without its subqueries, and a run drops the joins of an empty input.
    if (!read(file).includes("Subquery:") && joinsIn(real.before) > 0)
      assert.is(joinsIn(predicted.after), joinsIn(real.before), file);
  }
});

test("the predictions for real logs have every transition that they need, and no other", async () => {
  for (const file of ["emr-aqe.zstd", "databricks-nested.zstd"]) {
    const path = join(corpus, "event-logs", file);
    for (const target of ["comet", "gluten", "rapids"] as const) {
      const { plans } = explanationOf(await compile(await readInput({ path, name: file }, undefined), { target }));
      assert.ok(plans.some(({ coverage }) => coverage.native > 0) || target === "comet", `${file} ${target}`);
      for (const { findings } of plans) assert.equal(findings, [], `${file} ${target}`);
    }
  }
});

test.run();

import { test } from "uvu";
import * as assert from "uvu/assert";
import { type CompiledPlan, compile } from "../../src/compiler/index.ts";
import { causesOf } from "../../src/optimizer/layout/causes.ts";
import { findingsOf } from "../../src/optimizer/layout/findings.ts";
import { hiddenTransitions, offloadSavings, rowIslands } from "../../src/optimizer/layout/insights.ts";
import { operatorName } from "../../src/plan/foreign.ts";

const text = `== Physical Plan ==
CometColumnarToRow
+- CometColumnarExchange SinglePartition
   +- Filter (id#1L > 3)
      +- CometColumnarToRow
         +- CometScan parquet [id#1L]
`;

const compiled = async (offload?: string[]): Promise<CompiledPlan> =>
  (await compile({ name: "plan", text }, { offload })).plans[0];

test("a row operator under Comet's JVM shuffle is an island, and the cause of its transition", async () => {
  const {
    trace: { after },
    profile,
  } = await compiled();
  assert.equal(
    hiddenTransitions(after, profile).map(({ node }) => operatorName(node)),
    ["CometColumnarExchange"],
  );
  assert.equal(
    rowIslands(after, profile).map(({ operators }) => operators.map(operatorName)),
    [["Filter"]],
  );
  assert.equal(offloadSavings(after, profile), [{ operator: "Filter", twin: "CometFilter", occurrences: 1, saves: 1 }]);
  assert.is(causesOf(after, profile)[1].reason, "Filter takes rows");
});

test("each swap is a note, and leaves no transition missing", async () => {
  const { trace, profile, notes } = await compiled(["all"]);
  assert.equal(notes, ["assumes that Filter at line 4 can run as CometFilter"]);
  assert.equal(findingsOf(trace.after, profile), []);
  assert.equal((await compiled(["Sort"])).trace.fired, []);
});

test("an unknown operator is a usage error with a suggestion", async () => {
  const error = await compiled(["Fliter"]).catch((thrown) => thrown);
  assert.equal([error.code, error.hint], ["usage", "did you mean Filter?"]);
});

test.run();

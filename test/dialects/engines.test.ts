import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";

const explain = async (...lines) =>
  (await new Rowless().explain(["== Physical Plan ==", ...lines].join("\n"))).plans[0];

test("a Gluten plan that names no backend lacks only the transition that was cut", async () => {
  const { findings } = await explain(
    "Project [a#1]",
    "+- FilterExecTransformer x",
    "   +- FileSourceScanExecTransformer parquet [a#1]",
  );
  assert.equal(
    findings.map(({ line, code }) => [line, code]),
    [[2, "missing"]],
  );
});

test("Comet's reason is given when it is printed on the scan beneath a transition", async () => {
  const { causes } = await explain("Filter", "+- ColumnarToRow", "   +-  Scan parquet t [COMET: no dynamic pruning]");
  assert.is(causes[0].fallback, "no dynamic pruning");
  assert.match(causes[0].reason, "fell back: no dynamic pruning");
});

test.run();

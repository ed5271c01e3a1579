import picocolors from "picocolors";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile, type Settings } from "../../src/compiler/index.ts";
import { operatorsOf } from "../../src/plan/tree.ts";
import { marksOf } from "../../src/report/analysis.ts";
import { explanationOf } from "../../src/report/json.ts";
import { explanationTextOfAll } from "../../src/report/text.ts";

const TABLE = "CREATE TABLE t (a INT, b INT);\n";
const SCREEN = { columns: Infinity, colors: picocolors.createColors(false) };
const compiled = (text: string, settings: Settings = {}) => compile({ text: TABLE + text }, settings);
const explain = async (text: string, options = {}, settings: Settings = {}) =>
  explanationTextOfAll([await compiled(text, settings)], SCREEN, options);

test("the text keeps the aliases of tables and subqueries, and the JSON stays plan text", async () => {
  const join = "SELECT x.a FROM t x JOIN t y ON x.a = y.b";
  assert.match(await explain(join), /Join inner x\.a = y\.b.*Scan t AS x.*Scan t AS y/s);
  assert.not.match(JSON.stringify(explanationOf(await compiled(join))), "AS x");
  const twice = "WITH c AS (SELECT max(a) AS m FROM t) SELECT * FROM c c1 JOIN c c2 ON c1.m < c2.m";
  assert.match(await explain(twice), "Join inner c1.m < c2.m");
});

test("steps fold a run of one rule, and can be narrowed to each firing of one", async () => {
  const text = "PLAN\nFilter a > 1\n  Filter a > 2\n    Filter a > 3\n      Scan t";
  const only = ["merge-filters", "push-filter-into-scan"];
  assert.match(await explain(text, { steps: true }, { only: ["merge-filters"] }), "steps 1–2  merge-filters ×2\n");
  const narrowed = await explain(text, { stepsOf: "merge-filters" }, { only });
  assert.equal(narrowed.match(/^steps? .*/gm), ["step 1  merge-filters", "step 2  merge-filters"]);
});

test("a decline on a check that ends up columnar is only in the JSON", async () => {
  const text = "CREATE TABLE u (a INT, CONSTRAINT big CHECK (a > 9));\nINSERT INTO u SELECT a FROM t";
  assert.not.match(await explain(text), "not-top-level-not-null");
  assert.is(explanationOf(await compiled(text)).plans[0].declined[0].code, "not-top-level-not-null");
});

test("the worst estimate is the one off by the largest factor", async () => {
  const { before } = (await compiled("PLAN\nSort a\n  Filter a > 1\n    Scan t")).plans[0].trace;
  const [sort, filter, scan] = operatorsOf(before);
  const did = (rows: number, milliseconds: number) => ({ rows, milliseconds, bytes: 0, counts: {} });
  const marks = marksOf(
    new Map([
      [sort, 10],
      [filter, 10],
      [scan, 9000],
    ]),
    new Map([
      [sort, did(500, 7)],
      [filter, did(500, 1)],
      [scan, did(3000, 2)],
    ]),
  );
  assert.equal(
    [sort, filter, scan].map((node) => marks.get(node)),
    ["slowest", "worst estimate, 50× too low", undefined],
  );
});

test.run();

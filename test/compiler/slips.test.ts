import { runInThisContext } from "node:vm";
import { test } from "uvu";
import * as assert from "uvu/assert";
import restrictToOwner from "../../examples/rule/restrict-to-owner.ts";
import { compile, type Settings } from "../../src/compiler/index.ts";
import { defineRule } from "../../src/optimizer/rule.ts";
import { outputOf } from "../../src/plan/tree.ts";

const TABLE = "CREATE TABLE t (a INT, b STRING);\n";
const compiled = (text: string, settings: Settings = {}) => compile({ text: TABLE + text }, settings);
const failure = (text: string, settings: Settings = {}) =>
  compiled(text, settings).then(
    () => assert.unreachable(text),
    (error) => error,
  );

test("brackets around a Project's items give columns, and a printed array stays one", async () => {
  const types = async (items: string) =>
    outputOf((await compiled(`Project ${items}\n  Scan t`)).plans[0].trace.after).map(({ type }) => type.kind);
  assert.equal(await types("[a, b]"), ["int", "string"]);
  assert.equal(await types("[b AS c]"), ["string"]);
  for (const array of ["[1, 2]", "['x', NULL]", "[]", "[a, a] AS c", "array(a, a)"])
    assert.equal(await types(array), ["array"], array);
});

test("a slip in an operator's name has a hint", async () => {
  for (const [text, hint] of [
    ["Projct a\n  Scan t", /did you mean Project\?/],
    ["Filter: a > 1\n  Scan t", /Filter with no colon/],
    ["ColumnarToRowExec\n  Scan t", /write ColumnarToRow,/],
    ["Limit 1\n  ColumnarToRowExec\n    Scan t", /write ColumnarToRow,/],
    ["| logical_plan | Projection: t.a |", /DataFusion/],
    ["Projection: t.a\n  TableScan: t", /DataFusion/],
  ] as const)
    assert.match((await failure(text)).hint ?? "", hint);
});

test("the hint for a self-join names columns that parse", async () => {
  const join = (on: string) => `Join inner ${on}\n  Scan t\n  Scan t`;
  assert.is((await failure(join("a = a"))).hint, "write one of a#1, a#2");
  assert.is((await compiled(join("a#1 = a#2"))).plans.length, 1);
});

test("a rule that throws is placed in its own file, and one that meets no operator is mentioned", async () => {
  // The rule is a script of its own, since a test shares one bundled file with rowless.
  const apply = runInThisContext('() => {\n  throw new Error("oops");\n}', { filename: "/rules/mine.js" });
  const rule = defineRule({ name: "mine", summary: "", phase: "simplify", on: ["Limit"], apply });
  const { location } = await failure("SELECT a FROM t LIMIT 1", { rules: [rule] });
  assert.equal(location, { file: "/rules/mine.js", line: 2, column: 9 });
  const { plans } = await compiled("SELECT a FROM t", { rules: [rule] });
  assert.match(plans[0].notes.join(), /mine was never offered.*no Limit/);
});

test("a policy's parameter prints so that it is read back the same", async () => {
  for (const type of ["INT", "SMALLINT", "BIGINT", "FLOAT", "DECIMAL(9, 2)", "DATE", "TIMESTAMP", "STRING"]) {
    const text = `CREATE TABLE n (id INT, owner ${type});\nSELECT id FROM n`;
    const printed = (await compile({ text }, { rules: restrictToOwner })).print();
    assert.is((await compile({ text: printed }, { only: [] })).print(), printed);
  }
});

test.run();

import { join } from "node:path";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import * as library from "../../src/index.ts";
import type { Rule } from "../../src/optimizer/rule.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const { optimize, Rowless, RowMask } = library;
const docs = tableFromArrays({ id: Int32Array.of(1, 2), title: ["a", "b"] });
const TOP = "SELECT id FROM docs ORDER BY id LIMIT 3";
const rule = (changes: object = {}): Rule => ({
  name: "mine",
  summary: "Does nothing.",
  phase: "simplify",
  on: ["Limit"],
  apply: () => undefined,
  ...changes,
});

test("exports what is promised and no more", () => {
  assert.equal(Object.keys(library).sort(), ["RowMask", "Rowless", "RowlessError", "optimize"]);
});

test("optimizes and explains over an Arrow table, under a mask", async () => {
  const db = new Rowless({ tables: { docs } });
  const masks = { DOCS: RowMask.allow([1]) };
  assert.match(await db.optimize(TOP, { masks }), /TopK k=3 id\n +Scan docs \[id\] mask=/);
  const { plans } = await db.explain(TOP, { masks });
  const disable = plans[0].fired.map((firing) => firing.rule);
  assert.match(await db.optimize(TOP, { masks, disable }), /Sort id/);
  assert.not.match(await db.optimize(TOP), /mask/i);
});

test("a script's declarations end with the call, and a byte order mark changes nothing", async () => {
  const db = new Rowless();
  const script = "CREATE TABLE t (a INT); SELECT a FROM t";
  assert.is(await db.optimize(`\ufeff${script}`), await db.optimize(script));
  await failure(() => db.optimize("SELECT a FROM t"), "unknown-table");
});

test("errors are located and suggest a name", async () => {
  const misspelt = () => optimize("SELECT id,\n  titel FROM docs", { tables: { docs } });
  const { location } = await failure(misspelt, "unknown-column", /did you mean title/);
  assert.equal([location?.line, location?.column], [2, 3]);
  await failure(() => optimize(TOP, { tables: { docs }, masks: { doc: RowMask.allow([]) } }), "unknown-table", /docs/);
  await failure(() => optimize(TOP, { disable: ["eliminate-transition"] }), "unknown-rule", /eliminate-transitions/);
});

test("a JavaScript caller's mistakes are usage errors", async () => {
  const mask = RowMask.allow([]);
  const mistakes = [
    null,
    { mask: { docs: mask } },
    { masks: mask },
    { masks: new Map([["docs", mask]]) },
    { masks: { docs: undefined } },
    { masks: { docs: [1] } },
    { tables: { docs: { id: 1 } } },
    { params: [1] },
    { disable: "top-k" },
    { rules: rule() },
    { functions: { f: 1 } },
    { onWarning: true },
    { signal: {} },
  ];
  for (const options of mistakes) await failure(() => optimize(TOP, options as never), "usage");
  await failure(() => optimize(Buffer.from(TOP) as never), "usage", /must be a string/);
  await failure(() => new Rowless({ masks: {} } as never), "usage", /unknown option masks/);
  const db = new Rowless();
  await failure(() => db.explain("SELECT 1", { signal: AbortSignal.abort() }), "aborted");
  await db.close();
  await db.close();
  await failure(() => db.optimize("SELECT 1"), "usage", /closed/);
});

test("names that every object has are ordinary names", async () => {
  const tables = Object.fromEntries([["__proto__", docs]]);
  const params = Object.fromEntries([["__proto__", 1]]);
  const masks = Object.fromEntries([["__proto__", RowMask.allow([0])]]);
  const text = await optimize("SELECT id FROM __proto__ WHERE id = :__proto__", { tables, params, masks });
  assert.match(text, /Scan __proto__ \[id\] mask=/);
  await failure(() => optimize("SELECT 1 FROM constructor", { tables }), "unknown-table");
});

test("a user's rules are checked, run, and blamed for a broken plan", async () => {
  const run = (...rules: unknown[]): Promise<string> => optimize(TOP, { tables: { docs }, rules: rules as Rule[] });
  await failure(() => run(null), "bad-rule", /item 1/);
  await failure(() => run(rule({ phase: "pushdwn" })), "bad-rule", /did you mean pushdown/);
  await failure(() => run(rule({ on: ["Filtre"] })), "bad-rule", /did you mean Filter/);
  await failure(() => run(rule({ apply: undefined })), "bad-rule", /apply/);
  await failure(() => run(rule(), rule()), "bad-rule", /two rules are named mine/);
  assert.not.match(await run(rule({ apply: (node: { input: unknown }) => node.input })), /Limit|TopK/);
  const losesColumns = rule({ apply: () => ({ kind: "Values", columns: [], rows: [] }) });
  await failure(() => run(losesColumns), "bad-rule", /mine/);
});

test("warns of a misspelt parameter", async () => {
  const warnings: string[] = [];
  const options = {
    tables: { docs },
    params: { lowst: 1, spare: 2 },
    onWarning: (text: string) => warnings.push(text),
  };
  await optimize("SELECT id FROM docs WHERE id > :lowest", options);
  assert.equal(warnings, ["parameter :lowst is not used; did you mean lowest?"]);
});

test("paths in a script start from its folder, and each plan has its line", async () => {
  const folder = folderWith({ "docs.arrow": tableToIPC(docs, "file"), "cut.mask": Uint8Array.of(1, 0, 0, 0, 0) });
  const file = join(folder, "job.sql");
  const declared = "CREATE TABLE docs USING arrow LOCATION 'docs.arrow';\n";
  const compilation = await compile({ file, text: `${declared}SELECT 1;\n\n${TOP}` });
  assert.equal(
    compilation.plans.map((plan) => plan.line),
    [2, 4],
  );
  assert.match(compilation.print({ relativeTo: folder }), "LOCATION 'docs.arrow'");
  const text = `${declared}CREATE MASK m ON docs ALLOW FROM 'cut.mask'`;
  const { location } = await failure(() => compile({ file, text }), "bad-mask", /cut\.mask is cut off/);
  assert.equal([location?.file, location?.line], [file, 2]);
});

test("a struct with no fields has rows like any other column", async () => {
  const result = await new Rowless().query(`CREATE TABLE t (a INT, s STRUCT<>);
    INSERT INTO t VALUES (1, NULL), (2, NULL); INSERT INTO t VALUES (3, NULL);
    SELECT a, s FROM t WHERE a > 1 ORDER BY a DESC LIMIT 5`);
  assert.equal([...result.getChild("a")], [3, 2]);
  assert.equal([...result.getChild("s")], [null, null]);
});

test.run();

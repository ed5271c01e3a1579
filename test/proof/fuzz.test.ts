import { existsSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scriptOf } from "../../src/fuzz/case.ts";
import { Search } from "../../src/fuzz/search.ts";
import { folderWith, inProcess } from "../support/command.ts";

const moduleOf = (apply: string): string =>
  `export default [{ name: "mine", summary: "Is under test.", phase: "simplify", on: ["Filter"], apply: ${apply} }];`;

for (const files of [[], ["job.sql"]])
  test(`fuzz ${files} writes a script that run --verify fails`, async () => {
    const cwd = folderWith({
      "rules.mjs": moduleOf("(filter) => filter.input"),
      "job.sql": "CREATE TABLE t (a INT NOT NULL, s STRING); SELECT s FROM t WHERE a <> 4711",
    });
    const found = await inProcess(["fuzz", ...files, "--rules", "rules.mjs", "--output", "case.sql"], { cwd });
    assert.is(found.status, 1, found.stderr);
    assert.match(found.stdout, "mine changed the answer");
    const rerun = await inProcess(["run", "case.sql", "--verify", "--rules", "rules.mjs"], { cwd });
    assert.is(rerun.status, 1, rerun.stderr);
  });

test("a rule that never fires is not tested", async () => {
  const cwd = folderWith({ "rules.mjs": moduleOf("() => undefined") });
  const { status, stderr } = await inProcess(["fuzz", "--rules", "rules.mjs", "--seconds", "0.2"], { cwd });
  assert.is(status, 2);
  assert.match(stderr, "mine never fired");
});

test("the built-in rules pass", async () => {
  const search = new Search({ settings: {}, seed: 1, seconds: Infinity, statements: 60 });
  const finding = await search.run();
  assert.not(finding, finding && scriptOf(finding.case));
  assert.ok(search.cases > 50);
});

test("a golden test over an empty table fails a wrong rule, and its plan is not written", async () => {
  const cwd = folderWith({
    "rules.mjs": moduleOf("(filter) => filter.input"),
    "a.sql": "CREATE TABLE t (a INT); SELECT a FROM t WHERE a > 7",
    "gone.sql.golden": "",
  });
  const { status, stdout, stderr } = await inProcess(
    ["test", ".", "--rules", "rules.mjs", "--update", "--format", "junit"],
    { cwd },
  );
  assert.is(status, 1);
  assert.match(stdout, /<failure message="line 1: mine .*on generated rows/);
  assert.match(stderr, "gone.sql.golden has no input");
  assert.not(existsSync(`${cwd}/a.sql.golden`));
});

test("--verify finishes on a comma join of a billion pairs", async () => {
  const rows = Array.from({ length: 1000 }, (_, i) => `(${i})`);
  const text = `CREATE TABLE t (a INT); INSERT INTO t VALUES ${rows};
    SELECT count(*) AS n FROM t x, t y, t z WHERE x.a = z.a AND y.a = z.a`;
  const { stdout, stderr } = await inProcess(["run", "--verify", "--format", "csv", "-c", text]);
  assert.match(stderr, /verified: .*moved into its joins/);
  assert.match(stdout, /^n\s+1000\s*$/);
});

test.run();

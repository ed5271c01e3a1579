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

test.run();

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, rowless } from "../support/command.ts";

const TABLE = "CREATE TABLE t (id BIGINT NOT NULL);\nCREATE TABLE s (id BIGINT);\n";
const INSERT = `${TABLE}INSERT INTO t SELECT id FROM s WHERE id IS NULL OR id > 7;\n`;

const read = (folder: string, name: string): string => readFileSync(join(folder, name), "utf8");

function run(folder: string, status: number, ...more: string[]): string {
  const ran = rowless(["test", folder, ...more]);
  assert.is(ran.status, status, ran.stdout + ran.stderr);
  return ran.stdout;
}

test("a missing golden fails, --update writes it, and a change shows as a diff", () => {
  const folder = folderWith({ "deep/er/a.sql": INSERT });
  assert.match(run(folder, 1), "a.sql.golden is missing");
  assert.match(run(folder, 0, "--update"), "1 passed, 0 failed, 1 updated");
  assert.is(read(folder, "deep/er/a.sql.golden"), rowless(["optimize", "-c", INSERT]).stdout);
  assert.match(run(folder, 0, "--update"), "0 updated");
  writeFileSync(join(folder, "deep/er/a.sql"), INSERT.replace("7", "8"));
  assert.match(run(folder, 1), /^ +-.*id > 7.*\n +\+.*id > 8/m);
});

test("no inputs, or no such folder, exits 2", () => {
  const folder = folderWith({ "notes.md": "" });
  run(folder, 2);
  run(join(folder, "absent"), 2);
});

test("line ends and byte order marks are no difference", () => {
  const folder = folderWith({ "a.sql": `-- fires: eliminate-transitions\n${INSERT}` });
  run(folder, 0, "--update");
  for (const name of ["a.sql", "a.sql.golden"])
    writeFileSync(join(folder, name), `\uFEFF${read(folder, name).replaceAll("\n", "\r\n")}`);
  run(folder, 0);
});

test("an assertion that is false, misspelt or misplaced fails even with --update, and stays", () => {
  const cases: Record<string, [text: string, message: string]> = {
    "a.sql": [`-- fires: vectorize-constraint-checks\n${TABLE}SELECT id FROM s`, "checks did not fire"],
    "b.sql": [`-- declines: vectorize-not-null-checks no-way\n${INSERT}`, "did not decline with no-way; it fired"],
    "c.sql": [`-- fires: eliminate-transition\n${INSERT}`, "did you mean eliminate-transitions?"],
    "d.sql": [`-- fire: eliminate-transitions\n${INSERT}`, "did you mean fires?"],
    "e.sql": [`${INSERT}-- fires: eliminate-transitions\n`, "among the leading comments"],
    "f.sql": [`-- options: --alow t=x\n${INSERT}`, "f.sql:1:13: error[usage]"],
    "g.sql": [`-- options: --param 'a=1\n${INSERT}`, "cannot split the options"],
  };
  const folder = folderWith(Object.fromEntries(Object.entries(cases).map(([name, [text]]) => [name, text])));
  const output = run(folder, 1, "--update");
  assert.match(output, "0 passed, 7 failed");
  for (const [name, [text, message]] of Object.entries(cases)) {
    assert.match(output, message);
    assert.is(read(folder, name), text);
  }
});

test("only an expected error becomes a golden", () => {
  const folder = folderWith({
    "expected.sql": "-- fails: unknown-table\nSELECT 1 FROM nowhere",
    "unexpected.sql": "SELECT 1 FROM nowhere",
    "other.sql": "-- fails: syntax\nSELECT 1 FROM nowhere",
    "accepted.sql": "-- fails: syntax\nSELECT 1",
  });
  assert.match(run(folder, 1, "--update"), "1 passed, 3 failed, 1 updated");
  assert.match(read(folder, "expected.sql.golden"), /^expected\.sql:2:15: error\[unknown-table\]/);
  for (const name of ["unexpected", "other", "accepted"]) assert.not.ok(existsSync(join(folder, `${name}.sql.golden`)));
});

test("paths are relative to the input, goldens are the same in any folder, and a mask is no test", () => {
  const files = {
    "a.sql": `-- options: --allow 's=my masks/keep.txt'\n${INSERT}`,
    "sub/b.sql": `${TABLE}CREATE MASK m ON s BLOCK FROM '../drop.txt';\nSELECT id FROM s WHERE _rowaddr IN MASK m`,
    "my masks/keep.txt": "1\n2\n",
    "drop.txt": "3\n",
  };
  const [here, there] = [folderWith(files), folderWith(files)];
  for (const folder of [here, there]) assert.match(run(folder, 0, "--update"), "2 passed, 0 failed");
  for (const name of ["a.sql.golden", "sub/b.sql.golden"]) assert.is(read(here, name), read(there, name));
  assert.match(read(here, "a.sql.golden"), "'my masks/keep.txt'");
});

test("a rule that fires once in each compilation fails the second optimization", () => {
  const folder = folderWith({
    "halve.js": `let last;
      export default [{ name: "halve", summary: "", phase: "layout", on: ["Limit"],
        apply: (node) => (node === last ? undefined : (last = { ...node, count: node.count / 2 })) }];`,
    "a.sql": `${TABLE}SELECT id FROM s LIMIT 64`,
  });
  assert.match(run(folder, 1, "--update", "--rules", join(folder, "halve.js")), "a second optimization changes");
});

test.run();

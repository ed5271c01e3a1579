/** Files as people save and type them give the same result as clean ones, or a message that names the cause. */
import { cpSync, readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { folderWith, inProcess } from "./support/command.ts";

const FILES = {
  "my script.sql": "CREATE TABLE 文書 USING parquet LOCATION 'docs';\nSELECT id AS número\nFROM 文書 WHERE id < :n;\n",
  "my plan.plan": "CREATE TABLE 文書 USING parquet LOCATION 'docs';\nPLAN\nFilter id < :n\n  Scan 文書 [id];\n",
  "the rows.csv": "0\n1\n4294967296\n",
  "n é.json": "1000\n",
};

async function runWith(changed: Record<string, string | Uint8Array>, script = "my script.sql") {
  const cwd = folderWith({ ...FILES, ...changed });
  cpSync("examples/docs", `${cwd}/docs`, { recursive: true });
  return inProcess(["run", script, "--allow", "文書=the rows.csv", "--param", "n=@n é.json", "--format", "jsonl"], {
    cwd,
  });
}

const HABITS: Record<string, (text: string) => string> = {
  "a byte order mark": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  tabs: (text) => text.replace(/ +/g, "\t"),
  "trailing spaces and blank lines": (text) => text.replaceAll("\n", "  \n\n"),
  "keywords in lower case": (text) => text.toLowerCase(),
  "no final semicolon or line break": (text) => text.replace(/;?\n$/, ""),
};

for (const [habit, change] of Object.entries(HABITS))
  test(`${habit} in every file`, async () => {
    const changed = Object.fromEntries(Object.entries(FILES).map(([name, text]) => [name, change(text)]));
    for (const script of ["my script.sql", "my plan.plan"]) {
      const clean = await runWith({}, script);
      assert.is(clean.stdout.split("\n").length, 4);
      assert.equal(await runWith(changed, script), clean);
    }
  });

test("an address list with a header, commas or a comment", async () => {
  for (const text of ["_rowaddr\n0\n1\n4294967296", "0, 1,\n4294967296", '# chosen\n"0"\n"1"\n"4294967296"'])
    assert.equal(await runWith({ "the rows.csv": text }), await runWith({}));
});

test("what cannot be read is refused by its cause", async () => {
  const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le");
  for (const [name, content, cause] of [
    ["the rows.csv", "0\n4.29497E+09\n", /scientific notation/],
    ["the rows.csv", "0\n#N/A\n", /spreadsheet's error/],
    ["the rows.csv", "0\n#DIV/0!\n", /spreadsheet's error/],
    ...Object.keys(FILES).flatMap((name) => (name.endsWith(".plan") ? [] : [[name, utf16(FILES[name]), /UTF-16/]])),
    ["my script.sql", "SELECT ‘a’", /curly/],
  ]) {
    const { status, stderr } = await runWith({ [name]: content });
    assert.is(status, 2);
    assert.match(stderr, cause);
  }
});

test("colour codes and bare carriage returns never hide an operator of an engine's plan", async () => {
  const lance =
    "ProjectionExec: expr=[id@0 as id]\n  LanceScan: uri=t, projection=[id], row_id=false, row_addr=false, ordered=true\n";
  const spark = readFileSync("golden/pipeline/spark-round-trip.txt", "utf8").replace(/^--.*\n/gm, "");
  const explained = (text: string) => inProcess(["explain", "-c", text]);
  assert.equal(await explained(`\x1b[32m${lance}`), await explained(lance));
  assert.equal(await explained(spark.replace("+- ", "\x1b[1m+- ")), await explained(spark));
  assert.match((await explained(lance.replaceAll("\n", "\r"))).stderr, "bare carriage return");
  assert.is((await explained(`\x1b[32mINFO\x1b[0m planned\n\n${lance}`)).status, 0);
});

test.run();

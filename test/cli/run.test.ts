import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as arrow from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLI, folderWith, inProcess, type Ran } from "../support/command.ts";

const T = "CREATE TABLE t (a INT NOT NULL); INSERT INTO t VALUES (1), (20);";

const run = (text: string, flags: string[] = [], cwd = "."): Promise<Ran> =>
  inProcess(["run", "-c", text, ...flags], { cwd });

test("a table is aligned, and its text cannot command a terminal", async () => {
  const { stdout } = await run("SELECT * FROM (VALUES (1, 'é\x1b[2J'), (200, NULL)) v(n, s)");
  assert.is(stdout, "  n  s\n---  ----------\n  1  é\\u001b[2J\n200  NULL\n(2 rows)\n");
});

test("--sandbox accepts one query over the tables that it names, and no other text", async () => {
  const cwd = folderWith({ "a.csv": "id\n1\n", "b.csv": "id\n2\n" });
  const flags = ["--table", "a=a.csv", "--table", "b=b.csv", "--format", "jsonl", "--sandbox"];
  assert.is((await run("SELECT * FROM b", [...flags, "a,b"], cwd)).stdout, '{"id":2}\n');
  for (const [text, names] of [
    ["SELECT * FROM b", "a"],
    ["SELECT * FROM a", ""],
    ["DROP TABLE a", "a"],
  ])
    assert.match((await run(text, [...flags, names], cwd)).stderr, /sandbox/);
});

test("jsonl is exact, and keeps repeated names apart", async () => {
  const columns = `9007199254740993 AS a, CAST(1.5 AS DECIMAL(30, 20)) AS a, CAST('NaN' AS DOUBLE) AS a_2,
    CAST('2024-02-29 01:02:03.000004' AS TIMESTAMP) AS t, array(CAST(0.1 AS FLOAT), NULL) AS l`;
  assert.is(
    (await run(`SELECT ${columns}`, ["--format", "jsonl"])).stdout,
    '{"a":9007199254740993,"a_3":1.50000000000000000000,"a_2":"NaN","t":"2024-02-29T01:02:03.000004Z","l":[0.1,null]}\n',
  );
});

test("an opaque value shows what it holds", async () => {
  const entry = new arrow.Struct([
    new arrow.Field("key", new arrow.Utf8()),
    new arrow.Field("value", new arrow.Int32()),
  ]);
  const m = arrow.vectorFromArray([new Map([["k", 1]])], new arrow.Map_(new arrow.Field("entries", entry)));
  const at = arrow.vectorFromArray([3723], new arrow.TimeSecond());
  const cwd = folderWith({ "o.arrow": arrow.tableToIPC(new arrow.Table({ m, at }), "file") });
  const { stdout } = await run("SELECT * FROM o", ["--table", "o=o.arrow", "--format", "jsonl"], cwd);
  assert.is(stdout, '{"m":[{"key":"k","value":1}],"at":"01:02:03"}\n');
});

test("a violation exits 1, and any other failure 2", async () => {
  assert.is((await run(`${T} INSERT INTO t VALUES (NULL)`)).status, 1);
  assert.is((await run(`${T} SELECT a div 0 FROM t`)).status, 2);
  const { status, stderr } = await run("== Physical Plan ==\nLocalTableScan [a#1]\n");
  assert.equal([status, /cannot be run/.test(stderr)], [2, true]);
});

for (const name of ["x.parquet", "x.arrow"])
  test(`--output ${name} reads back, and never lands on an input`, async () => {
    const cwd = folderWith({});
    assert.is((await run(`${T} SELECT a FROM t`, ["--output", name], cwd)).stderr, "");
    assert.match(
      (await run("SELECT * FROM x", ["--table", `x=${name}`, "--output", `./${name}`], cwd)).stderr,
      /over table x/,
    );
    assert.match(
      (await run("SELECT * FROM x", ["--table", "x=.", "--output", `new${name}`], cwd)).stderr,
      /folder of table x/,
    );
    assert.is(
      (await run("SELECT * FROM x", ["--table", `x=${name}`, "--format", "jsonl"], cwd)).stdout,
      '{"a":1}\n{"a":20}\n',
    );
    assert.equal(readdirSync(cwd), [name]);
  });

test("--functions takes named exports and a default object", async () => {
  const cwd = folderWith({ "f.js": "export const up = (n) => n + 1; export default { down: (n) => n - 1 };" });
  const text = "CREATE FUNCTION up(INT) RETURNS INT; CREATE FUNCTION down(INT) RETURNS INT; SELECT up(5) u, down(5) d";
  assert.is((await run(text, ["--functions", "f.js", "--format", "jsonl"], cwd)).stdout, '{"u":6,"d":4}\n');
});

test("--verify and a golden test name the rule that changed the answer", async () => {
  const text = `${T} SELECT a FROM t WHERE 1 = 1 ORDER BY a DESC`;
  const cwd = folderWith({
    "bad.js":
      'export default [{ name: "drop-sort", summary: "", phase: "search", on: ["Sort"], apply: (sort) => sort.input }];',
  });
  const sound = await run(text, ["--verify", "--format", "jsonl"]);
  assert.equal([sound.status, sound.stdout], [0, '{"a":20}\n{"a":1}\n']);
  const unsound = await run(text, ["--verify", "--rules", "bad.js"], cwd);
  assert.equal([unsound.status, unsound.stdout], [1, ""]);
  assert.match(
    unsound.stderr,
    /drop-sort \(step \d+\) changed the answer: row 1 is {"a":20} before, and {"a":1} after/,
  );
  writeFileSync(join(cwd, "a.sql"), text);
  const golden = await inProcess(["test", ".", "--update", "--rules", "bad.js"], { cwd });
  assert.equal([golden.status, /drop-sort .* changed the answer/.test(golden.stdout)], [1, true]);
});

test("explain --analyze counts each operator's rows", async () => {
  const args = ["explain", "--analyze", "-c", `${T} SELECT count(*) FROM t`];
  const { after } = JSON.parse((await inProcess([...args, "--format", "json"])).stdout).plans[1];
  assert.equal([after.analysis.rows, after.children[0].analysis.rows], [1, 2]);
  assert.match((await inProcess(args)).stdout, /^ +2 +\d+ +[\d.]+ +Scan t.*row groups read: 1/m);
});

test("an endless query ends quietly when its reader does, and cleanly at Ctrl-C", async () => {
  const tables = Array.from({ length: 6 }, (_, i) => `t t${i}`).join();
  const rows = Array.from({ length: 100 }, (_, i) => `(${i})`).join();
  const text = `CREATE TABLE t (a INT); INSERT INTO t VALUES ${rows}; SELECT t0.a FROM ${tables}`;
  const stopped = async (how: "leave" | "interrupt"): Promise<unknown[]> => {
    const child = spawn(process.execPath, [CLI, "run", "-c", text]);
    let stderr = "";
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
    });
    child.stdout.once("data", () => (how === "leave" ? child.stdout.destroy() : child.kill("SIGINT")));
    return [(await once(child, "close"))[0], /error\[(\w+)/.exec(stderr)?.[1] ?? stderr];
  };
  assert.equal(await Promise.all([stopped("leave"), stopped("interrupt")]), [
    [0, ""],
    [2, "aborted"],
  ]);
});

test("an --output that cannot be written, or that would spoil a table, is refused before anything is changed", async () => {
  const cwd = folderWith({});
  const script = "CREATE TABLE t (a INT) USING delta LOCATION 't'; INSERT INTO t VALUES (1); SELECT a FROM t";
  assert.is((await inProcess(["run", "-c", script, "--output", "none/x.arrow"], { cwd })).status, 2);
  assert.equal(readdirSync(cwd), []);
  await inProcess(["run", "-c", script, "--output", "x.arrow"], { cwd });
  const over = ["mask", "create", "--table", "x=x.arrow", "-c", "SELECT _rowaddr FROM x", "--output", "x.arrow"];
  assert.match((await inProcess(over, { cwd })).stderr, "would write over table x");
});

test.run();

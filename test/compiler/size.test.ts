/** Scripts that would outgrow the heap while they compile. Each runs as its own process, under a small heap. */
import { spawnSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLI } from "../support/command.ts";

const times = (count: number, make: (i: number) => string, separator = ", ") =>
  Array.from({ length: count }, (_, i) => make(i)).join(separator);

const TABLES = `CREATE TABLE t (a INT); CREATE TABLE wide (${times(2000, (i) => `c${i} INT`)});\n`;

function optimize(text: string, heap = 128) {
  const options = { input: TABLES + text, encoding: "utf8", timeout: 120_000, maxBuffer: 2 ** 26 } as const;
  return spawnSync(process.execPath, [`--max-old-space-size=${heap}`, CLI, "optimize"], options);
}

const steps = (count: number, items: string, first = "a") =>
  `${`SELECT ${items} FROM (`.repeat(count)}SELECT ${first} AS a FROM t${") t".repeat(count)}`;

const planSteps = (count: number, items: string, first = "a") =>
  `PLAN\n${times(count, (i) => `${" ".repeat(i)}Project ${items}\n`, "")}` +
  `${" ".repeat(count)}Project ${first} AS a\n${" ".repeat(count + 1)}Scan t`;

const doubled = (count: number, first: string) =>
  `WITH w0 AS (${first}), ${times(count, (i) => `w${i + 1} AS (SELECT * FROM w${i} UNION ALL SELECT * FROM w${i})`)}
   SELECT * FROM w${count}`;

const LONG_ITEM = `SELECT coalesce(${times(2000, () => "a")}) AS x FROM t`;
const STRUCT = "named_struct('l', a, 'r', a) AS a";
const TOKENS = /limit of [\d,]+ tokens for a heap/;
const WORDS = /limit of [\d,]+ names and keywords for a heap/;
const QUERIES = /limit of [\d,]+ queries and statements for a heap/;
const EXPRESSIONS = /limit of [\d,]+ columns and expressions for a heap/;

const REFUSED: Record<string, [() => string, RegExp]> = {
  "26 nested stars that double": [() => steps(26, "t.*, t.*"), EXPRESSIONS],
  "a wide WITH query that doubles 13 times": [() => doubled(13, "SELECT * FROM wide"), EXPRESSIONS],
  "a long expression in a WITH query that doubles": [() => doubled(13, LONG_ITEM), EXPRESSIONS],
  "many statements that read a wide table": [() => "SELECT c0 FROM wide;".repeat(5000), EXPRESSIONS],
  "many scans of a wide table in plan text": [() => `PLAN\nUnion${"\n Scan wide".repeat(5000)}`, EXPRESSIONS],
  "many short rows for a wide table": [() => `INSERT INTO wide (c0) VALUES ${times(50_000, () => "(1)")}`, EXPRESSIONS],
  "an alias that is used many times": [() => `${LONG_ITEM} ORDER BY ${times(50_000, () => "x")}`, EXPRESSIONS],
  "a position that is used many times": [() => `${LONG_ITEM} GROUP BY ${times(50_000, () => "1")}`, EXPRESSIONS],
  "VALUES with 1,500,000 rows": [() => `VALUES ${"(1), ".repeat(1_499_999)}(1)`, TOKENS],
  "Values with 1,500,000 rows in plan text": [() => `PLAN\nValues [a INT] ${"(1), ".repeat(1_499_999)}(1)`, TOKENS],
  "a list of 10,000,000 literals": [() => `SELECT a IN (${"1,".repeat(1e7)}1) FROM t`, TOKENS],
  "10,000 lists of 1,000 literals": [() => `SELECT ${times(10_000, () => `[${"1,".repeat(999)}1]`)}`, TOKENS],
  "200,000 UNION ALL branches": [() => times(200_000, () => "SELECT a FROM t", " UNION ALL "), WORDS],
  "170,000 OR terms": [() => `SELECT ${times(170_000, () => "a = a", " OR ")} FROM t`, WORDS],
  "200,000 statements": [() => "SELECT a FROM t;".repeat(200_000), QUERIES],
  "a struct that doubles 30 times": [() => steps(30, STRUCT), /1,000,000 fields/],
  "a struct that doubles 30 times in plan text": [() => planSteps(30, STRUCT), /1,000,000 fields/],
};

for (const [name, [text, message]] of Object.entries(REFUSED))
  test(`${name}: refused`, () => {
    const { status, stderr } = optimize(text());
    assert.is(status, 2, stderr.slice(0, 500));
    assert.match(stderr, "error[limit]");
    assert.match(stderr, message);
  });

const COMPILED: Record<string, string> = {
  "an array that concat doubles 30 times": steps(30, "concat(a, a) AS a", "array(1, 2)"),
  "a literal that is nested in itself 30 times": steps(30, "array(a, a) AS a", "array(1, 2)"),
  "a literal that is nested in itself 30 times in plan text": planSteps(30, "array(a, a) AS a", "array(1, 2)"),
  "a struct that doubles 12 times": steps(12, STRUCT),
};

for (const [name, text] of Object.entries(COMPILED))
  test(`${name}: compiled to a short plan`, () => {
    const { status, stdout, stderr } = optimize(text);
    assert.is(status, 0, stderr.slice(0, 500));
    assert.ok(stdout.length < 100_000);
  });

test("a larger heap takes a script that a smaller one refuses", () => {
  const text = `SELECT a IN (${"1,".repeat(1e6)}1) FROM t`;
  assert.match(optimize(text, 64).stderr, TOKENS);
  assert.is(optimize(text, 512).status, 0);
});

test.run();

/** Large values work or get `limit`. The command runs under a small heap, so that small data is enough to fill it. */
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fieldAt, lengthOf, replace, reverse, slice, trim } from "../../src/functions/text.ts";
import { rowless } from "../support/command.ts";
import { numbers } from "../support/delta.ts";

const TABLE = `CREATE TABLE t (n INT, s STRING); INSERT INTO t SELECT n, CAST(n AS STRING) FROM ${numbers(3)};`;

const run = (text: string, env = {}) =>
  rowless(["run", "--format", "jsonl"], {
    input: TABLE + text,
    env: { NODE_OPTIONS: "--max-old-space-size=48 --max-semi-space-size=2", ...env },
  });

function answerTo(text: string, env = {}) {
  const { status, stdout, stderr } = run(text, env);
  assert.is(status, 0, stderr.slice(0, 500));
  return JSON.parse(stdout.trimEnd().split("\n").at(-1) as string);
}

function assertRefused(text: string, reason: RegExp, env = {}) {
  const { status, stderr } = run(text, env);
  assert.is(status, 2, `${text}: ${stderr.slice(0, 500)}`);
  assert.match(stderr, "error[limit]");
  assert.match(stderr, reason);
}

test("a batch whose values would fill the heap is evaluated in pieces", () => {
  const text = "SELECT sum(length(upper(lpad(s, 60000, 'x')))) AS total FROM t";
  assert.equal(answerTo(text), { total: 1000 * 60_000 });
});

test("filters, join keys, groups and sort keys give the same rows in pieces", () => {
  const long = (column: string) => `lpad(${column}, 4000, '0')`;
  const text = `SELECT * FROM
    (SELECT sum(n) AS filtered FROM t WHERE endswith(${long("s")}, '7')) f,
    (SELECT sum(a.n) AS joined FROM t a JOIN (SELECT s FROM t WHERE n % 100 = 0) b ON ${long("a.s")} = ${long("b.s")}) j,
    (SELECT count(*) AS grouped FROM (SELECT 1 FROM t GROUP BY ${long("right(s, 1)")})) g,
    (SELECT sum(n) AS sorted FROM (SELECT n FROM t ORDER BY ${long("s")} DESC LIMIT 3)) o`;
  const expected = { filtered: 50_200, joined: 4500, grouped: 10, sorted: 2994 };
  assert.equal(answerTo(text, { ROWLESS_MEMORY_MB: "8" }), expected);
});

test("min and max keep their strings outside the heap, and within the budget", () => {
  const groups = "SELECT max(lpad(a.s, 1000, 'x')) AS m FROM t a, t b WHERE b.n < 60 GROUP BY a.n, b.n";
  const text = `SELECT count(m) AS count, right(min(m), 4) AS least FROM (${groups})`;
  assert.equal(answerTo(text), { count: 60_000, least: "x100" });
  assertRefused(text, /outgrew the memory budget of 16 MB/, { ROWLESS_MEMORY_MB: "16" });
});

test("max drops the strings that were beaten", () => {
  const groups = "SELECT max(lpad(s, 20000, '0')) AS m FROM t GROUP BY n % 3";
  const text = `SELECT sum(CAST(right(m, 3) AS INT)) AS total FROM (${groups})`;
  assert.equal(answerTo(text, { ROWLESS_MEMORY_MB: "8" }), { total: 997 + 998 + 999 });
});

test("a row whose values would fill the heap is refused", () => {
  for (const expr of [
    "reverse(repeat('€', 67000000))",
    "replace(repeat(s, 100000), s, repeat('€', 100000))",
    "concat_ws(repeat('€', 4000000), s, s, s, s, s, s, s)",
    "upper(repeat('ΐ', 3000000 + n))",
    "s LIKE repeat('%_', 4000000 + n)",
    "repeat('\u0001', 4000000 + n)",
  ])
    assertRefused(`SELECT ${expr} FROM t WHERE n = 1`, /a quarter of the heap.*max-old-space-size/s);
});

test("an expression's values count toward the budget", () => {
  const text = "SELECT length(repeat(s, 5000000)) FROM t WHERE n = 1";
  assertRefused(text, /an expression's values outgrew the memory budget of 2 MB/, { ROWLESS_MEMORY_MB: "2" });
});

test("long strings are worked on by code point, as short ones are", () => {
  const text = "a😀,€".repeat(70_000);
  const points = Array.from(text);
  assert.is(lengthOf(text), points.length);
  assert.ok(reverse(text) === points.toReversed().join(""));
  assert.ok(slice(text, 2, 200_001) === points.slice(2, 200_001).join(""));
  assert.ok(trim(text, "€a😀", "both") === points.slice(2, -1).join(""));
  assert.ok(replace(text, ",", "--") === text.replaceAll(",", "--"));
  for (const index of [0, 1, 70_000, 70_001, -1, -70_001, -70_002])
    assert.is(fieldAt(text, ",", index), text.split(",").at(index) ?? "");
});

test.run();

import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { schemaAt } from "../../src/storage/schema.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const pathOf = (content) => join(folderWith({ "t.json": content }), "t.json");
const rowsOf = (content, query = "SELECT * FROM t") => new Rowless({ tables: { t: pathOf(content) } }).rows(query);
const linesOf = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join("\n");

async function fieldOf(...values) {
  const path = pathOf(values.map((value) => `{"v":${value}}\n`).join(""));
  const [{ type, doubt }] = (await schemaAt(path, null)).fields;
  return [type.kind, doubt?.replace(path, "t")].join(" ").trim();
}

test("one array of objects is a table, however it is laid out", async () => {
  const rows = [
    { n: 1, s: '}],{"\\' },
    { n: 2, s: "é" },
  ];
  for (const text of [JSON.stringify(rows), `\ufeff\n${JSON.stringify(rows, null, 2)}\n`.replaceAll("\n", "\r\n")])
    assert.equal(await rowsOf(text), rows);
});

test("an array on one line is read in pieces", async () => {
  const text = JSON.stringify(Array.from({ length: 30_000 }, (_, n) => ({ n, s: "é},".repeat(15) })));
  for (const content of [text, gzipSync(text)])
    assert.equal(await rowsOf(content, "SELECT count(s) AS c, sum(n) AS s FROM t"), [
      { c: 30_000, s: 15_000 * 29_999 },
    ]);
});

test("a broken array is refused with its cause", async () => {
  const causes = {
    '[{"a":1},\n{"a":2}': /not closed/,
    '[{"a":1},\n{"a":': /not closed/,
    '[{"a":1}\n{"a":2}]': /line 2 lacks a comma/,
    '[{"a":1},\n]': /line 2 has no JSON object/,
    '[{"a":1}]\n[{"a":2}]': /line 1 ends the array, but more/,
    '[\n{"a":1},\n{a:2}]': /line 3 is not JSON/,
    "[1,2]": /line 1 has no JSON object/,
    "[ ]": /no columns/,
  };
  for (const [text, cause] of Object.entries(causes)) await failure(() => rowsOf(text), "bad-table", cause);
});

test("Python's words are doubles, but not inside a string", async () => {
  const text = '{"v":NaN,"s":"NaN"}\n{"v":-Infinity,"s":"\\" Infinity"}\n{"v":Infinity}\n{"v":"n/a"}\n{"v":1}';
  assert.equal(await rowsOf(text, "SELECT CAST(v AS STRING) AS v, s FROM t"), [
    { v: "NaN", s: "NaN" },
    { v: "-Infinity", s: '" Infinity' },
    { v: "Infinity", s: null },
    { v: null, s: null },
    { v: "1.0", s: null },
  ]);
  await failure(() => rowsOf('{"v":1NaN}'), "bad-table", /line 1 is not JSON/);
});

test("a double may be printed with more digits than it needs", async () => {
  const text = '{"v":9.1999999999999993}\n{"v":1.000000000000000056e-01}\n{"v":1e+300}\n{"v":1.0000076293945312}';
  assert.equal(await rowsOf(text), [{ v: 9.2 }, { v: 0.1 }, { v: 1e300 }, { v: 1 + 2 ** -17 }]);
});

test("a key that is a number but for a few values is in doubt", async () => {
  assert.is(await fieldOf(9, '"n.a."', 120), 'string line 2 of t has "n.a."');
  assert.is(await fieldOf(9, '"120"'), 'string line 2 of t has "120"');
  assert.is(await fieldOf('"9"', '"120"'), 'string line 1 of t has "9"');
  assert.is(await fieldOf(0.5, "0.12345678901234567891"), "string line 2 of t has 0.12345678901234567891");
  assert.is(await fieldOf(9, '"NA"', '""'), "bigint");
  assert.is(await fieldOf(9, '"NaN"'), "double");
  assert.is(await fieldOf('"Emma"', 1984, '"Ulysses"'), "string");
  assert.is(await fieldOf('"90210"', '"94110"'), "string");
  assert.is(await fieldOf('"02134"', '"9"'), "string");
  assert.equal(await rowsOf('{"v":"NA"}\n{"v":"DE"}'), [{ v: "NA" }, { v: "DE" }]);
});

test("dates that do not sort as text are in doubt, until they are declared", async () => {
  assert.is(await fieldOf('"03/04/2024"', '"31 Jan 2024"'), 'string line 1 of t has "03/04/2024"');
  assert.is(await fieldOf('"2024-04-03"'), "string");
  const declared = (day) =>
    new Rowless().rows(`CREATE TABLE t (d DATE) USING json LOCATION '${pathOf(`{"d":"${day}"}`)}'; SELECT * FROM t`);
  assert.equal(await declared("31.01.2024"), [{ d: "2024-01-31" }]);
  await failure(() => declared("03/04/2024"), "bad-table", /line 1 has 03.04.2024/);
});

test("the maximum of a key in doubt is an error that names the odd value", async () => {
  await failure(() => rowsOf('{"v":9}\n{"v":"?"}\n{"v":120}', "SELECT max(v) FROM t"), "type", /line 2 of .* has "\?"/);
});

test("a key in two letter cases is one column, unless one object has both", async () => {
  assert.equal(await rowsOf('{"id":1,"s":{"a":1}}\n{"ID":2.5,"id":null,"S":{"A":2}}'), [
    { id: 1, s: { a: 1 } },
    { id: 2.5, s: { a: 2 } },
  ]);
  const [{ s }] = await rowsOf('{"s":{"e":"trade","E":7}}');
  assert.equal(Object.values(s), ["trade", 7]);
});

test("an object that is used as a map is text, and a row that is one is refused", async () => {
  for (const count of [3000, 25_000]) {
    const nested = linesOf(count, (i) => `{"n":${i},"m":{"k${i}":1}}`);
    assert.equal(await rowsOf(nested, "SELECT m FROM t WHERE n = 7"), [{ m: '{"k7":1}' }]);
    await failure(() => rowsOf(linesOf(count, (i) => `{"k${i}":1}`)), "limit", /too many different keys/);
  }
  const twoLevels = linesOf(3000, (i) => `{"n":${i},"m":{"a${i % 50}":{"b${i}":1}}}`);
  assert.equal(await rowsOf(twoLevels, "SELECT m FROM t WHERE n = 7"), [{ m: '{"a7":{"b7":1}}' }]);
  const wide = `{${Array.from({ length: 1500 }, (_, i) => `"k${i}":${i}`)}}`;
  assert.equal(await rowsOf(wide, "SELECT k1499 FROM t"), [{ k1499: 1499 }]);
});

test.run();

import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const db = new Rowless({ functions: { same: (value: unknown) => value, split: () => "mine", now: () => 7 } });
await db.query(`CREATE TABLE t (id INT, name STRING, day DATE);
  INSERT INTO t VALUES (1, 'a', DATE '2024-01-01'), (2, 'b', DATE '2024-01-02'), (NULL, NULL, NULL)`);

const firstColumn = (table): unknown[] => Array.from(table.getChildAt(0));

test("IN (:list) takes an array or a typed array, and follows three-valued logic on batches and on rows", async () => {
  await db.query("CREATE FUNCTION same(INT) RETURNS INT");
  for (const [operand, list, expected] of [
    ["id", [2, 2 ** 40], [false, true, null]],
    ["id", [], [false, false, false]],
    ["id", [1, null], [true, null, null]],
    ["id", [1.5, 2], [false, true, null]],
    ["id", BigInt64Array.of(1n), [true, false, null]],
    ["id", Uint8Array.of(2), [false, true, null]],
    ["id", 2, [false, true, null]],
    ["same(id)", [1, null], [true, null, null]],
    ["same(id)", [], [false, false, false]],
    ["name", ["b", "c"], [false, true, null]],
    ["day", ["2024-01-01"], [true, false, null]],
    ["day", [new Date("2024-01-02")], [false, true, null]],
  ] as const) {
    const text = `SELECT ${operand} IN (:list) FROM t`;
    const params = { list };
    assert.equal(firstColumn(await db.query(text, { params })), expected, `${operand} ${list}`);
    assert.equal(firstColumn(await db.query(await db.optimize(text), { params })), expected, `${operand} ${list}`);
  }
  await failure(() => db.query("SELECT id IN (:list) FROM t", { params: { list: [1, "a"] } }), "parameter", /one kind/);
  await failure(() => db.query("SELECT id IN (:list) FROM t", { params: { list: [true] } }), "type");
});

test("a prepared statement takes lists of any length, and single values", async () => {
  const prepared = await db.prepare("SELECT count(*) FROM t WHERE name NOT IN (:names)");
  const counts = [];
  for (const names of ["a", ["a", "b"], [], ["c"], "b", ["a", null]])
    counts.push(...firstColumn(await prepared.query({ params: { names } })));
  assert.equal(counts, [1n, 0n, 3n, 2n, 1n, 0n]);
});

test("now() is fixed for one run of a statement, and read again for the next", async () => {
  const prepared = await db.prepare(
    "SELECT DISTINCT now() FROM t WHERE current_timestamp = now() AND current_date = CAST(now() AS DATE)",
  );
  for (let run = 0; run < 2; run++) {
    await setTimeout(5);
    const start = Date.now();
    const times = firstColumn(await prepared.query()).map(Number);
    assert.ok(times.length === 1 && times[0] >= start && times[0] <= Date.now(), `${times}`);
  }
  assert.match(await db.optimize("SELECT now() - INTERVAL 36 HOURS AS t"), "now() + INTERVAL -36 HOUR");
  await failure(() => db.query("CREATE TABLE c (d DATE CHECK (d < current_date))"), "unsupported", /CHECK/);
});

test("users keep their names: a function shadows a later built-in, and a keyword is still a column", async () => {
  const result = await db.query(`CREATE FUNCTION split(STRING) RETURNS STRING; CREATE FUNCTION now() RETURNS INT;
    SELECT split('a') || now() || (interval - 1) || rlike || current_date
    FROM VALUES (5, 6, 7) AS v(interval, rlike, current_date)`);
  assert.equal(firstColumn(result), ["mine7467"]);
});

test.run();

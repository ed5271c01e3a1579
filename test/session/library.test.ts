import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

async function first(db: Rowless, text: string, options = {}): Promise<unknown[]> {
  return [...((await db.query(text, options)).getChildAt(0) ?? [])];
}

const withNumbers = (): Rowless => new Rowless({ tables: { t: tableFromArrays({ a: Int32Array.of(10, 11, 12) }) } });

test("declarations and rows stay for later calls, and an insert gives its count", async () => {
  const db = new Rowless({ functions: { twice: (n: number) => 2 * n } });
  await db.query("CREATE TABLE t (a INT); CREATE MASK m ON t ALLOW VALUES (1); CREATE FUNCTION twice(INT) RETURNS INT");
  assert.equal(await first(db, "INSERT INTO t VALUES (1), (2)"), [2n]);
  assert.equal(await first(db, "INSERT INTO t SELECT a + 2 FROM t; SELECT a FROM t"), [1, 2, 3, 4]);
  const printed = await db.optimize("SELECT twice(a) FROM t WHERE _rowaddr IN MASK m");
  assert.match(printed, /CREATE TABLE IF NOT EXISTS t .*CREATE MASK m /s);
  assert.equal(await first(db, printed), [4]);
});

test("a script that cannot run to its end changes nothing", async () => {
  const db = new Rowless();
  const start = "CREATE TABLE t (v VECTOR(2)); CREATE FUNCTION f(INT) RETURNS INT; CREATE MASK m ON t EXTERNAL;";
  await failure(() => db.query(`${start} SELECT nope FROM t`), "unknown-column");
  await failure(() => db.query(`${start} SELECT 1 + :n`), "parameter", /:n has no value/);
  await failure(() => db.query(`${start} SELECT f(1)`), "unknown-function", /no body/);
  await failure(() => db.query(`${start} SELECT v FROM t WHERE _rowaddr IN MASK m`), "bad-mask", /not given/);
  await failure(() => db.query(`${start} DROP INDEX i`), "unknown-index");
  await failure(() => db.query("SELECT * FROM t"), "unknown-table");
});

test("a failure is located at its statement, and only the statements before it count", async () => {
  const db = new Rowless();
  const text =
    "CREATE TABLE t (a INT NOT NULL);\nINSERT INTO t VALUES (1);\nINSERT INTO t VALUES (2), (NULL);\nCREATE TABLE u (a INT)";
  assert.is((await failure(() => db.query(text), "constraint")).location?.line, 3);
  assert.equal(await first(db, "SELECT a FROM t"), [1]);
  await failure(() => db.query("SELECT * FROM u"), "unknown-table");
  assert.is(
    (await failure(() => db.query("\nSELECT 1 div (a - 1) FROM t;\nSELECT 1"), "division-by-zero")).location?.line,
    2,
  );
});

test("calls at once share one table", async () => {
  const db = withNumbers();
  const insert = (n: number): Promise<unknown> =>
    db.query(`CREATE TABLE IF NOT EXISTS u (a INT); INSERT INTO u VALUES (${n}); INSERT INTO t VALUES (${n})`);
  await Promise.all([1, 2, 3].map(insert));
  assert.equal(await first(db, "SELECT sum(a) FROM u UNION ALL SELECT sum(a) FROM t"), [6n, 39n]);
  const outcomes = await Promise.allSettled([1, 2].map(() => db.query("CREATE TABLE v (a INT)")));
  assert.equal(outcomes.map(({ status }) => status).sort(), ["fulfilled", "rejected"]);
});

test("two printed plans run though each has a mask of the same name", async () => {
  const db = withNumbers();
  const plans = await Promise.all(
    ["0, 2", "1, 7"].map((list) => db.optimize(`SELECT a FROM t WHERE _rowaddr IN (${list})`)),
  );
  assert.equal([await first(db, plans[0]), await first(db, plans[1])], [[10, 12], [11]]);
});

test("a call's mask ends with the call", async () => {
  const db = withNumbers();
  const mask = await db.mask("SELECT _rowaddr FROM t WHERE a > 10", { masks: { t: RowMask.block([2]) } });
  assert.equal(await first(db, "SELECT a FROM t", { masks: { t: mask } }), [11]);
  assert.equal(await first(db, "SELECT a FROM t"), [10, 11, 12]);
  await failure(() => db.query("SELECT a FROM t WHERE _rowaddr IN MASK t_mask"), "unknown-mask");
  for (const columns of ["a", "_rowaddr, a", "_rowaddr + 1"])
    await failure(() => db.mask(`SELECT ${columns} FROM t`), "bad-mask");
});

test("an empty stream tells its schema", async () => {
  const seen = [];
  for await (const { numRows, schema } of withNumbers().stream("SELECT a FROM t WHERE a < 0"))
    seen.push([numRows, schema.names]);
  assert.equal(seen, [[0, ["a"]]]);
});

test("a stream of a billion rows can be left, or aborted", async () => {
  const db = new Rowless({ tables: { t: tableFromArrays({ a: new Int32Array(1000) }) } });
  const text = "SELECT x.a FROM t x, t y, t z";
  for await (const _ of db.stream(text)) break;
  const controller = new AbortController();
  await failure(async () => {
    for await (const _ of db.stream(text, { signal: controller.signal })) controller.abort();
  }, "aborted");
  process.env.ROWLESS_MEMORY_MB = "1";
  await failure(() => db.query(text), "limit", /stream/).finally(() => delete process.env.ROWLESS_MEMORY_MB);
});

test.run();

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as arrow from "apache-arrow";
import { test } from "uvu";
import { optimize, Rowless } from "../../src/index.ts";

const folder = mkdtempSync(join(tmpdir(), "rowless-maps-"));
test.after(() => rmSync(folder, { recursive: true }));

const entries = (object) => Object.entries(object).map(([key, value]) => ({ key, value }));

for (const [kind, where] of [
  ["memory", ""],
  ["Delta", `USING delta LOCATION '${join(folder, "t")}'`],
])
  test(`a ${kind} table holds maps`, async () => {
    const db = new Rowless();
    await db.query(`CREATE TABLE t (id INT, m MAP<VARCHAR(3), BIGINT>) ${where};
      INSERT INTO t VALUES (1, map('a', 1, 'b', NULL)), (2, map()), (3, NULL); UPDATE t SET id = 4 WHERE id = 3`);
    assert.deepEqual(
      await db.rows(
        "SELECT m, m['a'] a, element_at(m, 'z') z, size(m) n, map_keys(m) k, map_values(m) v FROM t ORDER BY id",
      ),
      [
        { m: entries({ a: 1, b: null }), a: 1, z: null, n: 2, k: ["a", "b"], v: [1, null] },
        { m: [], a: null, z: null, n: 0, k: [], v: [] },
        { m: null, a: null, z: null, n: null, k: null, v: null },
      ],
    );
    await assert.rejects(db.query("INSERT INTO t VALUES (5, map('long', 1))"), { code: "constraint" });
    const result = await db.query("SELECT m FROM t WHERE id = 1");
    assert.deepEqual(result.getChild("m").get(0).toJSON(), { a: 1n, b: null });
  });

const WAYS_TO_WRITE = {
  "a table of objects": (db, s) => db.query("INSERT INTO t SELECT id, meta FROM s", { tables: { s } }),
  "a merge": (db, s) =>
    db.query("MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *", { tables: { s } }),
  "an array parameter": (db, rows) =>
    db.query("INSERT INTO t SELECT r.id, r.meta FROM (SELECT 1) one LATERAL VIEW explode(:rows) AS r", {
      params: { rows },
    }),
  "a parameter for each row": async (db, rows) => {
    for (const params of rows) await db.query("INSERT INTO t VALUES (:id, :meta)", { params });
  },
};

for (const [way, write] of Object.entries(WAYS_TO_WRITE))
  test(`objects and Maps fill a map column from ${way}`, async () => {
    async function stored(type, metas) {
      const db = new Rowless();
      await db.query(`CREATE TABLE t (id INT, meta ${type})`);
      await write(
        db,
        metas.map((meta, id) => ({ id, meta })),
      );
      const rows = await db.rows("SELECT meta FROM t ORDER BY id");
      return rows.map(({ meta }) => meta && Object.fromEntries(meta.map(({ key, value }) => [key, value])));
    }
    const texts = [{ lang: "en", "a b": "" }, {}, null, { Lang: "fr" }, { source: "web", lang: "de" }];
    for (const metas of [texts, [{}], [{}, texts[0]]]) {
      assert.deepEqual(await stored("MAP<STRING, STRING>", metas), metas);
      const maps = metas.map((meta) => meta && new Map(Object.entries(meta)));
      assert.deepEqual(await stored("MAP<STRING, STRING>", maps), metas);
    }
    const mixed = [{ page: 3, draft: true, by: null }, { score: 0.5 }];
    assert.deepEqual(await stored("MAP<STRING, STRING>", mixed), [{ page: "3", draft: "true" }, { score: "0.5" }]);
    const numbers = [{ n: 4, N: 1 }, { n: 4.5 }, null, { n: 1_700_000_000 }, { n: -1e300 }];
    const asText = [{ n: "4", N: "1" }, { n: "4.5" }, null, { n: "1700000000" }, { n: "-1.0E300" }];
    assert.deepEqual(await stored("MAP<STRING, STRING>", numbers), asText);
    assert.deepEqual(await stored("MAP<STRING, MAP<STRING, INT>>", [{ a: { x: 1 } }, { a: { y: 2 }, b: { x: 3 } }]), [
      { a: entries({ x: 1 }) },
      { a: entries({ y: 2 }), b: entries({ x: 3 }) },
    ]);
    assert.deepEqual(await stored("MAP<STRING, STRUCT<n: INT, m: MAP<STRING, INT>>>", [{ a: { m: { x: 1 }, n: 2 } }]), [
      { a: { n: 2, m: entries({ x: 1 }) } },
    ]);
    // Both keys would be stored as U+FFFD.
    await assert.rejects(stored("MAP<STRING, INT>", [{ "\ud800": 1, "\ud801": 2 }]), { code: "type" });
    assert.deepEqual(await stored("MAP<STRING, ARRAY<INT>>", [{ a: [1] }, { b: [] }]), [{ a: [1] }, { b: [] }]);
    assert.deepEqual(await stored("MAP<INT, INT>", [new Map([[1, null]])]), [{ 1: null }]);
    await assert.rejects(stored("MAP<STRING, INT>", [{ a: "1" }]), { code: "type" });
    await assert.rejects(stored("MAP<INT, INT>", [{ 1: 1 }]), { code: "type" });
    await assert.rejects(stored("MAP<STRING, INT>", [{ a: 2 ** 40 }]), { code: "bad-cast" });
    await assert.rejects(stored("MAP<STRING, VARCHAR(2)>", [{ a: "long" }]), { code: "constraint" });
    await assert.rejects(stored("MAP<STRING, INT>", [new Map([[null, 1]])]), /key|no SQL type/);
  });

test("of keys that differ only in case, a field's spelling picks one", async () => {
  const select = (text) => new Rowless().rows(text, { params: { o: { ab: 1, AB: 2 } } });
  assert.deepEqual(await select("SELECT o.ab AS x, o.AB AS y FROM (SELECT :o AS o)"), [{ x: 1, y: 2 }]);
  await assert.rejects(select("SELECT o.Ab FROM (SELECT :o AS o)"), { code: "ambiguous-name" });
});

test("a printed plan that stores a struct as a map runs", async () => {
  const db = new Rowless();
  await db.query("CREATE TABLE t (m MAP<STRING, INT>)");
  await db.query(await db.optimize("INSERT INTO t VALUES (:m)", { params: { m: { a: 1, b: 2 } } }), {
    params: { m: { a: 3, b: 4 } },
  });
  assert.deepEqual(await db.rows("SELECT m FROM t"), [{ m: entries({ a: 3, b: 4 }) }]);

  await db.query("CREATE TABLE u (m MAP<STRING, STRING>)");
  const options = { params: { m: { a: 0.5, A: "x", "": true } } };
  await db.query(await db.optimize("INSERT INTO u VALUES (:m)", options), options);
  assert.deepEqual(await db.rows("SELECT m FROM u"), [{ m: entries({ a: "0.5", A: "x", "": "true" }) }]);
});

test("a map is not compared, is no array, and has distinct keys that are not NULL", async () => {
  const db = new Rowless();
  const from = "FROM (SELECT map('a', 1) m, 'a' k)";
  for (const text of [
    "m = m",
    "max(m)",
    "array_contains(m, 1)",
    "coalesce(m, [named_struct('key', 'a', 'value', 1)])",
    "m.key",
    "concat(m, m)",
  ])
    await assert.rejects(db.query(`SELECT ${text} ${from}`), { code: "type" }, text);
  await assert.rejects(db.query(`SELECT DISTINCT m ${from}`), { code: "type" });
  for (const text of ["map(k, 1, 'a', 2)", "map('a', 1, 'a', 2)", "map(NULL, 1)"])
    await assert.rejects(db.query(`SELECT ${text} ${from}`), { code: "bad-argument" }, text);
  assert.deepEqual(await db.rows("SELECT CASE WHEN map > 1 THEN map(1, 1, 1, 2)[1] END x FROM (SELECT 1 AS map)"), [
    { x: null },
  ]);
});

test("the fields of an Arrow map's entries may have any names", async () => {
  const entry = new arrow.Struct([
    new arrow.Field("k", new arrow.Utf8()),
    new arrow.Field("v", new arrow.Int32(), true),
  ]);
  const m = arrow.vectorFromArray(
    [new Map([["a", 1]]), null, new Map([["b", 2]])],
    new arrow.Map_(new arrow.Field("e", entry)),
  );
  const db = new Rowless({ tables: { t: new arrow.Table({ m }).slice(1) } });
  assert.deepEqual(await db.rows("SELECT m['b'] b FROM t"), [{ b: null }, { b: 2 }]);
});

test("a JSON object is read as a declared map", async () => {
  const path = join(folder, "m.jsonl");
  writeFileSync(path, '{"m": {"a": 1}}\n{"m": [{"key": "a", "value": 2}]}\n');
  const rows = await new Rowless().rows(
    `CREATE TABLE j (m MAP<STRING, INT>) LOCATION '${path}'; SELECT m['a'] a FROM j`,
  );
  assert.deepEqual(rows, [{ a: 1 }, { a: 2 }]);
});

test("plan text that names a map as OPAQUE opens as that map", async () => {
  const name = "Map<{key:LargeUtf8, value:Struct<{a:List<Decimal[10e+2]>, t:Timestamp<MICROSECOND, UTC>}>}>";
  const [{ data_type }] = await new Rowless().rows(`CREATE TABLE t (m OPAQUE('${name}')); DESCRIBE t`);
  assert.equal(data_type, "MAP<STRING, STRUCT<a: ARRAY<DECIMAL(10, 2)>, t: TIMESTAMP>>");
});

test("a printed plan with maps runs", async () => {
  const text = await optimize("SELECT map('a', 1, 'b', NULL) m, CAST(map() AS MAP<INT, DATE>) e");
  assert.deepEqual(await new Rowless().rows(text), [{ m: entries({ a: 1, b: null }), e: [] }]);
});

test("a bigint in a parameter is never rounded to fit beside a fraction", async () => {
  const db = new Rowless();
  const odd = 2n ** 53n + 1n;
  const map = new Map().set("a", 0.5).set("b", odd);
  for (const x of [
    [odd, 0.5],
    [[1e30], [odd]],
    [{ a: odd }, { a: Number.NaN }],
    map,
    new Map().set(odd, 1).set(0.5, 2),
  ])
    await assert.rejects(db.query("SELECT :x", { params: { x } }), { code: "parameter", message: /9007199254740993/ });
  await assert.rejects(db.query("SELECT 1 IN (:x)", { params: { x: [0.5, odd] } }), { code: "parameter" });
  assert.deepEqual(await db.rows("SELECT :x AS x", { params: { x: [2n ** 60n, 0.5] } }), [{ x: [2 ** 60, 0.5] }]);
});

test.run();

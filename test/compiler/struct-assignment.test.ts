import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const POINT = "STRUCT<lat: DOUBLE, lon: DOUBLE>";
const point = { lat: 59.5, lon: 10.5 };
const reversed = { lon: 10.5, lat: 59.5 };
const LITERAL = "named_struct('LON', 10.5, 'lat', 59.5)";
const source = [{ id: 1, p: reversed, deep: { stops: [reversed, null], at: reversed } }, { id: 2 }];

/** The values of a column of that type after a statement, which must give the same when run from its plan text. */
async function stored(type: string, statement: string) {
  const results = [];
  for (const isPrinted of [false, true]) {
    const db = new Rowless({ tables: { source } });
    await db.query(`CREATE TABLE t (id INT, v ${type}); INSERT INTO t VALUES (1, NULL)`);
    await db.query(isPrinted ? await db.optimize(statement) : statement);
    results.push((await db.rows("SELECT v FROM t WHERE v IS NOT NULL")).map(({ v }) => v));
  }
  assert.equal(results[1], results[0], statement);
  return results[0];
}

test("every kind of write assigns fields by name, and a NULL struct stays NULL", async () => {
  for (const statement of [
    `INSERT INTO t VALUES (2, ${LITERAL})`,
    "INSERT INTO t SELECT id, p FROM source",
    "INSERT INTO t SELECT id, struct(p.lon, p.lat) FROM source WHERE id = 1",
    "INSERT INTO t SELECT id, CASE WHEN id = 1 THEN p END FROM source",
    "INSERT INTO t SELECT id, p FROM source UNION ALL SELECT 3, NULL",
    `UPDATE t SET v = ${LITERAL}`,
    "UPDATE t SET v = (SELECT p FROM source WHERE id = 1)",
    "MERGE INTO t USING source s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.p",
    "MERGE INTO t USING (SELECT id, p AS v FROM source) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *",
    "MERGE INTO t USING source s ON FALSE WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.id, s.p)",
  ])
    assert.equal(await stored(POINT, statement), [point], statement);
});

test("each row of VALUES has its own order, and fields with no name in common go by position", async () => {
  const rows = `(2, ${LITERAL}), (3, named_struct('lat', 59.5, 'lon', 10.5)), (4, struct(59.5, 10.5))`;
  assert.equal(await stored(POINT, `INSERT INTO t VALUES ${rows}`), [point, point, point]);
});

test("fields go by name inside structs and arrays", async () => {
  const type = `STRUCT<at: ${POINT}, stops: ARRAY<${POINT}>>`;
  for (const value of ["deep", "coalesce(deep, deep)", "if(id = 1, named_struct('a', p, 'b', deep.stops), NULL)"])
    assert.equal(await stored(type, `INSERT INTO t SELECT id, ${value} FROM source`), [
      { at: point, stops: [point, null] },
    ]);
});

test("a CAST goes by position, so stored plan text keeps its meaning", async () => {
  const statement = `INSERT INTO t SELECT id, CAST(p AS ${POINT}) FROM source`;
  assert.equal(await stored(POINT, statement), [{ lat: 10.5, lon: 59.5 }]);
});

test("a struct that shares only some names is refused, as are branches in different orders", async () => {
  const insert = (type: string, value: string) => () => stored(type, `INSERT INTO t SELECT id, ${value} FROM source`);
  const partial = "named_struct('lng', 1, 'lat', 2)";
  await failure(insert(POINT, partial), "type", /fields \(lng, lat\) in column v, which has \(lat, lon\)/);
  await failure(insert(`ARRAY<${POINT}>`, `array(${partial})`), "type", /\(lng, lat\)/);
  await failure(insert(POINT, "named_struct('lat', 2)"), "type", /\(lat\)/);
  await failure(insert(POINT, "if(id = 1, p, struct(p.lat, p.lon))"), "type", /cannot mix/);
  await failure(insert(POINT, "p FROM source UNION ALL SELECT id, struct(p.lat, p.lon)"), "type", /mixes/);
});

test.run();

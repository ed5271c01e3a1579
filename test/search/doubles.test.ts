import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

/** Around 2^30, float32 has only every 128th whole number. */
const BASE = 2 ** 30;

const table = (type) => `CREATE TABLE t (id INT, v ${type});
  INSERT INTO t VALUES (0, NULL), (1, [${BASE + 6}, 8]), (2, [${BASE + 3}, 4]);`;

const rows = async (sql, params) => (await new Rowless().query(sql, { params })).toArray().map((row) => row.toArray());

for (const type of ["ARRAY<DOUBLE>", "VECTOR(2, DOUBLE)", "ARRAY<INT>", "ARRAY<BIGINT>", "ARRAY<DECIMAL(12, 1)>"])
  test(`distances over ${type} are not rounded to float32`, async () => {
    for (const query of [":q", `[${BASE}, 0]`, `[${BASE}D + 0 * id, 0D]`]) {
      const sql = `${table(type)} SELECT id, l2_distance(v, ${query}) AS d FROM t ORDER BY d LIMIT 3`;
      assert.equal((await rows(sql, { q: [BASE, 0] })).flat(), [2, 5, 1, 10, 0, null], query);
    }
  });

test("dot and cosine distances keep a double's digits and range", async () => {
  const sql = `SELECT dot_distance([${BASE + 1}D], [1D]) AS a, cosine_distance([1e100, 0D], [0D, 1e100]) AS b,
    cosine_distance([0D], [1D]) AS c, cosine_distance([1D, 1e-4], [1D, 0D]) AS d`;
  const [[dot, orthogonal, ofZero, slight]] = await rows(sql, {});
  assert.equal([dot, orthogonal, ofZero], [-BASE, 1, null]);
  assert.ok(Math.abs(slight - 5e-9) < 1e-15);
});

test("<=> between vectors is refused with a hint, and IS NOT DISTINCT FROM compares them", async () => {
  for (const type of ["VECTOR(2)", "ARRAY<FLOAT>", "ARRAY<DOUBLE>"])
    for (const query of [":q", "[1, 2]", "'[1,2]'"]) {
      await failure(
        () => rows(`${table(type)} SELECT id FROM t ORDER BY v <=> ${query}`, { q: [1, 2] }),
        "unsupported",
        /cosine_distance/,
      );
    }
  const sql = "SELECT [1D] IS NOT DISTINCT FROM [1D] AS a, [1] <=> [2] AS b";
  assert.equal(await rows(sql, {}), [[true, false]]);
});

test.run();

import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const TABLES = `
  CREATE TABLE bills (k INT, total INT); INSERT INTO bills VALUES (1, 900), (2, 5);
  CREATE TABLE parts (k INT, n INT); INSERT INTO parts VALUES (1, 2), (1, 7), (2, 30);
  CREATE FUNCTION next_id() RETURNS INT;`;

async function rows(sql) {
  let id = 0;
  const result = await new Rowless({ functions: { next_id: () => ++id } }).query(TABLES + sql);
  return result.toArray().map((row) => row.toArray().map(Number));
}

const doubling = Array.from({ length: 30 }, (_, i) => `c${i} + c${i} AS c${i + 1}`).join(", ");

// biome-ignore format: a case reads best on one line
const ANSWERS = {
  "an alias wins over an outer column": ["SELECT (SELECT max(twice) FROM (SELECT n AS total, total * 2 AS twice FROM parts)) FROM bills", [[60], [60]]],
  "a column of the FROM wins over an alias": ["SELECT 0 AS n, n + 1 FROM parts WHERE k = 2", [[0, 31]]],
  "a later alias hides no outer column": ["SELECT (SELECT x FROM (SELECT total + 1 AS x, 0 AS total)) AS x FROM bills ORDER BY k", [[901], [6]]],
  "an alias hides no table": ["SELECT (SELECT y FROM (SELECT 1 AS b, b.total + b AS y)) FROM bills b ORDER BY k", [[901], [6]]],
  "an aggregate's alias": ["SELECT sum(n) AS s, s + k, rank() OVER (ORDER BY s DESC) FROM parts GROUP BY k ORDER BY k", [[9, 10, 2], [30, 32, 1]]],
  "a window function's alias": ["SELECT row_number() OVER (ORDER BY n) AS r, r * 10 FROM parts ORDER BY n", [[1, 10], [2, 20], [3, 30]]],
  "a struct's alias": ["SELECT y FROM (SELECT named_struct('x', 4) AS s, s.x + 1 AS y)", [[5]]],
  "a user's function is called once": ["SELECT next_id() AS a, a * 10 AS b, b + a FROM bills ORDER BY a", [[1, 10, 11], [2, 20, 22]]],
  "a subquery's alias": ["SELECT (SELECT max(n) FROM parts p WHERE p.k = b.k) AS m, m + 1 FROM bills b ORDER BY k", [[7, 8], [30, 31]]],
  "aliases that double 30 times": [`SELECT c30 FROM (SELECT CAST(k AS BIGINT) AS c0, ${doubling} FROM bills) ORDER BY 1`, [[2 ** 30], [2 ** 31]]],
};

for (const [name, [sql, expected]] of Object.entries(ANSWERS))
  test(name, async () => assert.equal(await rows(sql), expected));

const REFUSED = {
  "SELECT 1 AS x, 2 AS x, x": "ambiguous-name",
  "SELECT x, 1 AS x": "unknown-column",
  "SELECT 1 AS x WHERE x = 1": "unknown-column",
  "SELECT (SELECT max(s) FROM (SELECT k AS total, sum(total + n) AS s FROM parts GROUP BY k)) FROM bills": "grouping",
  "SELECT next_id() AS a, a + count(*) FROM parts": "unsupported",
};

for (const [sql, code] of Object.entries(REFUSED))
  test(`${sql}: ${code}`, async () => void (await failure(() => rows(sql), code)));

test.run();

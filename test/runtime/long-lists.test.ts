/** Long arrays that an explode or a join repeats, and long lists of rows under IN. */
import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const LENGTH = 200_000;
const ids = Int32Array.from({ length: LENGTH }, (_, i) => i);
const db = new Rowless({ tables: { t: tableFromArrays({ id: ids, g: ids.map((id) => id % 4) }) } });

const countOf = async (rows: string): Promise<number> =>
  Number((await db.rows(`SELECT count(*) AS n FROM ${rows}`))[0].n);

test("an item of an exploded array is taken beneath a sort, and fails as it would above", async () => {
  const sorted = (item: string, list = "collect_list(id)"): string =>
    `SELECT ${item} AS r FROM (SELECT ${list} AS l FROM t) LATERAL VIEW explode(l) x AS e ORDER BY e DESC`;
  for (const item of ["l[e]", "element_at(l, e + 1)", `element_at(l, e - ${LENGTH})`])
    assert.equal((await db.query(sorted(item))).getChild("r")?.toArray(), ids.toReversed(), item);
  const short = "array(min(id), 1, 2)";
  assert.equal(await db.rows(sorted("CASE WHEN e < 2 THEN l[e + 1] END", short)), [{ r: null }, { r: 2 }, { r: 1 }]);
  for (const item of ["l[e + 1]", "l[e - 1]", "element_at(l, e)", "element_at(l, e - 4)", "l[2 % e]"]) {
    const failing = (disable: string[]) => db.rows(sorted(item, short), { disable });
    const { code, message } = await failing(["compute-before-explode"]).then(
      () => assert.unreachable(item),
      (error) => error,
    );
    assert.is((await failure(() => failing([]), code, /./)).message, message);
  }
});

test("a join's long arrays are looked into without a copy for each pair", async () => {
  const lists = "(SELECT g, collect_list(id) AS l FROM t GROUP BY g) z";
  for (const test of [`z.l[t.id div 4] = t.id`, `size(z.l) + t.id - t.id = ${LENGTH / 4}`]) {
    const [{ n }] = await db.rows(`SELECT sum(CASE WHEN ${test} THEN 1 END) AS n FROM t JOIN ${lists} ON t.g = z.g`);
    assert.is(Number(n), LENGTH);
  }
});

test("parts of one long text are taken without a copy of it for each row", async () => {
  for (const digits of ["0123456789", "0é2€4😀6789", "😀😁😂😃😄😅😆😇😈😉"]) {
    const text = `(SELECT repeat('${digits}', CAST(count(*) div 100 AS INT)) AS s FROM t)`;
    const same = [
      `substring(s, id % 19000 + 1, 3) = substring('${digits}${digits}', id % 10 + 1, 3)`,
      `substring(s, -1 - id % 10) = right('${digits}', id % 10 + 1)`,
      "lpad(s, id % 40, 'x') = left(s, id % 40)",
      "right(s, id % 40) = substring(s, 20001 - id % 40)",
    ];
    assert.is(await countOf(`t, ${text} WHERE id < 30000 AND ${same.join(" AND ")}`), 30_000);
  }
});

test("a long list of rows keeps the rows that are in it, and NOT IN still sees NULLs", async () => {
  const list = Array.from({ length: 60 }, (_, i) => `(${i}, 'n${i % 3}')`);
  const rows = "(SELECT nullif(id, 0) AS id, concat('n', CAST(nullif(g, 1) AS STRING)) AS s FROM t WHERE id < 100)";
  const some = [...ids.subarray(0, 100)];
  const found = some.filter((id) => id > 0 && id < 60 && id % 4 !== 1 && id % 4 === id % 3);
  const unknown = some.filter((id) => id === 0 || (id < 60 && id % 4 === 1));
  assert.is(await countOf(`${rows} WHERE (id, s) IN (${list})`), found.length);
  assert.is(await countOf(`${rows} WHERE (id, s) NOT IN (${list})`), 100 - found.length - unknown.length);
  assert.is(await countOf(`${rows} WHERE ((id, s) IN (${list})) IS NULL`), unknown.length);
});

test.run();

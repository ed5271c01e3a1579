import { join } from "node:path";
import * as arrow from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compile } from "../../src/compiler/index.ts";
import { Random } from "../../src/fuzz/generator/random.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { analyze } from "../../src/session/analyze.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const NEAR = "l2_distance(v, :q)";
const RESTRICTIONS = [
  "tenant = :t",
  "id IN (SELECT doc FROM grants WHERE who = :t)",
  "EXISTS (SELECT 1 FROM grants WHERE doc = docs.id AND who = :t)",
  "NOT EXISTS (SELECT 1 FROM grants WHERE doc = docs.id AND who = docs.tenant)",
  "tenant = (SELECT min(who) FROM grants)",
  "id IN (:ids)",
];
const QUERIES = [
  "SELECT id FROM docs ORDER BY id",
  "SELECT id FROM docs WHERE tenant <> :t ORDER BY id",
  "SELECT id FROM docs WHERE id NOT IN (SELECT doc FROM grants WHERE who = :t) ORDER BY id",
  "SELECT id FROM docs WHERE id IN (SELECT id + 1 FROM docs WHERE tenant = :t) ORDER BY id",
  `SELECT id FROM docs WHERE id IN (:ids) ORDER BY ${NEAR}, id LIMIT 3`,
  `SELECT id FROM docs JOIN grants ON doc = id WHERE who = :t ORDER BY ${NEAR}, id LIMIT 4`,
  `SELECT id FROM docs LEFT JOIN grants ON doc = id ORDER BY -${NEAR} DESC, id DESC LIMIT 4 OFFSET 1`,
  `SELECT id FROM docs WHERE ${NEAR} <= 2 ORDER BY 1e17 + ${NEAR}, id LIMIT 3`,
  `SELECT id FROM docs WHERE 3 > ${NEAR} ORDER BY ${NEAR}, id LIMIT 3`,
];
const NEW_RULES = ["derive-masks", "mask-search-by-join", "mask-scans-by-join-keys", "search-by-distance"];
const STEPS = Number(process.env.ROWLESS_CASES ?? 80);

for (const seed of [1, 2, 3])
  test(`a Rowless that keeps masks gives the rows of one that keeps nothing, through writes (seed ${seed})`, async () => {
    const random = new Random(seed);
    const folder = folderWith({});
    const tables = { docs: join(folder, "docs"), grants: join(folder, "grants") };
    const writer = new Rowless();
    const vectors = seed === 1 ? "" : "TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')";
    await writer.query(`CREATE TABLE docs (id INT, tenant INT, v VECTOR(2)) USING delta LOCATION '${tables.docs}' ${vectors};
      CREATE TABLE grants (who INT, doc BIGINT) USING delta LOCATION '${tables.grants}' ${vectors}`);
    let ids = 0;
    const point = () => `[${random.below(4)}, ${random.below(4)}]`;
    const writes = [
      () => `INSERT INTO docs VALUES ${random.some(5, 12, () => `(${ids++}, ${random.below(3)}, ${point()})`)}`,
      () => `INSERT INTO grants VALUES ${random.some(5, 12, () => `(${random.below(3)}, ${random.below(ids)})`)}`,
      () => `DELETE FROM grants WHERE doc % 5 = ${random.below(5)}`,
      () => `DELETE FROM docs WHERE id % 11 = ${random.below(11)}`,
      () => `UPDATE docs SET tenant = ${random.below(3)} WHERE id % 7 = ${random.below(7)}`,
    ];
    for (const write of writes.slice(0, 2)) await writer.query(write());
    const keeper = new Rowless({ tables });
    const masks = [{}, {}, { docs: RowMask.block([1, 2]) }, { grants: RowMask.allow([0, 1, 2, 3]) }];
    let found = 0;
    for (let step = 0; step < STEPS; step++) {
      if (random.chance(0.06)) await writer.query(random.pick(writes)());
      const text = random.pick(QUERIES);
      const options = {
        params: { t: random.below(3), q: [random.below(2), 1], ids: [1, 3, 3, random.below(ids), random.below(3)] },
        restrict: random.chance(0.6) ? { docs: random.pick(RESTRICTIONS) } : {},
        masks: random.pick(masks),
      };
      if (options.masks.grants && /NOT EXISTS|min/.test(options.restrict.docs ?? "")) {
        await failure(() => keeper.rows(text, options), "forbidden", /could make it show more rows/);
        continue;
      }
      const expected = await new Rowless({ tables }).rows(text, { ...options, disable: NEW_RULES });
      assert.equal(
        await keeper.rows(text, options),
        expected,
        `step ${step}: ${text} ${JSON.stringify(options.restrict)}`,
      );
      found += expected.length;
    }
    assert.ok(found > 2 * STEPS);
  });

const SETUP = `CREATE TABLE docs (id BIGINT, day DATE); CREATE TABLE grants (doc BIGINT);
  INSERT INTO docs VALUES (1, NULL), (2, NULL), (3, NULL); INSERT INTO grants VALUES (2);`;

/** For each statement after the setup, its count under a label. */
async function counted(script, label) {
  const all = await analyze(await compile({ text: SETUP + script }));
  return all
    .slice(2)
    .map((metrics) => [...metrics.values()].reduce((sum, { counts }) => sum + (counts.get(label) ?? 0), 0));
}

test("after an append only the new fragment is evaluated, unless the subquery reads the appended table", async () => {
  const query = "SELECT id FROM docs WHERE id IN (SELECT doc FROM grants);";
  const script = `${query} ${query} INSERT INTO docs VALUES (0, NULL), (4, NULL); ${query} INSERT INTO grants VALUES (4); ${query}`;
  assert.equal(await counted(script, "mask hits"), [0, 1, 0, 1, 0, 0]);
  assert.equal(await counted(script, "mask misses"), [1, 0, 0, 1, 0, 2]);
});

test("a predicate that reads the clock is never kept", async () => {
  const query = "SELECT id FROM docs WHERE id IN (SELECT id FROM docs WHERE day < current_date);";
  assert.equal(await counted(query + query, "mask hits"), [0, 0]);
});

test("a key that is looked up often gets a map", async () => {
  const script = [0, 1, 2, 3].map((n) => `SELECT id FROM docs WHERE id IN (SELECT doc + ${n} FROM grants);`).join("");
  assert.equal(await counted(script, "key maps used"), [0, 0, 1, 1]);
});

test("a subquery that calls a user's function runs each time", async () => {
  let granted = 1n;
  const db = new Rowless({ functions: { mine: () => granted++ } });
  await db.query(`${SETUP} CREATE FUNCTION mine() RETURNS BIGINT`);
  for (const id of [1, 2, 3])
    assert.equal(await db.rows("SELECT id FROM docs WHERE id IN (SELECT mine() FROM grants)"), [{ id }]);
});

test("explain says where a mask comes from", async () => {
  const db = new Rowless();
  await db.query(SETUP);
  const { plans } = await db.explain("SELECT id FROM docs WHERE id IN (SELECT doc FROM grants)");
  assert.match(JSON.stringify(plans[0].notes), "a mask on docs is derived from id IN SUBQUERY s1, which reads grants");
});

test("a join's keys mask the scan on its other side, whatever their type and range", async () => {
  for (const key of ["n", "n - 50", "n * 100000000000", "CAST(n AS STRING)", "CAST(n AS DOUBLE)"]) {
    const numbers = (count) => Array.from({ length: count }, (_, n) => ({ n: n === 2 ? null : n }));
    const db = new Rowless({ tables: { many: numbers(200), few: numbers(5) } });
    await db.query(`CREATE TABLE a AS SELECT n, ${key} AS k FROM many; CREATE TABLE b AS SELECT ${key} AS j FROM few`);
    const matched = "PLAN\nSort n\n  Join inner k = j mask=keys\n    Scan a\n    Scan b";
    const disable = ["mask-scans-by-join-keys", "choose-build-sides", "order-joins"];
    assert.match(await db.optimize(matched, { disable }), "mask=keys");
    assert.equal(
      (await db.rows(matched, { disable })).map(({ n }) => n),
      [0, 1, 3, 4],
    );
    const unmatched = "PLAN\nAggregate [] count(*) AS c\n  Join anti k = j mask=keys\n    Scan a\n    Scan b";
    assert.equal(await db.rows(unmatched, { disable }), [{ c: 196 }]);
  }
});

test("half floats and bytes are searched, indexed, and given back as they were stored", async () => {
  const points = [[0, 0], null, [3, 4], [1, 0], [100, 2]];
  for (const element of [new arrow.Float16(), new arrow.Int8(), new arrow.Uint8()]) {
    const item = new arrow.Field("item", element, true);
    for (const type of [new arrow.FixedSizeList(2, item), new arrow.List(item)]) {
      const db = new Rowless({ tables: { t: new arrow.Table({ v: arrow.vectorFromArray(points, type) }) } });
      const text = "SELECT l2_distance(v, [3, 0]) AS d FROM t ORDER BY d LIMIT 3";
      assert.match(await db.optimize(text), "FlatKnn");
      assert.equal(await db.rows(text), [{ d: 2 }, { d: 3 }, { d: 4 }], String(type));
      await db.query("CREATE INDEX i ON t USING ivf (v)");
      assert.match(await db.optimize(text), "AnnSearch");
      assert.equal(await db.rows(text), [{ d: 2 }, { d: 3 }, { d: 4 }], String(type));
      const stored = await db.query("SELECT v FROM t ORDER BY l2_distance(v, [3, 5]) LIMIT 1");
      assert.equal([...stored.get(0).v].map(Number), [3, 4]);
    }
  }
});

test("bytes that the caller fills again are another value", async () => {
  const db = new Rowless({ tables: { t: [1, 2].map((id) => ({ id, tenant: Uint8Array.of(id) })) } });
  const k = Buffer.of(0);
  for (const id of [1, 2]) {
    k[0] = id;
    assert.equal(await db.rows("SELECT id FROM t", { restrict: { t: "tenant = :k" }, params: { k } }), [{ id }]);
  }
});

test.run();

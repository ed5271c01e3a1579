import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { compare, defineRule, parameter } from "../../src/rules.ts";
import { failure } from "../support/failure.ts";

const IDS = "SELECT id FROM docs ORDER BY id";
const open = (options = {}) =>
  new Rowless({
    tables: { docs: [0, 1, 2].map((id) => ({ id, who: `u${id}` })), grants: [{ who: "ada", doc: 1 }] },
    ...options,
  });
const ids = async (rows) => (await rows).map(({ id }) => id);
const column = async (table) => Array.from((await table).getChildAt(0), Number);
async function streamed(stream) {
  const all = [];
  for await (const batch of stream) all.push(...(await column(batch)));
  return all;
}
const GRANTED = { restrict: { docs: "id IN (SELECT doc FROM grants WHERE who = :who)" }, params: { who: "ada" } };

test("lists, vectors, dates and bytes are read when the call is made", async () => {
  const params = { list: [1], vector: Float32Array.of(1, 2), at: new Date(0), bytes: Buffer.from("a") };
  const text = "SELECT 1 IN (:list) AS l, :vector AS v, year(:at) AS y, :bytes = X'61' AS b";
  const db = open();
  const [rows, prepared] = [db.rows(text, { params }), db.prepare(text, { params })];
  params.list[0] = params.vector[0] = params.bytes[0] = 9;
  params.at.setUTCFullYear(2000);
  assert.equal(await rows, [{ l: true, v: [1, 2], y: 1970, b: true }]);
  const { l, y, b } = (await (await prepared).query()).get(0);
  assert.equal([l, y, b], [true, 1970, true]);
});

test("a stream reads its options when it is made, and reports a bad one with its first batch", async () => {
  const db = open();
  const options = { restrict: { docs: "who = :who" }, params: { who: "u0" } };
  const streams = [db.stream(IDS, options), (await db.prepare(IDS)).stream(options)];
  options.params.who = "u1";
  assert.equal(await Promise.all(streams.map(streamed)), [[0], [0]]);
  const bad = db.stream(IDS, { sandbox: "docs" });
  await failure(() => bad.next(), "usage");
});

test("the rows of an array are copied, however deep, and one that holds itself is refused", async () => {
  const rows = [{ id: 1, inner: { tags: ["a"] } }];
  const db = new Rowless({ tables: { a: rows } });
  const [attached, own] = [db.attach("b", rows), db.rows("SELECT * FROM c", { tables: { c: rows } })];
  rows[0].inner.tags[0] = "changed";
  await attached;
  for (const result of [await own, await db.rows("SELECT * FROM a"), await db.rows("SELECT * FROM b")])
    assert.equal(result, [{ id: 1, inner: { tags: ["a"] } }]);
  rows[0].inner = rows[0];
  await failure(() => db.attach("b", rows), "bad-table");
});

test("a call in flight keeps its tables, and cannot undo an attach", async () => {
  const db = open();
  const prepared = await db.prepare(IDS, GRANTED);
  const [reader, dropper] = [db.stream(IDS, GRANTED), db.stream("DROP TABLE grants")];
  await db.attach("grants", [{ who: "ada", doc: 2 }]);
  assert.equal(await streamed(reader), [1]);
  await dropper.next();
  assert.equal(await column(prepared.query()), [2]);
  assert.equal(await column(prepared.query()), [2]);
  await db.attach("grants", [{ who: "bob", doc: 2 }]);
  assert.equal(await column(prepared.query()), []);
});

test("overlapping requests each insert their own batch, by attach or by tables", async () => {
  const db = open();
  await db.query("CREATE TABLE sink (id BIGINT)");
  const INSERT = "INSERT INTO sink SELECT * FROM batch";
  await Promise.all([
    ...[1, 2, 3].map((id) => db.attach("batch", [{ id }]).then(() => db.query(INSERT))),
    ...[4, 5, 6].map((id) => db.query(INSERT, { tables: { batch: [{ id }] } })),
  ]);
  assert.equal(await ids(db.rows("SELECT id FROM sink ORDER BY id")), [1, 2, 3, 4, 5, 6]);
  assert.equal(await ids(db.rows("SELECT id FROM batch")), [3]);
});

test("a call's tables shadow the instance's, and what is done to them ends with the call", async () => {
  const db = open();
  const tables = { docs: [{ id: 7 }], extra: [{ id: 8 }] };
  await db.query("INSERT INTO docs VALUES (3, 'u3')");
  assert.equal(await ids(db.rows(`INSERT INTO docs SELECT * FROM extra; ${IDS}`, { tables })), [7, 8]);
  await db.query("CREATE TABLE kept AS SELECT * FROM docs; DROP TABLE docs; CREATE TABLE docs (a INT)", { tables });
  assert.equal(await ids(db.rows(IDS)), [0, 1, 2, 3]);
  assert.equal(await ids(db.rows("SELECT id FROM kept")), [7]);
  await failure(() => db.rows("SELECT * FROM extra"), "unknown-table");
  const prepared = await db.prepare(IDS);
  for (const id of [4, 5]) assert.equal(await column(prepared.query({ tables: { docs: [{ id }] } })), [id]);
  assert.equal(await column(prepared.query()), [0, 1, 2, 3]);
});

test("what a call declares under masks or restrictions ends with it", async () => {
  for (const options of [GRANTED, { masks: { docs: RowMask.allow([1]) } }]) {
    const db = open({ functions: { twice: (n) => 2 * n } });
    const script = "CREATE FUNCTION twice(INT) RETURNS INT; CREATE TABLE tmp AS SELECT id FROM docs; SELECT * FROM tmp";
    for (const _ of [1, 2]) assert.equal(await ids(db.rows(script, options)), [1]);
    await failure(() => db.rows("SELECT * FROM tmp"), "unknown-table");
    await failure(() => db.rows("SELECT twice(1)"), "unknown-function");
  }
});

test("each run of a prepared script under a restriction has a new scratch table", async () => {
  const script = "CREATE TABLE tmp (id BIGINT); INSERT INTO tmp SELECT id FROM docs; SELECT id FROM tmp";
  const prepared = await open().prepare(script, { restrict: { docs: "who = :who" } });
  for (const id of [0, 1, 2]) assert.equal(await column(prepared.query({ params: { who: `u${id}` } })), [id]);
});

test("a run cannot replace a parameter or a table that the prepared restriction uses", async () => {
  const prepared = await open().prepare("SELECT id FROM docs WHERE id >= :least", {
    ...GRANTED,
    params: { who: "ada", least: 2 },
  });
  assert.equal(await column(prepared.query({ params: { who: "ada", least: 0 } })), [1]);
  for (const options of [{ params: { WHO: "bob" } }, { tables: { Grants: [{ who: "ada", doc: 2 }] } }])
    await failure(() => prepared.query(options), "forbidden");
});

test("a run cannot replace a parameter that a policy uses", async () => {
  const ownRows = defineRule({
    name: "own-rows",
    summary: "Show each user their own rows.",
    phase: "simplify",
    changesRows: true,
    on: ["Scan"],
    apply: (scan) => ({ ...scan, refine: compare("=", scan.columns[1], parameter("who", { kind: "string" })) }),
  });
  const prepared = await open({ rules: [ownRows] }).prepare("SELECT id FROM docs WHERE id >= :least AND :who <> ''", {
    params: { who: "u1", least: 2 },
  });
  assert.equal(await column(prepared.query({ params: { least: 0 } })), [1]);
  await failure(() => prepared.query({ params: { who: "u2" } }), "forbidden");
});

test("the sandboxes of prepare and of a run intersect", async () => {
  const prepared = await open().prepare(IDS, { sandbox: ["docs"] });
  for (const _ of [1, 2]) assert.equal(await column(prepared.query({ sandbox: ["DOCS", "grants"] })), [0, 1, 2]);
  for (const sandbox of [["grants"], []]) await failure(() => prepared.query({ sandbox }), "forbidden");
});

test.run();

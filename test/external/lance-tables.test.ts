/** Lance datasets, through the peers' copy of `@lancedb/lancedb`. */
import { cpSync, readFileSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { maskOf, maskPartsOf } from "../../src/mask/row-mask.ts";
import { footprintOf, overlap } from "../../src/storage/tables/overlap.ts";
import { folderWith } from "../support/command.ts";
import { failure } from "../support/failure.ts";

const tables = resolve(process.env.ROWLESS_CORPUS ?? "", "tables");
const json = (name) => JSON.parse(readFileSync(join(tables, name), "utf8"));
const [home, peers] = [process.cwd(), resolve("bench")];
const lancedb = createRequire(`${peers}/`)("@lancedb/lancedb");
const digits = () => new Rowless({ tables: { d: join(tables, "digits.lance") } });
const column = (table, name) => [...table.getChild(name)];

test.before.each(() => process.chdir(peers));
test.after(() => process.chdir(home));

test("without the package, the error says how to get it", async () => {
  process.chdir(folderWith({}));
  await failure(() => digits().query("SELECT * FROM d"), "unsupported", /npm install @lancedb\/lancedb/);
});

test("a mask made for Lance applies unchanged, beside Lance's deletions", async () => {
  const { count, idSum, top10 } = json("expected.json").allowOnLance;
  const masks = { d: RowMask.fromBytes(readFileSync(join(tables, "odd-labels.mask")), "allow") };
  const db = digits();
  const totals = await db.query("SELECT count(*) AS n, sum(id) AS total FROM d", { masks });
  assert.equal([column(totals, "n"), column(totals, "total")], [[BigInt(count)], [BigInt(idSum)]]);
  for (const { metric, ids, distances } of top10) {
    const text = `SELECT id, ${metric}(pixels, :q) AS far FROM d ORDER BY far LIMIT 10`;
    const found = await db.query(text, { masks, params: { q: json("query.json") } });
    assert.equal(column(found, "id").map(Number), ids);
    assert.ok(column(found, "far").every((far, i) => Math.abs(far - distances[i]) < 1e-5));
  }
  assert.is((await db.query("SELECT id FROM d WHERE _rowid <> _rowaddr OR id % 50 = 3")).numRows, 0);
});

test("stable row ids are not taken for addresses (lance 7565), and later deletions are seen (lance 8249)", async () => {
  const folder = folderWith({});
  const lance = await lancedb.connect(folder, { storageOptions: { new_table_enable_stable_row_ids: "true" } });
  const dataset = await lance.createTable("t", [{ "the id": 1 }, { "the id": 2 }]);
  const db = new Rowless({ tables: { t: join(folder, "t.lance") } });
  await db.query("SELECT * FROM t");
  await dataset.add([{ "the id": 3 }, { "the id": 4 }, { "the id": 5 }]);
  const masks = { t: RowMask.allow([1n << 32n, (1n << 32n) | 2n]) };
  assert.equal(column(await db.query("SELECT * FROM t", { masks }), "the id"), [3, 5]);
  await failure(() => db.query("SELECT * FROM t WHERE _rowid = 2"), "unsupported", /_rowaddr/);
  await dataset.delete("`the id` = 5");
  assert.equal(column(await db.query("SELECT * FROM t"), "the id"), [1, 2, 3, 4]);
  await failure(() => db.query("INSERT INTO t VALUES (6)"), "unsupported");
});

test("a mask in Lance's format is refused on a dataset with stable row ids, however it is passed on", async () => {
  const folder = folderWith({ "ids.mask": RowMask.allow([2]).toBytes() });
  const lance = await lancedb.connect(folder, { storageOptions: { new_table_enable_stable_row_ids: "true" } });
  await (await lance.createTable("t", [{ id: 1 }, { id: 2 }])).add([{ id: 3 }]);
  const db = new Rowless({ tables: { t: join(folder, "t.lance") }, onWarning: () => {} });
  const mask = RowMask.fromBytes(RowMask.allow([2]).toBytes(), "block");
  for (const t of [mask, mask.not(), RowMask.block([0]).and(mask), await RowMask.deserialize(await mask.serialize())])
    await failure(() => idsUnder(db, t), "bad-mask", /stable row ids/);
  const declared = `CREATE MASK m ON t BLOCK FROM '${join(folder, "ids.mask")}'; SELECT id FROM t WHERE _rowaddr IN MASK m`;
  await failure(() => db.query(declared), "bad-mask", /stable row ids/);
  assert.equal(await idsUnder(db, RowMask.block([1n << 32n])), [1, 2]);
  assert.equal(await idsUnder((await datasetOf(1, 2, 3)).db, mask), [1, 2]);
});

test("a shallow clone shares its source's data", async () => {
  const { path } = await datasetOf(1, 2);
  const folder = folderWith({});
  await (await lancedb.connect(folder)).cloneTable("clone", path);
  const [source, clone, other] = await Promise.all(
    [path, join(folder, "clone.lance"), (await datasetOf(1, 2)).path].map((each) => footprintOf(each, "lance")),
  );
  assert.equal([overlap(source, clone), overlap(other, clone)], [true, false]);
});

async function datasetOf(...ids: number[]) {
  const folder = folderWith({});
  const path = join(folder, "t.lance");
  const dataset = await (await lancedb.connect(folder)).createTable(
    "t",
    ids.map((id) => ({ id, n: 0 })),
  );
  return { path, dataset, db: new Rowless({ tables: { t: path } }) };
}

const FIRST = "SELECT _rowaddr FROM t WHERE id = 1";
const idsUnder = async (db, t) => column(await db.query("SELECT id FROM t", { masks: { t } }), "id");

test("a bound mask outlives an append, a new column and a copy of the dataset", async () => {
  const { path, dataset, db } = await datasetOf(1, 2);
  const mask = await db.mask(FIRST);
  await dataset.add([{ id: 3, n: 0 }]);
  await dataset.addColumns([{ name: "twice", valueSql: "id * 2" }]);
  const copy = join(folderWith({}), "t.lance");
  cpSync(path, copy, { recursive: true });
  assert.equal(await idsUnder(db, mask), [1]);
  assert.equal(await idsUnder(new Rowless({ tables: { t: copy } }), mask.not()), [2, 3]);
});

test("a bound mask is stale when its fragment's id stands for other data files", async () => {
  const [{ path, db }, swapped] = [await datasetOf(1, 2), await datasetOf(2, 1)];
  const mask = await db.mask(FIRST);
  // The folders stay and the id is used again, as in an overwrite by LanceDB 0.37.
  cpSync(swapped.path, path, { recursive: true });
  assert.equal(await idsUnder(db, RowMask.block([])), [2, 1]);
  await failure(() => idsUnder(db, mask), "bad-mask", /fragment-0 was rewritten/);
});

test("a bound block mask is stale once an update has moved a row that it blocks", async () => {
  for (const order of [
    [1, 2, 3],
    [3, 2, 1],
  ]) {
    const { dataset, db } = await datasetOf(...order);
    const blocked = (await db.mask(FIRST)).not();
    await dataset.update({ where: "id = 2", values: { n: 1 } });
    assert.equal(await idsUnder(db, blocked), [3, 2]);
    await dataset.update({ where: "id = 1", values: { n: 1 } });
    await failure(() => idsUnder(db, blocked), "bad-mask", /stale.*updated or deleted/);
    const later = await db.mask("SELECT _rowaddr FROM t");
    await failure(() => later.and(blocked), "bad-mask", /updated or deleted/);
  }
});

test("a mask of the first release knows a dataset by its folder", async () => {
  const { path, db } = await datasetOf(1, 2);
  const { ino, birthtimeMs } = statSync(join(path, "_versions"));
  const fragments = [{ id: 0, name: "fragment-0", version: `${ino}-${birthtimeMs}` }];
  const mask = maskOf({ ...maskPartsOf(RowMask.allow([0])), binding: { table: "t", fragments, pinned: false } });
  assert.equal(await idsUnder(db, mask), [1]);
  rmSync(path, { recursive: true });
  cpSync((await datasetOf(2, 1)).path, path, { recursive: true });
  await failure(() => idsUnder(db, mask), "bad-mask", /stale/);
});

test("a column that is added to a dataset is seen by an open Rowless", async () => {
  const folder = folderWith({});
  const dataset = await (await lancedb.connect(folder)).createTable("t", [{ id: 1 }]);
  const db = new Rowless({ tables: { t: join(folder, "t.lance") } });
  const prepared = await db.prepare("SELECT * FROM t");
  assert.equal(await prepared.rows(), [{ id: 1 }]);
  await dataset.addColumns([{ name: "twice", valueSql: "id * 2" }]);
  assert.equal(await prepared.rows(), [{ id: 1, twice: 2 }]);
  assert.equal(await db.rows("SELECT twice FROM t"), [{ twice: 2 }]);
});

test.run();

import { Readable } from "node:stream";
import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { optimize, Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const docs = tableFromArrays({ id: Int32Array.of(0, 1, 2, 3, 4) });
const ALL = "SELECT id FROM docs ORDER BY id";
const open = () => new Rowless({ tables: { docs } });
const ids = async (result) => [...(await result).getChild("id")];

test("the masks given to prepare hold for every query and stream", async () => {
  const prepared = await open().prepare(ALL, { masks: { docs: RowMask.allow([1, 3]) } });
  for (const options of [undefined, {}, { masks: {} }, { masks: undefined }]) {
    assert.equal(await ids(prepared.query(options)), [1, 3]);
    const streamed = [];
    for await (const batch of prepared.stream(options)) streamed.push(...(await ids(batch)));
    assert.equal(streamed, [1, 3]);
  }
});

test("a run's mask narrows the prepared one for that run, and never widens it", async () => {
  for (const docs of [RowMask.allow([1, 2, 3]), RowMask.block([0, 4])]) {
    const prepared = await open().prepare(ALL, { masks: { docs } });
    assert.equal(await ids(prepared.query({ masks: { docs: RowMask.allow([0, 1]) } })), [1]);
    assert.equal(await ids(prepared.query({ masks: { DOCS: RowMask.block([2]) } })), [1, 3]);
    assert.equal(await ids(prepared.query({ masks: { docs: RowMask.block([]) } })), [1, 2, 3]);
    assert.equal(await ids(prepared.query()), [1, 2, 3]);
  }
});

test("masks for an EXTERNAL declaration are ANDed too", async () => {
  const text = "CREATE MASK mine ON docs ALLOW EXTERNAL; SELECT id FROM docs WHERE _rowaddr IN MASK mine ORDER BY id";
  const prepared = await open().prepare(text, { masks: { mine: RowMask.allow([1, 2]) } });
  assert.equal(await ids(prepared.query({ masks: { mine: RowMask.allow([2, 3]) } })), [2]);
});

test("changing the options object afterwards changes nothing", async () => {
  const options = { masks: { docs: RowMask.allow([1]) } };
  const prepared = await open().prepare(ALL, options);
  options.masks.docs = RowMask.block([]);
  assert.equal(await ids(prepared.query()), [1]);
});

test("a run's parameter replaces the prepared one of its name", async () => {
  const text = "SELECT id FROM docs WHERE id BETWEEN :low AND :high ORDER BY id";
  const prepared = await open().prepare(text, { params: { low: 1, high: 2 } });
  assert.equal(await ids(prepared.query({ params: { high: 3 } })), [1, 2, 3]);
  assert.equal(await ids(prepared.query({ params: { high: undefined } })), [1, 2]);
});

test("either signal aborts a run", async () => {
  const controller = new AbortController();
  const prepared = await open().prepare(ALL, { signal: controller.signal });
  await failure(() => prepared.query({ signal: AbortSignal.abort() }), "aborted");
  assert.equal(await ids(prepared.query()), [0, 1, 2, 3, 4]);
  controller.abort();
  await failure(() => prepared.query({ signal: new AbortController().signal }), "aborted");
});

test("prepare refuses wrong options at once", async () => {
  const db = open();
  const mask = RowMask.allow([1]);
  await failure(() => db.prepare(ALL, { mask: { docs: mask } }), "usage", /unknown option mask/);
  await failure(() => db.prepare(ALL, mask), "usage", /plain object/);
  await failure(() => db.prepare(ALL, { masks: { dosc: mask } }), "unknown-table", /dosc/);
});

test("no call ignores options in a place that takes none", async () => {
  const db = open();
  const prepared = await db.prepare(ALL);
  const options = { masks: { docs: RowMask.allow([1]) } };
  const calls = [
    () => new Rowless({}, options),
    () => optimize(ALL, { tables: { docs } }, options),
    ...["optimize", "explain", "query", "stream", "mask", "prepare"].map((name) => () => db[name](ALL, {}, options)),
    () => prepared.query({}, options),
    () => prepared.stream(undefined, options),
    () => prepared.rows({}, options),
    () => db.query(ALL, {}, 1),
    () => Promise.all([ALL].map(db.prepare, db)),
  ];
  for (const call of calls) await failure(call, "usage", /would ignore/);
});

test("a prepared statement gives rows as objects, under its masks", async () => {
  const prepared = await open().prepare("SELECT id FROM docs WHERE id > :least", {
    masks: { docs: RowMask.allow([1, 3]) },
  });
  assert.equal(await prepared.rows({ params: { least: 1 } }), [{ id: 3 }]);
});

test("RowMask's functions work as callbacks", async () => {
  const lists = [[1], [2, 3]];
  const sizes = (masks) => masks.map(({ size }) => size);
  assert.equal(sizes(lists.map(RowMask.allow)), [1n, 2n]);
  assert.equal(sizes(Array.from(lists, RowMask.block)), [1n, 2n]);
  assert.equal(sizes(await Readable.from(lists).map(RowMask.allow).toArray()), [1n, 2n]);
  const mask = RowMask.allow([2]);
  assert.equal([1, 2].filter(mask.has, mask), [2]);
  assert.equal([...BigUint64Array.of(1n, 2n).filter(mask.has, mask)], [2n]);
  new Set([1, 2]).forEach(mask.has, mask);
  new Set(lists).forEach(RowMask.allow);
});

test.run();

import { Field, FixedSizeList, Float32, Float64, Int32, List, Table, vectorFromArray } from "apache-arrow";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { failure } from "../support/failure.ts";
import { randomVectors, TRUE_DISTANCE } from "../support/vectors.ts";

const RULES_OF_SEARCH = ["search-by-distance", "fuse-top-k", "push-mask-into-scan"];

const TYPES = {
  "fixed float32": (dimension) => new FixedSizeList(dimension, new Field("item", new Float32(), true)),
  "fixed float64": (dimension) => new FixedSizeList(dimension, new Field("item", new Float64(), true)),
  "list float32": () => new List(new Field("item", new Float32(), true)),
  "list float64": () => new List(new Field("item", new Float64(), true)),
};

const over = (vectors, type) =>
  new Rowless({
    tables: {
      t: new Table({ id: vectorFromArray([...vectors.keys()], new Int32()), v: vectorFromArray(vectors, type) }),
    },
  });

async function search(db, metric, k, options) {
  const result = await db.query(`SELECT id, ${metric}_distance(v, :q) AS d FROM t ORDER BY d LIMIT ${k}`, options);
  return result.toArray().map(({ id, d }) => [id, d]);
}

test("each kernel agrees with arithmetic in doubles, at every length of tail", async () => {
  for (const dimension of [1, 3, 4, 7, 16, 21, 37, 128]) {
    const [q, ...vectors] = randomVectors(6, dimension, dimension);
    const db = over(
      vectors.map((vector) => [...vector]),
      TYPES["fixed float32"](dimension),
    );
    for (const [metric, distance] of Object.entries(TRUE_DISTANCE)) {
      for (const [id, d] of await search(db, metric, 5, { params: { q } })) {
        assert.ok(Math.abs(d - distance(vectors[id], q)) < 1e-5, `${metric} at ${dimension}`);
      }
    }
  }
});

test("a search gives exactly the rows of the sort, with ties, nulls, NaN and masks", async () => {
  const element = fc.oneof(
    { weight: 30, arbitrary: fc.integer({ min: -1, max: 1 }) },
    fc.constantFrom(Number.NaN, Infinity),
  );
  const vector = fc.array(element, { minLength: 2, maxLength: 2 });
  const cases = fc.record({
    vectors: fc.array(fc.option(vector), { minLength: 1, maxLength: 40, size: "max" }),
    type: fc.constantFrom(...Object.values(TYPES)),
    metric: fc.constantFrom("l2", "cosine", "dot"),
    k: fc.integer({ min: 1, max: 45 }),
    blocked: fc.uniqueArray(fc.nat(39)),
  });
  const property = fc.asyncProperty(cases, async ({ vectors, type, metric, k, blocked }) => {
    const db = over(vectors, type(2));
    const options = { params: { q: [1, 0] }, masks: { t: RowMask.block(blocked) } };
    const found = await search(db, metric, k, options);
    assert.equal(found, await search(db, metric, k, { ...options, disable: RULES_OF_SEARCH }));
    assert.is(found.length, Math.min(k, vectors.filter((_, id) => !blocked.includes(id)).length));
  });
  await fc.assert(property, { seed: 11, numRuns: 60 });
});

test("NULL sorts after an infinite distance, and ties go to the lower address", async () => {
  const vectors = [null, [Infinity, 0], [3, 4], [Number.NaN, 0], [1, null], [-3, -4]];
  assert.equal(await search(over(vectors, TYPES["list float64"]()), "l2", 9, { params: { q: [0, 0] } }), [
    [2, 5],
    [5, 5],
    [1, Infinity],
    [0, null],
    [3, null],
    [4, null],
  ]);
});

test("a column that is searched again, and so is kept in WebAssembly memory, gives the same answer", async () => {
  const [q, ...vectors] = randomVectors(5001, 16, 1);
  const db = over(
    vectors.map((vector, id) => (id % 97 === 0 ? null : [...vector])),
    TYPES["fixed float32"](16),
  );
  for (const masks of [{}, { t: RowMask.allow([...vectors.keys()].filter((id) => id % 10 > 0)) }]) {
    const expected = await search(db, "cosine", 20, { params: { q }, masks, disable: RULES_OF_SEARCH });
    for (let i = 0; i < 3; i++) assert.equal(await search(db, "cosine", 20, { params: { q }, masks }), expected);
  }
});

test("sketches change no result, even where float32 sums underflow, overflow or round to a tie", async () => {
  const scales = [1, 1e-9, 1e-14, 2e-22, 7e-23, 1e-42, 1e14, 4e19, 1e38];
  const [query, ...drawn] = randomVectors(2001, 37, 2);
  const everyThird = { t: RowMask.allow([...drawn.keys()].filter((id) => id % 3 === 0)) };
  for (const scaleAt of [...scales.map((scale) => () => scale), (id) => scales[id % scales.length]]) {
    const vectors = drawn.map((vector, id) => (id % 97 === 0 ? null : Array.from(vector, (x) => x * scaleAt(id))));
    const db = over(vectors, TYPES["fixed float32"](37));
    for (let i = 0; i < 10; i++) await search(db, "l2", 1, { params: { q: query } });
    for (const metric of ["l2", "cosine", "dot"]) {
      for (const options of [
        { params: { q: query.map((x) => x * scaleAt(0)) } },
        { params: { q: query }, masks: everyThird },
      ]) {
        const expected = await search(db, metric, 10, { ...options, disable: RULES_OF_SEARCH });
        assert.equal(await search(db, metric, 10, options), expected, `${metric} at ${scaleAt(1)}`);
      }
    }
  }
});

test("a wrong dimension is an error, but only in an eligible row", async () => {
  const db = over(
    [
      [1, 2],
      [1, 2, 3],
    ],
    TYPES["list float32"](),
  );
  await failure(() => search(db, "l2", 1, { params: { q: [1, 2] } }), "bad-argument", /dimension.* 2 and 3/);
  assert.equal(await search(db, "l2", 5, { params: { q: [1, 2] }, masks: { t: RowMask.allow([0]) } }), [[0, 0]]);
});

test.run();

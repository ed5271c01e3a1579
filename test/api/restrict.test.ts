import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { failure } from "../support/failure.ts";

const docs = [1, 2, 3, 4].map((id) => ({ id, tenant: id % 2, code: id % 2 ? `${id}` : "secret" }));
const open = () =>
  new Rowless({
    tables: {
      docs,
      grants: [
        { who: "ada", doc: 3 },
        { who: "bo", doc: 2 },
      ],
    },
  });
const idsOf = (rows) => rows.map(({ id }) => id);
const GRANTED = {
  restrict: { docs: "EXISTS (SELECT 1 FROM grants WHERE doc = docs.id AND who = :who)" },
  params: { who: "ada" },
};

test("a restriction holds for every read, under any alias and any WITH", async () => {
  const queries = [
    "SELECT id FROM docs",
    "SELECT grants.id FROM docs grants",
    "WITH grants AS (SELECT 'ada' AS who, 4 AS doc) SELECT id FROM docs",
    "SELECT doc AS id FROM grants WHERE doc IN (SELECT id FROM docs)",
    "SELECT (SELECT max(id) FROM docs WHERE id <> g.doc) AS id FROM grants g WHERE who = 'bo'",
  ];
  for (const query of queries) assert.equal(idsOf(await open().rows(query, GRANTED)), [3], query);
});

test("no expression of the query meets a hidden row", async () => {
  for (const options of [
    GRANTED,
    { restrict: { docs: "id IN (SELECT doc FROM grants WHERE who = 'ada')" } },
    { restrict: { docs: "tenant = 1" } },
  ])
    for (const query of [
      "SELECT id FROM docs WHERE CAST(code AS INT) > 1",
      "SELECT id FROM docs JOIN grants ON CAST(code AS INT) = doc",
    ])
      assert.equal(idsOf(await open().rows(query, options)), [3], query);
});

test("a run can only narrow a prepared restriction, which sees a revoked grant at once", async () => {
  const db = open();
  const prepared = await db.prepare("SELECT id FROM docs", GRANTED);
  const counts = [
    await prepared.query({ restrict: { docs: "TRUE" } }),
    await prepared.query({ restrict: { docs: "id < 3" } }),
    await prepared.query(),
  ];
  await db.attach("grants", [{ who: "bo", doc: 2 }]);
  assert.equal(
    [...counts, await prepared.query()].map(({ numRows }) => numRows),
    [1, 0, 1, 0],
  );
});

test("what could get past a restriction is refused", async () => {
  await failure(() => open().rows("SELECT 1", { restrict: { dcos: "TRUE" } }), "unknown-table");
  await failure(() => open().rows("PLAN Scan docs", GRANTED), "forbidden");
  await failure(() => open().rows("DROP TABLE grants", GRANTED), "forbidden");
  const { message } = await failure(
    () => open().rows("SELECT * FROM docs", { restrict: { docs: "nope = 1" } }),
    "unknown-column",
  );
  assert.match(message, "in the restriction of docs");
});

test.run();

import { linkSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tableFromArrays } from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import ownerPolicy from "../../examples/rule/restrict-to-owner.ts";
import { Rowless, RowMask } from "../../src/index.ts";
import { inProcess } from "../support/command.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const AS_ADA = { restrict: { docs: "id IN (SELECT doc FROM grants WHERE who = :me)" }, params: { me: "ada" } };
const idsOf = (rows) => rows.map(({ id }) => id);
const refused = (action, text = /./) => failure(action, "forbidden", text);

/** Two Delta tables. Ada owns document 1, and may read it and a document 3 that is yet to be written. */
async function stored() {
  const root = folderWith({ "other.csv": "id\n7\n" });
  const tables = { docs: join(root, "docs"), grants: join(root, "grants") };
  await new Rowless().query(`
    CREATE TABLE docs (id INT, owner STRING, v VECTOR(1)) USING delta LOCATION '${tables.docs}';
    INSERT INTO docs VALUES (1, 'ada', [1]), (2, 'bo', [2]);
    CREATE TABLE grants (who STRING, doc INT) USING delta LOCATION '${tables.grants}';
    INSERT INTO grants VALUES ('ada', 1), ('ada', 3), ('bo', 2)`);
  return { root, tables, db: new Rowless({ tables }) };
}

test("a second name for hidden data is refused, under a mask, a restriction and a policy", async () => {
  const { root, tables } = await stored();
  const file = readdirSync(tables.docs).find((name) => name.endsWith(".parquet"));
  symlinkSync(tables.docs, join(root, "link"));
  linkSync(join(tables.docs, file), join(root, "hard.parquet"));
  const byName = {
    ...ownerPolicy[0],
    apply: (scan, c) => (scan.table.name === "docs" ? ownerPolicy[0].apply(scan, c) : scan),
  };
  const ways = [
    [[], AS_ADA],
    [[], { masks: { docs: RowMask.allow([0]) } }],
    [[byName], { params: { me: "ada" } }],
  ];
  for (const [rules, options] of ways) {
    const open = (path) => new Rowless({ tables: { ...tables, second: `${root}/${path}` }, rules });
    for (const path of ["docs", "grants/../docs/", `docs/${file}`, "link", "hard.parquet"])
      await refused(() => open(path).rows("SELECT id FROM second", options), /second reaches the data of docs/);
    await refused(() => open("link").rows("DELETE FROM second", options));
    assert.equal(idsOf(await open("other.csv").rows("SELECT id FROM second", options)), [7]);
    assert.equal(idsOf(await open("link").rows("SELECT id FROM docs", options)), [1]);
  }
});

test("a second name that is hidden alike may be read", async () => {
  const docs = tableFromArrays({ id: Int32Array.of(1, 2) });
  const db = new Rowless({ tables: { docs, twin: docs } });
  const [mask, text] = [RowMask.allow([0]), "SELECT id FROM twin"];
  assert.equal(idsOf(await db.rows(text, { masks: { docs: mask, twin: mask } })), [1]);
  assert.equal(idsOf(await db.rows(text, { restrict: { docs: "id = 2", twin: "id = 2" } })), [2]);
  await refused(() => db.rows(text, { masks: { docs: mask } }));
  await refused(() => db.rows(text, { restrict: { docs: "id = 2", twin: "TRUE" } }));
});

test("a policy is not escaped by declaring its table without the column that it tests", async () => {
  const root = folderWith({ "notes.jsonl": '{"id":1,"owner":"ada"}\n{"id":2,"owner":"bo"}\n' });
  const read = (columns) =>
    new Rowless({ rules: ownerPolicy }).rows(
      `CREATE TABLE t ${columns} USING json LOCATION '${root}/notes.jsonl'; SELECT id FROM t`,
      { params: { me: "ada" } },
    );
  await refused(() => read("(id BIGINT)"));
  for (const columns of ["", "(id BIGINT, owner STRING)"]) assert.equal(idsOf(await read(columns)), [1]);
});

test("the command's script may attach a path, but not one that reaches hidden rows", async () => {
  const { root, tables } = await stored();
  const given = Object.entries(tables).flatMap(([name, path]) => ["--table", `${name}=${path}`]);
  const run = (text) =>
    inProcess([
      "run",
      ...given,
      "--restrict",
      `docs=${AS_ADA.restrict.docs}`,
      "--param",
      'me="ada"',
      "--format",
      "jsonl",
      "-c",
      text,
    ]);
  assert.equal((await run(`CREATE TABLE t LOCATION '${root}/other.csv'; SELECT id FROM t`)).stdout, '{"id":7}\n');
  for (const text of [
    `CREATE TABLE t LOCATION '${tables.docs}'; SELECT id FROM t`,
    `CREATE TABLE t USING json LOCATION '${tables.docs}/_delta_log/00000000000000000001.json'; SELECT * FROM t`,
    `CREATE TABLE t LOCATION '${tables.grants}'; INSERT INTO t VALUES ('ada', 2)`,
    `CREATE TABLE docs USING parquet LOCATION '${tables.docs}'; SELECT id FROM docs`,
    `CREATE MASK m ON docs ALLOW FROM '${tables.docs}/_delta_log/00000000000000000001.json'`,
  ])
    assert.match((await run(text)).stderr, "error[forbidden]", text);
});

test("a call with restrict is confined", async () => {
  const { root, db } = await stored();
  await db.query("CREATE INDEX near ON docs USING ivf (v); CREATE MASK m ON docs ALLOW VALUES (0)");
  for (const text of [
    "INSERT INTO grants VALUES ('ada', 2)",
    "UPDATE grants SET who = 'ada'",
    "DELETE FROM grants",
    "Write grants\n  Values [who STRING, doc INT] ('ada', 2)",
    "Write docs\n  Values [id INT, owner STRING, v VECTOR(1)] (9, 'bo', NULL)",
    "ALTER TABLE docs SET TBLPROPERTIES ('delta.appendOnly' = 'true')",
    "OPTIMIZE docs",
    "VACUUM docs",
    "CREATE INDEX far ON docs USING ivf (v)",
    "DROP INDEX near",
    "SELECT id FROM docs VERSION AS OF 1",
    "CREATE MASK m ON docs BLOCK VALUES (7)",
    `CREATE TABLE t LOCATION '${root}/other.csv'`,
    `CREATE MASK n ON docs ALLOW FROM '${root}/other.csv'`,
  ])
    await refused(() => db.rows(text, AS_ADA));
  assert.equal(await db.rows("SELECT count(*) AS n FROM grants"), [{ n: 3 }]);
});

for (const engine of [undefined, "duckdb"])
  test(`a row that the restriction would hide is not written, on ${engine ?? "rowless"}`, async () => {
    const { db } = await stored();
    const options = { ...AS_ADA, engine };
    for (const text of [
      "INSERT INTO docs VALUES (3, 'ada', NULL), (4, 'ada', NULL)",
      "INSERT INTO docs VALUES (NULL, 'ada', NULL)",
      "INSERT INTO docs SELECT id + 1, owner, v FROM docs",
      "UPDATE docs SET id = 2",
      "MERGE INTO docs USING (VALUES (2)) s(k) ON id = k WHEN NOT MATCHED THEN INSERT (id) VALUES (k)",
    ])
      await refused(() => db.rows(text, options), /would hide a row/);
    const byAddress = { restrict: { docs: "_rowaddr < 1" } };
    await refused(() => db.rows("INSERT INTO docs (id) VALUES (3)", byAddress), /_rowaddr/);
    assert.equal(await db.rows("UPDATE docs SET id = 3", options), [{ updated: 1 }]);
    assert.equal(await db.rows("INSERT INTO docs (id) VALUES (1)", options), [{ inserted: 1 }]);
    assert.equal(idsOf(await db.rows("SELECT id FROM docs ORDER BY id")), [1, 2, 3]);
  });

test("a predicate that hiding could widen is refused, and one that it can only narrow is not", async () => {
  const db = new Rowless({ tables: { docs: [{ id: 1 }, { id: 2 }], list: [{ doc: 1 }, { doc: 2 }] } });
  const read = (docs) => db.rows("SELECT id FROM docs ORDER BY id", { restrict: { docs, list: "doc = 1" } });
  for (const predicate of [
    "id IN (SELECT doc FROM list)",
    "id = 9 OR EXISTS (SELECT 1 FROM list WHERE doc = id)",
    "id = 1 AND EXISTS (SELECT 1 FROM list)",
    "NOT (id NOT IN (SELECT DISTINCT doc FROM list))",
    "id <= (SELECT max(doc) FROM list)",
    "id = (SELECT doc FROM list WHERE doc < 5)",
    "(SELECT count(*) FROM list WHERE doc = id) > 0",
    "id IN (SELECT a.doc FROM list a JOIN list b ON a.doc = b.doc UNION ALL SELECT 9)",
  ])
    assert.equal(idsOf(await read(predicate)), [1], predicate);
  for (const predicate of [
    "id NOT IN (SELECT doc FROM list)",
    "NOT EXISTS (SELECT 1 FROM list WHERE doc = id)",
    "id = 9 OR NOT EXISTS (SELECT 1 FROM list WHERE doc = 2)",
    "id > (SELECT max(doc) FROM list)",
    "id > ALL (SELECT doc FROM list)",
    "id = (SELECT count(*) FROM list)",
    "(SELECT doc FROM list WHERE doc = id) IS NULL",
    "id IN (SELECT doc FROM list ORDER BY doc DESC LIMIT 1)",
    "id IN (SELECT 2 EXCEPT SELECT doc FROM list)",
    "id IN (SELECT k FROM (VALUES (2)) v(k) LEFT JOIN list ON doc = k WHERE doc IS NULL)",
    "id IN (SELECT row_number() OVER (ORDER BY doc DESC) FROM list WHERE doc = 1 OR doc = 2)",
    "CASE WHEN id IN (SELECT doc FROM list) THEN FALSE ELSE TRUE END",
  ])
    await refused(() => read(predicate), /could make it show more rows/);
});

test("a hidden table cannot be declared with other types, whose errors would quote a hidden row", async () => {
  const docs = join(folderWith({ "docs.csv": "owner,body\nada,5\nbo,secret\n" }), "docs.csv");
  const text = (name, type) =>
    `CREATE TABLE ${name} (owner STRING, body ${type}) LOCATION '${docs}'; SELECT body FROM ${name}`;
  const masked = { masks: { docs: RowMask.allow([0]) } };
  const asAda = { params: { me: "ada" } };
  for (const [name, rules, options] of [
    ["docs", [], masked],
    ["docs", ownerPolicy, asAda],
    ["second", ownerPolicy, asAda],
  ]) {
    const db = new Rowless({ tables: { docs }, rules });
    await refused(() => db.rows(text(name, "INT"), options));
    assert.equal(await db.rows(text(name, "STRING"), options), [{ body: "5" }]);
  }
});

test("a sandbox takes one query, over the tables that it names", async () => {
  const { db } = await stored();
  const options = { ...AS_ADA, sandbox: ["DOCS"] };
  assert.equal(idsOf(await db.rows("WITH grants AS (SELECT id FROM docs) SELECT id FROM grants", options)), [1]);
  for (const text of [
    "SELECT * FROM grants",
    "SELECT id FROM docs WHERE id IN (SELECT doc FROM grants)",
    "SELECT * FROM missing",
    "SELECT 1; SELECT 2",
    "DELETE FROM docs",
    "DESCRIBE grants",
    "Scan grants",
  ])
    await refused(() => db.rows(text, options));
  await refused(() => db.rows("SELECT id FROM docs VERSION AS OF 1", { sandbox: ["docs"] }));
});

test.run();

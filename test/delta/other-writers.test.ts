import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { actionAt, addsAt, commit, commitFile, created, field, newPath, on, struct } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

/** A table of one row, whose file is renamed to `a b.parquet` and is listed by no commit. */
async function withLooseFile() {
  const table = await created("a INT");
  await on(table, "INSERT INTO t VALUES (1)");
  const [add] = addsAt(table, 1);
  renameSync(join(table, add.path), join(table, "a b.parquet"));
  commit(table, 2, { remove: add });
  const { pathname } = pathToFileURL(join(table, "a b.parquet"));
  const relative = ["a%20b.parquet", "a b.parquet", "./a%20b.parquet", "x/../%61%20b.parquet"];
  const absolute = ["", "file:", "file://", "file://localhost"].map((prefix) => prefix + pathname);
  return { table, add, spellings: [...relative, ...absolute] };
}

test("a file that is added under one spelling of its path is removed under any other", async () => {
  const { table, add, spellings } = await withLooseFile();
  let version = 2;
  for (const added of spellings)
    for (const removed of spellings) {
      commit(table, ++version, { add: { ...add, path: added } });
      assert.equal(await on(table, "SELECT a FROM t"), [[1]], added);
      commit(table, ++version, { remove: { path: removed } });
      assert.equal(await on(table, "SELECT a FROM t"), [], `${added}, then ${removed}`);
    }
});

test("spellings match when the table is opened through a link", async () => {
  const { table, add, spellings } = await withLooseFile();
  commit(table, 3, { add: { ...add, path: spellings[0] } });
  commit(table, 4, { remove: { path: spellings.at(-1) } });
  const link = newPath();
  symlinkSync(table, link);
  assert.equal(await on(link, "SELECT a FROM t"), []);
});

test("a commit that respells a path keeps the file, whatever the order of its actions", async () => {
  const { table, add, spellings } = await withLooseFile();
  const [relative, absolute] = [spellings[0], spellings.at(-1)];
  commit(table, 3, { add: { ...add, path: relative } });
  commit(table, 4, { add: { ...add, path: absolute } }, { remove: { path: relative } });
  assert.equal(await on(table, "SELECT a FROM t"), [[1]]);
  commit(table, 5, { remove: { path: absolute } }, { add: { ...add, path: relative } });
  assert.equal(await on(table, "SELECT a FROM t"), [[1]]);
});

test("only the newest version needs a schema", async () => {
  for (const schemaString of [undefined, null, "", JSON.stringify(struct())]) {
    const model = await created("a INT");
    const metaData = actionAt(model, 0, "metaData");
    const table = newPath();
    commit(table, 0, { protocol: actionAt(model, 0, "protocol") }, { metaData: { ...metaData, schemaString } });
    await failure(() => on(table, "SELECT * FROM t"), "unsupported", /has no columns yet/);
    commit(table, 1, { metaData });
    assert.equal(await on(table, "INSERT INTO t VALUES (1); SELECT a FROM t"), [[1]]);
  }
});

/** A table whose column has the Delta type, and whose file holds the value and a NULL in the SQL type. */
async function storedAs(sqlType: string, value: string, deltaType: unknown): Promise<string> {
  const table = await created(`a ${sqlType}`);
  await on(table, `INSERT INTO t VALUES (${value}), (NULL)`);
  const schemaString = JSON.stringify(struct(field("a", deltaType)));
  const add = { ...addsAt(table, 1)[0], stats: null };
  const actions = [{ metaData: { ...actionAt(table, 0, "metaData"), schemaString } }, { add }];
  writeFileSync(commitFile(table, 2), actions.map((action) => JSON.stringify(action)).join("\n"));
  return table;
}

test("a column has the table's type, whatever its file calls it", async () => {
  const list = (elementType: unknown) => ({ type: "array", elementType, containsNull: true });
  for (const [sqlType, value, deltaType, condition] of [
    ["BINARY", "X'C3A9'", "string", "a = 'é'"],
    ["STRING", "'é'", "binary", "a = X'C3A9'"],
    ["INT", "-128", "byte", "a = -128"],
    ["INT", "32767", "short", "a = 32767"],
    ["BIGINT", "7", "integer", "a = 7"],
    ["INT", "365", "date", "a = DATE '1971-01-01'"],
    ["BIGINT", "1000000", "timestamp", "a = TIMESTAMP '1970-01-01 00:00:01'"],
    ["DECIMAL(20, 1)", "1.5", "decimal(5,2)", "a = 1.50"],
    ["ARRAY<INT>", "array(5, NULL)", list("byte"), "element_at(a, 1) = 5 AND element_at(a, 2) IS NULL"],
    ["STRUCT<s: BINARY>", "named_struct('s', X'61')", struct(field("n", "long"), field("s", "string")), "a.s = 'a'"],
  ] as const) {
    const table = await storedAs(sqlType, value, deltaType);
    assert.equal(await on(table, `SELECT count(*) FROM t WHERE ${condition}`), [[1n]], sqlType);
    assert.equal(await on(table, "SELECT count(*) FROM t WHERE a IS NULL"), [[1n]], sqlType);
  }
});

test("a stored value that the table's type cannot hold is an error, and never another value", async () => {
  for (const [sqlType, value, deltaType, code, text] of [
    ["BINARY", "X'FF'", "string", "bad-table", /not UTF-8/],
    ["INT", "300", "byte", "overflow", /300/],
    ["DECIMAL(20, 1)", "12345.6", "decimal(5,2)", "overflow", /12345.6/],
    ["DOUBLE", "1.5", "integer", "bad-table", /is DOUBLE in/],
  ] as const) {
    const table = await storedAs(sqlType, value, deltaType);
    const { message } = await failure(() => on(table, "SELECT a FROM t"), code, text);
    assert.match(message, ".parquet");
  }
});

test.run();

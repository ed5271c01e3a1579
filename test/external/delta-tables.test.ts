import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless, RowMask } from "../../src/index.ts";
import { addsAt, commitFile, newPath, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

const corpus = process.env.ROWLESS_CORPUS;
if (!corpus) throw new Error("set ROWLESS_CORPUS to the folder of sample Delta tables");
const sample = (name: string): string => join(corpus, "delta-tables", name);

const copyOf = (name: string): string => copyFrom("delta-tables", name);

const REFUSALS = {
  "deltalog-invalid-protocol-version": ["unsupported", /reader protocol version 99/],
  "versions-not-contiguous": ["bad-table", /lacks version 1/],
};

for (const line of readFileSync(sample("EXPECTED.tsv"), "utf8").trim().split("\n").slice(1)) {
  const [name, rows] = line.split("\t");
  test(`${name} gives its rows, or is refused by name`, async () => {
    const read = () => new Rowless({ tables: { t: sample(name) } }).query("SELECT * FROM t");
    if (name in REFUSALS) await failure(read, ...REFUSALS[name]);
    else assert.is((await read()).numRows, Number(rows));
  });
}

test("mapped columns, V2 checkpoints and widened types are read", async () => {
  const featured = (name: string): string => join(corpus, "delta-features", name);
  const names = `SELECT "Super Name" FROM t WHERE "Company Very Short" = 'BME' AND "Super Name" > 'T'`;
  assert.equal(await on(sample("table_with_column_mapping"), names), [["Timothy Lamb"]]);
  const cleaned = newPath();
  cpSync(featured("v2-checkpoint-parquet"), cleaned, { recursive: true });
  for (const version of [0, 1]) rmSync(commitFile(cleaned, version));
  assert.equal(await on(cleaned, "SELECT count(*), sum(id) FROM t"), [[10n, 45n]]);
  const widened = "SELECT CAST(date_timestamp_ntz AS STRING), int_long FROM t WHERE float_double > 3.4D";
  assert.equal(await on(featured("type-widening"), widened), [["2024-09-09 00:00:00", 2n]]);
});

function copyFrom(...path: string[]): string {
  const table = newPath();
  cpSync(join(corpus as string, ...path), table, { recursive: true });
  return table;
}

const objectsIn = (table: string, sql: string) => new Rowless({ tables: { t: table } }).rows(sql);

test("the two modes of column mapping give the same rows, which can be copied and deleted", async () => {
  const [byName, byId] = ["name", "id"].map((mode) =>
    copyFrom("delta-features", `table-with-columnmapping-mode-${mode}`),
  );
  const all = "SELECT * FROM t ORDER BY IntegerType NULLS LAST";
  const rows = await objectsIn(byName, all);
  assert.is(rows.length, 6);
  assert.not.match(JSON.stringify(rows), "col-");
  for (const table of [byName, byId]) {
    assert.equal(await objectsIn(table, all), rows);
    await on(table, "INSERT INTO t SELECT * FROM t WHERE IntegerType = 1; DELETE FROM t WHERE IntegerType = 0");
    assert.equal(await objectsIn(table, all), [rows[1], ...rows.slice(1)]);
  }
});

test("the tables that the first release refused are read and appended to", async () => {
  const regex = copyFrom("cases", "delta", "regex-check");
  await on(regex, "INSERT INTO t VALUES ('cd')");
  await failure(() => on(regex, "INSERT INTO t VALUES ('C1')"), "constraint");
  const [{ m }] = await objectsIn(copyFrom("cases", "delta", "map_of_struct_added_field"), "SELECT m FROM t");
  assert.match(JSON.stringify(m), /"a":\d+,"b":null/);
  const tracked = copyFrom("cases", "delta", "row_tracking");
  await on(tracked, "INSERT INTO t VALUES (7)");
  assert.is(addsAt(tracked, 1)[0].baseRowId, 0);
  for (const name of ["type-widening", "v2-checkpoint-parquet"]) {
    const table = copyFrom("delta-features", name);
    const before = await objectsIn(table, "SELECT * FROM t");
    await on(table, "INSERT INTO t SELECT * FROM t; OPTIMIZE t");
    const texts = (rows: object[]) => rows.map((row) => JSON.stringify(row)).sort();
    assert.equal(texts(await objectsIn(table, "SELECT * FROM t")), texts([...before, ...before]));
  }
});

test("files are skipped by the stats_parsed of delta-rs", async () => {
  const table = copyFrom("cases", "delta", "stats_as_struct");
  const [{ col_name: column }] = await objectsIn(table, "DESCRIBE t");
  for (const name of readdirSync(table)) if (name.endsWith(".parquet")) rmSync(join(table, name));
  assert.equal(await on(table, `SELECT count(*) FROM t WHERE ${column} > 1000000`), [[0n]]);
});

test("Spark's deletion vector removes 0 and 9, and a mask narrows the rest", async () => {
  const table = sample("table-with-dv-small");
  assert.equal((await on(table, "SELECT value FROM t")).flat(), [1, 2, 3, 4, 5, 6, 7, 8]);
  assert.equal(await on(table, "SELECT value FROM t", { masks: { t: RowMask.allow([0, 2, 9]) } }), [[2]]);
});

test("Spark's checkpoint is read with the commits before it gone", async () => {
  const table = copyOf("basic-with-inserts-deletes-checkpoint");
  const ids = await on(sample("basic-with-inserts-deletes-checkpoint"), "SELECT id FROM t ORDER BY id");
  rmSync(join(table, "_delta_log/00000000000000000010.checkpoint.parquet"));
  assert.equal(await on(table, "SELECT id FROM t ORDER BY id"), ids);
  const cleaned = copyOf("basic-with-inserts-deletes-checkpoint");
  for (let version = 0; version < 10; version++) rmSync(commitFile(cleaned, version));
  assert.equal(await on(cleaned, "SELECT id FROM t ORDER BY id"), ids);
});

test("escaped and null partition values come from the log", async () => {
  assert.equal(await on(sample("delta-0.8.0-special-partition"), "SELECT x FROM t ORDER BY x"), [["A/A"], ["B B"]]);
  assert.equal(await on(sample("delta-0.8.0-null-partition"), "SELECT k FROM t ORDER BY k"), [["A"], [null]]);
});

test("the constraints that delta-rs stored are enforced", async () => {
  const table = copyOf("orders-with-constraints");
  const insert = (row: string) => () => on(table, `INSERT INTO t VALUES (${row})`);
  await failure(insert("3, 0, 'eu'"), "constraint", /positive_price/);
  await failure(insert("3, 1, 'asia'"), "constraint", /known_region/);
  await failure(insert("NULL, 1, 'eu'"), "constraint", /id = NULL/);
  await insert("3, 1, 'eu'")();
  assert.equal(await on(table, "SELECT count(*) FROM t WHERE region = 'eu'"), [[2n]]);
});

test.run();

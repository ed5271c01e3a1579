import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { inProcess } from "../support/command.ts";
import { actionAt, addsAt, alter, commitCount, created, listing, newPath, numbers, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { folderWith } from "../support/temporary-folder.ts";

const statsAt = (table: string, version: number): string => addsAt(table, version)[0].stats;

test("a new table has the oldest protocol that makes other writers honour it", async () => {
  const protocolOf = async (columns: string) => actionAt(await created(columns), 0, "protocol");
  assert.equal(await protocolOf("a INT NOT NULL, b VARCHAR(3)"), { minReaderVersion: 1, minWriterVersion: 2 });
  assert.equal(await protocolOf("a INT CHECK (a > 0)"), { minReaderVersion: 1, minWriterVersion: 3 });
  assert.equal(await protocolOf("a ARRAY<TIMESTAMP_NTZ>, CHECK (size(a) > 0)"), {
    minReaderVersion: 3,
    minWriterVersion: 7,
    readerFeatures: ["timestampNtz"],
    writerFeatures: ["timestampNtz", "invariants", "checkConstraints"],
  });
});

test("constraints and vectors are stored as Delta stores them, and come back as declared", async () => {
  const columns = `id BIGINT NOT NULL, "unit price" DOUBLE, s STRUCT<a: VARCHAR(2) NOT NULL, b: STRING>, v VECTOR(2),
    CONSTRAINT Cheap CHECK ("unit price" * 2.5D < 1e10 AND s.b <> 'it\\'s')`;
  const table = await created(columns);
  const { schemaString, configuration } = actionAt(table, 0, "metaData");
  assert.equal(configuration, {
    "delta.constraints.cheap": "`unit price` * 2.5 < CAST(1.0E10 AS DOUBLE) AND `s`.`b` <> ('it' || chr(39) || 's')",
  });
  const [id, , s, v] = JSON.parse(schemaString).fields;
  assert.equal(id, { name: "id", type: "long", nullable: false, metadata: {} });
  assert.equal(s.metadata, { __CHAR_VARCHAR_TYPE_STRING: "struct<a:varchar(2),b:string>" });
  assert.equal(v.type, { type: "array", elementType: "float", containsNull: true });
  const declared = `CREATE TABLE t (${columns}) USING delta LOCATION '${table}'`;
  const attached = await new Rowless().optimize(`CREATE TABLE t USING delta LOCATION '${table}'`);
  assert.match(attached, "v VECTOR(2)");
  assert.match(attached, "STRUCT<a: VARCHAR(2) NOT NULL, b: STRING>");
  assert.is(await new Rowless().optimize(declared), attached);
  await on(
    table,
    "INSERT INTO t VALUES (1, 2, named_struct('a', 'x', 'b', ''), [3, 4]), (2, 2, named_struct('a', 'y', 'b', ''), NULL)",
  );
  assert.equal(await on(table, "SELECT l2_distance(v, [0, 0]) FROM t"), [[5], [null]]);
  await failure(() => on(table, "INSERT INTO t (id, v) VALUES (3, [1, 2, 3])"), "type");
});

test("what Delta cannot hold is refused before anything is made", async () => {
  for (const [declaration, text] of [
    ["(a UBIGINT) USING delta", /declare it DECIMAL\(20, 0\)/],
    ["(a TIMESTAMP(9)) USING delta", /declare it TIMESTAMP/],
    ["() USING delta", /at least one column/],
    ["(a ARRAY<STRUCT<>>) USING delta", /column a holds STRUCT<>/],
    ["(a INT) USING delta PARTITIONED BY (a)", /every column is a partition column/],
    ["(a INT, b BINARY) USING delta PARTITIONED BY (b)", /BINARY column b/],
    ["(a ARRAY<INT>, CHECK (a[0] > 0)) USING delta", /disagree on a\[0\]\nuse element_at/],
    ["(a STRING, CHECK (substr(a, -1) = 'x')) USING delta", /disagree on substring/],
    ["(a INT, CHECK (f(a))) USING delta", /other engines lack the function f/],
    ["(v VECTOR(1), CHECK (l2_distance(v, v) = 0)) USING delta", /the function l2_distance/],
  ] as const) {
    const folder = folderWith({});
    const script = `CREATE FUNCTION f(INT) RETURNS BOOLEAN; CREATE TABLE t ${declaration} LOCATION '${folder}/t'`;
    await failure(() => new Rowless().query(script), "unsupported", text);
    assert.equal(readdirSync(folder), []);
  }
  const script = `CREATE TABLE t (a INT) USING delta LOCATION '${folderWith({ "a.parquet": "" })}'`;
  await failure(() => new Rowless().query(script), "bad-table", /holds files, and is not a Delta table/);
});

test("statistics are exact or rounded outward, and a NaN leaves a file without bounds", async () => {
  const table = await created("a BIGINT, b STRING, c DOUBLE, d DECIMAL(5, 2), e DECIMAL(30, 0), f DATE, g TIMESTAMP");
  await on(
    table,
    `INSERT INTO t VALUES (9007199254740993, 'é', 1.5, 1.5, 1, DATE '2024-02-29', TIMESTAMP '1969-12-31 23:59:59.9995'),
      (-1, NULL, 0, -2, 1234567890123456789, NULL, TIMESTAMP '2024-01-01 00:00:00.0001')`,
  );
  assert.is(
    statsAt(table, 1),
    '{"numRecords":2,' +
      '"minValues":{"a":-1,"b":"é","c":-0.0,"d":-2.00,"e":1,"f":"2024-02-29","g":"1969-12-31T23:59:59.999Z"},' +
      '"maxValues":{"a":9007199254740993,"b":"é","c":1.5,"d":1.50,"e":1234567890123460000,"f":"2024-02-29","g":"2024-01-01T00:00:00.001Z"},' +
      '"nullCount":{"a":0,"b":1,"c":0,"d":0,"e":0,"f":1,"g":0}}',
  );
  await on(table, "INSERT INTO t (a, c) VALUES (1, 1), (2, CAST('NaN' AS DOUBLE))");
  assert.equal(Object.keys(JSON.parse(statsAt(table, 2))), ["numRecords", "nullCount"]);
});

test("partition values go in the log, escaped once in the folder and twice in the path", async () => {
  const table = await created("a INT, p STRING, q DATE", "PARTITIONED BY (p, q)");
  const long = "é".repeat(300);
  const rows = `(1, 'a b/..', DATE '2024-01-02'), (2, '', NULL), (3, NULL, NULL), (4, '${long}', NULL), (5, '${long}x', NULL)`;
  await on(table, `INSERT INTO t VALUES ${rows}`);
  const [first, second] = addsAt(table, 1);
  assert.match(first.path, /^p=a%2520b%252F\.\/q=2024-01-02\/part-/);
  assert.equal(
    [first.partitionValues, second.partitionValues],
    [
      { p: "a b/..", q: "2024-01-02" },
      { p: null, q: null },
    ],
  );
  assert.equal(await on(table, "SELECT p FROM t ORDER BY a"), [["a b/.."], [null], [null], [long], [`${long}x`]]);
});

test("a thousand partitions get a file each, whatever the order of the rows", async () => {
  const table = await created("n INT, p INT", "PARTITIONED BY (p)");
  await on(table, `INSERT INTO t SELECT n, n % 1000 FROM ${numbers(5)}`);
  assert.is(addsAt(table, 1).length, 1000);
  assert.equal(await on(table, "SELECT count(*), sum(n) FROM t WHERE n % 1000 = p AND p < 10"), [[1000n, 49_504_500n]]);
});

test("files stay near the table's target size, and rows keep their order", async () => {
  const table = await created("n INT, x DOUBLE");
  alter(table, { "delta.targetFileSize": "100000" });
  await on(table, `INSERT INTO t SELECT n, sqrt(n) FROM ${numbers(5)}`);
  const adds = addsAt(table, 2);
  assert.ok(adds.length >= 3);
  for (const { path, size } of adds) assert.ok(size === statSync(join(table, path)).size && size < 500_000);
  assert.equal(await on(table, "SELECT n FROM t LIMIT 2 OFFSET 77777"), [[77_777], [77_778]]);
});

test("large row groups, which threads encode, keep their order", async () => {
  const table = await created("n INT, pad STRING");
  await on(table, `INSERT INTO t SELECT n, repeat('x', 40) FROM ${numbers(6)}`);
  assert.equal(await on(table, "SELECT count(*) FROM t WHERE n = _rowaddr AND length(pad) = 40"), [[1_000_000n]]);
});

test("an insert of no rows makes no commit", async () => {
  const table = await created("a INT");
  assert.equal(await on(table, "INSERT INTO t SELECT 1 WHERE false"), [[0n]]);
  assert.is(commitCount(table), 1);
});

test("an insert that reads its own table reads the snapshot that it started with", async () => {
  const table = await created("a INT");
  await on(table, "INSERT INTO t VALUES (1); INSERT INTO t SELECT a + 1 FROM t; INSERT INTO t SELECT a + 2 FROM t");
  assert.equal((await on(table, "SELECT a FROM t")).flat(), [1, 2, 3, 4]);
});

test("only run changes a table", async () => {
  const [table, fresh] = [await created("a INT"), newPath()];
  const before = listing(table);
  for (const path of [table, fresh]) {
    const script = `CREATE TABLE t (a INT) USING delta LOCATION '${path}'; INSERT INTO t VALUES (1); SELECT _rowaddr FROM t`;
    for (const command of [["optimize"], ["explain", "--analyze"], ["check"], ["run", "--verify"]])
      assert.is((await inProcess([...command, "-c", script])).status, 0, command[0]);
    await failure(() => new Rowless().mask(script), "usage", /cannot change a stored table/);
  }
  assert.equal([listing(table), readdirSync(join(fresh, ".."))], [before, []]);
});

test.run();

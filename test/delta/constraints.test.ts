/** A table's constraints hold whoever made it. The numbers are those of the public reports that a case comes from. */
import * as arrow from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Rowless } from "../../src/index.ts";
import { alter, commitCount, created, field, foreignTable, on, struct } from "../support/delta.ts";
import { failure } from "../support/failure.ts";

const NOT_NULL = /DELTA_NOT_NULL_CONSTRAINT_VIOLATED/;
const CHECK = /DELTA_VIOLATE_CONSTRAINT_WITH_VALUES/;
const LENGTH = /DELTA_EXCEED_CHAR_VARCHAR_LIMIT/;

const list = (elementType: unknown, containsNull = true) => ({ type: "array", elementType, containsNull });

const withCheck = (sql: string, ...fields: object[]) =>
  foreignTable(fields, { configuration: { "delta.constraints.c": sql } });

/** The columnar checkers and the row checker must give one verdict, and a violation must commit nothing. */
async function verdicts(table: string, good: string, bad: Record<string, RegExp>): Promise<void> {
  for (const disable of [[], ["vectorize-not-null-checks", "vectorize-constraint-checks", "drop-proven-checks"]]) {
    const before = commitCount(table);
    for (const [row, text] of Object.entries(bad))
      await failure(() => on(table, `INSERT INTO t VALUES ${good}, ${row}`, { disable }), "constraint", text);
    await on(table, `INSERT INTO t VALUES ${good}`, { disable });
    assert.is(commitCount(table), before + 1);
  }
}

test("a null parent violates a NOT NULL child (delta 860)", () =>
  verdicts(foreignTable([field("s", struct(field("a", "integer", false)))]), "(named_struct('a', 1))", {
    "(NULL)": /NOT NULL constraint violated by row 2 with s.a = NULL/,
    "(named_struct('a', NULL))": NOT_NULL,
  }));

test("NULL fails a CHECK, and the error names the constraint, row and value (delta 1714, delta-rs 4183)", () =>
  verdicts(withCheck("a > 0", field("a", "integer")), "(1)", {
    "(NULL)": /CHECK constraint c \(a > 0\) violated by row 2 with a = NULL/,
    "(0)": CHECK,
  }));

test("a legacy invariant holds beside NOT NULL, and on a nested field (delta 1239)", () => {
  const invariant = (expression: string) => ({ "delta.invariants": JSON.stringify({ expression: { expression } }) });
  const nested = struct(field("b", "integer", true, invariant("s.b < 5")));
  const table = foreignTable([field("a", "integer", false, invariant("a > 3")), field("s", nested)]);
  return verdicts(table, "(4, named_struct('b', 4))", {
    "(3, named_struct('b', 4))": /invariant of a/,
    "(NULL, named_struct('b', 4))": /with a = NULL/,
    "(4, named_struct('b', 5))": /invariant of s.b/,
  });
});

test("double quotes name a column if there is one, and are a string if not (delta-rs 3374)", async () => {
  const fields = [field("unit price", "double"), field("tag", "string"), field("s", struct(field("x y", "integer")))];
  const table = withCheck(`"Unit Price" > 0 AND tag NOT IN ("it's", '"tag"') AND s."x y" = 1`, ...fields);
  const s = "named_struct('x y', 1)";
  await verdicts(table, `(1, 'tag', ${s})`, {
    [`(0, 'a', ${s})`]: CHECK,
    [`(1, 'it''s', ${s})`]: CHECK,
    [`(1, '"tag"', ${s})`]: CHECK,
  });
  const plan = await new Rowless({ tables: { t: table } }).optimize(`INSERT INTO t VALUES (0, 'a', ${s})`);
  assert.is(await new Rowless().optimize(plan), plan);
  await failure(() => new Rowless().query(plan), "constraint", /"unit price" = 0/);
});

test("Spark's spelling of a stored CHECK is read", () =>
  verdicts(
    withCheck("( `s` . a >= - 1 ) and s . a != 5", field("s", struct(field("a", "long")))),
    "(named_struct('a', -1))",
    {
      "(named_struct('a', -2))": CHECK,
      "(named_struct('a', 5))": CHECK,
    },
  ));

test("char and varchar lengths count code points, at any depth", () => {
  const raw = (text: string) => ({ __CHAR_VARCHAR_TYPE_STRING: text });
  const nested = struct(field("string", "string"), field("b", list("string")));
  const table = foreignTable([
    field("c", "string", true, raw("char(2)")),
    field("s", nested, true, raw("struct<string:string,b:array<varchar(1)>>")),
  ]);
  const s = (item: string) => `named_struct('string', 'long enough', 'b', ['${item}'])`;
  return verdicts(table, `('😀😀', ${s("é")})`, { [`('abc', ${s("a")})`]: LENGTH, [`('a', ${s("ab")})`]: LENGTH });
});

test("NULL and '' both violate a constraint on a partition column (delta-kernel-rs 2465)", async () => {
  const partitionColumns = ["p"];
  const notNull = foreignTable([field("a", "integer"), field("p", "string", false)], { partitionColumns });
  await verdicts(notNull, "(1, 'x')", { "(2, NULL)": NOT_NULL, "(2, '')": NOT_NULL, "(2, trim(' '))": NOT_NULL });
  await failure(
    () => on(notNull, "INSERT INTO t SELECT a, left(p, 0) FROM t WHERE p IS NOT NULL"),
    "constraint",
    NOT_NULL,
  );
  await failure(() => on(notNull, "PLAN\nWrite t\n  Values [a INT, p STRING] (1, '')"), "constraint", /empty p/);
  const checked = await created("a INT, p STRING CHECK (p <> 'x')", "PARTITIONED BY (p)");
  await verdicts(checked, "(1, 'y')", { "(2, '')": /with p = NULL/ });
});

test("nulls inside a list are refused where its type forbids them, and such a map is refused (delta-rs 3690)", async () => {
  const table = foreignTable([
    field("l", list("integer", false)),
    field("s", list(struct(field("a", "integer", false)))),
  ]);
  await verdicts(table, "([1], [named_struct('a', 1), NULL]), (NULL, NULL)", {
    "([1, NULL], NULL)": /row 3 with a NULL inside l/,
    "(NULL, [named_struct('a', NULL)])": /NULL inside s/,
  });
  const map = { type: "map", keyType: "string", valueType: "long", valueContainsNull: false };
  const withMap = foreignTable([field("a", "long"), field("m", map)]);
  await failure(() => on(withMap, "INSERT INTO t (a) VALUES (1)"), "unsupported", /column m is a map/);
  const lenient = foreignTable([field("a", "long"), field("m", { ...map, valueContainsNull: true })]);
  assert.equal(await on(lenient, "INSERT INTO t (a) VALUES (1); SELECT a, m IS NULL FROM t"), [[1n, true]]);
});

test("a source's schema and null counts are not trusted (arrow 41667, 38457, 40851; starrocks 77939)", async () => {
  const table = await created("v STRING NOT NULL");
  const texts = arrow.vectorFromArray(["a", null], new arrow.Utf8());
  const tableOf = (data: arrow.Data) => {
    const schema = new arrow.Schema([new arrow.Field("v", data.type, false)]);
    const type = new arrow.Struct(schema.fields);
    return new arrow.Table(new arrow.RecordBatch(schema, arrow.makeData({ type, length: 2, children: [data] })));
  };
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32());
  const { valueOffsets, values: data, nullBitmap } = texts.data[0];
  for (const column of [
    texts.data[0],
    arrow.makeData({ type, length: 2, data: Int32Array.of(0, 1), dictionary: texts }),
    Object.assign(arrow.makeData({ type: texts.type, length: 2, valueOffsets, data, nullBitmap }), { _nullCount: 0 }),
  ]) {
    const db = new Rowless({ tables: { t: table, source: tableOf(column) } });
    await failure(() => db.query("INSERT INTO t SELECT v FROM source"), "constraint", /row 2 with v = NULL/);
  }
  assert.is(commitCount(table), 1);
});

test("every way to write is checked, whatever the script declares (delta-rs 2991)", async () => {
  const table = withCheck("a > 0", field("a", "integer"), field("b", "integer", false));
  const declare = (columns: string) => `CREATE TABLE t (${columns}) USING delta LOCATION '${table}';\n`;
  const run = (script: string) => () => new Rowless().query(script);
  const plain = declare("A INT, b INT");
  await failure(run(`${plain} INSERT INTO t VALUES (0, 1)`), "constraint", CHECK);
  await failure(run(`${plain}PLAN\nWrite t\n  Values [a INT, b INT] (1, NULL)`), "constraint", NOT_NULL);
  await failure(
    run(`${plain} INSERT INTO t (a) SELECT 1 WHERE false`),
    "constraint",
    /DELTA_MISSING_NOT_NULL_COLUMN_VALUE/,
  );
  await failure(run(`${declare("a INT, b INT, CHECK (b < 9)")} INSERT INTO t VALUES (1, 9)`), "constraint", /b < 9/);
  await failure(run(declare("a INT, b INT, CONSTRAINT c CHECK (a > -5)")), "duplicate-name", /constraint c/);
  await failure(run(`${declare("a INT")} INSERT INTO t VALUES (1)`), "unsupported", /does not list the stored columns/);
  await failure(run(declare("a STRING, b INT")), "bad-table", /column a is INT in .*, but STRING/);
  await failure(run(declare("a INT, bb INT")), "bad-table", /has a column bb, but/);
  assert.is(commitCount(table), 1);
  await on(table, "INSERT INTO t VALUES (1, 2)");
  assert.is((await run(`${declare("b BIGINT")} SELECT b FROM t`)()).get(0)?.b, 2n);
});

test("a constraint that is added between two calls binds the second", async () => {
  const table = await created("a INT");
  const db = new Rowless({ tables: { t: table } });
  await db.query("INSERT INTO t VALUES (1)");
  const plan = await db.optimize("INSERT INTO t VALUES (9)");
  alter(table, { "DELTA.CONSTRAINTS.small": "a < 5" });
  await failure(() => db.query("INSERT INTO t VALUES (9)"), "constraint", /small/);
  await failure(() => new Rowless().query(plan), "constraint", /small/);
  await db.query("INSERT INTO t VALUES (4)");
  assert.equal(await on(table, "SELECT a FROM t"), [[1], [4]]);
});

test("what cannot be honoured refuses the write by name, and the table can still be read", async () => {
  const a = field("a", "integer");
  const features = (...writerFeatures: string[]) => ({ protocol: { minWriterVersion: 7, writerFeatures } });
  for (const [table, text] of [
    [withCheck("a = md5('x')", a), /constraint c cannot be enforced/],
    [withCheck("crc32(a) > 0", a), /crc32/],
    [withCheck("a + 1", a), /constraint c cannot be enforced/],
    [foreignTable([field("a", "integer", true, { "delta.generationExpression": "1" })]), /generatedColumns/],
    [foreignTable([field("a", "long", true, { "delta.identity.start": 1 })]), /identityColumns/],
    [foreignTable([field("a", "long", true, { "delta.invariants": "a > 0" })]), /invariant of an unknown form/],
    [
      foreignTable([a], features("appendOnly", "icebergCompatV2", "allowColumnDefaults")),
      /features icebergCompatV2, allowColumnDefaults/,
    ],
    [foreignTable([a], { protocol: { minWriterVersion: 8 } }), /writer protocol version 8/],
  ] as const) {
    await failure(() => on(table, "INSERT INTO t VALUES (1)"), "unsupported", text);
    assert.equal(await on(table, "SELECT a FROM t"), []);
  }
  const idle = foreignTable([a], features("appendOnly", "changeDataFeed", "generatedColumns", "deletionVectors"));
  assert.equal(await on(idle, "INSERT INTO t VALUES (1)"), [[1n]]);
});

test("the cases of Gluten PR 12030 run end to end", async () => {
  const operators = (node): string[] => [node.op, ...node.children.flatMap(operators)];
  const source =
    "CREATE TABLE s (a INT, s STRUCT<b: INT>); INSERT INTO s VALUES (1, named_struct('b', 1)), (NULL, NULL);";
  for (const [columns, keepsRows, text] of [
    ["a INT NOT NULL, s STRUCT<b: INT>", false, NOT_NULL],
    ["a INT, s STRUCT<b: INT>, CHECK (a > 0)", true, CHECK],
    ["a INT, s STRUCT<b: INT NOT NULL>", true, NOT_NULL],
  ] as const) {
    const db = new Rowless({ tables: { t: await created(columns) } });
    const options = { disable: ["vectorize-constraint-checks"] };
    await db.query(source);
    const after = operators((await db.explain("INSERT INTO t SELECT * FROM s", options)).plans[0].after);
    assert.equal([after.includes("RowInvariantCheck"), after.includes("ColumnarToRow")], [keepsRows, keepsRows]);
    await failure(() => db.query("INSERT INTO t SELECT * FROM s", options), "constraint", text);
    await db.query("INSERT INTO t SELECT * FROM s LIMIT 1", options);
    assert.is((await db.query("SELECT * FROM t")).numRows, 1);
  }
});

test.run();

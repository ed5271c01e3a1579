/** What stored values mean: calendars, INT96, decimals, old forms of lists, and names. */
import { readFileSync, writeFileSync } from "node:fs";
import * as arrow from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { PHYSICAL, REPETITION } from "../../src/storage/formats/parquet/footer.ts";
import type { Struct } from "../../src/storage/formats/parquet/thrift.ts";
import { created, on } from "../support/delta.ts";
import { failure } from "../support/failure.ts";
import { parquetOf, withChunks, withFooter } from "../support/parquet.ts";
import { fileWith } from "../support/temporary-folder.ts";

const tableOf = (values: unknown[], type: arrow.DataType) =>
  new arrow.Table({ v: arrow.vectorFromArray(values, type) });
const listOf = (type: arrow.DataType) => new arrow.List(new arrow.Field("item", type, true));
const structOf = (type: arrow.DataType) => new arrow.Struct([new arrow.Field("x", type, true)]);

/** A file of one column `v`, whose one leaf is described anew. `spark` holds the keys that Spark puts in a footer. */
function stored(values: unknown[], type: arrow.DataType, leaf: Struct, spark: Record<string, string> = {}): string {
  return withFooter(parquetOf(tableOf(values, type)), (footer) => {
    const [column] = footer.columns;
    const elements = [...column.elements.slice(0, -1), { ...column.elements.at(-1), ...leaf }];
    return {
      columns: [{ ...column, elements }],
      groups: leaf.field_1 === undefined ? footer.groups : withChunks(footer, { field_1: leaf.field_1 }),
      metadata: new Map(Object.entries(spark).map(([key, value]) => [`org.apache.spark.${key}`, value])),
    };
  });
}

const texts = async (path: string, value = "v", rest = "") =>
  (await on(path, `SELECT CAST(${value} AS STRING) FROM t ${rest}`)).flat();

const DATE = { field_6: 6 };
const MILLISECONDS = { field_6: 9 };
const LOCAL_MILLISECONDS = { field_10: { field_8: { field_1: false, field_2: { field_1: {} } } } };
const INT96 = { field_1: PHYSICAL.int96 };
const TWELVE_BYTES = new arrow.FixedSizeBinary(12);
const LEGACY = { version: "3.5.1", legacyDateTime: "", legacyINT96: "", timeZone: "UTC" };

/** The Julian day numbers of dates in the Julian calendar, and from 1582-10-15 on in the Gregorian. */
const JULIAN_DAYS = {
  "0001-01-01": 1_721_424,
  "1000-01-01": 2_086_308,
  "1500-02-28": 2_268_991,
  "1500-03-01": 2_268_993,
  "1582-10-04": 2_299_160,
  "1582-10-15": 2_299_161,
  "9999-12-31": 5_373_484,
};
const DAYS = Object.values(JULIAN_DAYS).map((day) => day - 2_440_588);
const NOONS = DAYS.map((day) => BigInt(day) * 86_400_000n + 43_200_000n);

function int96(julianDay: number): Uint8Array {
  const value = Buffer.alloc(12);
  value.writeBigInt64LE(43_200_000_000_000n);
  value.writeInt32LE(julianDay, 8);
  return value;
}

const FAR = int96(JULIAN_DAYS["9999-12-31"]);

test("dates in Spark's legacy calendar read as Spark reads them, at any depth", async () => {
  const dates = Object.keys(JULIAN_DAYS);
  for (const spark of [LEGACY, { version: "2.4.8" }, { ...LEGACY, timeZone: "Asia/Tokyo" }])
    assert.equal(await texts(stored([...DAYS, null], new arrow.Int32(), DATE, spark)), [...dates, null]);
  assert.equal(await texts(stored([{ x: DAYS[1] }], structOf(new arrow.Int32()), DATE, LEGACY), "v.x"), [dates[1]]);
  const [[list]] = await on(stored([[DAYS[1]]], listOf(new arrow.Int32()), DATE, LEGACY), "SELECT v FROM t");
  assert.equal([...list], [Date.UTC(1000, 0, 1)]);
  for (const spark of [{}, { version: "3.0.0" }, { version: "10.0.0" }])
    assert.equal(await texts(stored([DAYS[4]], new arrow.Int32(), DATE, spark)), ["1582-10-14"]);
});

test("legacy timestamps are converted in UTC, and TIMESTAMP_NTZ is left alone", async () => {
  const noons = Object.keys(JULIAN_DAYS).map((date) => `${date} 12:00:00`);
  const read = async (path: string) => (await texts(path)).map((text) => text.slice(0, 19));
  assert.equal(await read(stored(NOONS, new arrow.Int64(), MILLISECONDS, LEGACY)), noons);
  const values = Object.values(JULIAN_DAYS).map(int96);
  assert.equal(await read(stored(values, TWELVE_BYTES, INT96, LEGACY)), noons);
  assert.equal(await read(stored(values, TWELVE_BYTES, INT96, { version: "3.0.3", timeZone: "Etc/UTC" })), noons);
  assert.equal(await read(stored([NOONS[4]], new arrow.Int64(), LOCAL_MILLISECONDS, LEGACY)), ["1582-10-14 12:00:00"]);
});

test("an early value that the footer does not settle is refused, and later ones are read", async () => {
  const tokyo = { ...LEGACY, timeZone: "Asia/Tokyo" };
  const early = stored([BigInt(Date.UTC(1880, 0))], new arrow.Int64(), MILLISECONDS, tokyo);
  await failure(() => texts(early), "unsupported", /column v, a timestamp before 1900 .* Asia\/Tokyo/);
  assert.equal(await texts(stored([0n, null], new arrow.Int64(), MILLISECONDS, tokyo), "year(v)"), ["1970", null]);
  const unversioned = stored(DAYS, new arrow.Int32(), DATE, { "sql.parquet.row.metadata": "{}" });
  await failure(() => texts(unversioned), "unsupported", /does not name its version of Spark/);
});

test("statistics in the legacy calendar skip no row that matches", async () => {
  const dates = stored([DAYS[1]], new arrow.Int32(), DATE, LEGACY);
  assert.equal(await texts(dates, "v", "WHERE v = DATE '1000-01-01'"), ["1000-01-01"]);
  const instants = stored([NOONS[1]], new arrow.Int64(), MILLISECONDS, LEGACY);
  assert.equal(await texts(instants, "day(v)", "WHERE v < TIMESTAMP '1000-01-02 00:00:00'"), ["1"]);
});

test("an INT96 beyond 2262 is read or refused at any depth, and never wraps around", async () => {
  const entries = new arrow.Struct([new arrow.Field("k", new arrow.Int32()), new arrow.Field("v", TWELVE_BYTES, true)]);
  const nested: [unknown, arrow.DataType, (value) => unknown][] = [
    [{ x: FAR }, structOf(TWELVE_BYTES), (value) => value.x],
    [[{ x: FAR }], listOf(structOf(TWELVE_BYTES)), (value) => value.get(0).x],
  ];
  for (const [value, type, leafOf] of nested) {
    const [[read]] = await on(stored([value], type, INT96, { version: "3.5.1" }), "SELECT v FROM t");
    assert.is(leafOf(read), Date.UTC(9999, 11, 31, 12));
    await failure(() => on(stored([value], type, INT96), "SELECT v FROM t"), "overflow", /column v/);
  }
  const map = parquetOf(tableOf([new Map([[1, FAR]])], new arrow.Map_(new arrow.Field("entries", entries))));
  const path = withFooter(map, (footer) => {
    const [column] = footer.columns;
    const elements = column.elements.map((it) => (it.field_1 === PHYSICAL.fixed ? { ...it, ...INT96 } : it));
    return { columns: [{ ...column, elements }] };
  });
  await failure(() => on(path, "SELECT v FROM t"), "overflow", /1677 to 2262/);
});

test("a decimal may be stored in bytes of any length", async () => {
  const decimal = { field_6: 5, field_7: 2, field_8: 6 };
  const values = [[0x80], [0x00, 0x80], [...new Array(19).fill(0xff), 0xfe]].map((bytes) => Uint8Array.from(bytes));
  assert.equal(await texts(stored([...values, null], new arrow.Binary(), decimal)), ["-1.28", "1.28", "-0.02", null]);
  assert.equal(await texts(stored([values[2]], new arrow.FixedSizeBinary(20), decimal)), ["-0.02"]);
  await failure(() => texts(stored([new Uint8Array(20).fill(1)], new arrow.Binary(), decimal)), "overflow");
});

test("an annotation that is unknown, or does not fit its physical type, is ignored", async () => {
  for (const leaf of [{ field_10: { field_99: {} } }, { field_6: 0 }, { field_6: 18 }])
    assert.equal(await texts(stored([7], new arrow.Int32(), leaf)), ["7"]);
});

test("a repeated field with no annotation is a list", async () => {
  const item = new arrow.Field("item", new arrow.Int32(), false);
  const column = arrow.vectorFromArray([[1, 2], []], new arrow.List(item));
  const schema = new arrow.Schema([new arrow.Field("v", column.type, false)]);
  const data = arrow.makeData({ type: new arrow.Struct(schema.fields), length: 2, children: column.data });
  const path = withFooter(parquetOf(new arrow.Table(new arrow.RecordBatch(schema, data))), ({ columns: [list] }) => ({
    columns: [
      { ...list, elements: [{ ...list.elements[2], field_3: REPETITION.repeated, field_4: Buffer.from("v") }] },
    ],
  }));
  assert.equal(
    (await on(path, "SELECT v FROM t")).map(([list]) => [...list]),
    [[1, 2], []],
  );
});

test("a sound file that cannot be read says why, and only when its pages are needed", async () => {
  const bytes = parquetOf(tableOf([1, 2], new arrow.Int32()));
  const changed = (chunk: Struct) => withFooter(bytes, (footer) => ({ groups: withChunks(footer, chunk) }));
  for (const [chunk, cause] of [
    [{ field_4: 3 }, /LZO/],
    [{ field_4: 30 }, /codec number 30/],
    [{ field_2: [30] }, /encoding number 30/],
  ]) {
    await failure(() => texts(changed(chunk)), "unsupported", cause);
    assert.equal(await texts(changed(chunk), "count(*)"), ["2"]);
  }
  const encrypted = changed({});
  writeFileSync(encrypted, Buffer.concat([readFileSync(encrypted).subarray(0, -4), Buffer.from("PARE")]));
  await failure(() => texts(encrypted), "unsupported", /encrypted/);
});

test("a byte-order mark is dropped from a column's name", async () => {
  const marked = { "\ufeffid": Int32Array.of(1) };
  const fileOf = (columns) => fileWith("t.parquet", parquetOf(arrow.tableFromArrays(columns)));
  assert.equal(await texts(fileOf(marked), "id"), ["1"]);
  await failure(
    () => texts(fileOf({ ...marked, id: Int32Array.of(2) }), "id"),
    "duplicate-name",
    /two columns called id/,
  );
  const delta = await created('"\ufeffid" INT');
  assert.equal(await on(delta, "INSERT INTO t VALUES (5); SELECT * FROM t"), [[5]]);
});

test.run();

import { createRequire } from "node:module";
import { join, relative } from "node:path";
import * as arrow from "apache-arrow";
import { Table as WasmTable, writeParquet } from "parquet-wasm/node";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { isArrowTable } from "../../src/columnar/arrow/types.ts";
import { schemaAt, toStoredSchema } from "../../src/storage/schema.ts";
import { dataFiles, formatAt } from "../../src/storage/tables/files/location.ts";
import { failure } from "../support/failure.ts";
import { fileWith, folderWith } from "../support/temporary-folder.ts";

const table = arrow.tableFromArrays({ id: BigInt64Array.of(1n, 2n), tag: ["a", "b"] });
const [feather, stream] = [arrow.tableToIPC(table, "file"), arrow.tableToIPC(table, "stream")];
const parquet = writeParquet(WasmTable.fromIPCStream(stream));

const columnsAt = async (path: string): Promise<string> =>
  (await schemaAt(path, null)).fields.map(({ name, type }) => `${name} ${type.kind}`).join(", ");

test("maps Arrow's types, from another copy of the package too", () => {
  const other: typeof arrow = createRequire(import.meta.url)("apache-arrow");
  assert.is.not(other.Table, arrow.Table);
  const item = (type: arrow.DataType): arrow.Field => new other.Field("item", type, false);
  const cases: [arrow.DataType, object][] = [
    [new other.Int8(), { kind: "tinyint" }],
    [new other.Uint8(), { kind: "smallint" }],
    [new other.Uint16(), { kind: "int" }],
    [new other.Uint32(), { kind: "bigint" }],
    [new other.Uint64(), { kind: "ubigint" }],
    [new other.LargeUtf8(), { kind: "string" }],
    [new other.Utf8View(), { kind: "string" }],
    [new other.Dictionary(new other.Float64(), new other.Int8()), { kind: "double" }],
    [new other.Decimal(2, 38), { kind: "decimal", precision: 38, scale: 2 }],
    [new other.TimestampSecond("UTC"), { kind: "timestamp", zoned: true, unit: "us" }],
    [new other.TimestampNanosecond(), { kind: "timestamp", zoned: false, unit: "ns" }],
    [new other.FixedSizeList(3, item(new other.Float32())), { kind: "vector", dimension: 3, element: "float" }],
    [new other.List(item(new other.Bool())), { kind: "array", element: { kind: "boolean" } }],
    [
      new other.Struct([item(new other.DateDay())]),
      { kind: "struct", fields: [{ name: "item", type: { kind: "date" }, notNull: false }] },
    ],
    [new other.Float16(), { kind: "opaque", name: "Float16" }],
    [new other.FixedSizeList(3, item(new other.Int32())), { kind: "opaque", name: "FixedSizeList[3]<Int32>" }],
  ];
  for (const [type, expected] of cases) {
    const given = new other.Table(new other.Schema([item(type)]));
    assert.ok(isArrowTable(given));
    assert.equal(toStoredSchema(given).fields, [{ name: "item", type: expected, notNull: false }]);
  }
});

test("reads the schema of each kind of file, whatever its name", async () => {
  const files = { "a.PARQUET": parquet, "a.feather": feather, "a.arrow": stream, "a.bin": parquet, a: feather };
  for (const [name, bytes] of Object.entries(files))
    assert.is(await columnsAt(fileWith(name, bytes)), "id bigint, tag string", name);
});

test("a folder's fragments are its data files in natural order", async () => {
  const data = ["Z.parquet", "part-2.parquet", "part-3", "part-10.parquet"];
  const rest = ["_SUCCESS", ".part-2.parquet.crc", "_temporary/a.parquet", "README.md", "LICENSE"];
  const folder = folderWith(Object.fromEntries([...data.map((n) => [n, parquet]), ...rest.map((n) => [n, "x"])]));
  assert.equal(
    (await dataFiles(folder)).map((file) => relative(folder, file)),
    data,
  );
});

test("key=value folders are columns", async () => {
  const folder = folderWith({
    "n=1/day=2024-02-29/zip%20code=02134/a.parquet": parquet,
    "n=__HIVE_DEFAULT_PARTITION__/day=2024-03-01/zip%20code=10001/a.parquet": parquet,
  });
  assert.is(await columnsAt(folder), "id bigint, tag string, n int, day date, zip code string");
  assert.equal((await schemaAt(folder, "parquet")).partitionedBy, ["n", "day", "zip code"]);
  const uneven = folderWith({ "a=1/x.parquet": parquet, "x.parquet": parquet });
  await failure(() => columnsAt(uneven), "bad-table", /different partition columns/);
});

test("tells a location's format", async () => {
  const root = folderWith({ "d/_delta_log/0.json": "", "l/_versions/1.manifest": "", "a/x.arrow": feather });
  const formats = await Promise.all(["d", "l", "a", "new.lance", "new"].map((name) => formatAt(join(root, name))));
  assert.equal(formats, ["delta", "lance", "arrow", "lance", "parquet"]);
  await failure(() => schemaAt(join(root, "d"), "parquet"), "bad-table", /Delta.*\n.*declare its columns/);
  await failure(() => schemaAt(join(root, "l"), null), "unsupported", /Lance/);
});

test("says what is wrong with a table that cannot be read", async () => {
  await failure(() => columnsAt("absent.parquet"), "io", /no such file/);
  await failure(() => columnsAt(folderWith({ _SUCCESS: "" })), "bad-table", /holds no Parquet or Arrow files/);
  await failure(() => columnsAt(folderWith({ "a.arrow": feather, "b.parquet": parquet })), "bad-table", /both/);
  await failure(() => columnsAt(fileWith("a.txt", "a,b\n")), "bad-table", /not a Parquet or Arrow file/);
  for (const [name, bytes] of Object.entries({ "a.parquet": parquet, "a.feather": feather, "a.arrows": stream })) {
    await failure(() => columnsAt(fileWith(name, "")), "bad-table", /is empty/);
    for (const damaged of [bytes.subarray(0, 3), bytes.subarray(0, 40), "some text, and not a table"])
      await failure(() => columnsAt(fileWith(name, damaged)), "bad-table", /cut off or damaged/);
  }
});

test("a damaged footer gives a schema or an error, and nothing worse", async () => {
  for (const [name, bytes] of Object.entries({ "a.parquet": parquet, "a.feather": feather }))
    for (let at = Math.max(0, bytes.length - 700); at < bytes.length; at++)
      for (const byte of [0x7f, 0xff]) {
        const outcome = await columnsAt(fileWith(name, bytes.with(at, byte))).then(
          () => "read",
          (error) => error.code,
        );
        assert.ok(["read", "bad-table", "unsupported"].includes(outcome), `${name} at ${at}: ${outcome}`);
      }
});

test.run();

import { cpSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as arrow from "apache-arrow";
import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { batchOf, type Row, rowsOf } from "../../src/columnar/values.ts";
import type { Batch } from "../../src/columnar/vector.ts";
import { RowlessError } from "../../src/common/errors.ts";
import {
  BIGINT,
  type DataType,
  decimalType,
  type Field,
  INT,
  STRING,
  TIMESTAMP,
  UBIGINT,
} from "../../src/expr/types.ts";
import { Rowless } from "../../src/index.ts";
import type { TableDefinition } from "../../src/plan/tables.ts";
import { footerStart } from "../../src/storage/formats/parquet/footer.ts";
import { writeParquet } from "../../src/storage/formats/parquet/write.ts";
import { openTable } from "../../src/storage/open.ts";
import { schemaAt } from "../../src/storage/schema.ts";
import type { Fragment } from "../../src/storage/table.ts";
import { failure } from "../support/failure.ts";
import { parquetOf, withChunks, withFooter } from "../support/parquet.ts";
import { fileWith, folderWith } from "../support/temporary-folder.ts";

const fieldsOf = (types: Record<string, DataType>): Field[] =>
  Object.entries(types).map(([name, type]) => ({ name, type, notNull: false }));

const ids = (...values: number[]): Uint8Array => parquetOf(arrow.tableFromArrays({ id: Int32Array.from(values) }));

async function fragmentsAt(location: string, declared?: readonly Field[]): Promise<readonly Fragment[]> {
  const { fields, format } = declared ? { fields: declared, format: "parquet" } : await schemaAt(location, null);
  const table = await openTable({ name: "t", format, location, fields } as TableDefinition);
  return (await table.snapshot()).fragments;
}

async function rowsAt(location: string, declared?: readonly Field[]): Promise<Row[]> {
  const all = [...(declared ?? (await schemaAt(location, null)).fields).keys()];
  const rows: Row[] = [];
  for (const fragment of await fragmentsAt(location, declared))
    for (const group of await fragment.rowGroups())
      rows.push(...rowsOf({ length: group.length, columns: await group.read(all) }));
  return rows;
}

test("a folder's files are fragments, with partition values and columns matched by name", async () => {
  const wide = parquetOf(arrow.tableFromArrays({ "a.b": ["x"], ID: Int32Array.of(3) }));
  const folder = folderWith({ "k=10/p.parquet": wide, "k=9/p.parquet": ids(1, 2), _SUCCESS: "" });
  const fields = fieldsOf({ id: BIGINT, "a.b": STRING, k: INT });
  assert.equal(await rowsAt(folder, fields), [
    [1n, null, 9],
    [2n, null, 9],
    [3n, "x", 10],
  ]);
  const [first] = await fragmentsAt(folder, fields);
  assert.is(first.identity.name, "k=9/p.parquet");
  assert.equal(first.bounds(2), { min: 9, max: 9, mayHaveNulls: false, mayHaveValues: true });
});

test("reads a folder of Arrow files", async () => {
  const bytes = arrow.tableToIPC(arrow.tableFromArrays({ id: Int32Array.of(7) }), "file");
  assert.equal(await rowsAt(folderWith({ "k=__HIVE_DEFAULT_PARTITION__/p.arrow": bytes })), [[7, null]]);
});

test("names what is wrong with a table", async () => {
  const folder = folderWith({ "1.parquet": ids(1), "2.parquet": parquetOf(arrow.tableFromArrays({ id: ["x"] })) });
  await failure(() => rowsAt(folder), "bad-table", /id is STRING in .*2\.parquet, but INT/);
  await failure(() => rowsAt(folder, fieldsOf({ idd: INT })), "bad-table", /did you mean id\?/);
  const fields = fieldsOf({ id: INT });
  await failure(() => rowsAt(join(folder, "none"), fields), "io", /none: no such file/);
  await failure(() => rowsAt(folderWith({ "_delta_log/0.json": "" }), fields), "bad-table", /no Delta table/);
  await failure(() => rowsAt(folderWith({ "id=x/1.parquet": ids(1) }), fields), "bad-table", /partition id=x/);
});

test("a version outlives a copy, and not a rewrite with the same footer", async () => {
  const [path, copy] = [fileWith("t.parquet", ids(1, 2, 3)), join(folderWith({}), "t.parquet")];
  const version = async (at: string): Promise<string> => (await fragmentsAt(at))[0].identity.version;
  cpSync(path, copy);
  assert.is(await version(copy), await version(path));
  writeFileSync(copy, ids(3, 2, 1));
  assert.is.not(await version(copy), await version(path));
});

test("a damaged byte anywhere is at worst an error, and a read of no columns touches no page", async () => {
  const [good, fields] = [Buffer.from(ids(1, 2, 2, 3)), fieldsOf({ id: INT })];
  const path = fileWith("t.parquet", good);
  let refused = 0;
  for (let at = 0; at < good.length; at += at < 160 ? 1 : 16) {
    writeFileSync(path, Buffer.from(good).fill(good[at] ^ 0x55, at, at + 1));
    await rowsAt(path, fields).catch((error) => {
      assert.ok(error instanceof RowlessError && error.code === "bad-table", `byte ${at}: ${error}`);
      refused++;
    });
  }
  assert.ok(refused > 20);
  writeFileSync(path, Buffer.from(good).fill(0xff, 4, footerStart(good, good.length)));
  const [group] = await (await fragmentsAt(path))[0].rowGroups();
  assert.equal([group.length, await group.read([])], [4, []]);
  await failure(() => group.read([0]), "bad-table", /t\.parquet is cut off or damaged/);
});

test("bounds are exact, and unknown where an old writer may have compared wrongly", async () => {
  const fields = fieldsOf({ u: UBIGINT, d: decimalType(38, 2), t: TIMESTAMP, s: STRING });
  const rows = [
    [1n, -(10n ** 37n) - 1n, -1n, "z"],
    [2n ** 64n - 1n, 10n ** 37n + 1n, 2n ** 60n + 1n, "é"],
  ];
  const path = join(folderWith({}), "t.parquet");
  await writeParquet(path, fields, [batchOf(rows, fields)]);
  const ranges = async (at: string): Promise<unknown[]> => {
    const [group] = await (await fragmentsAt(at))[0].rowGroups();
    return (["min", "max"] as const).map((end) => fields.map((_, i) => group.bounds(i)?.[end]));
  };
  assert.equal(await ranges(path), rows);
  const unordered = await ranges(withFooter(readFileSync(path), () => ({ ordered: false })));
  assert.equal(
    unordered,
    rows.map((row) => [undefined, undefined, row[2], undefined]),
  );
  const ofOldDuckDb = withFooter(readFileSync(path), () => ({ ordered: false, createdBy: "DuckDB" }));
  assert.equal(
    await ranges(ofOldDuckDb),
    rows.map((row) => [undefined, undefined, row[2], row[3]]),
  );
  const bare = withFooter(readFileSync(path), (footer) => ({ groups: withChunks(footer, { field_12: {} }) }));
  assert.is((await (await fragmentsAt(bare))[0].rowGroups())[0].bounds(0)?.mayHaveNulls, true);
});

test("reads Spark's legacy two-level lists", async () => {
  const type = new arrow.List(new arrow.Field("item", new arrow.Int32(), false));
  const bytes = parquetOf(new arrow.Table({ l: arrow.vectorFromArray([[1, 2], null, []], type) }));
  const path = withFooter(bytes, ({ columns: [column] }) => {
    const [list, , item] = column.elements;
    return { columns: [{ ...column, elements: [list, { ...item, field_3: 2, field_4: Buffer.from("array") }] }] };
  });
  assert.equal(await rowsAt(path), [[[1, 2]], [null], [[]]]);
});

test("an INT96 timestamp never wraps around", async () => {
  const value = Buffer.alloc(12);
  value.writeBigInt64LE(1000n);
  value.writeInt32LE(5_373_484, 8); // The Julian day of 9999-12-31.
  const bytes = parquetOf(new arrow.Table({ t: arrow.vectorFromArray([value], new arrow.FixedSizeBinary(12)) }));
  const asInt96 = (...metadata: [string, string][]): string =>
    withFooter(bytes, (footer) => ({
      columns: footer.columns.map((it) => ({ ...it, elements: [{ ...it.elements[0], field_1: 3 }] })),
      groups: withChunks(footer, { field_1: 3, field_12: undefined }),
      metadata: new Map(metadata),
    }));
  const expected = [[BigInt(Date.UTC(9999, 11, 31)) * 1000n + 1n]];
  assert.equal(await rowsAt(asInt96(["org.apache.spark.sql.parquet.row.metadata", "{}"])), expected);
  assert.equal(await rowsAt(asInt96(), fieldsOf({ t: TIMESTAMP })), expected);
  await failure(() => rowsAt(asInt96()), "overflow", /declare it as TIMESTAMP/);
});

test("writes row groups that another reader reads, with dictionaries where values repeat", async () => {
  const fields = fieldsOf({ id: INT, tag: STRING });
  const rows = Array.from({ length: 250 }, (_, i) => [i, i % 7 ? `t${i % 3}` : null]);
  const path = join(folderWith({}), "t.parquet");
  const batches = [rows.slice(0, 33), rows.slice(33)].map((part) => batchOf(part, fields));
  const written = await writeParquet(path, fields, batches, { groupRows: 100 });
  assert.equal(written, { rows: 250, bytes: statSync(path).size });
  const file = new Uint8Array(readFileSync(path)).buffer;
  assert.equal((await parquetReadObjects({ file })).map(Object.values), rows);
  const groups = parquetMetadata(file).row_groups;
  assert.equal(
    groups.map((group) => group.num_rows),
    [100n, 100n, 50n],
  );
  assert.equal(
    groups[1].columns.map((it) => it.meta_data?.dictionary_page_offset !== undefined),
    [false, true],
  );
  await writeParquet(path, fields, []);
  assert.equal([(await schemaAt(path, null)).fields, await rowsAt(path)], [fields, []]);
});

test("a failure of the stream or the disk fails the write, and leaves no file", async () => {
  const [fields, path] = [fieldsOf({ id: INT }), join(folderWith({}), "t.parquet")];
  function* failing(): Generator<Batch> {
    yield batchOf([[1], [2]], fields);
    throw new RowlessError("aborted", "stopped");
  }
  await failure(() => writeParquet(path, fields, failing(), { groupRows: 1 }), "aborted");
  assert.not(existsSync(path));
  await failure(() => writeParquet(join(path, "x"), fields, []), "io", /cannot write/);
});

test("a folder of many tiny files gives each its own schema, and sees one that is rewritten", async () => {
  const folder = folderWith({});
  const [a, b] = [
    { name: "a", type: INT },
    { name: "b", type: INT },
  ];
  const write = (i: number, value: number) => {
    const [columns, row] =
      i % 3 === 1
        ? [
            [b, a],
            [1, value],
          ]
        : [
            [a, b],
            [value, 1],
          ];
    return writeParquet(join(folder, `${i}.parquet`), columns, [batchOf([row], columns)]);
  };
  for (let i = 0; i < 100; i++) await write(i, i);
  const db = new Rowless({ tables: { t: folder } });
  const sums = () => db.rows("SELECT sum(a) AS a, sum(b) AS b FROM t");
  for (let pass = 0; pass < 3; pass++) assert.equal(await sums(), [{ a: 4950, b: 100 }]);
  await write(50, 1050);
  assert.equal(await sums(), [{ a: 5950, b: 100 }]);
});

test("a file is not opened with the footer of another that is as long", async () => {
  const other = parquetOf(arrow.tableFromArrays({ no: Int32Array.of(1, 2) }));
  const folder = folderWith({ "a.parquet": other, "b.parquet": ids(3, 4) });
  assert.is(other.length, ids(3, 4).length);
  await schemaAt(join(folder, "a.parquet"), null);
  assert.equal(await rowsAt(join(folder, "b.parquet"), fieldsOf({ id: INT })), [[3], [4]]);
});

test.run();

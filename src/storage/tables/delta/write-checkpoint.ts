/** A classic checkpoint: the table's state as one Parquet file with a row for each action. */

import { basename, dirname } from "node:path";
import * as arrow from "apache-arrow";
import { makeArrowData } from "../../../columnar/arrow/opaque.ts";
import { arrowTypeOf, toArrow } from "../../../columnar/arrow/to.ts";
import { isObjectPath, join } from "../../../common/paths.ts";
import { withWasm } from "../../formats/parquet/wasm.ts";
import { storeOf } from "../../stores/index.ts";
import { type Action, type Add, isObject } from "./actions.ts";
import { describe } from "./describe.ts";
import { parsedColumns } from "./parsed-stats.ts";
import { checkpointPath, logFolder } from "./paths.ts";
import { type Configured, isOn } from "./settings.ts";

const nullableFields = (types: Record<string, arrow.DataType>): arrow.Field[] =>
  Object.entries(types).map(([name, type]) => new arrow.Field(name, type, true));

const struct = (types: Record<string, arrow.DataType>): arrow.DataType => new arrow.Struct(nullableFields(types));

const text = new arrow.Utf8();
const int = new arrow.Int32();
const long = new arrow.Int64();
const flag = new arrow.Bool();
const names = new arrow.List(new arrow.Field("element", text, true));
const pair = new arrow.Struct([new arrow.Field("key", text, false), new arrow.Field("value", text, true)]);
const strings = new arrow.Map_(new arrow.Field("key_value", pair, false));

const FILE = {
  path: text,
  partitionValues: strings,
  size: long,
  dataChange: flag,
  tags: strings,
  deletionVector: struct({ storageType: text, pathOrInlineDv: text, offset: int, sizeInBytes: int, cardinality: long }),
  baseRowId: long,
  defaultRowCommitVersion: long,
};

const COLUMNS = nullableFields({
  domainMetadata: struct({ domain: text, configuration: text, removed: flag }),
  txn: struct({ appId: text, version: long, lastUpdated: long }),
  add: struct({ ...FILE, modificationTime: long, stats: text, clusteringProvider: text }),
  remove: struct({ ...FILE, deletionTimestamp: long, extendedFileMetadata: flag }),
  metaData: struct({
    id: text,
    name: text,
    description: text,
    format: struct({ provider: text, options: strings }),
    schemaString: text,
    partitionColumns: names,
    configuration: strings,
    createdTime: long,
  }),
  protocol: struct({ minReaderVersion: int, minWriterVersion: int, readerFeatures: names, writerFeatures: names }),
});

/** Readers take these fields to be present, though a commit may leave out an empty one. */
const NEVER_NULL = new Set(["partitionValues", "options", "configuration", "partitionColumns"]);

/** Each row's entries, end to end. */
function nested(rows: readonly (readonly unknown[])[], type: arrow.DataType): Record<string, unknown> {
  const valueOffsets = new Int32Array(rows.length + 1);
  for (const [i, { length }] of rows.entries()) valueOffsets[i + 1] = valueOffsets[i] + length;
  return { valueOffsets, child: buildArrowColumn(rows.flat(), type.children[0].type) };
}

function checkpointBuffers(values: readonly unknown[], type: arrow.DataType): Record<string, unknown> {
  if (type === names)
    return nested(
      values.map((list) => (Array.isArray(list) ? list : [])),
      type,
    );
  if (type === strings)
    return nested(
      values.map((map) => Object.entries(map ?? {}).map(([key, value]) => ({ key, value }))),
      type,
    );
  const field = (name: string): unknown[] =>
    values.map((row) => (isObject(row) ? (row[name] ?? (NEVER_NULL.has(name) ? [] : null)) : null));
  return { children: type.children.map((child) => buildArrowColumn(field(child.name), child.type)) };
}

/** Arrow's builders for nested types go a value at a time, and take ten times as long. */
function buildArrowColumn(values: readonly unknown[], type: arrow.DataType): arrow.Data {
  if (type === long)
    return arrow.vectorFromArray(
      values.map((value) => (value === null ? null : BigInt(value as number))),
      type,
    ).data[0];
  if (!type.children) return arrow.vectorFromArray(values, type).data[0];
  const nullBitmap = arrow.util.packBools(values.map((value) => value !== null));
  return arrow.makeData({ type, length: values.length, nullBitmap, ...checkpointBuffers(values, type) });
}

/** The column of `add` actions, with its statistics in the forms that the table asks for. */
async function addColumn(
  table: string,
  { protocol, metadata }: Configured,
  adds: readonly (Add | null)[],
  type: arrow.DataType,
): Promise<arrow.Data> {
  const plain = buildArrowColumn(adds, type);
  const keepsJson = isOn(metadata, "delta.checkpoint.writeStatsAsJson", true);
  if (keepsJson && !isOn(metadata, "delta.checkpoint.writeStatsAsStruct")) return plain;
  const columns = type.children.flatMap(({ name }, i): [string, arrow.Data][] =>
    name !== "stats" || keepsJson ? [[name, plain.children[i]]] : [],
  );
  for (const [name, vector] of parsedColumns(await describe(table, protocol, metadata), adds))
    columns.push([name, toArrow(vector, arrowTypeOf(vector.type))]);
  return makeArrowData({
    type: struct(Object.fromEntries(columns.map(([name, data]) => [name, data.type]))),
    length: adds.length,
    nullBitmap: plain.nullBitmap,
    children: columns.map(([, data]) => data),
  });
}

/** On a local disk Hadoop keeps a checksum beside each file that Spark writes, and refuses a file that no longer fits it. */
async function replaceFile(path: string, bytes: Uint8Array): Promise<void> {
  const store = storeOf(path);
  if (!isObjectPath(path)) await store.delete(join(dirname(path), `.${basename(path)}.crc`));
  await store.put(path, [bytes]);
}

export async function writeCheckpoint(
  table: string,
  version: number,
  configured: Configured,
  actions: readonly Action[],
): Promise<void> {
  const columns: Record<string, arrow.Data> = {};
  for (const { name, type } of COLUMNS) {
    const values = actions.map((action) => action[name as keyof Action] ?? null);
    columns[name] =
      name === "add"
        ? await addColumn(table, configured, values as (Add | null)[], type)
        : buildArrowColumn(values, type);
  }
  const fields = nullableFields(Object.fromEntries(Object.entries(columns).map(([name, data]) => [name, data.type])));
  const rows = arrow.makeData({
    type: new arrow.Struct(fields),
    length: actions.length,
    children: Object.values(columns),
  });
  const stream = arrow.tableToIPC(new arrow.Table(new arrow.RecordBatch(new arrow.Schema(fields), rows)), "stream");
  const bytes = withWasm((wasm) => {
    const properties = new wasm.WriterPropertiesBuilder().setCompression(wasm.Compression.SNAPPY);
    return wasm.writeParquet(wasm.Table.fromIPCStream(stream), properties.setDictionaryEnabled(false).build());
  });
  await replaceFile(checkpointPath(table, version), bytes);
  const pointer = JSON.stringify({ version, size: actions.length });
  await replaceFile(join(logFolder(table), "_last_checkpoint"), Buffer.from(pointer));
}

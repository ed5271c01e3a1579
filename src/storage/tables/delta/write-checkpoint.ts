/** A classic checkpoint: the table's state as one Parquet file with a row for each action. */

import { basename, dirname } from "node:path";
import * as arrow from "apache-arrow";
import { arrowTypeOf } from "../../../columnar/arrow/to.ts";
import { typeOf } from "../../../columnar/arrow/types.ts";
import { vectorOf } from "../../../columnar/values.ts";
import { type ColumnVector, type StructVector, structVector } from "../../../columnar/vector.ts";
import { isObjectPath, join } from "../../../common/paths.ts";
import type { Value } from "../../../expr/types.ts";
import { parquetBytes } from "../../formats/parquet/write.ts";
import { storeOf } from "../../stores/index.ts";
import { type Action, isObject } from "./actions.ts";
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

function valueFromJson(json: unknown, type: arrow.DataType): Value {
  if (json === null || json === undefined) return null;
  if (type === long) return BigInt(json as number);
  if (type === strings) return Object.entries(json).map(([key, value]) => [key, value ?? null]);
  if (type === names) return Array.isArray(json) ? json : [];
  if (!type.children) return json as Value;
  const row = isObject(json) ? json : {};
  return type.children.map(({ name, type }) => valueFromJson(row[name] ?? (NEVER_NULL.has(name) ? [] : null), type));
}

interface CheckpointColumn {
  readonly field: arrow.Field;
  readonly vector: ColumnVector;
}

/** The column of `add` actions, with its statistics in the forms that the table asks for. */
async function withStatistics(
  plain: CheckpointColumn,
  table: string,
  { protocol, metadata }: Configured,
  actions: readonly Action[],
): Promise<CheckpointColumn> {
  const keepsJson = isOn(metadata, "delta.checkpoint.writeStatsAsJson", true);
  if (keepsJson && !isOn(metadata, "delta.checkpoint.writeStatsAsStruct")) return plain;
  const { fields, length, validity } = plain.vector as StructVector;
  const parts = (plain.field.type as arrow.Struct).children
    .map((field, i): CheckpointColumn => ({ field, vector: fields[i] }))
    .filter(({ field }) => keepsJson || field.name !== "stats");
  const adds = actions.map(({ add }) => add ?? null);
  for (const [name, vector] of parsedColumns(await describe(table, protocol, metadata), adds))
    parts.push({ field: new arrow.Field(name, arrowTypeOf(vector.type), true), vector });
  const type = new arrow.Struct(parts.map(({ field }) => field));
  const vector = structVector(
    typeOf(type),
    length,
    parts.map(({ vector }) => vector),
    validity,
  );
  return { field: new arrow.Field("add", type, true), vector };
}

/** On a local disk Hadoop keeps a checksum beside each file that Spark writes, and refuses a file that no longer fits it. */
async function replaceFile(path: string, parts: readonly Uint8Array[]): Promise<void> {
  const store = storeOf(path);
  if (!isObjectPath(path)) await store.delete(join(dirname(path), `.${basename(path)}.crc`));
  await store.put(path, parts);
}

export async function writeCheckpoint(
  table: string,
  version: number,
  configured: Configured,
  actions: readonly Action[],
): Promise<void> {
  const columns: CheckpointColumn[] = [];
  for (const field of COLUMNS) {
    const values = actions.map((action) => valueFromJson(action[field.name as keyof Action], field.type));
    const plain = { field, vector: vectorOf(values, typeOf(field.type)) };
    columns.push(field.name === "add" ? await withStatistics(plain, table, configured, actions) : plain);
  }
  const schema = new arrow.Schema(columns.map(({ field }) => field));
  const bytes = await parquetBytes(schema, { length: actions.length, columns: columns.map(({ vector }) => vector) });
  await replaceFile(checkpointPath(table, version), bytes);
  const pointer = JSON.stringify({ version, size: actions.length });
  await replaceFile(join(logFolder(table), "_last_checkpoint"), [Buffer.from(pointer)]);
}
